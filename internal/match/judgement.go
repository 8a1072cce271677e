package match

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// judgement collects the findings about one text.
type judgement struct {
	subject, text string
	withheld      bool
	quotable      bool
	doubt         error // If set, why the text may not be whole.
	findings      []verdict.Finding
}

// add notes a finding. If it fails, its Reason says how without quoting anything,
// and is kept only where Want and Got are not.
func (j *judgement) add(position string, finding verdict.Finding) {
	finding.Subject = cmp.Or(finding.Subject, j.subject)
	if j.withheld {
		finding.Subject, finding.Want, finding.Got = j.subject+" "+position, "", ""
	} else if finding.Outcome == verdict.Fails {
		finding.Reason = ""
	}
	j.findings = append(j.findings, finding)
}

var holds = verdict.Finding{Outcome: verdict.Holds}

// ifWhole returns a finding that more text could spoil.
func (j *judgement) ifWhole(finding verdict.Finding) verdict.Finding {
	if finding.Outcome == verdict.Holds && j.doubt != nil {
		return verdict.Undecided(finding.Subject, j.doubt)
	}
	return finding
}

func (j *judgement) equals(want string) verdict.Finding {
	text := trimLineEnd(j.text)
	// A heredoc or file() leaves a final line end on what is wanted, too.
	if text == want || text == trimLineEnd(want) {
		return j.ifWhole(holds)
	}
	finding := verdict.Judge("", false, verdict.Quote(want), "a different text")
	if j.quotable {
		finding.Got = verdict.Quote(text)
	}
	text, want = plainLines(j.text), plainLines(want)
	if text == want {
		return finding.WithHint("The texts differ only in their line ends: one has CRLF where the other has LF.")
	}
	same := 0
	for same < min(len(text), len(want)) && text[same] == want[same] {
		same++
	}
	finding.Reason = fmt.Sprint("differs from line ", sightingAt(text, same).line)
	return finding
}

// sighting says whether a text holds what was looked for.
type sighting struct {
	line int // Where it is first, from 1. Zero if it is not there.
	// butForLineEnds proves neither presence nor absence: a heredoc has the
	// line ends of the file that it was saved in, whatever its author meant.
	butForLineEnds bool
}

const lineEndsHint = `The text has it, but for CRLF in place of LF or the reverse. A heredoc has the line ends of its file. ` +
	`A pattern can spell them out, as "\\r\\n" or "\\r?\\n".`

func sightingAt(text string, index int) sighting {
	return sighting{line: 1 + strings.Count(text[:index], "\n")}
}

func (j *judgement) find(literal string) sighting {
	if index := strings.Index(j.text, literal); index >= 0 {
		return sightingAt(j.text, index)
	}
	return sighting{butForLineEnds: mayBeHeredoc(literal) && strings.Contains(withLF(j.text), withLF(literal))}
}

// mayBeHeredoc is false of line ends alone, which can only be meant as they are.
func mayBeHeredoc(text string) bool {
	return strings.Contains(text, "\n") && strings.TrimSpace(text) != ""
}

func (j *judgement) presence(found sighting, what string) verdict.Finding {
	if found.line > 0 {
		return holds
	}
	finding := verdict.Finding{Outcome: verdict.Fails, Want: what, Got: "a text without it", Reason: "not found"}
	if found.butForLineEnds {
		finding.Hint = lineEndsHint
	}
	return finding
}

func (j *judgement) absence(found sighting, source, what string) verdict.Finding {
	switch {
	case found.line > 0:
		return verdict.Finding{Outcome: verdict.Fails, Want: "no " + what, Got: "one", Reason: fmt.Sprint("found on line ", found.line)}
	case found.butForLineEnds:
		return verdict.Undecided("", verdict.Advise("what must not appear is there, but with other line ends", lineEndsHint))
	case utf8.RuneCountInString(source) < len(source) && !utf8.ValidString(j.text):
		return verdict.Undecided("", errors.New("the text is not UTF-8, so it may spell letters beyond ASCII in another way"))
	}
	return j.ifWhole(holds)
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
