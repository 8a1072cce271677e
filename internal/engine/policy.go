package engine

import (
	"fmt"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine/gate"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine/report"
)

// DefaultAttemptTimeout is that of a check with no long attempts.
const DefaultAttemptTimeout = 10 * time.Second

const (
	defaultTimeout  = 5 * time.Minute
	networkInterval = 200 * time.Millisecond
	hostInterval    = time.Second
	passInterval    = time.Second
	// driftTimeout bounds what a plan waits for one check.
	driftTimeout = 30 * time.Second
)

func readTimeout(b *args.Block, doc string) args.Arg[time.Duration] {
	return b.Duration("timeout", "For the whole check, connecting included. "+doc)
}

func readInterval(b *args.Block, doc string) args.Arg[time.Duration] {
	return b.Duration("interval", "The pause between attempts. "+doc+" `\"200ms\"` for network checks, and `\"1s\"` for checks run on a host and between consecutive passes.")
}

func readPolicy(s Config, targets connection.Targets, form Form) gate.Policy {
	ownTimeout := readTimeout(s.Block, "Defaults to the provider's, or `\"5m\"`.")
	timeout := args.Inherit(ownTimeout, s.Defaults.timeout)
	interval := args.Inherit(readInterval(s.Block, "Defaults to the provider's, or"), s.Defaults.interval)
	passes := s.Int("consecutive_passes", "Passes in a row that a host needs, each on fresh data. Anything else restarts the count.", 1, args.NoLimit).Default(1)
	attemptsDoc := "By default there is no limit."
	if form == AsDataSource {
		attemptsDoc = "Defaults to `consecutive_passes`, or to no limit if `timeout` is set here."
	}
	attempts := s.Int("max_attempts", "The most attempts on each host; 1 means no retry. "+attemptsDoc, 1, args.NoLimit)
	minPassing := s.Int("min_passing", "How many hosts must pass. A host's pass is final, and the check ends as soon as enough have passed. Defaults to all.", 1, args.NoLimit)
	parallelism := s.Int("parallelism", "Attempts under way at once. A host that waits between attempts holds no place.", 1, args.NoLimit).Default(100)

	hosts := len(targets.List)
	policy := gate.Policy{
		Timeout: timeout.Or(defaultTimeout), Interval: interval.Or(networkInterval), PassInterval: interval.Or(passInterval),
		ConsecutivePasses: passes.Value, MaxAttempts: attempts.Value, MinPassing: minPassing.Or(hosts), Parallelism: parallelism.Value,
	}
	if targets.LoggedIn {
		policy.Interval = interval.Or(hostInterval)
	}
	if form == AsDataSource && args.AllAbsent(ownTimeout, attempts) {
		policy.MaxAttempts = policy.ConsecutivePasses
	}

	if targets.Known && hosts > 0 && policy.MinPassing > hosts {
		minPassing.Reject(fmt.Sprintf("is more than the number of different hosts, %d.", hosts))
	}
	if attempts.Given() && passes.Given() && attempts.Value < passes.Value {
		attempts.Reject("is less than consecutive_passes, so the check could never pass.")
	}
	if !timeout.Known() || !interval.Known() {
		s.Await()
	} else if s.Defaults.connection.Configured && passes.Given() && float64(passes.Value-1)*float64(policy.PassInterval) >= float64(policy.Timeout) {
		passes.Reject(fmt.Sprintf("cannot be reached within the timeout of %s, with passes %s apart. Raise timeout, or lower interval.",
			report.Duration(policy.Timeout), report.Duration(policy.PassInterval)))
	}
	return policy
}

// ForDrift returns the check as a plan runs it: one brief attempt on each host.
func (c *Check) ForDrift() *Check {
	once := *c
	once.policy.ConsecutivePasses, once.policy.MaxAttempts = 1, 1
	limit := driftTimeout
	if c.attempt.Given() {
		limit += c.attempt.Value // The rest is for connecting.
	}
	once.policy.Timeout = min(c.policy.Timeout, limit)
	return &once
}
