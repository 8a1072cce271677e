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
	failed := func(message string) []Test { return []Test{{Name: "a", Message: message}} }
	passed := func(name string) Test { return Test{Name: name, Result: Passed} }
	for _, c := range []struct {
		report string
		want   []Test
	}{
		{passing, both},
		{"\uFEFF" + passing, both},
		{passing + passing, slices.Concat(both, both)},
		{strings.ReplaceAll(passing, "\n", "\r\n"), both},
		{"<testsuites/>", nil},
		{`<?xml version="1.0" encoding="ISO-8859-1"?>` + inSuite("<testcase name='caf\xe9'/>"), []Test{passed("café")}},
		{inSuite(`<testcase name="a"><failure message="short">long</failure></testcase>`), failed("short")},
		{inSuite(`<testcase name="a"><error><![CDATA[ raised ]]></error></testcase>`), failed("raised")},
		{inSuite("<testcase name='a'><error>&#27;[1;31mred&#x1B;[0m\x1b[K\a&#8;&#10;&#65;</error></testcase>"), failed("red\nA")},
		{inSuite(`<testcase name="a"><failure/></testcase>`), failed("a failure with no message")},
		{inSuite(`<testcase name="a" status="FAILED"/>`), failed("a failure with no message")},
		{inSuite(`<testcase name="a" status="notrun"/>`), []Test{{Name: "a", Result: Skipped}}},
		{inSuite(`<testcase name="a"><skipped/><error message="teardown"/></testcase>`), failed("teardown")},
		{inSuite(inSuite(`<testcase name="a"><failure type="Deep"/></testcase>`)), failed("Deep")},
		{inSuite(`<testcase name="a"/><error message="hook"/>`), []Test{passed("a"), {Name: outsideTests, Message: "hook"}}},
		{
			`<testsuite errors="1"><testcase name="a"/></testsuite>`,
			[]Test{passed("a"), {Name: outsideTests, Message: "1 counted in the report as failures or errors"}},
		},
		{
			`<testsuite errors="1" failures="-1"><testcase name="a"/></testsuite>`,
			[]Test{passed("a"), {Name: outsideTests, Message: "1 counted in the report as failures or errors"}},
		},
		{
			inSuite(`<testcase classname="db" name="up"/><testcase classname="web" name="up"/><testcase classname="web" name="b"/>`),
			[]Test{passed("db up"), passed("web up"), passed("b")},
		},
	} {
		report, want := c.report, c.want
		if got, err := Read(report); err != nil || !slices.Equal(got, want) {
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
		if _, err := Read(report); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q, from:\n%s", err, want, report)
		}
	}
}

func TestNoPartOfAReportIsAReport(t *testing.T) {
	t.Parallel()
	for end := range len(passing) {
		if tests, err := Read(passing[:end]); err == nil {
			t.Errorf("got %+v from:\n%s", tests, passing[:end])
		}
	}
}

func TestDeepNestingIsRefused(t *testing.T) {
	t.Parallel()
	if _, err := Read(strings.Repeat("<testsuite>", 1<<17)); err == nil {
		t.Error("it was read")
	}
}

// A report that is read must not hide a failure which is added to it.
func FuzzRead(f *testing.F) {
	f.Add(passing)
	f.Add(`<testsuite errors="1"><testsuites><testcase name="&#27;[0m" status="error"><error>a</error></testcase></testsuites></testsuite>`)
	f.Fuzz(func(t *testing.T, report string) {
		if _, err := Read(report); err != nil {
			return
		}
		tests, err := Read(report + `<testsuite><testcase name="a"><failure/></testcase></testsuite>`)
		if err == nil && !slices.ContainsFunc(tests, func(test Test) bool { return test.Result == Failed }) {
			t.Errorf("got %+v", tests)
		}
	})
}
