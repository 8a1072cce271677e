package port

import (
	"context"
	"errors"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine/pace"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// UnreachableDoc describes the argument reachable.
const UnreachableDoc = "Set it to `false` to require that the port is closed or blocked by a firewall. Every address of the host must then " +
	"refuse the connection, have no route, or stay silent for the whole `attempt_timeout`. A port that the check has seen open is tried " +
	"only every 5 to 40 seconds, and must then stay closed for 35 seconds, so that a restart or a rate limit does not pass for a firewall."

// NeedSilence leaves an attempt long enough to prove a port unreachable.
func NeedSilence(attemptTimeout args.Arg[time.Duration]) {
	if attemptTimeout.Given() && attemptTimeout.Value < transport.MinSilence {
		attemptTimeout.Reject("must be at least 1s with reachable = false: a shorter silence proves nothing.")
	}
}

// NewReachProbe returns a probe of whether one TCP port can be reached, for one run. Its pauses must be kept.
func NewReachProbe(want bool) engine.Probe {
	probe := connect
	if !want {
		probe = newUnreachableProbe()
	}
	var backoff pace.Backoff
	return func(ctx context.Context, at engine.Site) verdict.Attempt {
		attempt := probe(ctx, at)
		backoff.Apply(&attempt, attempt.Findings[0].Reason == transport.ErrUnconfirmed.Error()) // The port may well have accepted.
		return attempt
	}
}

func connect(ctx context.Context, at engine.Site) verdict.Attempt {
	if !at.Machine.Abilities().ConfirmsDials {
		answer, err := at.Machine.Reach(ctx, at.Address)
		switch {
		case err != nil:
			return transport.DialFailure(err)
		case answer == transport.Silent:
			return transport.DialFailure(transport.ErrNoAnswer)
		case answer != transport.Accepted:
			return verdict.Attempt{Findings: []verdict.Finding{verdict.Failed(transport.ConnectionSubject, errors.New(string(answer)))}}
		}
		return reached()
	}
	conn, err := at.Machine.Dial(ctx, "tcp", at.Address)
	if err != nil {
		return transport.DialFailure(err)
	}
	_ = conn.Close()
	return reached()
}

func reached() verdict.Attempt {
	attempt := verdict.Attempt{Findings: []verdict.Finding{{Subject: transport.ConnectionSubject, Outcome: verdict.Holds}}}
	attempt.Observe("reachable", args.BoolValue(true))
	return attempt
}

func newUnreachableProbe() engine.Probe {
	var closure pace.Closure
	return func(ctx context.Context, at engine.Site) verdict.Attempt {
		began := time.Now()
		answer, err := at.Machine.Reach(ctx, at.Address)
		accepted := err == nil && answer == transport.Accepted
		var attempt verdict.Attempt
		if err != nil {
			attempt = verdict.Aborted(transport.ConnectionSubject, err)
		} else {
			attempt.Observe("reachable", args.BoolValue(accepted))
			attempt.Add(verdict.Judge(transport.ConnectionSubject, !accepted, "unreachable", "accepted"))
		}
		if tooSoon := closure.Apply(&attempt, began, accepted); tooSoon {
			attempt.Findings[0] = verdict.Undecided(transport.ConnectionSubject, errJustClosed)
		}
		return attempt
	}
}

var errJustClosed = verdict.Advise("closed now, but it was open, so it must stay closed for 35s",
	"A restart or a rate limit also closes a port for a while. Let timeout be at least 2m to wait for a firewall rule.")
