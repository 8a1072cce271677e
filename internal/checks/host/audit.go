package host

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/command"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/port"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/shell"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

const (
	maxObserved = 100
	// With the gathering, these fit in the sessions of one SSH connection.
	commandsAtOnce = 4
	dialsAtOnce    = 32
)

// audit is one run on one host.
type audit struct {
	*hostCheck
	connectProbes, requestProbes []engine.Probe
	histories                    []command.History // By command.
	memories                     []any             // By block. See remembered.
}

func (h *hostCheck) newProbe(run *engine.Run, _ connection.Target) engine.Probe {
	a := &audit{hostCheck: h, histories: make([]command.History, len(h.commands)), memories: make([]any, len(h.blocks))}
	for _, block := range h.connects {
		probe := port.NewReachProbe(block.reachable)
		a.connectProbes = append(a.connectProbes, dialledBlock("connect "+block.address.String(), block.address, probe))
	}
	for _, block := range h.requests {
		a.requestProbes = append(a.requestProbes, dialledBlock("http "+block.Label(), block.Address(), block.NewProbe(run)))
	}
	return a.run
}

func (a *audit) run(ctx context.Context, at engine.Site) verdict.Attempt {
	brief := ctx
	if a.ownTimeouts {
		var cancel context.CancelFunc
		brief, cancel = context.WithTimeoutCause(ctx, engine.DefaultAttemptTimeout, verdict.ErrAttemptTimeout)
		defer cancel()
	}
	var connects, requests []verdict.Attempt
	judged, commands := make([]verdict.Attempt, len(a.blocks)), make([]verdict.Attempt, len(a.commands))
	var active sync.WaitGroup
	// Silence takes a whole attempt to prove, so no connection waits for another.
	dial := func(probe engine.Probe) verdict.Attempt { return probe(brief, at) }
	active.Go(func() { connects = runAll(a.connectProbes, len(a.connects), dial) })
	active.Go(func() { requests = runAll(a.requestProbes, dialsAtOnce, dial) })
	runCommands := func() { copy(commands, a.runCommands(ctx, at)) }
	if !a.commandsLast {
		active.Go(runCommands)
	}
	trouble := engine.Survive(func() verdict.Attempt { return a.judgeFacts(brief, at, judged) })
	if a.commandsLast && !trouble.Final {
		runCommands()
	}
	active.Wait()

	parts, now := slices.Concat(judged, connects, requests, commands), time.Now()
	ordered := append(make([]verdict.Attempt, 0, len(parts)+1), trouble)
	for _, i := range a.order {
		ordered = append(ordered, a.controls[i].mark(parts[i], now))
	}
	return combine(ordered)
}

// runCommands stops after the first if that shows the sudo password to be wrong.
func (a *audit) runCommands(ctx context.Context, at engine.Site) (attempts []verdict.Attempt) {
	run := func(c commandBlock) verdict.Attempt {
		return within(c.subject, c.Run(ctx, at.Machine, a.sudo, &a.histories[c.index]))
	}
	if a.sudo.Password != "" && len(a.blocks) == 0 && len(a.commands) > 0 {
		if attempts = runAll(a.commands[:1], 1, run); attempts[0].Final {
			return attempts
		}
	}
	return append(attempts, runAll(a.commands[len(attempts):], commandsAtOnce, run)...)
}

// judgeFacts fills in an attempt for each block, or returns what kept it from doing so.
func (a *audit) judgeFacts(ctx context.Context, at engine.Site, judged []verdict.Attempt) (trouble verdict.Attempt) {
	if len(a.blocks) == 0 {
		return trouble
	}
	answers, err := a.query.Gather(ctx, func(ctx context.Context, command shell.Command) (int, error) {
		return shell.Run(ctx, at.Machine, a.sudo, command)
	})
	if errors.Is(err, verdict.ErrAttemptTimeout) {
		err = verdict.Advise("the host had not answered when attempt_timeout passed",
			"Raise attempt_timeout if the host is slow or files are large or many. A dead network mount or user directory holds up all answers.")
	}
	if err != nil {
		return verdict.Aborted("gathering facts", err)
	}
	for i, block := range a.blocks {
		var absent bool
		block.judge(judging{subject: block.subject, answers: answers, attempt: &judged[i], absence: &absent, memory: &a.memories[i]})
		switch {
		case absent && a.controls[i].ifPresent:
			judged[i] = verdict.Attempt{Findings: []verdict.Finding{{Subject: block.subject, Outcome: verdict.Skipped, Reason: "it is not present"}}}
		case len(judged[i].Findings) == 0:
			judged[i].Add(verdict.Undecided(block.subject, errNotJudged))
		}
	}
	return trouble
}

var errNotJudged = verdict.Advise("nothing was judged", "Report this as a fault of the provider.")

// runAll returns the blocks' attempts in order.
func runAll[T any](blocks []T, atOnce int, run func(T) verdict.Attempt) []verdict.Attempt {
	attempts := make([]verdict.Attempt, len(blocks))
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i, block := range blocks {
		group.Go(func() error {
			attempts[i] = engine.Survive(func() verdict.Attempt { return run(block) })
			return nil
		})
	}
	_ = group.Wait() // None returns an error.
	return attempts
}

func combine(parts []verdict.Attempt) verdict.Attempt {
	var whole verdict.Attempt
	for _, part := range parts {
		whole.Add(part.Findings...)
		whole.Outputs = append(whole.Outputs, part.Outputs...)
		whole.Final, whole.RetryAfter = whole.Final || part.Final, max(whole.RetryAfter, part.RetryAfter)
		whole.Denied, whole.Pause = whole.Denied || part.Denied, max(whole.Pause, part.Pause)
	}
	isSkipped := func(f verdict.Finding) bool { return f.Outcome == verdict.Skipped }
	if !slices.ContainsFunc(whole.Findings, func(f verdict.Finding) bool { return !isSkipped(f) }) {
		whole.Add(verdict.Failed("blocks", verdict.Advise("every block was skipped, so nothing was checked",
			"Take if_present off a block whose thing must be there, or add a block that applies to this host.")))
	}
	observe(&whole, "failed", verdict.Finding.Blocks)
	observe(&whole, "waived", func(f verdict.Finding) bool { return f.Waiver != "" })
	observe(&whole, "skipped", isSkipped)
	return whole
}

// observe records the names of the first findings that are selected.
func observe(attempt *verdict.Attempt, result string, selected func(verdict.Finding) bool) {
	var names []string
	for _, finding := range attempt.Findings {
		if !selected(finding) || len(names) == maxObserved {
			continue
		}
		if finding.Label == "" || namesItsLabel(finding) {
			names = append(names, finding.Subject)
		} else {
			names = append(names, finding.Label+": "+finding.Subject)
		}
	}
	attempt.Observe(result, args.StringsValue(names))
}
