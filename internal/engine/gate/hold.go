package gate

import (
	"math"
	"slices"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

const forever = time.Duration(math.MaxInt64)

// stint is the part of the hold for which a host counts.
type stint struct {
	host        *tracked
	from, until time.Duration
}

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
			r.joinHold(h, r.holdBegan)
		}
	}
}

func (r *run) joinHold(h *tracked, from time.Duration) {
	h.holder, h.stint = true, &stint{host: h, from: from, until: forever}
	r.stints = append(r.stints, h.stint)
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

func (r *run) holdIsBroken() bool {
	ended := r.stintEnded
	r.stintEnded = false
	return r.MinPassing == 0 && r.counts[lost] > 0 || ended && !r.covered(false)
}

// covered reports whether enough hosts counted at every moment of the hold. If it is to be
// proved, a host that has not finished counts only until its last attempt ended.
func (r *run) covered(proved bool) bool {
	var starts, ends []time.Duration
	for _, s := range r.stints {
		starts = append(starts, s.from)
		if s.until != forever {
			ends = append(ends, s.until)
		} else if proved && s.host.state != settled {
			ends = append(ends, max(s.from, s.host.ended))
		}
	}
	slices.Sort(starts)
	slices.Sort(ends)
	for left, at := range ends {
		if joined, _ := slices.BinarySearch(starts, at+1); joined-left-1 < max(1, r.MinPassing) {
			return false
		}
	}
	return true
}
