package gate

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// roundMargin is how far apart passes may end and still count as together. A fleet that is
// larger than its parallelism gets one for each round of attempts that it needs.
const roundMargin = time.Second

// pass is a host's latest pass. Times are since the run began.
type pass struct {
	after        time.Duration // Until when the host was not known to be good.
	asked        time.Duration // Since when the pass had been wanted.
	began, ended time.Duration
	work         time.Duration // Its length, less any wait for the host to answer.
	excess       time.Duration // If it was made again, how much longer it took this time. That is for stalls to judge.
	stalled      bool          // It was made again, and took much longer than before.
}

func (r *run) margin() time.Duration {
	return roundMargin * time.Duration((len(r.hosts)+r.Parallelism-1)/r.Parallelism)
}

// datePass notes when a host was last not good, and when it passed.
func (r *run) datePass(h *tracked, attempt verdict.Attempt) {
	last, took := h.pass, h.ended-h.began
	h.pass = pass{after: last.after, asked: h.wanted, began: h.began, ended: h.ended, work: took - attempt.Waited}
	switch {
	case !attempt.Passed() || !h.holder && h.Streak < r.ConsecutivePasses:
		h.pass.after = h.ended
	case !h.renewing:
	case !last.stalled && r.stalls(took, attempt.Waited, last.work): // Slow twice running is its nature.
		h.pass.after, h.pass.stalled, r.stalled = h.ended, true, true
	default:
		h.pass.asked, h.pass.work = h.began, took
		h.pass.excess = max(0, took-attempt.Waited-last.work)
	}
}

// stalls reports whether a pass that was made again took so long that its host may have been down
// meanwhile, behind a firewall that drops packets. In a fleet some pass is always slow, so each
// round that this spoils raises the bar, until only a long wait for the first answer counts.
func (r *run) stalls(took, waited, workBefore time.Duration) bool {
	if r.spoiledRounds > 0 {
		took = waited
	}
	return took > 2*max(workBefore, r.usualWork)+r.margin()/2<<min(r.spoiledRounds, 2)
}

// renewStalePasses makes again each pass that is not shown to have held together with the
// others, and reports whether there was one. A pass is stale if it began while another host
// was not yet good or the list of hosts was changing, or if another that was wanted at the same
// time came much later. Passes that were all made at the first attempt, and took about as long,
// are never stale.
func (r *run) renewStalePasses() bool {
	hosts := slices.DeleteFunc(slices.Clone(r.hosts), func(h *tracked) bool { return h.state != settled })
	slices.SortFunc(hosts, func(a, b *tracked) int { return cmp.Compare(a.pass.asked, b.pass.asked) })
	allGood := r.listing.pass.after
	lastEnd := make([]time.Duration, len(hosts)+1) // Among the so many that were asked first.
	for i, h := range hosts {
		allGood, lastEnd[i+1] = max(allGood, h.pass.after), max(lastEnd[i], h.pass.ended-h.pass.excess)
	}
	margin, now := r.margin(), r.now()
	isStale := func(h *tracked) bool {
		peers := sort.Search(len(hosts), func(i int) bool { return hosts[i].pass.asked > h.pass.began+roundMargin })
		return h.pass.began < allGood || lastEnd[peers] > h.pass.ended+h.pass.work+margin
	}
	if !slices.ContainsFunc(hosts, isStale) {
		return false
	}
	if r.stalled {
		r.stalled, r.spoiledRounds = false, r.spoiledRounds+1
	}
	var stale []*tracked
	var works []time.Duration
	for _, h := range hosts {
		// A quick pass that is not brand new is made again too, so that the new ones are beside it.
		if isStale(h) || h.pass.work < margin/4 && now-h.pass.ended > margin/4 {
			stale = append(stale, h)
		}
		works = append(works, h.pass.work)
	}
	slices.Sort(works)
	r.usualWork = works[(len(works)-1)/2]
	pause := r.pauseFor(stale)
	if pause > margin { // The other passes would go stale meanwhile.
		stale, pause = hosts, r.pauseFor(hosts)
	}
	for _, h := range stale {
		h.renewing = true
		r.setState(h, trying)
		r.schedule(h, pause)
	}
	return true
}

// pauseFor returns how long it is until the probes of all the hosts allow another attempt.
func (r *run) pauseFor(hosts []*tracked) (pause time.Duration) {
	now := r.now()
	for _, h := range hosts {
		pause = max(pause, h.ended+h.Latest.Pause-now)
	}
	return pause
}
