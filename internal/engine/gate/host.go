package gate

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// Of a long history, these many spans are kept from each end.
const (
	firstSpans = 3
	lastSpans  = 7
)

// PassedSummary is the summary of attempts that passed.
const PassedSummary = "passed"

// Host is how one host's attempts went.
type Host struct {
	Name     string
	Passed   bool
	Attempts int
	Failures int // Attempts that did not pass.
	Streak   int // Passes in a row, up to the latest attempt.
	Elapsed  time.Duration
	UnderWay time.Duration // How long its attempt has been going on, if one is.
	Latest   verdict.Attempt
	// Failure is the last attempt that did not pass. One that was cut short
	// stands here only if there is no other.
	Failure verdict.Attempt
	History []Span
}

// Span is a run of attempts that ended alike.
type Span struct {
	From, To time.Duration // Since the check began.
	Summary  string
	Attempts int
	Cut      bool // The end of the check stopped this attempt.
	Hold     bool // They were made during the hold.
}

func (h *Host) add(attempt verdict.Attempt, span Span) {
	h.Attempts++
	h.Latest, h.Elapsed = attempt, span.To
	if attempt.Passed() {
		h.Streak++
	} else {
		h.Streak, h.Failure = 0, attempt
		h.Failures++
	}
	span.Summary, span.Attempts = summarise(attempt), 1
	if n := len(h.History); n > 0 && h.History[n-1].Summary == span.Summary && h.History[n-1].Hold == span.Hold {
		h.History[n-1].To = span.To
		h.History[n-1].Attempts++
		return
	}
	h.addSpan(span)
}

// addCut notes an attempt that the end of the run stopped. Whatever it says, it
// is no pass, and it hides no earlier failure.
func (h *Host) addCut(attempt verdict.Attempt, span Span) {
	if attempt.Passed() || h.Attempts > 0 && span.To-span.From < time.Second {
		return
	}
	if len(h.Failure.Findings) == 0 {
		h.Failure, h.Latest = attempt, attempt
	}
	h.Attempts++
	h.Failures++
	h.Elapsed = span.To
	span.Summary, span.Attempts, span.Cut = summarise(attempt), 1, true
	h.addSpan(span)
}

func (h *Host) addSpan(span Span) {
	h.History = append(h.History, span)
	if len(h.History) > firstSpans+1+lastSpans {
		middle, next := &h.History[firstSpans], h.History[firstSpans+1]
		middle.To, middle.Summary = next.To, "various outcomes"
		middle.Attempts += next.Attempts
		h.History = slices.Delete(h.History, firstSpans+1, firstSpans+2)
	}
}

// summarise says in a few words how an attempt ended.
func summarise(attempt verdict.Attempt) string {
	if attempt.Passed() {
		return PassedSummary
	}
	summary, others := "nothing was examined", -1
	for _, finding := range attempt.Findings {
		if !finding.Blocks() {
			continue
		}
		if others++; others == 0 {
			summary = summariseFinding(finding)
		}
	}
	if others > 0 {
		summary += fmt.Sprintf(", and %d more", others)
	}
	return summary
}

func summariseFinding(finding verdict.Finding) string {
	subject := cmp.Or(finding.Label, finding.Subject)
	switch {
	case finding.Reason != "":
		return finding.Reason
	case finding.Want == "" && finding.Got == "":
		return subject + " " + finding.Outcome.String()
	}
	return fmt.Sprintf("%s: want %s, got %s", subject, finding.Want, finding.Got)
}
