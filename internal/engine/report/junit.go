package report

import (
	"encoding/xml"
	"fmt"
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
	if run.NotRun != "" {
		suite.add(run.Kind, verdict.Finding{Subject: "check", Reason: run.NotRun}, false)
	}
	for i, host := range run.Hosts {
		seen := map[string]int{}
		for _, finding := range assertions(host) {
			if seen[finding.Subject]++; seen[finding.Subject] > 1 {
				finding.Subject += fmt.Sprintf(" #%d", seen[finding.Subject])
			}
			suite.add(run.HostNames[i], finding, run.Passed())
		}
	}
	content, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   junitSuite
	}{Suite: suite}, "", "  ")
	return []byte(xml.Header + string(content) + "\n"), err
}

// assertions returns the findings that explain a host's verdict.
func assertions(host gate.Host) []verdict.Finding {
	switch {
	case host.Passed:
		return host.Latest.Findings
	case len(host.Failure.Findings) > 0:
		return host.Failure.Findings
	}
	return []verdict.Finding{{Subject: "attempts", Reason: "the check ended before this host had passed"}}
}

func (s *junitSuite) add(host string, finding verdict.Finding, tolerated bool) {
	test := junitCase{Label: s.Name, Name: host + ": " + finding.Subject}
	why := strings.Join(describe(finding), ", ")
	switch {
	case finding.Outcome == verdict.Holds:
	case tolerated:
		test.Skipped = &junitMessage{"not needed for min_passing: " + why}
		s.Skipped++
	case finding.Outcome == verdict.Fails:
		test.Failure = &junitMessage{why}
		s.Failures++
	default:
		test.Error = &junitMessage{why}
		s.Errors++
	}
	s.Tests++
	s.Cases = append(s.Cases, test)
}
