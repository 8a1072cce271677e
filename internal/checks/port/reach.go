package port

import (
	"context"
	"errors"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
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
	if want {
		return connect
	}
	return new(closureWatch).attempt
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

var (
	// openPauses follow the dials that an open port accepts; the last one repeats. They stay under the usual rate
	// limits, which refuse the sixth connection in 30 seconds (ufw) or the fourth in a minute.
	openPauses = [...]time.Duration{5 * time.Second, 20 * time.Second, 36 * time.Second, 40 * time.Second}
	// closedPauses lie between the dials that must find such a port closed. The first outlasts ufw's memory, in
	// case other clients on our address have set it off.
	closedPauses = [...]time.Duration{31 * time.Second, 4 * time.Second}
)

// laterPause follows each pass of a port that was open.
const laterPause = 7 * time.Second

// closureWatch proves a port unreachable. A restart, a rate limit, a full backlog and lost packets all make an open
// port look closed for a while, so one that was seen open must stay closed.
type closureWatch struct {
	open   int // Dials that were accepted.
	closed int // Dials since then that were not, and were made after their pause.
	due    time.Time
}

func (w *closureWatch) attempt(ctx context.Context, at engine.Site) verdict.Attempt {
	rested := !time.Now().Before(w.due)
	answer, err := at.Machine.Reach(ctx, at.Address)
	var attempt verdict.Attempt
	if err != nil {
		attempt = verdict.Aborted(transport.ConnectionSubject, err)
	} else {
		attempt.Observe("reachable", args.BoolValue(answer == transport.Accepted))
		attempt.Add(verdict.Judge(transport.ConnectionSubject, answer != transport.Accepted, "unreachable", "accepted"))
	}

	switch {
	case err == nil && answer == transport.Accepted:
		w.open, w.closed = w.open+1, 0
	case w.open == 0:
		return attempt
	case err == nil && rested:
		w.closed++
	}
	attempt.Pause = w.pause()
	w.due = time.Now().Add(attempt.Pause)
	if attempt.Passed() && w.closed <= len(closedPauses) {
		attempt.Findings[0] = verdict.Undecided(transport.ConnectionSubject, verdict.Advise(
			"closed now, but it was open, so it must stay closed for 35s",
			"A restart or a rate limit also closes a port for a while. Let timeout be at least 2m to wait for a firewall rule."))
	}
	return attempt
}

func (w *closureWatch) pause() time.Duration {
	switch {
	case w.closed == 0:
		return openPauses[min(w.open, len(openPauses))-1]
	case w.closed <= len(closedPauses):
		return closedPauses[w.closed-1]
	}
	return laterPause
}
