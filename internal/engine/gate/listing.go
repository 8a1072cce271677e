package gate

import (
	"slices"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// minListPause keeps a short interval from loading what lists the hosts.
const minListPause = time.Second

// listing tracks the calls of Job.List as if they were attempts on a host.
type listing struct {
	tracked
	outdated bool // Enough hosts have settled since the call under way began.
}

func (r *run) list() {
	l := &r.listing
	if l.underWay || r.retries.Err() != nil {
		return
	}
	if l.timer != nil {
		l.timer.Stop()
	}
	l.underWay, l.outdated, l.began = true, false, r.now()
	go func() {
		targets, attempt := r.job.List(r.retries)
		r.post(func() {
			if r.note(r.retries, &l.tracked, attempt) {
				r.listed(targets, attempt)
			}
		})
	}()
}

// listSoon asks for the listing that must follow the passes, since a host may have come
// or gone while they were made. After one that failed, the usual pause is kept.
func (r *run) listSoon() {
	if r.listing.outdated = true; r.listing.Streak > 0 {
		r.list()
	}
}

func (r *run) listed(targets []Target, attempt verdict.Attempt) {
	l, pause := &r.listing, max(r.Interval, minListPause)
	if !attempt.Passed() {
		l.pass.after = l.ended
	}
	switch {
	case l.holder && r.dropsOut(&l.tracked, attempt):
		r.end(FailedHold)
	case attempt.Passed():
		r.follow(targets)
		r.decide(!l.outdated)
	case attempt.Final || r.MaxAttempts > 0 && l.Failures >= r.MaxAttempts && !l.holder:
		r.stopRetries()
	default:
		pause = max(pause, r.retryPause(&l.tracked, attempt))
	}
	if !l.underWay {
		l.timer = time.AfterFunc(pause, func() { r.post(r.list) })
	}
}

// follow makes the run's hosts those that are listed.
func (r *run) follow(targets []Target) {
	unseen := make(map[string]bool, len(targets))
	for _, target := range targets {
		unseen[target.Name] = true
	}
	r.hosts = slices.DeleteFunc(r.hosts, func(h *tracked) bool {
		// One that dropped out of the hold is not forgiven by its going.
		if !unseen[h.Name] && (h.state != lost || r.holdEnd == 0) {
			r.setState(h, gone)
			r.listing.pass.after = r.now()
		}
		delete(unseen, h.Name)
		return h.state == gone
	})
	for _, target := range targets {
		if unseen[target.Name] {
			delete(unseen, target.Name)
			r.add(target)
			r.listing.pass.after = r.now()
		}
	}
	// With attempts limited, too few hosts are not waited for without end.
	if r.MaxAttempts > 0 && r.holdEnd == 0 && len(r.hosts) < r.needed() && r.listing.Attempts >= r.MaxAttempts {
		r.stopRetries()
	}
}
