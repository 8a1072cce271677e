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
	loginInterval   = 100 * time.Millisecond // Until a host can be logged in to.
	passInterval    = time.Second
	// driftTimeout bounds what a plan waits for one check.
	driftTimeout = 30 * time.Second
)

func readTimeout(b *args.Block, defaultDoc string) args.Arg[time.Duration] {
	return b.Duration("timeout", "How long a check keeps retrying before it fails, including the time to connect. "+defaultDoc)
}

func readInterval(b *args.Block, defaultDoc string) args.Arg[time.Duration] {
	return b.Duration("interval", "How long to wait between attempts. "+defaultDoc+" `\"200ms\"` for network checks and `\"1s\"` for checks "+
		"that run on a host. After an attempt that passed, the default is `\"1s\"`.")
}

func readPolicy(s Config, targets connection.Targets, form Form) gate.Policy {
	ownTimeout := readTimeout(s.Block, "It does not include `hold_for`. Defaults to the provider's `timeout`, or `\"5m\"`.")
	timeout := args.Inherit(ownTimeout, s.Defaults.timeout)
	interval := args.Inherit(readInterval(s.Block, "Defaults to the provider's `interval`, or"), s.Defaults.interval)
	passes := s.Int("consecutive_passes", "How many attempts in a row must pass on each host. A failure restarts the count; "+
		"to make it fail the check, use `hold_for`.", 1, args.NoLimit).Default(1)
	attemptsDoc := "By default there is no limit."
	if form == AsDataSource {
		attemptsDoc = "Defaults to `consecutive_passes`, so nothing is retried, unless `timeout` is set on the data source."
	}
	attempts := s.Int("max_attempts", "The most attempts on each host; 1 turns retries off. Attempts during `hold_for` are not counted, "+
		"nor is a pass that is repeated because other hosts passed later. "+attemptsDoc, 1, args.NoLimit)
	minPassing := s.Int("min_passing", "How many hosts must pass at the same time. Defaults to all of them.", 1, args.NoLimit)
	parallelism := s.Int("parallelism", "The most concurrent attempts. Hosts that are waiting to retry do not count.", 1, args.NoLimit).Default(100)
	hold := s.Duration("hold_for", "Once the check passes, it keeps checking for this long before dependents start. A failure in that time "+
		"fails the check at once; with `min_passing`, as soon as too few hosts are left. By default there is no hold.")
	failures := s.Int("max_failures", "How many attempts on each host may fail during `hold_for`. The last attempt must pass in any case.",
		0, args.NoLimit).Default(0)

	policy := gate.Policy{
		Timeout: timeout.Or(defaultTimeout), Interval: interval.Or(networkInterval), PassInterval: interval.Or(passInterval),
		ConsecutivePasses: passes.Value, MaxAttempts: attempts.Value, MinPassing: minPassing.Value, Parallelism: parallelism.Value,
		ReconnectInterval: interval.Or(networkInterval), HoldFor: hold.Value, MaxFailures: failures.Value,
	}
	if targets.LoggedIn {
		policy.Interval, policy.ReconnectInterval = interval.Or(hostInterval), interval.Or(loginInterval)
	}
	if form == AsDataSource && args.AllAbsent(ownTimeout, attempts) {
		policy.MaxAttempts = policy.ConsecutivePasses
	}

	if hosts := len(targets.List); targets.Known && hosts > 0 && policy.MinPassing > hosts {
		minPassing.Reject(fmt.Sprintf("is more than the number of different hosts, %d.", hosts))
	}
	if attempts.Given() && passes.Given() && attempts.Value < passes.Value {
		attempts.Reject("is less than consecutive_passes, so the check could never pass.")
	}
	if hold.Absent() && failures.Value > 0 {
		failures.Reject("counts failures during hold_for, which is not set. To limit retries, use max_attempts.")
	}
	if !timeout.Known() || !interval.Known() {
		s.Await()
	} else if s.Defaults.connection.Configured && float64(passes.Value-1)*float64(policy.PassInterval) >= float64(policy.Timeout) {
		passes.Reject(fmt.Sprintf("cannot be reached within the timeout of %s, with passes %s apart. Raise timeout, or lower interval.",
			report.Duration(policy.Timeout), report.Duration(policy.PassInterval)))
	}
	if s.Defaults.maxTimeout > 0 {
		policy.Timeout = min(policy.Timeout, s.Defaults.maxTimeout)
	}
	return policy
}

// ForDrift returns the check as a plan runs it: one brief attempt on each host.
func (c *Check) ForDrift() *Check {
	once := *c
	once.policy.ConsecutivePasses, once.policy.MaxAttempts, once.policy.HoldFor = 1, 1, 0
	limit := driftTimeout
	if c.attempt.Given() {
		limit += c.attempt.Value // The rest is for connecting.
	}
	once.policy.Timeout = min(c.policy.Timeout, limit)
	return &once
}
