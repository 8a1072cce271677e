package bench

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/tfcli"
)

const (
	shortestWait = 5 * time.Second
	longestWait  = 25 * time.Second
	waits        = 10 // They run side by side, each on machines of its own.
)

// closedPort is a service behind a firewall, and the site that reaches it.
type closedPort struct {
	site
	machine *lab.Machine
	port    int
}

// lagging times the mean from a port's opening to the end of the apply that waits for it.
func lagging(b *testing.B, name string, ports []closedPort, shut func(*lab.Machine, int) *lab.Rule, project func(site) *tfcli.Project) contender {
	b.Helper()
	var projects []*tfcli.Project
	for _, port := range ports {
		projects = append(projects, project(port.site))
	}
	jitter := rand.New(rand.NewPCG(1, 2)) // Every contender gets the same waits, in step with nobody's retries.
	return contender{name, func() time.Duration {
		var rules []*lab.Rule
		var opening, opened []time.Time
		ended := make([]chan time.Time, len(ports))
		var applies []*tfcli.Running
		for i, port := range ports {
			forgetState(b, projects[i])
			rules = append(rules, shut(port.machine, port.port))
			step := (longestWait - shortestWait) / waits
			opening = append(opening, time.Now().Add(shortestWait+time.Duration(i)*step+time.Duration(jitter.Int64N(int64(step)))))
			apply := projects[i].StartApply()
			applies, ended[i] = append(applies, apply), make(chan time.Time, 1)
			go func() { <-apply.Done(); ended[i] <- time.Now() }()
			time.Sleep(shortestWait / waits / 2)
		}
		for i, rule := range rules {
			time.Sleep(time.Until(opening[i]))
			opened = append(opened, time.Now())
			rule.Remove()
		}
		var lags []time.Duration
		var sum time.Duration
		for i, apply := range applies {
			apply.Wait().Want(0)
			lags = append(lags, (<-ended[i]).Sub(opened[i]).Round(time.Millisecond))
			sum += lags[i]
		}
		b.Log(name, "from the shortest wait to the longest:", lags)
		return sum / waits
	}}
}

var firewalls = []struct {
	name string
	shut func(*lab.Machine, int) *lab.Rule
}{{"refused", (*lab.Machine).Reject}, {"dropped", (*lab.Machine).Drop}}

func BenchmarkLagHTTP(b *testing.B) {
	for _, firewall := range firewalls {
		b.Run(firewall.name, func(b *testing.B) {
			var ports []closedPort
			for range waits {
				machine := lab.NewDistantMachine(b, roundTrip)
				serveText(machine.Listen(80), "ok")
				ports = append(ports, closedPort{site{hosts: addressesOf(machine, 1)}, machine, 80})
			}
			inTurns(b,
				lagging(b, "validate", ports, firewall.shut, func(s site) *tfcli.Project { return ours(b, s.locals()+ourHTTP) }),
				lagging(b, "http", ports, firewall.shut, func(s site) *tfcli.Project { return peer(b, s.locals()+peerHTTP("", "")) }),
				lagging(b, "http-tuned", ports, firewall.shut, func(s site) *tfcli.Project {
					return peer(b, s.locals()+peerHTTP("request_timeout_ms = 1000", "min_delay_ms = 200\nmax_delay_ms = 200"))
				}))
		})
	}
}

func BenchmarkLagSSH(b *testing.B) {
	for _, firewall := range firewalls {
		b.Run(firewall.name, func(b *testing.B) {
			var ports []closedPort
			for range waits {
				bastion := lab.NewDistantMachine(b, roundTrip)
				machine := bastion.NewMachine()
				ports = append(ports, closedPort{site{bastion.StartSSHD().Login, machine.StartSSHD().Login, addressesOf(machine, 1)}, machine, 22})
			}
			inTurns(b,
				lagging(b, "validate", ports, firewall.shut, func(s site) *tfcli.Project {
					return ours(b, s.settings()+"resource \"validate_command\" \"up\" {\nhosts = local.hosts\ncommand = \"true\"\n}")
				}),
				lagging(b, "remote-exec", ports, firewall.shut, func(s site) *tfcli.Project { return s.remoteExec(b, "true") }))
		})
	}
}

func BenchmarkLagInterrupt(b *testing.B) {
	s, machine := newPlainSite(b, 1, "")
	arrivals := machine.CountConnections(22)
	p := ours(b, s.settings()+"resource \"validate_command\" \"slow\" {\n"+onAllHosts+"command = \"sleep 600\"\n}")
	inTurns(b, contender{"validate", func() time.Duration {
		before, apply := arrivals.Count(), p.StartApply()
		lab.Eventually(b, "a login", func() bool { return arrivals.Count() > before })
		time.Sleep(40 * roundTrip)
		return timed(func() {
			apply.Interrupt()
			apply.Wait().Want(1, "was interrupted")
		})
	}})
}
