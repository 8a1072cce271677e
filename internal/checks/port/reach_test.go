package port_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/port"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine/gate"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// behaviour is what a port does, given the times of all dials so far. The last is the present one.
type behaviour func(dials []time.Duration) transport.Answer

// simulatedPort is a machine from which one port is seen. It does not confirm dials.
type simulatedPort struct {
	transport.Machine
	behave behaviour
	began  time.Time
	dials  []time.Duration
}

func (p *simulatedPort) Abilities() transport.Abilities { return transport.Abilities{} }

func (p *simulatedPort) Reach(ctx context.Context, _ transport.Address) (transport.Answer, error) {
	p.dials = append(p.dials, time.Since(p.began))
	answer := p.behave(p.dials)
	if answer == "" || answer == transport.Silent && !transport.Sleep(ctx, engine.DefaultAttemptTimeout) {
		return "", errors.New("the route cannot tell")
	}
	return answer, nil
}

// watch runs reachable = false through the gate at the default settings.
func watch(t *testing.T, behave behaviour) (result gate.Result, dials []time.Duration) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		machine, probe := &simulatedPort{behave: behave, began: time.Now()}, port.NewReachProbe(false)
		policy := gate.Policy{
			Timeout: 5 * time.Minute, Interval: 200 * time.Millisecond, PassInterval: time.Second, ConsecutivePasses: 1, MinPassing: 1, Parallelism: 1,
		}
		result = gate.Run(t.Context(), policy, gate.Job{Targets: []gate.Target{{Attempt: func(ctx context.Context) verdict.Attempt {
			return probe(ctx, engine.Site{Machine: machine})
		}}}})
		dials = machine.dials
	})
	return result, dials
}

// closedWhen returns a port that accepts, but for when closed says otherwise.
func closedWhen(answer transport.Answer, closed func(now time.Duration, dials []time.Duration) bool) behaviour {
	return func(dials []time.Duration) transport.Answer {
		if closed(dials[len(dials)-1], dials) {
			return answer
		}
		return transport.Accepted
	}
}

// rateLimit is netfilter's "recent": it counts every dial, refused or not. others is how many came just after ours began.
func rateLimit(answer transport.Answer, count int, window time.Duration, others int) behaviour {
	return closedWhen(answer, func(now time.Duration, dials []time.Duration) bool {
		all := slices.Concat(dials, slices.Repeat([]time.Duration{time.Second}, others))
		return len(slices.DeleteFunc(all, func(at time.Duration) bool { return at > now || at < now-window })) >= count
	})
}

func TestAnOpenPortNeverPassesAsUnreachable(t *testing.T) {
	ports := map[string]behaviour{
		"open":                    func([]time.Duration) transport.Answer { return transport.Accepted },
		"ufw limit":               rateLimit(transport.Refused, 6, 30*time.Second, 0),
		"ufw limit, and others":   rateLimit(transport.Refused, 6, 30*time.Second, 6),
		"three in a minute":       rateLimit(transport.Silent, 4, time.Minute, 0),
		"backlog of 10":           closedWhen(transport.Silent, func(_ time.Duration, dials []time.Duration) bool { return len(dials) > 10 }),
		"closed to every other":   closedWhen(transport.Refused, func(_ time.Duration, dials []time.Duration) bool { return len(dials)%2 == 0 }),
		"the bastion is in doubt": closedWhen("", func(now time.Duration, _ []time.Duration) bool { return now > 0 }),
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		from := time.Duration(1+random.IntN(290)) * time.Second
		to := from + time.Duration(1+random.IntN(34))*time.Second
		ports[fmt.Sprint("down from ", from, " to ", to)] = closedWhen(transport.Refused, func(now time.Duration, _ []time.Duration) bool {
			return from <= now && now < to
		})
	}
	for name, behave := range ports {
		result, dials := watch(t, behave)
		if result.Ending != gate.TimedOut || name == "open" && len(dials) > 10 {
			t.Errorf("%s: ending %d after dials at %v", name, result.Ending, dials)
		}
	}
}

func TestAPortThatIsClosedForGoodPasses(t *testing.T) {
	for answer, attempt := range map[transport.Answer]time.Duration{transport.Refused: 0, transport.Silent: engine.DefaultAttemptTimeout} {
		for from := time.Duration(0); from <= 3*time.Minute; from += 3 * time.Second {
			result, dials := watch(t, closedWhen(answer, func(now time.Duration, _ []time.Duration) bool { return now >= from }))
			earliest, latest := from+35*time.Second, from+75*time.Second+3*attempt
			if from == 0 {
				earliest, latest = attempt, attempt
			}
			if result.Ending != gate.Passed || result.Elapsed < earliest || result.Elapsed > latest {
				t.Errorf("%s from %s: ending %d at %s, after dials at %v", answer, from, result.Ending, result.Elapsed, dials)
			}
		}
	}
}

func TestDialsThatComeTooSoonProveNoClosure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		machine, probe := &simulatedPort{behave: rateLimit(transport.Refused, 6, 30*time.Second, 0), began: time.Now()}, port.NewReachProbe(false)
		for range 300 {
			if attempt := probe(t.Context(), engine.Site{Machine: machine}); attempt.Passed() {
				t.Fatalf("passed after dials at %v", machine.dials)
			}
			time.Sleep(time.Second)
		}
	})
}

func TestADialThatIsNotConfirmedIsNoPass(t *testing.T) {
	for answer, want := range map[transport.Answer]verdict.Outcome{
		transport.Accepted: verdict.Holds, transport.Refused: verdict.Fails, transport.Silent: verdict.CannotTell, "": verdict.CannotTell,
	} {
		synctest.Test(t, func(t *testing.T) {
			machine := &simulatedPort{behave: func([]time.Duration) transport.Answer { return answer }}
			if got := port.NewReachProbe(true)(t.Context(), engine.Site{Machine: machine}).Findings[0]; got.Outcome != want {
				t.Errorf("%q: %+v", answer, got)
			}
		})
	}
}

// The cases wait side by side, since each takes most of a minute.
func TestUnreachableAgainstRealFirewalls(t *testing.T) {
	t.Parallel()
	p := checktest.NewProvider(t, "")
	start := func(machine *lab.Machine, config string) (wait func() checktest.Outcome) {
		var accepted atomic.Bool
		checktest.ServeRaw(machine.Listen(80), func(net.Conn) { accepted.Store(true) })
		wait = p.Start(t.Context(), t, "port", fmt.Sprintf("host = %q\nreachable = false\n%s", machine.HostPort(80), config))
		lab.Eventually(t, "the first dial", accepted.Load)
		return wait
	}

	limited := lab.NewMachine(t)
	refusals := limited.LimitConnections(80, 5)
	waitForLimited := start(limited, "max_attempts = 3")

	interrupted := lab.NewMachine(t)
	waitForInterrupted := start(interrupted, "max_attempts = 3")
	outage := interrupted.Reject(80)

	rejecting, dropping := lab.NewMachine(t), lab.NewMachine(t)
	waitForRejecting := start(rejecting, "")
	rejecting.Reject(80)
	waitForDropping := start(dropping, `attempt_timeout = "2s"`)
	dropping.Drop(80)

	lab.Eventually(t, "a dial during the outage", func() bool { time.Sleep(time.Second); return outage.Count() > 0 })
	outage.Remove()

	waitForLimited().Fails("got accepted").Withholds("closed now")
	if count := refusals.Count(); count > 0 {
		t.Errorf("the rate limit refused %d dials", count)
	}
	waitForInterrupted().Fails("got accepted", "closed now, but it was open")
	waitForRejecting().Holds()
	waitForDropping().Holds()

	for range 6 {
		if conn, err := lab.Workstation(t).Dial("tcp", limited.HostPort(80), time.Minute); err == nil {
			conn.Close()
		}
	}
	if refusals.Count() == 0 {
		t.Error("the rate limit has no effect")
	}
}
