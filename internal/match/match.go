// Package match judges a text: a body, a header, a command's output, a file.
package match

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"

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
	json                  []jsonAssertion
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
	equals := b.Text("equals", "The whole text, less one final line end. `\"\"` means empty.")
	contains := b.Strings("contains", "Literal strings that must all appear.")
	notContains := b.Strings("not_contains", "Literal strings of which none may appear.")
	matches := readPatterns(b, "matches", "RE2 patterns that must all match. `^` and `$` work per line.")
	notMatches := readPatterns(b, "not_matches", "RE2 patterns of which none may match. `^` and `$` work per line.")
	json := args.Many(b, "json", "Assertions on the values that a path selects from a JSON text.", readJSON)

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

// QuotesUnjudged reports whether a message may quote a text that was cut short,
// and so was not judged. It may not if json blocks were to pick from it.
func (m *Matcher) QuotesUnjudged() bool { return m == nil || len(m.json) == 0 }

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

func (m *Matcher) judge(j judgement) (findings []verdict.Finding, quotable bool) {
	if m.Empty() {
		return nil, true
	}
	if len(j.text) > MaxText {
		return []verdict.Finding{verdict.Undecided(j.subject, ErrTooLong)}, m.QuotesUnjudged()
	}
	document, isJSON, release := m.document(j.text)
	defer release()
	j.quotable = !isJSON
	if m.equals != nil {
		j.equals(*m.equals)
	}
	for i, want := range m.contains {
		j.presence("contains", i, true, j.find(want), verdict.Quote(want))
	}
	for i, unwanted := range m.notContains {
		j.presence("not_contains", i, false, j.find(unwanted), verdict.Quote(unwanted))
	}
	if len(m.matches)+len(m.notMatches) > 0 {
		lines := plainLines(j.text)
		for i, p := range m.matches {
			j.presence("matches", i, true, p.find(j.text, lines), "a match of "+p.String())
		}
		for i, p := range m.notMatches {
			j.presence("not_matches", i, false, p.find(j.text, lines), "match of "+p.String())
		}
	}
	for i, assertion := range m.json {
		j.add(fmt.Sprintf("json[%d]", i), assertion.judge(document, isJSON))
	}
	return j.findings, j.quotable
}

// judgement collects the findings about one text.
type judgement struct {
	subject, text string
	withheld      bool
	quotable      bool
	findings      []verdict.Finding
}

func (j *judgement) add(position string, finding verdict.Finding) {
	if j.withheld {
		finding = verdict.Finding{Subject: j.subject + " " + position, Outcome: finding.Outcome, Hint: finding.Hint}
	} else if finding.Subject == "" {
		finding.Subject = j.subject
	}
	j.findings = append(j.findings, finding)
}

func (j *judgement) equals(want string) {
	text := trimLineEnd(j.text)
	// A heredoc or file() leaves a final line end on what is wanted, too.
	if text == want || text == trimLineEnd(want) {
		j.add("equals", verdict.Finding{Outcome: verdict.Holds})
		return
	}
	finding := verdict.Judge("", false, verdict.Quote(want), "a different text")
	if j.quotable {
		finding.Got = verdict.Quote(text)
	}
	if plainLines(j.text) == plainLines(want) {
		finding.Hint = "The texts differ only in their line ends: one has CRLF where the other has LF."
	}
	j.add("equals", finding)
}

// sighting says whether a text holds what was looked for.
type sighting uint8

const (
	unseen sighting = iota
	seen
	// seenButForLineEnds proves neither presence nor absence: a heredoc has the
	// line ends of the file that it was saved in, whatever its author meant.
	seenButForLineEnds
)

func (j *judgement) find(literal string) sighting {
	switch {
	case strings.Contains(j.text, literal):
		return seen
	case mayBeHeredoc(literal) && strings.Contains(withLF(j.text), withLF(literal)):
		return seenButForLineEnds
	}
	return unseen
}

// mayBeHeredoc is false of line ends alone, which can only be meant as they are.
func mayBeHeredoc(text string) bool {
	return strings.Contains(text, "\n") && strings.TrimSpace(text) != ""
}

func (j *judgement) presence(argument string, index int, wanted bool, found sighting, what string) {
	finding := verdict.Judge("", found == seen, what, "none")
	switch {
	case wanted:
	case found == seenButForLineEnds:
		finding = verdict.Undecided("", fmt.Errorf("%s[%d] is there, but with other line ends", argument, index))
	default:
		finding = verdict.Judge("", found == unseen, "no "+what, "one")
	}
	if found == seenButForLineEnds {
		finding.Hint = `The text has it, but for CRLF in place of LF or the reverse. A heredoc has the line ends of its file. A pattern can spell them out, as "\\r\\n" or "\\r?\\n".`
	}
	j.add(fmt.Sprintf("%s[%d]", argument, index), finding)
}

func trimLineEnd(text string) string {
	if rest, ok := strings.CutSuffix(text, "\n"); ok {
		return strings.TrimSuffix(rest, "\r")
	}
	return text
}

// plainLines returns text as patterns see it. RE2's $ does not match before
// CR, so on CRLF text not_matches would pass with the forbidden line present.
func plainLines(text string) string { return withLF(trimLineEnd(text)) }

func withLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

type pattern struct {
	source   string
	compiled *regexp.Regexp
	seesEnds bool           // It spells out line ends, so it is tried on the untouched text too.
	withLF   *regexp.Regexp // Nil unless it may be a heredoc.
}

var lineEnd = regexp.MustCompile(`[\r\n]|\\[rn]|\\x0[aAdD]`)

func readPatterns(b *args.Block, name, doc string) args.Arg[[]pattern] {
	return args.ParseEach(b.Strings(name, doc), func(source string) (pattern, error) {
		compiled, err := regexp.Compile("(?m)" + source)
		if invalid, ok := errors.AsType[*syntax.Error](err); ok {
			return pattern{}, fmt.Errorf("is not a valid RE2 pattern: %s. For literal text, use contains", invalid.Code)
		}
		p := pattern{source: source, compiled: compiled, seesEnds: lineEnd.MatchString(source)}
		if err == nil && mayBeHeredoc(source) {
			p.withLF, err = regexp.Compile("(?m)" + withLF(source))
		}
		return p, err
	})
}

func (p pattern) String() string { return "/" + p.source + "/" }

func (p pattern) match(text, lines string) bool {
	return p.compiled.MatchString(lines) || p.seesEnds && p.compiled.MatchString(text)
}

func (p pattern) find(text, lines string) sighting {
	switch {
	case p.match(text, lines):
		return seen
	case p.withLF != nil && p.withLF.MatchString(withLF(text)):
		return seenButForLineEnds
	}
	return unseen
}

// JudgeOutput adds the findings about a body or the like, and the text itself.
func (m *Matcher) JudgeOutput(attempt *verdict.Attempt, output verdict.Output) {
	findings, quotable := m.Judge(output.Name, output.Text)
	if quotable {
		output.Excerpt = verdict.FirstBytes
	}
	attempt.Add(findings...)
	attempt.Outputs = append(attempt.Outputs, output)
}
