package http

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/bits"
	"sync"
	"sync/atomic"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// sample is a sample block.
type sample struct {
	requests, concurrency, minPassing int
	limits                            map[int]time.Duration // By percentile.
	requestTimeout                    time.Duration
}

var percentiles = []int{50, 95, 99}

func readSample(b *args.Block) sample {
	requests := b.Int("requests", "How many requests make up one sample. Each has a connection of its own, and 10 seconds to finish.",
		1, 100_000).Required()
	concurrency := b.Int("concurrency", "How many requests are under way at once.", 1, 1000).Default(10)
	minPassing := b.Int("min_passing", "How many of the requests must pass all the check's assertions. By default all must.", 1, args.NoLimit)
	if minPassing.Given() && requests.Given() && minPassing.Value > requests.Value {
		minPassing.Reject("must not be above requests.")
	}
	s := sample{requests: requests.Value, concurrency: concurrency.Value, minPassing: minPassing.Or(requests.Value)}
	s.limits = map[int]time.Duration{}
	for _, p := range percentiles {
		doc := fmt.Sprintf("The response time within which %d%% of the requests must finish, such as `\"200ms\"`. "+
			"A request that fails counts as the slowest.", p)
		if limit := b.Duration(fmt.Sprint("p", p), doc); limit.Given() {
			s.limits[p] = limit.Value
		}
	}
	return s
}

const (
	sampleSubject = "sample"
	// samplePause lies between the samples of a series, and doubles after each failure up to maxSamplePause.
	samplePause    = time.Second
	maxSamplePause = 16 * time.Second
	// If this many requests must pass, a service that passed none has to change before it can pass.
	beyondLuck = 10
)

// sampler decides on samples, and keeps retries from fishing for a lucky one: a sample
// that fails has to be outweighed by a series that passes.
type sampler struct {
	sample
	failures int  // Samples that have failed in this run.
	inDoubt  bool // No series has passed since the last.
}

// seriesLength grows with the failures as fast as the chances to be lucky do.
func (s *sampler) seriesLength() int {
	if !s.inDoubt {
		return 1
	}
	return 4 + bits.Len(uint(s.failures)) //nolint:gosec // It only counts up.
}

func (s *sampler) attempt(ctx context.Context, after *session) verdict.Attempt {
	return s.decide(ctx, func() *tally { return s.take(ctx, after) })
}

func (s *sampler) decide(ctx context.Context, take func() *tally) verdict.Attempt {
	needed := s.seriesLength()
	for taken := 1; ; taken++ {
		counted := take()
		attempt := counted.judge(s.sample)
		if ctx.Err() != nil {
			attempt = verdict.Aborted(sampleSubject, errUnfinished(ctx))
			attempt.Add(counted.failures()...)
		}
		if !attempt.Passed() {
			attempt.Pause = samplePause
			if counted.passed > 0 || s.minPassing < beyondLuck || taken > 1 {
				s.failures, s.inDoubt = s.failures+1, true
				attempt.Pause = min(samplePause<<min(s.failures-1, 8), maxSamplePause)
				attempt.Findings[0].Hint = cmp.Or(attempt.Findings[0].Hint,
					"Once a sample has failed, at least five in a row must pass, so that a lucky one cannot open the gate.")
			}
			return attempt
		}
		if taken == needed {
			s.inDoubt = false
			return attempt
		}
		select {
		case <-time.After(samplePause):
		case <-ctx.Done():
			return verdict.Aborted(sampleSubject, errUnfinished(ctx))
		}
	}
}

func errUnfinished(ctx context.Context) error {
	unfinished := verdict.Advise("time ran out before the samples were complete", "")
	if errors.Is(context.Cause(ctx), verdict.ErrAttemptTimeout) {
		unfinished.Hint = "With sample, leave attempt_timeout unset: one attempt may have to take five samples or more."
	}
	return unfinished
}

// take makes the requests of one sample. None sees another's cookies, which could tie it to one backend.
func (s *sample) take(ctx context.Context, after *session) *tally {
	counted, check := &tally{}, after.check
	ask := func(over *earlyDial) verdict.Attempt {
		fork, took := after.fork(), time.Duration(0)
		attempt := engine.Survive(func() verdict.Attempt {
			if over != nil {
				fork.at.Machine, fork.dialTime = over, over.wait()
			}
			result := fork.ask(ctx, check.request, check.want)
			if result.response != nil {
				took = result.response.took
			}
			return result.attempt
		})
		counted.add(attempt, took, fork.secrets)
		return attempt
	}
	defer func() { after.conceal(counted.shownSecrets()...) }()

	var left atomic.Int64
	left.Store(int64(s.requests))
	if after.loggingIn || check.request.mayHoldCredentials() {
		// A wrong password is sent once, and not a whole sample of times.
		if left.Add(-1); ask(nil).Denied {
			return counted
		}
	}
	var workers sync.WaitGroup
	for range min(s.concurrency, s.requests) {
		workers.Go(func() {
			s.work(ctx, after, func() bool { return ctx.Err() == nil && left.Add(-1) >= 0 }, func(over *earlyDial) { ask(over) })
		})
	}
	workers.Wait()
	return counted
}

// work makes a request for each one that it can claim. Beyond a bastion, where a dial costs
// as much as a request, it dials for the next while one is under way.
func (s *sample) work(ctx context.Context, after *session, claim func() bool, ask func(*earlyDial)) {
	// A server that takes one connection at a time would wait on the idle one, and never see a redirect's.
	if after.at.Machine.Abilities().Local || after.check.request.followRedirects {
		for claim() {
			ask(nil)
		}
		return
	}
	dialNext := func() *earlyDial {
		if !claim() {
			return nil
		}
		return dialEarly(ctx, after.at, s.requestTimeout)
	}
	for current := dialNext(); current != nil; {
		current = current.ifFresh()
		current.wait()
		next := dialNext()
		ask(current)
		current.close()
		current = next
	}
}
