package checks

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine/gate"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine/redact"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine/report"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// Options are what a run needs besides the check.
type Options struct {
	Pool *transport.Pool
	// FirstKeys are host keys that an earlier run trusted on first use.
	FirstKeys map[string]string
	// ListHolding keeps the assertions that hold too, for report files.
	ListHolding bool
	// NoExcerpts leaves out quotes from bodies and output.
	NoExcerpts bool
	// Progress, if set, hears of each change in how a host's attempts go.
	Progress func(host, summary string)
}

// Result is how a run went. It holds no secret.
type Result struct {
	report.Run
	FirstKeys map[string]string // The host keys that were trusted on first use.
}

// Run runs the check until it is decided, its timeout passes, or ctx ends.
func (c *Check) Run(ctx context.Context, options Options) Result {
	r := &runner{Check: c, Options: options, secrets: redact.New(c.secrets...), trusted: map[string]string{}, probe: c.probe}
	if c.begin != nil {
		var end func(context.Context)
		r.probe, end = c.begin(r)
		defer endRun(ctx, time.Now().Add(c.policy.Timeout), end)
	}
	result := Result{Run: c.describe(r.secrets)}
	job := gate.Job{Hosts: len(c.hosts), Attempt: func(ctx context.Context, host int) verdict.Attempt {
		return r.scrub(r.attemptOn(ctx, c.hosts[host]))
	}}
	if options.Progress != nil {
		job.Progress = func(host int, summary string) { options.Progress(c.hosts[host].name, summary) }
	}
	result.Result = gate.Run(ctx, c.policy, job)

	r.mu.Lock()
	defer r.mu.Unlock()
	result.FirstKeys = maps.Clone(r.trusted)
	return result
}

// endGrace fits, with the gate's own grace, in the second by which a check may
// outlast its timeout or an interrupt.
const endGrace = 300 * time.Millisecond

// endRun gives end what is left of the check's time, and at least endGrace.
func endRun(ctx context.Context, deadline time.Time, end func(context.Context)) {
	left, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	allowed, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	defer context.AfterFunc(left, func() { time.AfterFunc(endGrace, stop) })()
	end(allowed)
}

// NotRun returns the result of a check that could not be started.
func (c *Check) NotRun(reason string) Result {
	run := c.describe(redact.New(c.secrets...))
	run.Started, run.NotRun, run.HostNames = time.Now(), reason, nil
	return Result{Run: run}
}

func (c *Check) describe(secrets redact.Set) report.Run {
	run := report.Run{Kind: c.kind.TypeName(), Label: printable(secrets.All(c.Label)), Policy: c.policy, Route: c.describeRoute()}
	for _, h := range c.hosts {
		run.HostNames = append(run.HostNames, h.name)
	}
	return run
}

// runner is the state of one run.
type runner struct {
	*Check
	Options
	secrets redact.Set
	probe   probe

	mu      sync.Mutex
	trusted map[string]string
}

const routeSubject = "route"

func (r *runner) attemptOn(ctx context.Context, h host) verdict.Attempt {
	machine, err := r.Pool.Connect(ctx, r.routeTo(h, r.FirstKeys))
	if err != nil {
		return verdict.Aborted(routeSubject, err)
	}
	defer machine.Release()
	r.mu.Lock()
	maps.Copy(r.trusted, machine.FirstKeys())
	r.mu.Unlock()

	ctx, cancel := context.WithTimeoutCause(ctx, r.attempt.Value, verdict.ErrAttemptTimeout)
	defer cancel()
	attempt := r.probe.survive(ctx, target{machine: machine, address: h.address})

	// When a hop breaks, whatever was under way fails in words of its own.
	undecided := slices.ContainsFunc(attempt.Findings, func(f verdict.Finding) bool { return f.Outcome == verdict.CannotTell })
	if err := machine.Trouble(); undecided && err != nil {
		return verdict.Aborted(routeSubject, err)
	}
	return attempt
}

// survive turns a panic, such as a driver's on a malformed answer, into "could
// not tell". A crash would end every other check too, and taint none of them.
func (p probe) survive(ctx context.Context, at target) (attempt verdict.Attempt) {
	defer func() {
		if cause := recover(); cause != nil {
			attempt = verdict.Aborted("attempt", verdict.Advise("the provider could not handle what it was sent: "+verdict.Quote(fmt.Sprint(cause)),
				"If the server works with other clients, report this as a fault of the provider."))
		}
	}()
	return p(ctx, at)
}
