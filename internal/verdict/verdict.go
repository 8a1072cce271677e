// Package verdict holds what an attempt found: for each assertion, whether it
// holds, does not hold, or could not be told.
package verdict

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
)

// Outcome is how an assertion ended. The zero value does not pass.
type Outcome uint8

// The outcomes of an assertion.
const (
	CannotTell Outcome = iota
	Fails
	Holds
	Skipped // It does not apply. That is no pass, but keeps no other from being one.
)

func (o Outcome) String() string {
	return [...]string{"could not tell", "does not hold", "holds", "skipped"}[o]
}

// Finding is the outcome of one assertion.
//
// Values belong in Want and Got alone, which a sensitive check withholds. No
// text should name the host, or hosts that fail alike will not be grouped.
// Texts are left whole: they are shortened after secrets are taken out.
type Finding struct {
	Subject   string // What was examined: "status", "file /etc/hosts mode".
	Outcome   Outcome
	Want, Got string // Both empty if they must not be shown.
	Reason    string // Why it could not be told, or failed with nothing to compare.
	Hint      string // What to do about it, as a sentence.
	Label     string // The user's name for the block that it belongs to, if any.
	Waiver    string // If set, why it does not keep the check from passing.
}

// Blocks reports whether the finding keeps its attempt from passing.
func (f Finding) Blocks() bool { return f.Outcome != Holds && f.Outcome != Skipped && f.Waiver == "" }

// Judge returns the finding of an assertion that could be told.
func Judge(subject string, holds bool, want, got string) Finding {
	if holds {
		return Finding{Subject: subject, Outcome: Holds}
	}
	return Finding{Subject: subject, Outcome: Fails, Want: want, Got: got}
}

// Failed returns the finding of an assertion that err shows not to hold.
func Failed(subject string, err error) Finding {
	finding := Undecided(subject, err)
	finding.Outcome = Fails
	return finding
}

// Undecided returns the finding of an assertion that err kept from being told.
func Undecided(subject string, err error) Finding {
	finding := Finding{Subject: subject, Reason: err.Error()}
	if advice, ok := errors.AsType[*Advice](err); ok {
		finding.Hint = advice.Hint
	}
	return finding
}

// WithHint returns the finding with advice on what to do.
func (f Finding) WithHint(hint string) Finding {
	f.Hint = hint
	return f
}

// Advice is an error that knows what should happen next.
type Advice struct { //nolint:errname // It reads better where it is made.
	Err        error
	Hint       string        // What the user can do, as a sentence.
	Final      bool          // Trying again cannot help.
	RetryAfter time.Duration // Trying again sooner would do harm.
	Denied     bool          // Credentials were refused.
}

func (a *Advice) Error() string { return a.Err.Error() }
func (a *Advice) Unwrap() error { return a.Err }

// Advise returns an error with a hint.
func Advise(reason, hint string) *Advice { return &Advice{Err: errors.New(reason), Hint: hint} }

// GiveUp returns an error with a hint, which trying again cannot mend.
func GiveUp(reason, hint string) *Advice {
	return &Advice{Err: errors.New(reason), Hint: hint, Final: true}
}

// Attempt is what one attempt on one host found.
type Attempt struct {
	Findings   []Finding
	Outputs    []Output
	Observed   map[string]args.Value // By the names that the kind declares.
	Final      bool                  // Trying again cannot help.
	RetryAfter time.Duration         // The other side asked for a pause, which the gate bounds.
	// Pause is the probe's own pace: the least time until its next attempt, also after a pass.
	Pause time.Duration
	// Denied says that credentials were refused. The gate then backs off, so that nobody is locked out.
	Denied bool
	// Unconnected says that the route failed, so the attempt cost its host nothing.
	Unconnected bool
	// Waited is how much of the attempt passed before its host first answered.
	Waited time.Duration
}

// Aborted returns an attempt that err kept from examining anything.
func Aborted(subject string, err error) Attempt {
	attempt := Attempt{Findings: []Finding{Undecided(subject, err)}}
	if advice, ok := errors.AsType[*Advice](err); ok {
		attempt.Final, attempt.RetryAfter, attempt.Denied = advice.Final, advice.RetryAfter, advice.Denied
	}
	return attempt
}

// Add appends findings.
func (a *Attempt) Add(findings ...Finding) { a.Findings = append(a.Findings, findings...) }

// Observe records a result for the state.
func (a *Attempt) Observe(name string, value args.Value) {
	if a.Observed == nil {
		a.Observed = map[string]args.Value{}
	}
	a.Observed[name] = value
}

// Passed reports whether something was examined, and nothing blocks.
func (a *Attempt) Passed() bool {
	return slices.ContainsFunc(a.Findings, func(f Finding) bool { return f.Outcome != Skipped }) && !slices.ContainsFunc(a.Findings, Finding.Blocks)
}

// AllHold reports whether no finding fails or could not be told.
func AllHold(findings []Finding) bool {
	return !slices.ContainsFunc(findings, func(f Finding) bool { return f.Outcome != Holds })
}

// Excerpt says which part of an Output a message may quote.
type Excerpt uint8

// The parts that may be quoted.
const (
	NoExcerpt Excerpt = iota
	FirstBytes
	LastLines
)

// Output is a text that a host returned.
type Output struct {
	Name    string // Titles the excerpt. If the kind declares a result of this name, store_output keeps it there.
	Text    string
	Tail    string // The true end, if the middle was dropped after Text.
	Partial bool   // Text stops short, perhaps in the middle of a secret.
	Excerpt Excerpt
}

// maxQuoted is far more than a message shows, so that a secret which begins in
// the part shown is still whole when it is searched for.
const maxQuoted = 32 << 10

// Quote writes a text as a value for Want or Got.
func Quote(text string) string { return strconv.Quote(text[:min(len(text), maxQuoted)]) }

// ErrAttemptTimeout is the cause of an attempt's context once the attempt has
// had all its time. With any other cause, the attempt was cut short.
var ErrAttemptTimeout = errors.New("attempt_timeout passed")

// OneOf writes numbers as a value for Want.
func OneOf(numbers []int) string {
	texts := make([]string, len(numbers))
	for i, n := range numbers {
		texts[i] = strconv.Itoa(n)
	}
	return strings.Join(texts, " or ")
}
