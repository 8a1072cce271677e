package gate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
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
	Passed   bool
	Attempts int
	Streak   int // Passes in a row, up to the latest attempt.
	Elapsed  time.Duration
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
}

// add reports whether the attempt ended unlike the one before.
func (h *Host) add(attempt verdict.Attempt, from, to time.Duration) (changed bool) {
	h.Attempts++
	h.Latest, h.Elapsed = attempt, to
	if attempt.Passed() {
		h.Streak++
	} else {
		h.Streak, h.Failure = 0, attempt
	}
	summary := summarise(attempt)
	if n := len(h.History); n > 0 && h.History[n-1].Summary == summary {
		h.History[n-1].To = to
		h.History[n-1].Attempts++
		return false
	}
	h.addSpan(Span{From: from, To: to, Summary: summary, Attempts: 1})
	return true
}

// addCut notes an attempt that the end of the run stopped. Whatever it says, it
// is no pass, and it hides no earlier failure.
func (h *Host) addCut(attempt verdict.Attempt, from, to time.Duration) {
	if attempt.Passed() || h.Attempts > 0 && to-from < time.Second {
		return
	}
	if len(h.Failure.Findings) == 0 {
		h.Failure, h.Latest = attempt, attempt
	}
	h.Attempts++
	h.Elapsed = to
	h.addSpan(Span{From: from, To: to, Summary: summarise(attempt), Attempts: 1, Cut: true})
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
		if finding.Outcome == verdict.Holds {
			continue
		}
		if others++; others == 0 {
			summary = cmp.Or(finding.Reason, strings.TrimSpace(finding.Subject+" "+cmp.Or(finding.Got, finding.Outcome.String())))
		}
	}
	if others > 0 {
		summary += fmt.Sprintf(", and %d more", others)
	}
	return summary
}
