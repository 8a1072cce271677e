// Package gate is the one retry loop. It makes attempts on each host until
// enough hosts have passed, or no more can.
package gate

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

const (
	// grace is how long attempts get to say how they ended, once the run has.
	grace = 600 * time.Millisecond
	// maxRetryAfter bounds the pause that a server may ask for.
	maxRetryAfter = 30 * time.Second
)

// Policy says how long to try, and what counts as passing.
type Policy struct {
	Timeout           time.Duration
	Interval          time.Duration // After an attempt that did not pass.
	PassInterval      time.Duration // Between consecutive passes.
	ConsecutivePasses int
	MaxAttempts       int // For each host. Zero means no limit.
	MinPassing        int
	Parallelism       int
}

// Ending is why a run ended. The zero value is not a pass.
type Ending uint8

// The endings of a run.
const (
	GaveUp Ending = iota // Too many hosts are out of attempts, or failed for good.
	TimedOut
	Interrupted
	Passed
)

// Result is how a run went.
type Result struct {
	Ending  Ending
	Started time.Time
	Elapsed time.Duration
	Hosts   []Host
}

// Job is the work of a run.
type Job struct {
	Hosts int
	// Attempt examines a host afresh. It should return soon after ctx ends.
	Attempt func(ctx context.Context, host int) verdict.Attempt
	// Progress, if set, hears of each change in how a host's attempts go. Calls
	// do not overlap, and none is made once Run has returned.
	Progress func(host int, summary string)
}

var (
	errTimeout = errors.New("timeout passed")
	errDecided = errors.New("the check was decided")
)

// Run makes attempts as the policy says, and returns within a second of the
// timeout or of ctx ending.
func Run(ctx context.Context, policy Policy, job Job) Result {
	r := &run{Policy: policy, job: job, started: time.Now(), hosts: make([]Host, job.Hosts), places: semaphore.NewWeighted(int64(policy.Parallelism))}
	timed, cancel := context.WithTimeoutCause(ctx, policy.Timeout, errTimeout)
	defer cancel()
	r.ctx, r.end = context.WithCancelCause(timed)
	r.retries, r.stopRetries = context.WithCancel(r.ctx)

	finished := make(chan struct{})
	go func() {
		r.checkHosts()
		close(finished)
		r.end(errDecided)
	}()
	<-r.ctx.Done()
	select {
	case <-finished:
	case <-time.After(grace):
	}
	return r.result()
}

type run struct {
	Policy
	job     Job
	started time.Time
	places  *semaphore.Weighted

	ctx context.Context
	end context.CancelCauseFunc
	// retries ends when the run can no longer pass. First attempts still go
	// ahead, so that the message covers every host.
	retries     context.Context
	stopRetries context.CancelFunc

	mu           sync.Mutex
	hosts        []Host
	passed, lost int
	reported     bool
}

func (r *run) checkHosts() {
	var hosts sync.WaitGroup
	for host := range r.hosts {
		if r.places.Acquire(r.ctx, 1) != nil {
			break
		}
		hosts.Go(func() { r.checkHost(host) })
	}
	hosts.Wait()
}

// checkHost is called holding a place for the first attempt.
func (r *run) checkHost(host int) {
	for ctx := r.ctx; ; ctx = r.retries {
		began := time.Since(r.started)
		attempt := r.job.Attempt(ctx, host)
		pause, again := r.record(host, attempt, began, ctx.Err() != nil)
		r.places.Release(1)
		if !again {
			return
		}
		select {
		case <-time.After(pause):
		case <-r.retries.Done():
			return
		}
		if r.places.Acquire(r.retries, 1) != nil {
			return
		}
	}
}

// record notes an attempt, and says whether and when to make another.
func (r *run) record(index int, attempt verdict.Attempt, began time.Duration, cut bool) (pause time.Duration, again bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.reported {
		return 0, false
	}
	host, now := &r.hosts[index], time.Since(r.started)
	if cut {
		if !errors.Is(context.Cause(r.ctx), errDecided) {
			host.addCut(attempt, began, now)
		}
		return 0, false
	}
	if changed := host.add(attempt, began, now); changed && r.job.Progress != nil {
		r.job.Progress(index, summarise(attempt))
	}

	switch {
	case host.Streak >= r.ConsecutivePasses:
		host.Passed = true
		if r.passed++; r.passed == r.MinPassing {
			r.end(errDecided)
		}
		return 0, false
	case attempt.Final && host.Streak == 0, r.MaxAttempts > 0 && r.MaxAttempts-host.Attempts < r.ConsecutivePasses-host.Streak:
		if r.lost++; len(r.hosts)-r.lost < r.MinPassing {
			r.stopRetries()
		}
		return 0, false
	case host.Streak > 0:
		return max(r.PassInterval, attempt.Pause), true
	}
	// However long a pause is asked for, there is time left to look again.
	return max(r.Interval, attempt.Pause, min(attempt.RetryAfter, maxRetryAfter, (r.Timeout-now)/2)), true
}

func (r *run) result() Result {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.reported = true
	result := Result{Started: r.started, Elapsed: time.Since(r.started), Hosts: slices.Clone(r.hosts)}
	switch cause := context.Cause(r.ctx); {
	case r.passed > 0 && r.passed >= r.MinPassing:
		result.Ending = Passed
	case errors.Is(cause, errTimeout):
		result.Ending = TimedOut
	case !errors.Is(cause, errDecided):
		result.Ending = Interrupted
	}
	return result
}
