package http //nolint:testpackage // The simulation stands in for the network.

import (
	"context"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// simulate returns the shares of five-minute runs that pass with their first sample, and that pass at all.
// It retries as fast as the sampler allows.
func simulate(t *testing.T, rule sample, failureRate func(since time.Duration) float64) (atOnce, inTime float64) {
	t.Helper()
	const runs = 300
	random := rand.New(rand.NewPCG(1, 2))
	outcomes := map[bool]verdict.Attempt{}
	for _, passes := range []bool{true, false} {
		outcomes[passes] = verdict.Attempt{Findings: []verdict.Finding{verdict.Judge("status", passes, "2xx", "503")}}
	}
	synctest.Test(t, func(t *testing.T) {
		for range runs {
			ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
			s, began := &sampler{sample: rule}, time.Now()
			take := func() *tally {
				counted, rate := &tally{}, failureRate(time.Since(began))
				for range rule.requests {
					counted.add(outcomes[random.Float64() >= rate], time.Millisecond, nil)
				}
				return counted
			}
			for first := true; ctx.Err() == nil; first = false {
				attempt := s.decide(ctx, take)
				if attempt.Passed() {
					if inTime += 1.0 / runs; first {
						atOnce += 1.0 / runs
					}
					break
				}
				time.Sleep(attempt.Pause)
			}
			cancel()
		}
	})
	return atOnce, inTime
}

func TestRetriesDoNotFishForALuckySample(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		requests, minPassing int
		failing              float64
	}{{40, 38, 0.1}, {20, 19, 0.1}, {100, 95, 0.1}, {10, 10, 0.1}, {4, 4, 0.5}, {10, 1, 0.95}} {
		atOnce, inTime := simulate(t, sample{requests: c.requests, minPassing: c.minPassing}, func(time.Duration) float64 { return c.failing })
		if t.Logf("%+v: %.3f at once, %.3f in five minutes", c, atOnce, inTime); inTime > atOnce+0.04 {
			t.Error("retrying passes by luck")
		}
	}
}

func TestAServiceThatWarmsUpPasses(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ before, after float64 }{{1, 0}, {0.5, 0}, {0.3, 0.01}, {0.02, 0.02}} {
		_, inTime := simulate(t, sample{requests: 40, minPassing: 38}, func(since time.Duration) float64 {
			if since < 2*time.Minute {
				return c.before
			}
			return c.after
		})
		if inTime < 0.99 {
			t.Errorf("%+v: only %.3f pass", c, inTime)
		}
	}
}
