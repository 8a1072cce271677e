package junit

import (
	"slices"
	"strings"
	"testing"
)

const passing = `<?xml version="1.0" encoding="UTF-8"?>
<testsuites><testsuite tests="2" failures="0" errors="0">
<testcase name="one"><system-out>&lt;failure/&gt;</system-out></testcase>
<testcase name="two"><skipped/></testcase>
</testsuite></testsuites>`

func TestResults(t *testing.T) {
	t.Parallel()
	both := []Test{{Name: "one", Result: Passed}, {Name: "two", Result: Skipped}}
	inSuite := func(content string) string { return "<testsuite>" + content + "</testsuite>" }
	for report, want := range map[string][]Test{
		passing:            both,
		"\uFEFF" + passing: both,
		passing + passing:  slices.Concat(both, both),
		strings.ReplaceAll(passing, "\n", "\r\n"): both,
		"<testsuites/>": nil,
		`<?xml version="1.0" encoding="ISO-8859-1"?>` + inSuite("<testcase name='caf\xe9'/>"):                                    {{Name: "café", Result: Passed}},
		inSuite(`<testcase name="a"><failure message="short">long</failure></testcase>`):                                         {{Name: "a", Message: "short"}},
		inSuite(`<testcase name="a"><error><![CDATA[ raised ]]></error></testcase>`):                                             {{Name: "a", Message: "raised"}},
		inSuite(`<testcase name="a"><failure/></testcase>`):                                                                      {{Name: "a", Message: "a failure with no message"}},
		inSuite(`<testcase name="a" status="FAILED"/>`):                                                                          {{Name: "a", Message: "a failure with no message"}},
		inSuite(`<testcase name="a" status="notrun"/>`):                                                                          {{Name: "a", Result: Skipped}},
		inSuite(`<testcase name="a"><skipped/><error message="teardown"/></testcase>`):                                           {{Name: "a", Message: "teardown"}},
		inSuite(inSuite(`<testcase name="a"><failure type="Deep"/></testcase>`)):                                                 {{Name: "a", Message: "Deep"}},
		inSuite(`<testcase name="a"/><error message="hook"/>`):                                                                   {{Name: "a", Result: Passed}, {Name: outsideTests, Message: "hook"}},
		`<testsuite errors="1"><testcase name="a"/></testsuite>`:                                                                 {{Name: "a", Result: Passed}, {Name: outsideTests, Message: "1 counted in the report as failures or errors"}},
		inSuite(`<testcase classname="db" name="up"/><testcase classname="web" name="up"/><testcase classname="web" name="b"/>`): {{Name: "db up", Result: Passed}, {Name: "web up", Result: Passed}, {Name: "b", Result: Passed}},
	} {
		if got, err := Read(strings.NewReader(report)); err != nil || !slices.Equal(got, want) {
			t.Errorf("got %+v and %v, want %+v, from:\n%s", got, err, want, report)
		}
	}
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	for report, want := range map[string]string{
		"":                       "is empty",
		"2 examples, 0 failures": "is not XML",
		"<html></html>":          "neither testsuite nor testsuites",
		"<testsuite>\n<testcase name='a'></testsuite>":           "not valid XML, at line 2",
		`<testsuite failures="many"/>`:                           "a count",
		`<testsuite><testcase name="a"/><testcase/></testsuite>`: "cut short",
		passing + "<testsuite>":                                  "cut short",
	} {
		if _, err := Read(strings.NewReader(report)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q, from:\n%s", err, want, report)
		}
	}
}

func TestNoPartOfAReportIsAReport(t *testing.T) {
	t.Parallel()
	for end := range len(passing) {
		if tests, err := Read(strings.NewReader(passing[:end])); err == nil {
			t.Errorf("got %+v from:\n%s", tests, passing[:end])
		}
	}
}
