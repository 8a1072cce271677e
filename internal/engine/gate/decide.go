package gate

import (
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

const (
	// maxRetryAfter bounds the pause that a server may ask for.
	maxRetryAfter = 30 * time.Second
	// The pause after refused credentials doubles from the first of these to the second.
	firstDeniedPause, maxDeniedPause = time.Second, 15 * time.Second
)

// judge decides what follows an attempt that has been noted.
func (r *run) judge(h *tracked, attempt verdict.Attempt) {
	passed := attempt.Passed()
	r.datePass(h, attempt)
	r.failed = r.failed || !passed
	if h.renewing && passed {
		h.renewals++
	}
	h.renewing = false
	switch {
	case h.holder:
		r.judgeInHold(h, attempt)
	case h.Streak >= r.ConsecutivePasses && r.holdEnd > 0:
		r.joinHold(h, r.now())
	case h.Streak >= r.ConsecutivePasses:
		r.setState(h, settled)
	case attempt.Final && !passed, r.MaxAttempts > 0 && r.MaxAttempts-(h.Attempts-h.renewals) < r.ConsecutivePasses-h.Streak:
		r.setState(h, lost)
	case passed:
		r.schedule(h, max(r.PassInterval, attempt.Pause))
	default:
		r.schedule(h, r.retryPause(h, attempt))
	}
	r.decide(false)
}

func (r *run) retryPause(h *tracked, attempt verdict.Attempt) time.Duration {
	pause, asked := max(r.Interval, attempt.Pause), min(attempt.RetryAfter, maxRetryAfter)
	if attempt.Unconnected {
		pause = r.ReconnectInterval
	}
	if attempt.Denied {
		pause, asked = max(pause, firstDeniedPause), max(asked, min(firstDeniedPause<<min(h.denials, 8), maxDeniedPause))
		h.denials++
	}
	// However long a pause is asked for, there is time left to look again.
	return max(pause, min(asked, (r.holdEnd+r.Timeout-r.now())/2))
}

// needed returns how many hosts must pass.
func (r *run) needed() int {
	if r.MinPassing > 0 {
		return r.MinPassing
	}
	return max(1, len(r.hosts))
}

// decide ends the run, or begins the hold, if the time has come. justListed says that
// nothing has happened since the hosts were listed.
func (r *run) decide(justListed bool) {
	switch {
	case r.holdEnd > 0 && r.holdIsBroken():
		r.end(FailedHold)
	case r.counts[lost] > 0 && len(r.hosts)-r.counts[lost] < r.needed():
		r.stopRetries()
	case r.counts[settled] < r.needed() || r.holdEnd > 0 && !r.covered(true) || r.renewStalePasses():
	case r.job.List != nil && !justListed:
		r.listSoon()
	case r.HoldFor > 0 && r.holdEnd == 0:
		r.beginHold()
	default:
		r.end(Passed)
	}
}
