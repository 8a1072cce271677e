package ssh

import (
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh/sshauth"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// OpenSSH's PerSourcePenalties charge an address for each connection that ends in a refusal. The debt runs down with
// time, and an address that owes more than maxDebt is shut out.
const (
	penalty = 5 * time.Second
	maxDebt = 15 * time.Second
)

// fail2ban bans an address at its fifth refused connection in ten minutes. It counts only unknown users and wrong
// passwords, but a client cannot tell an unknown user from a missing key.
const (
	maxRefusals = 4
	banWindow   = 10 * time.Minute
	// forgetAfter allows for fail2ban, which rounds its count up for a while after the window.
	forgetAfter = 12 * time.Minute
	// slowPace is the pause once all of schedule has been used.
	slowPace = 3 * time.Minute
	// briskPace is the pause on a server that has been refusing more than fail2ban would allow, and so does not run it.
	briskPace = 10 * time.Second
	// lastCall before its deadline, a check that would not live to see its turn is given it.
	lastCall = 10 * time.Second
)

// schedule says, by the number of refusals, how long after the first of them the next connection is made.
var schedule = [maxRefusals + 1]time.Duration{1: 20 * time.Second, 2: 80 * time.Second, 3: 285 * time.Second, 4: forgetAfter}

var errHeldBack = verdict.Advise("the login had to wait, since the server has just refused others",
	"Servers ban an address that is refused too often. Mend the logins that are refused.")

// account is whom a login claims to be.
type account struct {
	user        string
	credentials sshauth.Credentials
}

func (h Hop) account() account { return account{h.User, h.Credentials} }

// answer is what a server last said to an account.
type answer struct {
	refusal error // Nil if it was accepted.
	at      time.Time
}

// refusals paces the logins to one server so that it never bans us. The pool's lock guards it.
//
// An account that was accepted is never held back, and one that is new waits only for OpenSSH's debt. Those that were
// refused share one schedule.
type refusals struct {
	answers map[account]answer

	debtUntil time.Time
	inDoubt   int // Open connections that may yet end in a refusal.

	count       int
	first, last time.Time // The first since admitted, and the latest.
	retried     bool      // One since first was a retry.
	retrying    int       // Retries under way.
	admitted    time.Time // When an account that had been refused was last accepted.
	offerLimit  int       // If not zero, the server hangs up on more refused keys than this.
}

func (r *refusals) wasAccepted(who account) bool {
	last, tried := r.answers[who]
	return tried && last.refusal == nil
}

// canSpare reports whether a login that is not needed is unlikely to be refused, and would do no harm if it were.
func (r *refusals) canSpare(who account) bool {
	return r.wasAccepted(who) && (r.count < maxRefusals || time.Since(r.last) > forgetAfter)
}

// turn returns when an account may next connect, and its last refusal, if any. The deadline may be zero.
func (r *refusals) turn(who account, deadline time.Time) (time.Time, error) {
	last := r.answers[who]
	switch {
	case last.refusal == nil:
		return time.Time{}, nil
	case r.admitted.After(last.at) && r.count != maxRefusals: // The machine has just been set up.
		return time.Time{}, last.refusal
	case r.count > maxRefusals && r.last.Sub(r.first) < banWindow:
		return last.at.Add(briskPace), last.refusal
	}
	due := r.last.Add(slowPace)
	if r.count <= maxRefusals {
		due = r.first.Add(schedule[r.count])
	}
	// With no retry at all, four accounts that begin together would never be let in.
	if !deadline.IsZero() && (r.count < maxRefusals || !r.retried) {
		call := deadline.Add(-min(lastCall, deadline.Sub(r.first)/4))
		isFinal := r.count == maxRefusals-1 && call.Before(r.first.Add(forgetAfter)) // It is kept for the end.
		if call.After(r.last) && (call.Before(due) || isFinal) {
			due = call
		}
	}
	if last.at.Equal(r.last) {
		due = due.Add(time.Second / 2) // Another account goes first.
	}
	if soon := time.Now().Add(time.Second); r.retrying > 0 && due.Before(soon) {
		due = soon
	}
	return due, last.refusal
}

func (r *refusals) refuse(who account, refusal error, isRetry bool) {
	now := time.Now()
	if now.Sub(r.last) > forgetAfter {
		r.count = 0
	}
	if r.count == 0 || !r.admitted.Before(r.last) {
		r.first, r.retried = now, false
	}
	r.count, r.last, r.retried = r.count+1, now, r.retried || isRetry
	r.record(who, answer{refusal, now})
}

func (r *refusals) accept(who account) {
	if r.answers[who].refusal != nil {
		r.admitted = time.Now()
	}
	r.record(who, answer{at: time.Now()})
}

func (r *refusals) record(who account, last answer) {
	if r.answers == nil {
		r.answers = map[account]answer{}
	}
	r.answers[who] = last
}

// reserve reports whether one more connection can be refused without a penalty. If so, settle must follow.
func (r *refusals) reserve() bool {
	if max(0, time.Until(r.debtUntil))+time.Duration(r.inDoubt+1)*penalty > maxDebt {
		return false
	}
	r.inDoubt++
	return true
}

// settle is told how a connection ended.
func (r *refusals) settle(reserved, refused bool) {
	if reserved {
		r.inDoubt--
	}
	if refused {
		r.debtUntil = time.Now().Add(max(0, time.Until(r.debtUntil)) + penalty)
	}
}
