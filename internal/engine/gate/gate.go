// Package gate is the one retry loop. It makes attempts on each host until enough
// hosts have passed together, and have stayed so for the hold, or no more can.
package gate

import (
	"context"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// Policy says how long to try, and what counts as passing.
type Policy struct {
	// Timeout bounds the wait before the hold, and again the attempts that end it.
	Timeout           time.Duration
	Interval          time.Duration // After an attempt that did not pass.
	ReconnectInterval time.Duration // After one that did not get as far as its machine.
	PassInterval      time.Duration // Between consecutive passes, and during the hold.
	ConsecutivePasses int
	// MaxAttempts is for each host, less passes that are made again and the hold. Zero means no limit.
	MaxAttempts int
	MinPassing  int // Zero means all.
	Parallelism int
	HoldFor     time.Duration
	MaxFailures int // For each host, during the hold.
}

// Ending is why a run ended. The zero value is not a pass.
type Ending uint8

// The endings of a run.
const (
	GaveUp Ending = iota // Too many hosts are out of attempts, or failed for good.
	TimedOut
	Interrupted
	FailedHold
	Passed
	Waiting // It has not ended.
)

// Result is how a run went.
type Result struct {
	Ending  Ending
	Started time.Time
	Elapsed time.Duration
	Hosts   []Host
	// Listing is how the calls of [Job.List] went, if the last one did not pass.
	Listing *Host
	// Holding says that the hold began, and Held is how much of it passed.
	Holding bool
	Held    time.Duration
}

// Target is a host to examine.
type Target struct {
	Name string // It tells hosts apart.
	// Attempt examines the host afresh. It should return soon after ctx ends. Calls do not overlap.
	Attempt func(ctx context.Context) verdict.Attempt
}

// Job is the work of a run.
type Job struct {
	Targets []Target
	// List, in place of Targets, is called again and again for the hosts that there are
	// now. They count only if its attempt passes. Of a name that is listed again, the
	// first Target is kept.
	List func(ctx context.Context) ([]Target, verdict.Attempt)
	// Watch, if set, is shown the run so far each second. It must be quick, and keep nothing.
	Watch func(Result)
}

// Run makes attempts as the policy says, and returns within a second of the
// timeout or of ctx ending.
func Run(ctx context.Context, policy Policy, job Job) Result {
	r := newRun(ctx, policy, job)
	defer r.close()
	r.loop()
	return r.result(r.ending)
}
