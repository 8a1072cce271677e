package suite

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/suite/junit"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/match"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

const (
	reportSubject = "junit_file"
	maxReports    = match.MaxText
)

var errReportsTooLong = fmt.Errorf("it is %w", match.ErrTooLong)

// reportPattern is a path within a suite, in which only * and ? are special.
type reportPattern string

func parseReportPattern(text string) (reportPattern, error) {
	switch pattern := path.Clean(text); {
	case !fs.ValidPath(pattern) || pattern == "." || pattern[0] == '~' || strings.ContainsAny(pattern, "$\\\x00"):
		return "", errors.New(`must be a path within directory, with / between its parts and no variables, such as "junit.xml" or "reports/*.xml"`)
	case strings.Contains(pattern, "**"):
		return "", errors.New(`cannot hold **. Write */ for each level, as in "*/reports/*.xml"`)
	case strings.HasSuffix(text, "/"):
		return "", errors.New(`must name files, not a directory. Add *.xml`)
	default:
		return reportPattern(pattern), nil
	}
}

func (p reportPattern) matches(name string) bool {
	matched, _ := path.Match(strings.ReplaceAll(string(p), "[", `\[`), name)
	return matched
}

var literalPart = regexp.MustCompile(`[^*?]+`)

// forEach returns shell code that runs a command with each report as $file.
func (p reportPattern) forEach(command string) string {
	return "for file in ./" + literalPart.ReplaceAllStringFunc(string(p), shellescape.Quote) + "; do\n" +
		`[ -f "$file" ] || continue` + "\n" + command + "\ndone\n"
}

func (p reportPattern) removeScript() string { return p.forEach(`rm -f "$file"`) }

// printScript ends each name and each content with a NUL, which XML cannot hold.
func (p reportPattern) printScript() string {
	return p.forEach(`printf '%s\0' "${file#./}"; cat "$file"; printf '\0'`)
}

// judgeReports adds the findings of what printScript wrote.
func judgeReports(r *engine.Run, attempt *verdict.Attempt, written string) {
	if written == "" {
		attempt.Add(verdict.Undecided(reportSubject, verdict.Advise("this attempt wrote no report",
			"The command must write the JUnit XML that junit_file names. The path starts from the directory in which the command starts.")))
		return
	}
	parts := strings.Split(strings.TrimSuffix(written, "\x00"), "\x00")
	if len(parts)%2 != 0 {
		attempt.Add(verdict.Undecided(reportSubject, errors.New("it holds a NUL character, so it is not valid XML in UTF-8")))
		return
	}
	counts, position := map[junit.Result]int{}, 0
	for file := range slices.Chunk(parts, 2) {
		subject, prefix := reportSubject, ""
		if len(parts) > 2 && !r.Sensitive {
			subject, prefix = file[0], file[0]+": "
		}
		tests, err := junit.Read(file[1])
		if err != nil {
			attempt.Add(verdict.Undecided(subject, fmt.Errorf("it %w", err)))
			continue
		}
		// Each must have one, since a report often stands for a target.
		if !slices.ContainsFunc(tests, func(t junit.Test) bool { return t.Result != junit.Skipped }) {
			attempt.Add(noTestRan(subject, len(tests)))
		}
		for _, test := range tests {
			counts[test.Result]++
			position++
			name := prefix + test.Name
			if r.Sensitive { // Names, as serverspec's do, often spell out what is wanted.
				name = fmt.Sprint("test ", position)
			}
			if test.Result == junit.Failed || test.Result == junit.Passed && r.ListHolding {
				attempt.Add(verdict.Judge(r.OneLine(name), test.Result == junit.Passed, "a pass", r.OneLine(test.Message)))
			}
		}
	}
	attempt.Observe("tests_passed", args.IntValue(counts[junit.Passed]))
	attempt.Observe("tests_failed", args.IntValue(counts[junit.Failed]))
	attempt.Observe("tests_skipped", args.IntValue(counts[junit.Skipped]))
}

func noTestRan(subject string, skipped int) verdict.Finding {
	reason := "it lists no test"
	if skipped > 0 {
		reason = "every test in it was skipped"
	}
	return verdict.Failed(subject, verdict.Advise(reason,
		"At least one test of each report must run. Check the suite's filters, and the names and groups of the targets."))
}
