package checks

import (
	"strconv"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/match"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

const connectionSubject = "connection"

// dialFailure is the attempt of a network check whose connection failed.
func dialFailure(err error) verdict.Attempt {
	attempt := verdict.Aborted(connectionSubject, err)
	if transport.IsRejection(err) {
		attempt.Findings[0].Outcome = verdict.Fails
	}
	return attempt
}

// judgeText adds the findings about a body or the like, and the text itself.
func judgeText(attempt *verdict.Attempt, matcher *match.Matcher, output verdict.Output) {
	findings, quotable := matcher.Judge(output.Name, output.Text)
	if quotable {
		output.Excerpt = verdict.FirstBytes
	}
	attempt.Add(findings...)
	attempt.Outputs = append(attempt.Outputs, output)
}

func oneOf(numbers []int) string {
	texts := make([]string, len(numbers))
	for i, n := range numbers {
		texts[i] = strconv.Itoa(n)
	}
	return strings.Join(texts, " or ")
}
