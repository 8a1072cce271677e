// Package junit reads the JUnit XML reports that test runners write.
package junit

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"
)

// Result is how a test ended.
type Result uint8

// The results of a test.
const (
	Failed Result = iota
	Skipped
	Passed
)

// Test is one test case.
type Test struct {
	Name    string // With its class first, if another class has a test of that name.
	Result  Result
	Message string // Why it failed.
}

// outsideTests is the name of a failure that belongs to no test.
const outsideTests = "outside any test"

// suite is a testsuite or testsuites element.
type suite struct {
	XMLName        xml.Name
	StatedFailures int `xml:"failures,attr"`
	StatedErrors   int `xml:"errors,attr"`
	problems
	Cases  []testCase `xml:"testcase"`
	Suites []suite    `xml:"testsuite"`
	Groups []suite    `xml:"testsuites"`
}

type testCase struct {
	Name   string `xml:"name,attr"`
	Class  string `xml:"classname,attr"`
	Status string `xml:"status,attr"`
	problems
	Skipped *problem `xml:"skipped"`
}

type problems struct {
	Failures []problem `xml:"failure"`
	Errors   []problem `xml:"error"`
}

type problem struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr"`
	Text    string `xml:",chardata"`
}

// controlCodes matches colour codes and the other control characters, as they are or as references.
// XML forbids them, but bats and other runners copy them from a test's output.
var controlCodes = regexp.MustCompile(`(\x1b|&#0*27;|&#x0*1[bB];)(\[[0-9;]*[A-Za-z])?|[\x01-\x08\x0b\x0c\x0e-\x1f]|` +
	`&#0*([1-8]|1[124-9]|2[0-9]|3[01]);|&#x0*([1-8bBcCeEfF]|1[0-9a-fA-F]);`)

var errCutShort = errors.New("is cut short")

// Read returns the tests of a report. An error continues the report's name.
func Read(report string) ([]Test, error) {
	decoder := xml.NewDecoder(strings.NewReader(controlCodes.ReplaceAllString(report, "")))
	decoder.CharsetReader = charset.NewReaderLabel
	var tests []Test
	// Runs that append to one file leave several documents in it.
	for documents := 0; ; documents++ {
		var root suite
		err := decoder.Decode(&root)
		syntax, _ := errors.AsType[*xml.SyntaxError](err)
		switch {
		case errors.Is(err, io.EOF) && documents > 0:
			return tests, nil
		case errors.Is(err, io.EOF):
			return nil, errors.New("is empty, or is not XML")
		case syntax != nil && strings.HasPrefix(syntax.Msg, "unexpected EOF"):
			return nil, errCutShort
		case syntax != nil:
			return nil, fmt.Errorf("is not valid XML, at line %d", syntax.Line)
		case err != nil:
			return nil, errors.New("is not JUnit XML: a count or its encoding cannot be read")
		case root.XMLName.Local != "testsuite" && root.XMLName.Local != "testsuites":
			return nil, errors.New("is not JUnit XML: it starts with neither testsuite nor testsuites")
		}
		if tests, err = root.appendTests(tests); err != nil {
			return nil, err
		}
	}
}

func (s suite) appendTests(tests []Test) (_ []Test, err error) {
	first := len(tests)
	classes, shared := map[string]string{}, map[string]bool{}
	for _, c := range s.Cases {
		if class, seen := classes[c.Name]; seen && class != c.Class {
			shared[c.Name] = true
		}
		classes[c.Name] = c.Class
	}
	for _, c := range s.Cases {
		test := c.test()
		if test.Name == "" && test.Result != Failed {
			return nil, errCutShort // pytest leaves the test that it was stopped in without a name.
		}
		if test.Name = cmp.Or(test.Name, outsideTests); shared[c.Name] {
			test.Name = c.Class + " " + test.Name
		}
		tests = append(tests, test)
	}
	for _, inner := range slices.Concat(s.Suites, s.Groups) {
		if tests, err = inner.appendTests(tests); err != nil {
			return nil, err
		}
	}
	if message, failed := s.explain(); failed {
		tests = append(tests, Test{Name: outsideTests, Message: message})
	}
	// Only its count shows an error in one of rspec's hooks, or in loading a file.
	stated := max(s.StatedFailures, 0) + max(s.StatedErrors, 0)
	if stated > 0 && !slices.ContainsFunc(tests[first:], func(t Test) bool { return t.Result == Failed }) {
		tests = append(tests, Test{Name: outsideTests, Message: fmt.Sprintf("%d counted in the report as failures or errors", stated)})
	}
	return tests, nil
}

func (c testCase) test() Test {
	test := Test{Name: strings.TrimSpace(c.Name), Result: Passed}
	status := strings.ToLower(c.Status)
	switch message, failed := c.explain(); {
	case failed, slices.Contains([]string{"fail", "failed", "failure", "error"}, status):
		test.Result, test.Message = Failed, cmp.Or(message, "a failure with no message")
	case c.Skipped != nil, slices.Contains([]string{"notrun", "disabled", "skipped", "pending", "untested"}, status):
		test.Result = Skipped
	}
	return test
}

func (p problems) explain() (message string, failed bool) {
	var messages []string
	for _, one := range slices.Concat(p.Failures, p.Errors) {
		text := cmp.Or(strings.TrimSpace(one.Message), strings.TrimSpace(one.Text), one.Type)
		if text == "collection failure" { // pytest gives the cause only at the end of a traceback.
			traceback := strings.TrimSpace(one.Text)
			text += ": " + strings.TrimSpace(strings.TrimPrefix(traceback[strings.LastIndexByte(traceback, '\n')+1:], "E "))
		}
		messages = append(messages, text)
	}
	return strings.Join(messages, "; "), len(messages) > 0
}
