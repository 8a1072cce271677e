package http

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/match"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// step is a request that is made before the check's own.
type step struct {
	name     string
	request  request
	want     expectation
	captures []capture
}

func readSteps(b *args.Block) ([]step, *scope) {
	captured := &scope{hasSteps: true}
	steps := args.Many(b, "step", "A request to make before the check's own, such as a login. Steps run in order in every attempt, "+
		"and each must pass. Cookies that they receive are sent with the later requests of that attempt.",
		func(b *args.Block) step { return readStep(b, captured) })
	captured.hasSteps = !steps.Absent()
	captured.unknown = captured.unknown || !steps.Known()
	return steps.Value, captured
}

func readStep(b *args.Block, captured *scope) step {
	s := step{name: fmt.Sprint("step ", b.Position())}
	s.request, s.want = readExchange(b, captured)
	if !b.Sensitive() {
		s.name += fmt.Sprintf(" (%s %s)", s.request.method, cmp.Or(s.request.url.Path, "/"))
	}
	captures := args.Many(b, "capture", "Takes a value from the response, such as a token. Later requests use it as `{{name}}` in "+
		"a URL's path or query, a header or a body. It is treated as a secret. Set one of `json_path`, `header` and `pattern`.",
		func(b *args.Block) capture { return readCapture(b, captured) })
	captured.unknown = captured.unknown || !captures.Known()
	s.captures = captures.Value
	s.want.captured = slices.ContainsFunc(s.captures, func(c capture) bool { return c.header == "" })
	return s
}

// takeSteps stops at the first step that does not pass.
func (s *session) takeSteps(ctx context.Context) (all verdict.Attempt) {
	for _, step := range s.check.steps {
		attempt := s.takeStep(ctx, step)
		for i, finding := range attempt.Findings {
			attempt.Findings[i].Subject = step.name + " " + finding.Subject
			if finding.Subject == transport.ConnectionSubject {
				attempt.Findings[i].Subject = step.name
			}
		}
		for i, output := range attempt.Outputs {
			attempt.Outputs[i].Name = step.name + " " + output.Name
		}
		if attempt.Observed = nil; !attempt.Passed() {
			return attempt
		}
		all.Add(attempt.Findings...)
	}
	return all
}

func (s *session) takeStep(ctx context.Context, step step) verdict.Attempt {
	result := s.ask(ctx, step.request, step.want)
	attempt, answer := result.attempt, result.response
	if answer == nil {
		return attempt
	}
	// Values are captured, and so masked, even from a response that does not pass.
	passed := attempt.Passed()
	for _, c := range step.captures {
		value, finding := c.take(answer)
		s.capture(c.name, value)
		if passed {
			attempt.Add(finding)
		}
	}
	if answer.status < http.StatusBadRequest {
		attempt.Outputs = nil // The answer to a login may hold tokens that nothing captures.
	}
	// Login forms refuse a password with 200, a redirect or 400.
	refused := answer.status < http.StatusInternalServerError && answer.status != http.StatusNotFound
	attempt.Denied = attempt.Denied || refused && !attempt.Passed() && step.request.mayHoldCredentials()
	return attempt
}

// capture takes a value from a response. It has one of header, pattern and path.
type capture struct {
	name    string
	header  string
	pattern *regexp.Regexp
	path    match.Path
}

var captureName = lazyPattern(`^[A-Za-z_][\w-]*$`)

func readCapture(b *args.Block, captured *scope) capture {
	name := b.Word("name", "The name by which later requests use the value, as `{{name}}`.").Required().Check(func(name string) error {
		switch {
		case !captureName().MatchString(name):
			return errors.New("must begin with a letter, and hold only letters, digits, _ and -")
		case slices.Contains(captured.names, name):
			return errors.New("is already that of another capture")
		}
		return nil
	})
	captured.names, captured.unknown = append(captured.names, name.Value), captured.unknown || !name.Known()
	path := match.ReadPath(b, "json_path", "A JSONPath that selects one string, number or boolean in the body, such as `$.access_token`.")
	header := args.Parse(b.Word("header", "The name of a response header, whose value is taken."), parseHeaderName)
	pattern := args.Parse(b.String("pattern", "A regular expression (RE2) to look for in the body. "+
		"The value is what its first group, in parentheses, matches."), func(source string) (*regexp.Regexp, error) {
		compiled, err := match.CompilePattern(source)
		if err == nil && compiled.NumSubexp() == 0 {
			return nil, errors.New(`must have a group in parentheses around the value, as in "token=([a-z0-9]+)"`)
		}
		return compiled, err
	})
	switch {
	case args.AllAbsent(path, header, pattern):
		b.Reject("One of json_path, header and pattern is required.")
	case path.Given():
		args.Forbid("with json_path", header, pattern)
	case header.Given():
		args.Forbid("with header", pattern)
	}
	return capture{name: name.Value, header: header.Value, pattern: pattern.Value, path: path.Value}
}

// maxCaptured is more than servers accept in a header.
const maxCaptured = 64 << 10

// take returns the value, or "" with a finding that says why there is none.
func (c capture) take(from *response) (value string, finding verdict.Finding) {
	subject := "capture " + c.name
	var want, got string
	var err error
	switch {
	case c.header != "":
		want, got = "the header "+c.header, "none"
		value = strings.Join(from.header[c.header], ", ")
	case from.bodyErr != nil:
		err = from.bodyErr
	case c.pattern != nil:
		want, got = "a match of /"+strings.TrimPrefix(c.pattern.String(), "(?m)")+"/", "none"
		value, err = c.firstGroup(from.body)
	default:
		want = "one value at " + c.path.Or("json_path")
		value, got, err = c.selectOne(from.body.text)
	}
	if len(value) > maxCaptured {
		err = errors.New("the value is longer than the 64 KiB that can be captured")
	}
	if err != nil {
		return "", verdict.Undecided(subject, err)
	}
	return value, verdict.Judge(subject, value != "", want, got)
}

func (c capture) firstGroup(from body) (string, error) {
	at := c.pattern.FindStringSubmatchIndex(from.text)
	switch {
	case at == nil || at[2] < 0:
		return "", nil
	case at[3] == len(from.text) && from.doubt != nil:
		return "", from.doubt
	}
	return strings.Clone(strings.TrimSuffix(from.text[at[2]:at[3]], "\r")), nil
}

// selectOne returns the value at the path, or else what is there in its place.
func (c capture) selectOne(text string) (value, instead string, err error) {
	var selected []match.Value
	match.WithDecoded(text, func(document match.Value, failure error) {
		if err = failure; err == nil {
			selected, err = c.path.Select(document)
		}
	})
	switch {
	case errors.Is(err, match.ErrNotJSON):
		return "", "text that is not JSON", nil
	case len(selected) == 0:
		return "", "nothing at that path", err
	case len(selected) > 1:
		return "", fmt.Sprint(len(selected), " values"), nil
	}
	switch selected[0].(type) {
	case nil:
		return "", "null", nil
	case []match.Value, map[string]match.Value:
		return "", "an array or object", nil
	}
	return match.Text(selected[0]), "an empty string", nil
}
