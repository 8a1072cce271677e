// Package host is validate_host.
package host

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/http"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/port"

	"golang.org/x/sync/errgroup"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/host/facts"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/shell"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// Kind is validate_host.
var Kind = engine.Kind{
	Name: "host",
	Doc: "Audits Linux hosts over SSH, or this machine: files, packages, services, ports, users and more. " +
		"Nothing is installed on a host, and one execution of its shell gathers the facts for all blocks.",
	Observed: []*args.Field{{Name: "failed", Type: args.StringList, Doc: "The first 100 assertions that did not hold or could not be told, such as `file /etc/hosts mode`."}},
	Read:     read,
}

// hostBlocks lists the blocks that are judged on gathered facts.
var hostBlocks = []struct {
	name, doc string
	read      func(*args.Block, *facts.Query) factBlock
}{
	{"file", "A file, directory or link. Links are followed, except by `type = \"symlink\"` and `link_target`.", readFileBlock},
	{"package", "A package of dpkg, rpm, apk or pacman, or of pip, npm or gem.", readPackageBlock},
	{"service", "A service of systemd, OpenRC or SysV init.", readServiceBlock},
	{"port", "A port that the host listens on, over IPv4 or IPv6. To see whether it can be reached, use `connect` or `validate_port`.", readPortBlock},
	{"process", "The processes of one name. Zombies and the check's own processes do not count.", readProcessBlock},
	{"user", "A user, local or from a directory (NSS).", readUserBlock},
	{"group", "A group, local or from a directory (NSS).", readGroupBlock},
	{"mount", "A file system that is mounted now, and that no other covers.", readMountBlock},
	{"sysctl", "A parameter of the running kernel.", readSysctlBlock},
	{"kernel_module", "A module of the running kernel.", readKernelModuleBlock},
	{"interface", "A network interface. The host needs `ip`, from iproute2 or BusyBox.", readInterfaceBlock},
	{"route", "An entry of the main routing table. The host needs `ip`, from iproute2 or BusyBox.", readRouteBlock},
	{"cron", "A job in a user's crontab, `/etc/crontab` or `/etc/cron.d`.", readCronBlock},
	{"certificate", "The first certificate in a PEM or DER file. Its chain is not verified: `validate_tls` does that for one that is served.", readCertificateBlock},
	{"system", "The operating system and the machine.", readSystemBlock},
}

const (
	maxFailedObserved = 100
	// With the gathering, these fit in the sessions of one SSH connection.
	commandsAtOnce = 4
	dialsAtOnce    = 32
)

// hostCheck is all that is wanted of a host.
type hostCheck struct {
	sudo     shell.Sudo
	query    facts.Query
	blocks   []factBlock
	connects []connectBlock
	requests []http.Check
	commands []commandBlock
	// ownTimeouts is set if an attempt is as long as the whole check, for the sake
	// of its commands. All else then keeps to the usual length.
	ownTimeouts bool
	// commandsLast keeps the commands' processes from being counted, and a wrong
	// sudo password from being tried so often that the account is locked.
	commandsLast bool
}

func read(s engine.Config) engine.Spec {
	targets := s.ReadLoginTargets()
	h := &hostCheck{sudo: connection.ReadSudo(s.Block)}
	h.commandsLast = h.sudo.Password != ""
	var all []args.Presence
	for _, kind := range hostBlocks {
		blocks := args.Many(s.Block, kind.name, kind.doc, func(b *args.Block) factBlock { return kind.read(b, &h.query) })
		h.blocks, all = append(h.blocks, blocks.Value...), append(all, blocks)
		h.commandsLast = h.commandsLast || kind.name == "process" && blocks.Given()
	}
	connects := args.Many(s.Block, "connect", "A TCP connection, dialled from the checked host. Its SSH server must allow forwarding.", readConnectBlock)
	requests := args.Many(s.Block, "http", "A request, dialled from the checked host, so `localhost` is that host. Its SSH server must allow forwarding.", http.Read)
	commands := args.Many(s.Block, "command", "A command. Several run at once, so none may depend on another.", readCommandBlock)
	h.connects, h.requests, h.commands = connects.Value, requests.Value, commands.Value

	if args.AllAbsent(append(all, connects, requests, commands)...) {
		s.Reject("This check asserts nothing. Add a block, such as file, package or service.")
	}
	if count := len(h.blocks) + len(h.connects) + len(h.requests) + len(h.commands); count > args.MaxBlocks {
		s.Reject(fmt.Sprintf("This check has %d blocks, and the limit is %d. Split them among several checks.", count, args.MaxBlocks))
	}
	if slices.ContainsFunc(h.connects, func(c connectBlock) bool { return !c.reachable }) {
		port.NeedSilence(s.AttemptTimeout)
	}
	spec := engine.Spec{Label: targets.Label("audit"), Targets: targets, LongAttempts: len(h.commands) > 0, NewProbe: h.newProbe}
	h.ownTimeouts = spec.LongAttempts && s.AttemptTimeout.Absent()
	return spec
}

// audit is one run on one host.
type audit struct {
	*hostCheck
	connectProbes, requestProbes []engine.Probe
}

func (h *hostCheck) newProbe(run *engine.Run, _ connection.Target) engine.Probe {
	a := &audit{hostCheck: h}
	for _, block := range h.connects {
		a.connectProbes = append(a.connectProbes, dialledBlock("connect "+block.address.String(), block.address, port.NewReachProbe(block.reachable)))
	}
	for _, block := range h.requests {
		a.requestProbes = append(a.requestProbes, dialledBlock("http "+block.Label(), block.Address(), block.NewProbe(run)))
	}
	return a.run
}

func (h *audit) run(ctx context.Context, at engine.Site) verdict.Attempt {
	brief := ctx
	if h.ownTimeouts {
		var cancel context.CancelFunc
		brief, cancel = context.WithTimeoutCause(ctx, engine.DefaultAttemptTimeout, verdict.ErrAttemptTimeout)
		defer cancel()
	}
	var connects, requests, commands []verdict.Attempt
	var active sync.WaitGroup
	// Silence takes a whole attempt to prove, so no connection waits for another.
	dial := func(probe engine.Probe) verdict.Attempt { return probe(brief, at) }
	active.Go(func() { connects = runAll(h.connectProbes, len(h.connects), dial) })
	active.Go(func() { requests = runAll(h.requestProbes, dialsAtOnce, dial) })
	runCommands := func() { commands = h.runCommands(ctx, at) }
	if !h.commandsLast {
		active.Go(runCommands)
	}
	gathered := h.judgeFacts(brief, at)
	if h.commandsLast && !gathered.Final {
		runCommands()
	}
	active.Wait()
	return combine(slices.Concat([]verdict.Attempt{gathered}, connects, requests, commands))
}

func (h *hostCheck) runCommands(ctx context.Context, at engine.Site) (attempts []verdict.Attempt) {
	run := func(c commandBlock) verdict.Attempt { return within(c.subject, c.Run(ctx, at.Machine, h.sudo)) }
	if h.sudo.Password != "" && len(h.blocks) == 0 && len(h.commands) > 0 {
		if attempts = append(attempts, run(h.commands[0])); attempts[0].Final {
			return attempts
		}
	}
	return append(attempts, runAll(h.commands[len(attempts):], commandsAtOnce, run)...)
}

func (h *hostCheck) judgeFacts(ctx context.Context, at engine.Site) verdict.Attempt {
	var attempt verdict.Attempt
	if len(h.blocks) == 0 {
		return attempt
	}
	answers, err := h.query.Gather(ctx, func(ctx context.Context, command shell.Command) (int, error) {
		return shell.Run(ctx, at.Machine, h.sudo, command)
	})
	if errors.Is(err, verdict.ErrAttemptTimeout) {
		err = verdict.Advise("the host had not answered when attempt_timeout passed",
			"Raise attempt_timeout if the host is slow or files are large. A dead network mount or user directory holds up all answers.")
	}
	if err != nil {
		return verdict.Aborted("gathering facts", err)
	}
	for _, block := range h.blocks {
		block.judge(judging{subject: block.subject, answers: answers, attempt: &attempt})
	}
	return attempt
}

// runAll returns the blocks' attempts in order.
func runAll[T any](blocks []T, atOnce int, run func(T) verdict.Attempt) []verdict.Attempt {
	attempts := make([]verdict.Attempt, len(blocks))
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i, block := range blocks {
		group.Go(func() error {
			attempts[i] = run(block)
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
	var failed []string
	for _, finding := range whole.Findings {
		if finding.Outcome != verdict.Holds && len(failed) < maxFailedObserved {
			failed = append(failed, finding.Subject)
		}
	}
	whole.Observe("failed", args.StringsValue(failed))
	return whole
}
