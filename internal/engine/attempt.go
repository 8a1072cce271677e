package engine

import (
	"context"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine/gate"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

func (r *Run) gateTargets(targets []connection.Target) []gate.Target {
	converted := make([]gate.Target, len(targets))
	for i, target := range targets {
		var probe Probe
		converted[i] = gate.Target{Name: printable(target.Name), Attempt: func(ctx context.Context) verdict.Attempt {
			return r.scrub(Survive(func() verdict.Attempt {
				if probe == nil {
					probe = r.check.newProbe(r, target)
				}
				return r.attemptOn(ctx, target, probe)
			}))
		}}
	}
	return converted
}

// loginAllowance is added to attempt_timeout for a listing, which logs in to any bastions itself.
const loginAllowance = 20 * time.Second

func (r *Run) discover(ctx context.Context) (targets []gate.Target, attempt verdict.Attempt) {
	ctx, cancel := context.WithTimeoutCause(ctx, r.check.attempt.Value+loginAllowance, verdict.ErrAttemptTimeout)
	defer cancel()
	attempt = r.scrub(Survive(func() verdict.Attempt {
		found, err := r.check.targets.Discover(ctx, r.Session)
		if err != nil {
			return verdict.Aborted("listing", err)
		}
		targets = r.gateTargets(found)
		return verdict.Attempt{Findings: []verdict.Finding{verdict.Judge("listing", len(found) > 0, "at least one", "none")}}
	}))
	return targets, attempt
}

const routeSubject = "route"

func (r *Run) attemptOn(ctx context.Context, target connection.Target, probe Probe) verdict.Attempt {
	began := time.Now()
	machine, err := r.check.targets.Route.Connect(ctx, r.Session, target)
	if err != nil {
		attempt := verdict.Aborted(routeSubject, err)
		attempt.Unconnected = true
		return attempt
	}
	defer machine.Release()

	ctx, cancel := context.WithTimeoutCause(ctx, r.check.attempt.Value, verdict.ErrAttemptTimeout)
	defer cancel()
	site, timed := Site{Target: target, Machine: machine}, &firstDial{Machine: machine, began: began}
	timed.waited.Store(int64(time.Since(began)))
	if !r.check.targets.LoggedIn {
		site.Machine = timed
	}
	attempt := probe(ctx, site)
	attempt.Waited = time.Duration(timed.waited.Load())
	if r.check.targets.LoggedIn && !attempt.Passed() {
		r.Failed(machine)
	}

	// When a hop breaks, whatever was under way fails in words of its own.
	undecided := slices.ContainsFunc(attempt.Findings, func(f verdict.Finding) bool { return f.Outcome == verdict.CannotTell })
	if err := machine.Trouble(); undecided && err != nil {
		return verdict.Aborted(routeSubject, err)
	}
	return attempt
}

// firstDial notes how long an attempt had gone on when its first connection was accepted.
type firstDial struct {
	transport.Machine
	began  time.Time
	once   sync.Once
	waited atomic.Int64
}

func (f *firstDial) Dial(ctx context.Context, network string, to transport.Address) (net.Conn, error) {
	conn, err := f.Machine.Dial(ctx, network, to)
	if err == nil {
		f.once.Do(func() { f.waited.Store(int64(time.Since(f.began))) })
	}
	return conn, err
}
