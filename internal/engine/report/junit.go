package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine/gate"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

type junitSuite struct {
	XMLName   xml.Name    `xml:"testsuite"`
	Name      string      `xml:"name,attr"`
	Tests     int         `xml:"tests,attr"`
	Failures  int         `xml:"failures,attr"`
	Errors    int         `xml:"errors,attr"`
	Skipped   int         `xml:"skipped,attr"`
	Time      string      `xml:"time,attr"`
	Timestamp string      `xml:"timestamp,attr"`
	Cases     []junitCase `xml:"testcase"`
	Message   string      `xml:"system-out"`
}

type junitCase struct {
	Label   string        `xml:"classname,attr"` // Many readers show this, and not the suite's name.
	Name    string        `xml:"name,attr"`
	Failure *junitMessage `xml:"failure"`
	Error   *junitMessage `xml:"error"`
	Skipped *junitMessage `xml:"skipped"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
}

// renderJUnit writes a file that is red exactly when the check did not pass.
func renderJUnit(run Run, _ string) ([]byte, error) {
	suite := junitSuite{
		Name: run.Label, Message: run.Message(),
		Time: fmt.Sprintf("%.3f", run.Elapsed.Seconds()), Timestamp: run.Started.UTC().Format(time.RFC3339),
	}
	if run.Passed() {
		suite.Message = paragraphs([]string{suite.Message, run.timelines()})
	}
	for _, host := range run.hosts() {
		for _, test := range casesOf(assertions(host)) {
			suite.add(host.Name+": "+test.name, test.findings, run.Passed())
		}
	}
	if !run.Passed() && suite.Failures+suite.Errors == 0 {
		suite.add(run.Kind+": check", []verdict.Finding{{Reason: cmp.Or(run.NotRun, run.Summary())}}, false)
	}
	content, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   junitSuite
	}{Suite: suite}, "", "  ")
	return []byte(xml.Header + string(content) + "\n"), err
}

type testCase struct {
	name     string
	findings []verdict.Finding
}

// casesOf makes one case of each label, and one of each finding that has none.
func casesOf(findings []verdict.Finding) (cases []testCase) {
	byLabel, seen := map[string]int{}, map[string]int{}
	for _, finding := range findings {
		if at, known := byLabel[finding.Label]; known {
			cases[at].findings = append(cases[at].findings, finding)
			continue
		}
		name := cmp.Or(finding.Label, finding.Subject)
		if seen[name]++; seen[name] > 1 {
			name += fmt.Sprintf(" #%d", seen[name])
		}
		if finding.Label != "" {
			byLabel[finding.Label] = len(cases)
		}
		cases = append(cases, testCase{name, []verdict.Finding{finding}})
	}
	return cases
}

// assertions returns the findings that explain a host's verdict.
func assertions(host gate.Host) []verdict.Finding {
	switch {
	case host.Passed:
		return host.Latest.Findings
	case slices.Contains(failures(host.Failure), allSkipped):
		return append(slices.Clip(host.Failure.Findings), allSkipped)
	case len(host.Failure.Findings) > 0:
		return host.Failure.Findings
	}
	return []verdict.Finding{{Subject: "attempts", Reason: "the check ended before this host had passed"}}
}

func (s *junitSuite) add(name string, findings []verdict.Finding, tolerated bool) {
	test, attempt := junitCase{Label: s.Name, Name: name}, verdict.Attempt{Findings: findings}
	blocking, excused := failures(attempt), waived(attempt)
	switch {
	case examinedNothing(findings):
		test.Skipped = &junitMessage{cmp.Or(findings[0].Reason, "it does not apply")}
		s.Skipped++
	case len(blocking) > 0 && tolerated:
		test.Skipped = &junitMessage{"not needed for min_passing: " + explain(blocking)}
		s.Skipped++
	case slices.ContainsFunc(blocking, func(f verdict.Finding) bool { return f.Outcome == verdict.Fails }):
		test.Failure = &junitMessage{explain(blocking)}
		s.Failures++
	case len(blocking) > 0:
		test.Error = &junitMessage{explain(blocking)}
		s.Errors++
	case len(excused) > 0:
		test.Skipped = &junitMessage{"waived (" + excused[0].Waiver + "): " + explain(excused)}
		s.Skipped++
	}
	s.Tests++
	s.Cases = append(s.Cases, test)
}

func explain(findings []verdict.Finding) string {
	reasons := make([]string, len(findings))
	for i, finding := range findings {
		if reasons[i] = strings.Join(describe(finding), ", "); finding.Label != "" {
			reasons[i] = finding.Subject + ": " + reasons[i]
		}
	}
	return strings.Join(reasons, "; ")
}
