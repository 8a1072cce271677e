package gate

import "github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"

// beginHold is called when enough hosts have passed together. The others go on
// trying, and count from when they pass.
func (r *run) beginHold() {
	r.holdBegan = r.now()
	r.holdEnd = r.holdBegan + r.HoldFor
	r.deadline.Reset(r.HoldFor + r.Timeout)
	r.listing.holder = true
	for _, h := range r.hosts {
		if h.state == settled {
			r.setState(h, trying)
			r.joinHold(h)
		}
	}
}

func (r *run) joinHold(h *tracked) {
	h.holder = true
	r.holders++
	r.scheduleInHold(h)
}

// scheduleInHold sees to it that a host's last attempt begins as the hold ends. It takes
// no notice of Retry-After, which would let a long outage pass for a few failures.
func (r *run) scheduleInHold(h *tracked) {
	now := r.now()
	r.schedule(h, max(min(r.PassInterval, r.holdEnd-now), h.ended+h.Latest.Pause-now))
}

func (r *run) judgeInHold(h *tracked, attempt verdict.Attempt) {
	switch {
	case r.dropsOut(h, attempt):
		r.setState(h, lost)
	case h.began >= r.holdEnd:
		r.setState(h, settled)
	default:
		r.scheduleInHold(h)
	}
}

// dropsOut counts an attempt in the hold. A last attempt that fails is not made again.
func (r *run) dropsOut(h *tracked, attempt verdict.Attempt) bool {
	if attempt.Passed() {
		return false
	}
	h.holdFailures++
	return h.holdFailures > r.MaxFailures || attempt.Final || h.began >= r.holdEnd
}
