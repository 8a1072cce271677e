// Package match judges a text: a body, a header, a command's output, a file.
package match

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// MaxText is the most of a text that is examined.
const MaxText = 16 << 20

// ErrTooLong says that a text is over MaxText.
var ErrTooLong = errors.New("longer than the 16 MiB that can be examined")

// Matcher is a set of assertions about a text. A nil Matcher has none.
type Matcher struct {
	equals                *string
	contains, notContains []string
	matches, notMatches   []pattern
	json                  []JSONAssertion
	empty                 bool
}

// Read reads a block that holds a matcher and nothing else.
func Read(b *args.Block) *Matcher {
	matcher := ReadPart(b)
	if matcher.Empty() {
		b.Reject("This block asserts nothing. Set equals, contains, not_contains, matches or not_matches, or add a json block.")
	}
	return matcher
}

// ReadPart reads a matcher from a block that has other assertions too.
func ReadPart(b *args.Block) *Matcher {
	equals := b.Text("equals", "The whole text must be exactly this. One line end at the end is ignored. Use `\"\"` to require an empty text.")
	contains := b.Strings("contains", "Strings that must all appear in the text. They are taken literally, and letter case matters.")
	notContains := b.Strings("not_contains", "Strings that must not appear in the text. They are taken literally, and letter case matters.")
	matches := readPatterns(b, "matches", "Regular expressions (RE2) that must all match. `^` and `$` match at the start and end of each line.")
	notMatches := readPatterns(b, "not_matches",
		"Regular expressions (RE2) that must not match. `^` and `$` match at the start and end of each line.")
	json := args.Many(b, "json", "Reads the text as JSON, and checks the values at a JSONPath.", ReadJSON)

	matcher := &Matcher{
		contains: contains.Value, notContains: notContains.Value,
		matches: matches.Value, notMatches: notMatches.Value, json: json.Value,
		empty: args.AllAbsent(equals, contains, notContains, matches, notMatches, json),
	}
	if equals.Given() {
		matcher.equals = &equals.Value
	}
	return matcher
}

// Empty reports whether the matcher asserts nothing.
func (m *Matcher) Empty() bool { return m == nil || m.empty }

// Given reports whether the matcher is known to assert something. While its
// arguments are not known, it may be neither Given nor Empty.
func (m *Matcher) Given() bool {
	return m.equals != nil || len(m.contains)+len(m.notContains)+len(m.matches)+len(m.notMatches)+len(m.json) > 0
}

// Monotone reports whether a text that satisfies the matcher still does
// whatever is appended to it.
func (m *Matcher) Monotone() bool {
	return m.equals == nil && len(m.notContains)+len(m.matches)+len(m.notMatches)+len(m.json) == 0
}

// SatisfiedForGood reports whether a text satisfies the matcher, and would whatever were appended.
func (m *Matcher) SatisfiedForGood(text string) bool {
	findings, _ := m.judge(judgement{text: text, doubt: io.ErrUnexpectedEOF})
	return verdict.AllHold(findings)
}

// Negative reports whether the matcher asserts that something is not there.
func (m *Matcher) Negative() bool {
	return !m.Empty() && (len(m.notContains)+len(m.notMatches) > 0 || slices.ContainsFunc(m.json, func(a JSONAssertion) bool { return !a.exists }))
}

// Forbids reports whether a text holds something that not_contains or not_matches names.
func (m *Matcher) Forbids(text string) bool {
	if m.Empty() {
		return false
	}
	findings, _ := (&Matcher{notContains: m.notContains, notMatches: m.notMatches}).Judge("", text)
	return !verdict.AllHold(findings)
}

// QuotesUnjudged reports whether a message may quote a text that was cut short,
// and so was not judged. It may not if json blocks were to pick from it.
func (m *Matcher) QuotesUnjudged() bool { return !m.ExpectsJSON() }

// ExpectsJSON reports whether the matcher has json blocks.
func (m *Matcher) ExpectsJSON() bool { return m != nil && len(m.json) > 0 }

// Judge returns a finding for each assertion, and says whether a message may
// quote the text: of JSON that json blocks judge, only what they select.
func (m *Matcher) Judge(subject, text string) (findings []verdict.Finding, quotable bool) {
	return m.judge(judgement{subject: subject, text: text})
}

// JudgeWithheld is Judge for a text of which nothing wanted or seen may be
// shown. Findings name their assertions by position.
func (m *Matcher) JudgeWithheld(subject, text string) []verdict.Finding {
	findings, _ := m.judge(judgement{subject: subject, text: text, withheld: true})
	return findings
}

// JudgeOutput adds the findings about a body or the like, and the text itself.
func (m *Matcher) JudgeOutput(attempt *verdict.Attempt, output verdict.Output) {
	m.judgeOutput(attempt, output, nil)
}

// JudgeUnended is JudgeOutput for a text that may have been cut off. What holds only if
// the text is whole could not be told, for the reason that doubt gives. A complete JSON
// object or array, where json blocks expect one, is taken to be whole.
func (m *Matcher) JudgeUnended(attempt *verdict.Attempt, output verdict.Output, doubt error) {
	if doubt != nil && m.ExpectsJSON() && WholeJSON(output.Text) {
		doubt = nil
	}
	output.Partial = output.Partial || doubt != nil
	m.judgeOutput(attempt, output, doubt)
}

func (m *Matcher) judgeOutput(attempt *verdict.Attempt, output verdict.Output, doubt error) {
	findings, quotable := m.judge(judgement{subject: output.Name, text: output.Text, doubt: doubt})
	if quotable {
		output.Excerpt = verdict.FirstBytes
	}
	attempt.Add(findings...)
	attempt.Outputs = append(attempt.Outputs, output)
}

func (m *Matcher) judge(j judgement) (findings []verdict.Finding, quotable bool) {
	if m.Empty() {
		return nil, true
	}
	if len(j.text) > MaxText {
		return []verdict.Finding{verdict.Undecided(j.subject, ErrTooLong)}, m.QuotesUnjudged()
	}
	j.quotable = true
	var ofJSON []verdict.Finding
	if len(m.json) > 0 {
		WithDecoded(j.text, func(document Value, err error) {
			// What may be the beginning of a JSON text is not quoted either.
			j.quotable = errors.Is(err, ErrNotJSON) && (j.doubt == nil || !isContainer(trimJSON(j.text)))
			for _, assertion := range m.json {
				ofJSON = append(ofJSON, assertion.judgeDecoded(document, err))
			}
		})
	}
	if m.equals != nil {
		j.add("equals", j.equals(*m.equals))
	}
	for i, want := range m.contains {
		j.add(fmt.Sprintf("contains[%d]", i), j.presence(j.find(want), verdict.Quote(want)))
	}
	for i, unwanted := range m.notContains {
		j.add(fmt.Sprintf("not_contains[%d]", i), j.absence(j.find(unwanted), unwanted, verdict.Quote(unwanted)))
	}
	if len(m.matches)+len(m.notMatches) > 0 {
		lines := plainLines(j.text)
		for i, p := range m.matches {
			finding := j.presence(p.find(j.text, lines), "a match of "+p.String())
			if j.doubt != nil && !p.lasts(j.text) {
				finding = j.ifWhole(finding)
			}
			j.add(fmt.Sprintf("matches[%d]", i), finding)
		}
		for i, p := range m.notMatches {
			j.add(fmt.Sprintf("not_matches[%d]", i), j.absence(p.find(j.text, lines), p.source, "match of "+p.String()))
		}
	}
	for i, finding := range ofJSON {
		j.add(fmt.Sprintf("json[%d]", i), j.ifWhole(finding))
	}
	return j.findings, j.quotable
}
