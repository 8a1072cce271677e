package gate

import (
	"context"
	"errors"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// grace is how long attempts get to say how they ended, once the run has.
const grace = 600 * time.Millisecond

var (
	errTimeout = errors.New("timeout passed")
	errDecided = errors.New("the check was decided")
)

// run belongs to the goroutine in loop. Timers and attempts reach it through events.
type run struct {
	Policy
	job     Job
	started time.Time
	events  chan func()
	closed  chan struct{}

	ctx      context.Context
	cancel   context.CancelCauseFunc
	deadline *time.Timer
	// retries ends when the run can no longer pass. First attempts still go
	// ahead, so that the message covers every host.
	retries     context.Context
	stopRetries context.CancelFunc
	ending      Ending

	hosts         []*tracked
	queue         []*tracked // Due, and waiting for a place.
	running       int
	counts        [stateCount]int
	listing       listing
	usualWork     time.Duration // The median of the passes that were last looked over.
	stalled       bool          // One of those made again since then has stalled.
	spoiledRounds int
	failed        bool // Some attempt has not passed.

	holdBegan, holdEnd time.Duration // holdEnd is zero before the hold.
	stints             []*stint
	stintEnded         bool // Since the hold was last looked over.
}

// state is where a host stands.
type state uint8

const (
	trying  state = iota
	settled       // It has done its part, unless its pass goes stale.
	lost          // It can no longer pass.
	gone          // It is no longer listed.
	stateCount
)

// tracked is a host and what the loop knows of it. Times are since the run began.
type tracked struct {
	Host
	attempt func(context.Context) verdict.Attempt
	state   state
	timer   *time.Timer

	underWay     bool
	began, ended time.Duration // Of the attempt under way, or the last one.
	denials      int           // Refusals of credentials so far.

	wanted   time.Duration // When its first attempt began, or zero if that was held up by failing hosts.
	pass     pass
	renewing bool // Its pass went stale, and is being made again.
	renewals int  // Attempts made for that reason.

	holder       bool
	holdFailures int
	stint        *stint
}

func newRun(ctx context.Context, policy Policy, job Job) *run {
	r := &run{Policy: policy, job: job, started: time.Now(), events: make(chan func()), closed: make(chan struct{}), ending: Waiting}
	r.ctx, r.cancel = context.WithCancelCause(ctx)
	r.retries, r.stopRetries = context.WithCancel(r.ctx)
	r.deadline = time.AfterFunc(policy.Timeout, func() { r.cancel(errTimeout) })
	for _, target := range job.Targets {
		r.add(target)
	}
	return r
}

func (r *run) close() {
	close(r.closed)
	r.deadline.Stop()
	r.cancel(errDecided)
	for _, h := range append(r.hosts, &r.listing.tracked) {
		if h.timer != nil {
			h.timer.Stop()
		}
	}
}

func (r *run) now() time.Duration { return time.Since(r.started) }

func (r *run) post(event func()) {
	select {
	case r.events <- event:
	case <-r.closed:
	}
}

func (r *run) loop() {
	var watch <-chan time.Time
	if r.job.Watch != nil {
		ticker := time.NewTicker(time.Second)
		defer ticker.Stop()
		watch = ticker.C
	}
	if r.job.List != nil {
		r.list()
	} else if len(r.hosts) == 0 {
		r.end(GaveUp)
	}
	for r.startDue(); r.ctx.Err() == nil; r.startDue() {
		if r.retries.Err() != nil && r.running == 0 {
			r.end(GaveUp)
		}
		select {
		case event := <-r.events:
			event()
		case <-watch:
			r.job.Watch(r.result(Waiting))
		case <-r.ctx.Done():
		}
	}
	if errors.Is(context.Cause(r.ctx), errTimeout) {
		r.end(TimedOut)
	}
	r.end(Interrupted)
	for late := time.After(grace); r.running > 0 || r.listing.underWay; {
		select {
		case event := <-r.events:
			event()
		case <-late:
			return
		}
	}
}

// end keeps the first ending.
func (r *run) end(ending Ending) {
	if r.ending == Waiting {
		r.ending = ending
		r.cancel(errDecided)
	}
}

func (r *run) add(target Target) {
	h := &tracked{Host: Host{Name: target.Name}, attempt: target.Attempt}
	r.hosts, r.queue = append(r.hosts, h), append(r.queue, h)
	r.counts[trying]++
}

func (r *run) setState(h *tracked, to state) {
	r.counts[h.state]--
	r.counts[to]++
	h.state = to
	if h.holder && (to == lost || to == gone) {
		h.holder, h.stint.until = false, r.now()
		if to == lost { // It may have been down for as long as its attempt took.
			h.stint.until = h.began
		}
		r.stintEnded = true
	}
}

// schedule has a host's next attempt made after a pause.
func (r *run) schedule(h *tracked, pause time.Duration) {
	h.timer = time.AfterFunc(pause, func() { r.post(func() { r.queue = append(r.queue, h) }) })
}

func (r *run) startDue() {
	for len(r.queue) > 0 && r.running < r.Parallelism {
		h, ctx := r.queue[0], r.retries
		if r.queue = r.queue[1:]; h.Attempts == 0 {
			ctx = r.ctx
		}
		if ctx.Err() != nil || h.state != trying {
			continue
		}
		r.running++
		if h.underWay, h.began = true, r.now(); h.Attempts == 0 && !r.failed {
			h.wanted = h.began
		}
		due := r.started.Add(r.holdEnd + r.Timeout)
		go func() {
			attempt := h.attempt(withDeadline{ctx, due})
			r.post(func() {
				r.running--
				if r.note(ctx, h, attempt) {
					r.judge(h, attempt)
				}
			})
		}()
	}
}

// withDeadline tells an attempt when the run's time is up. The run ends it then, unless a hold has begun.
type withDeadline struct {
	context.Context
	due time.Time
}

func (c withDeadline) Deadline() (time.Time, bool) { return c.due, true }

// note adds an attempt to a host's history, and reports whether it counts.
func (r *run) note(ctx context.Context, h *tracked, attempt verdict.Attempt) bool {
	h.underWay = false
	switch {
	case h.state == gone:
		return false
	case ctx.Err() == nil:
		h.ended = r.now()
		h.add(attempt, Span{From: h.began, To: h.ended, Hold: h.holder})
		return true
	case !errors.Is(context.Cause(r.ctx), errDecided):
		h.addCut(attempt, Span{From: h.began, To: r.now(), Hold: h.holder})
	}
	return false
}

var errNotAskedAgain = errors.New("it passed before other hosts did, and the check ended before it had passed again")

func (r *run) result(ending Ending) Result {
	now := r.now()
	result := Result{Ending: ending, Started: r.started, Elapsed: now, Hosts: make([]Host, 0, len(r.hosts))}
	if result.Holding = r.holdEnd > 0; result.Holding {
		result.Held = min(now, r.holdEnd) - r.holdBegan
	}
	for _, h := range r.hosts {
		host := h.Host
		host.Passed = h.state == settled || h.holder && h.Streak > 0
		if h.underWay {
			host.UnderWay = now - h.began
		}
		if h.renewing && !host.Passed && ending != Passed && len(host.Failure.Findings) == 0 {
			host.Failure = verdict.Aborted("attempt", errNotAskedAgain)
		}
		result.Hosts = append(result.Hosts, host)
	}
	if r.job.List != nil && r.listing.Streak == 0 {
		result.Listing = new(r.listing.Host)
	}
	return result
}
