package gate

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// history is when a host is up. It changes only at whole seconds, and then stays for two or
// more, so that attempts a second apart cannot miss a change.
type history struct {
	up      []bool // By second. The last lasts for ever.
	latency time.Duration
	drops   bool // While it is down, an attempt waits for it, as behind a firewall.
}

func (h history) upAt(at time.Duration) bool { return h.up[min(int(at/time.Second), len(h.up)-1)] }

func randomHistory(random *rand.Rand, endsUp bool) history {
	h := history{latency: time.Duration(1+random.IntN(20)) * time.Millisecond, drops: random.IntN(3) == 0}
	for up := random.IntN(2) == 0; len(h.up) < 40; up = !up {
		h.up = append(h.up, slices.Repeat([]bool{up}, 2+random.IntN(9))...)
	}
	h.up = append(h.up, endsUp, endsUp)
	return h
}

func (h history) attempt(ctx context.Context, started time.Time) verdict.Attempt {
	began := time.Now()
	for h.drops && !h.upAt(time.Since(started)) && time.Since(began) < 10*time.Second && ctx.Err() == nil {
		time.Sleep(130 * time.Millisecond)
	}
	time.Sleep(h.latency)
	attempt := judged(h.upAt(time.Since(started)))
	attempt.Waited = time.Since(began) - h.latency
	return attempt
}

func upTogether(hosts []history, at time.Duration) (count int) {
	for _, h := range hosts {
		if h.upAt(at) {
			count++
		}
	}
	return count
}

// everTogether looks at the moments from one to another. An attempt that waits for less
// than the margin cannot be told from a slow one, so a host that drops packets need only be
// up by the end.
func everTogether(hosts []history, needed int, from, to time.Duration) bool {
	for at := max(0, from); at < to+50*time.Millisecond; at += 50 * time.Millisecond {
		up := slices.DeleteFunc(slices.Clone(hosts), func(h history) bool { return !h.upAt(min(at, to)) && (!h.drops || !h.upAt(to)) })
		if len(up) >= needed {
			return true
		}
	}
	return false
}

func TestTheGateOpensOnlyWhenHostsAreGoodTogetherAndThenDoes(t *testing.T) {
	endings := map[Ending]int{}
	for seed := range uint64(1000) {
		random := rand.New(rand.NewPCG(seed, 12))
		hosts := make([]history, 1+random.IntN(4))
		for i := range hosts {
			hosts[i] = randomHistory(random, random.IntN(5) > 0)
		}
		p := policy(func(p *Policy) {
			p.Timeout, p.MinPassing, p.ConsecutivePasses = 90*time.Second, 1+random.IntN(len(hosts)), 1+random.IntN(2)*random.IntN(4)
			if p.HoldFor = time.Duration(random.IntN(2)*random.IntN(12)) * time.Second; p.HoldFor > 0 {
				for i := range hosts {
					hosts[i].drops = false // An attempt that waits out a short outage passes.
				}
			}
		})
		synctest.Test(t, func(t *testing.T) {
			started := time.Now()
			result := Run(t.Context(), p,
				jobOf(len(hosts), func(ctx context.Context, host int) verdict.Attempt { return hosts[host].attempt(ctx, started) }))
			endings[result.Ending]++
			fail := func(format string, at time.Duration) {
				t.Errorf("seed %d: %s\n%+v\n%+v", seed, fmt.Sprintf(format, at), p, hosts)
			}
			// A pass may be as old as the margin, or the pause between passes.
			const age = roundMargin + 200*time.Millisecond
			switch end := result.Elapsed; {
			case result.Ending == Passed && !everTogether(hosts, p.MinPassing, end-age, end):
				fail("it opened at %v, with too few hosts up", end)
			case result.Ending == Passed:
				for at := end - p.HoldFor; at < end; at += 100 * time.Millisecond {
					if !everTogether(hosts, p.MinPassing, at-age, at) {
						fail("it opened after a hold in which too few hosts were up at %v", at)
					}
				}
			case result.Ending == FailedHold:
				if !slices.ContainsFunc(hosts, func(h history) bool { return !h.upAt(end) }) {
					fail("the hold failed at %v, with every host up", end)
				}
			case upTogether(hosts, p.Timeout) >= p.MinPassing:
				fail("it was still shut at %v, though enough hosts had long been up", end)
			}
			time.Sleep(time.Minute) // For attempts that were left.
		})
	}
	if endings[Passed] < 100 || endings[TimedOut] < 20 || endings[FailedHold] < 20 {
		t.Errorf("the histories cover too little: %v", endings)
	}
}

// Two hosts take turns, so a gate that remembered passes would open.
func TestHostsThatAreNeverUpTogetherOpenNoGate(t *testing.T) {
	for _, drops := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			hosts := []history{{drops: drops, latency: time.Millisecond}, {drops: drops, latency: time.Millisecond}}
			for second := range 70 {
				hosts[0].up, hosts[1].up = append(hosts[0].up, second%8 < 2), append(hosts[1].up, second%8 == 4 || second%8 == 5)
			}
			started := time.Now()
			job := jobOf(2, func(ctx context.Context, host int) verdict.Attempt { return hosts[host].attempt(ctx, started) })
			if result := Run(t.Context(), policy(func(p *Policy) { p.MinPassing = 2 }), job); result.Ending != TimedOut {
				t.Errorf("with drops = %v: %+v", drops, result)
			}
		})
	}
}

// A slow resolver or link makes every attempt wait, and unequally.
func TestHostsThatAreAlwaysSlowToAnswerPass(t *testing.T) {
	for seed := range uint64(200) {
		synctest.Test(t, func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 13))
			waits := make([]time.Duration, 2+random.IntN(5))
			for i := range waits {
				waits[i] = time.Duration(random.IntN(8000)) * time.Millisecond
			}
			result := Run(t.Context(), policy(func(p *Policy) { p.MinPassing = 0 }), jobOf(len(waits), func(_ context.Context, host int) verdict.Attempt {
				time.Sleep(waits[host])
				return verdict.Attempt{Findings: judged(true).Findings, Waited: waits[host]}
			}))
			if result.Ending != Passed {
				t.Errorf("with waits of %v: %v after %v", waits, result.Ending, result.Elapsed)
			}
		})
	}
}

func TestAHealthyFleetWithUnevenSpeedsPasses(t *testing.T) {
	for name, draw := range map[string]func(*rand.Rand) (waited, work float64){
		"some answers are slow": func(r *rand.Rand) (float64, float64) { return 0, 0.05 + 1.5*float64(r.IntN(10)/9) },
		"some packets are lost": func(r *rand.Rand) (float64, float64) { return float64(r.IntN(10) / 9), 0.05 },
		"all vary":              func(r *rand.Rand) (float64, float64) { return 0, 2 * math.Exp(r.NormFloat64()/2) },
	} {
		synctest.Test(t, func(t *testing.T) {
			randoms := make([]*rand.Rand, 100)
			for i := range randoms {
				randoms[i] = rand.New(rand.NewPCG(uint64(i), 14))
			}
			result := Run(t.Context(), policy(func(p *Policy) { p.MinPassing, p.Timeout = 0, 2*time.Minute }),
				jobOf(100, func(_ context.Context, host int) verdict.Attempt {
					waited, work := draw(randoms[host])
					time.Sleep(time.Duration((waited + work) * float64(time.Second)))
					return verdict.Attempt{Findings: judged(true).Findings, Waited: time.Duration(waited * float64(time.Second))}
				}))
			if t.Log(name, result.Elapsed); result.Ending != Passed {
				t.Errorf("%s: %v", name, result.Ending)
			}
			time.Sleep(time.Minute)
		})
	}
}
