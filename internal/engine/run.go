package engine

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine/gate"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine/redact"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine/report"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh"
)

// Options are what a run needs besides the check.
type Options struct {
	Pool *ssh.Pool
	// FirstKeys are host keys that an earlier run trusted on first use.
	FirstKeys map[string]string
	// NoNewKeys trusts no others on first use, for a run that could not store them.
	NoNewKeys bool
	// ListHolding keeps the assertions that hold too, for report files.
	ListHolding bool
	// NoExcerpts leaves out quotes from bodies and output.
	NoExcerpts bool
	// Watch, if set, is shown the run so far each second. It must be quick, and keep nothing.
	Watch func(report.Run)
}

// Result is how a run went. It holds no secret.
type Result struct {
	report.Run
	FirstKeys map[string]string // The host keys that were trusted on first use.
}

// Run is the state of one run of a check. It is safe for concurrent use.
type Run struct {
	*connection.Session
	// Sensitive says that findings must not name what is wanted, outside Want and Got.
	Sensitive bool
	// ListHolding says that findings which hold are kept. Otherwise one is enough.
	ListHolding bool

	check      *Check
	noExcerpts bool
	secrets    atomic.Pointer[redact.Set]

	mu       sync.Mutex // Also orders changes to secrets.
	cleanups []func(context.Context)
	ended    bool
}

// Run runs the check until it is decided, its timeout passes, or ctx ends.
func (c *Check) Run(ctx context.Context, options Options) Result {
	r := &Run{Sensitive: c.sensitive, ListHolding: options.ListHolding, check: c, noExcerpts: options.NoExcerpts}
	r.Session = &connection.Session{Pool: options.Pool, Conceal: r.conceal, EarlierKeys: options.FirstKeys, NoNewKeys: options.NoNewKeys}
	r.secrets.Store(new(redact.New(c.secrets...)))
	defer r.cleanUp(ctx, time.Now().Add(c.policy.Timeout+c.policy.HoldFor))
	if end := c.targets.End; end != nil {
		r.AtEnd(func(context.Context) { end(r.Session) })
	}

	result := Result{Run: c.describe(*r.secrets.Load())}
	job := gate.Job{Targets: r.gateTargets(c.targets.List)}
	if c.targets.Discover != nil {
		job.List = r.discover
	}
	if options.Watch != nil {
		job.Watch = func(soFar gate.Result) {
			run := result.Run
			run.Result = soFar
			options.Watch(run)
		}
	}
	result.Result = gate.Run(ctx, c.policy, job)
	result.FirstKeys = r.FirstKeys()
	return result
}

func (r *Run) conceal(secrets ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.secrets.Store(new(r.secrets.Load().With(secrets...)))
}

// AtEnd has cleanup called when the run ends, perhaps while an attempt is still
// ending. It must wait no longer than its context allows.
func (r *Run) AtEnd(cleanup func(context.Context)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ended {
		over, cancel := context.WithCancel(context.Background())
		cancel()
		cleanup(over)
		return
	}
	r.cleanups = append(r.cleanups, cleanup)
}

// endGrace fits, with the gate's own grace, in the second by which a check may
// outlast its timeout or an interrupt.
const endGrace = 300 * time.Millisecond

// cleanUp gives the cleanups what is left of the check's time, and at least endGrace.
func (r *Run) cleanUp(ctx context.Context, deadline time.Time) {
	r.mu.Lock()
	cleanups := r.cleanups
	r.ended = true
	r.mu.Unlock()
	left, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	allowed, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	defer context.AfterFunc(left, func() { time.AfterFunc(endGrace, stop) })()
	var all sync.WaitGroup
	for _, cleanup := range cleanups {
		all.Go(func() { cleanup(allowed) })
	}
	all.Wait()
}

// NotRun returns the result of a check that could not be started.
func (c *Check) NotRun(reason string) Result {
	run := c.describe(redact.New(c.secrets...))
	run.Started, run.NotRun = time.Now(), reason
	return Result{Run: run}
}

func (c *Check) describe(secrets redact.Set) report.Run {
	return report.Run{
		Kind: c.kind.TypeName(), Label: c.safeLabel(secrets), Policy: c.policy,
		Route: c.targets.Route.Describe(c.targets.List), Selection: c.targets.Selection,
	}
}
