package host

import (
	"fmt"
	"slices"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// Retrying would sooner or later catch the instant in which a crashing program is up, a
// restarting one is down, or a file that is being rewritten is empty. So a block that has
// been seen to flicker must hold for a while before it passes.

const (
	steadyAttempts = 3
	// steadyTime is longer than the usual pauses between a crash and a restart.
	steadyTime = 15 * time.Second
)

// patience says when a block must prove itself, and for how long.
type patience struct {
	// ofAbsence makes any failure a reason, since what has been seen may come back.
	// Otherwise it takes a second relapse: provisioning often restarts a program once.
	ofAbsence bool
	period    time.Duration
}

func (p patience) String() string {
	if p.period == 0 {
		return fmt.Sprintf("no change for %d attempts", steadyAttempts)
	}
	return fmt.Sprintf("no change for %d attempts and %s", steadyAttempts, p.period)
}

// activity is the patience of a claim that a program runs, or that it does not.
func activity(runs bool) patience { return patience{ofAbsence: !runs, period: steadyTime} }

// streak is a series of attempts in a row.
type streak struct {
	attempts int
	since    time.Time
}

func (s *streak) note(continues bool, now time.Time) {
	switch {
	case !continues:
		s.attempts = 0
	case s.attempts == 0:
		*s = streak{1, now}
	default:
		s.attempts++
	}
}

func (s *streak) lasted(period time.Duration, now time.Time) bool {
	return s.attempts >= steadyAttempts && now.Sub(s.since) >= period
}

// history is what a block has seen on one host.
type history struct {
	suspect, wasPresent bool
	relapses            int
	holding, absent     streak
	instances           []string // What ran at the last attempt. See judgeSameInstance.
}

// steady makes a block's judge wait until what it sees has stopped flickering.
func steady(p patience, judge func(judging)) func(judging) {
	return func(in judging) {
		judge(in)
		h, now, findings := remembered[history](in), time.Now(), in.attempt.Findings
		holds := verdict.AllHold(findings)
		fails := slices.ContainsFunc(findings, func(f verdict.Finding) bool { return f.Outcome == verdict.Fails })
		if fails && h.holding.attempts > 0 {
			h.relapses++
		}
		h.suspect = h.suspect || h.relapses > 1 || p.ofAbsence && fails
		h.wasPresent = h.wasPresent || !*in.absence && (holds || fails)
		h.holding.note(holds, now)
		h.absent.note(*in.absence, now)

		if h.wasPresent && !h.absent.lasted(p.period, now) {
			*in.absence = false // Or if_present would skip what is gone for an instant.
		}
		if h.suspect && holds && !h.holding.lasted(p.period, now) {
			in.advise(false, p.String(), "a recent change",
				"It holds now, but did not earlier in this check. It must stay that way for a while, in case it comes and goes.")
		}
	}
}

// distrust, within steady, treats a failure as that of an absence: there was too much of something.
func (in judging) distrust() { remembered[history](in).suspect = true }

// steadyState is steady for what is stored or configured, and so is gone only for an instant.
func steadyState(exists bool, judge func(judging)) func(judging) {
	return steady(patience{ofAbsence: !exists}, judge)
}

// judgeSameInstance fails if nothing that ran at the last attempt runs still, so that
// consecutive passes and holds are of one life of a program. It is for use within steady.
func judgeSameInstance(in judging, instances []string) {
	h := remembered[history](in)
	current := make(map[string]bool, len(instances))
	for _, instance := range instances {
		current[instance] = true
	}
	if len(h.instances) > 0 && len(instances) > 0 && !slices.ContainsFunc(h.instances, func(earlier string) bool { return current[earlier] }) {
		in.advise(false, "running without a restart", "restarted since the last attempt", "If it keeps restarting, see its log on the host.")
	}
	h.instances = instances
}
