package suite

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/command"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/suite/bundle"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/suite/staging"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/inventory"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/shell"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// The names in a suite's temporary directory.
const (
	copyName       = "suite"
	sshConfigName  = "ssh_config"
	ansibleName    = "inventory.yml"
	knownHostsName = "known_hosts"
)

const agentVariable = "SSH_AUTH_SOCK"

// windDown is how long a command that was ended may still be writing.
const windDown = 2 * time.Second

// hostRun is one run of a suite on one of its hosts. Its copy lasts from one attempt to the next.
type hostRun struct {
	suite *suite
	run   *engine.Run
	host  connection.Target
	view  *targetView // Of dir.
	busy  atomic.Bool // The last command has not been seen to end.

	history command.History

	mu    sync.Mutex // Guards dir and ended.
	dir   *staging.Dir
	ended bool
}

func (c *suite) newProbe(run *engine.Run, host connection.Target) engine.Probe {
	s := &hostRun{suite: c, run: run, host: host}
	run.AtEnd(s.end)
	return s.try
}

func (s *hostRun) end(ctx context.Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ended = true
	if s.dir != nil {
		s.dir.Remove(ctx, !s.busy.Load())
	}
}

func (s *hostRun) try(ctx context.Context, at engine.Site) verdict.Attempt {
	machine := at.Machine
	dir, err := s.stage(ctx, machine)
	if err != nil {
		return verdict.Aborted("directory", err)
	}
	if err := s.prepare(ctx, machine, dir); err != nil {
		return verdict.Aborted("directory", err)
	}
	attempt, finished := s.execute(ctx, machine, dir)
	if !finished {
		attempt.RetryAfter = max(attempt.RetryAfter, windDown)
		return attempt
	}
	if err := s.learnKeys(ctx, machine, dir); err != nil {
		attempt.Add(verdict.Undecided("host keys", err))
	}
	if s.suite.reports != "" {
		written, err := s.script(ctx, machine, dir, "cd "+copyName+"\n"+s.suite.reports.printScript(), "")
		if err != nil {
			attempt.Add(verdict.Undecided(reportSubject, err))
		} else {
			judgeReports(s.run, &attempt, written)
		}
	}
	return attempt
}

// stage returns the path of the host's temporary directory. It sends the files
// the first time, and again only if that directory has been lost.
func (s *hostRun) stage(ctx context.Context, machine transport.Machine) (string, error) {
	files, err := s.suite.listed()
	if err != nil {
		refusal := verdict.Undecided("", err)
		if errors.Is(err, fs.ErrNotExist) {
			refusal.Hint = "A relative directory starts from Terraform's working directory: use path.module. If the apply makes it, " +
				"depend on the resource that does."
		}
		return "", verdict.GiveUp("it "+refusal.Reason, refusal.Hint)
	}
	dir := s.current(ctx, machine, files)
	if dir == nil {
		return "", context.Canceled
	}
	return dir.Wait(ctx)
}

// current returns nil once the run has ended.
func (s *hostRun) current(ctx context.Context, machine transport.Machine, files *bundle.Bundle) *staging.Dir {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended {
		return nil
	}
	if s.dir != nil && !s.dir.Lost() {
		return s.dir
	}
	view := &targetView{run: s.run, suite: s.suite, host: s.host}
	options := staging.Options{Sudo: s.suite.sudo, Parent: s.suite.environment["TMPDIR"], Archive: func(w io.Writer, dir string) error {
		descriptions, err := view.describe(context.WithoutCancel(ctx), dir) // The upload outlasts an attempt.
		if err != nil {
			return verdict.GiveUp(err.Error(), "")
		}
		if err := files.Archive(w, copyName, descriptions); err != nil {
			return &verdict.Advice{Err: fmt.Errorf("it %w", err), Final: true}
		}
		return nil
	}}
	if s.dir != nil {
		options.Replaces = s.dir.Path()
		go s.dir.Remove(ctx, false)
	}
	s.dir, s.view = staging.Start(machine, options), view
	return s.dir
}

// prepare leaves no report of an earlier attempt, and adds the host keys that
// have been found since.
func (s *hostRun) prepare(ctx context.Context, machine transport.Machine, dir string) error {
	if s.busy.Load() { // The last command may have met a target before it was ended.
		if err := s.learnKeys(ctx, machine, dir); err != nil {
			return err
		}
	}
	script, keys := "cd "+copyName+"\n", s.view.unwrittenKeys(ctx)
	if keys != "" {
		script += "cat >>../" + knownHostsName + "\n"
	}
	if s.suite.reports != "" {
		script += s.suite.reports.removeScript()
	}
	_, err := s.script(ctx, machine, dir, script, keys)
	if err == nil {
		s.view.keysWritten()
	}
	return err
}

// learnKeys brings back the host keys that the suite has trusted on first use.
func (s *hostRun) learnKeys(ctx context.Context, machine transport.Machine, dir string) error {
	if !s.view.trustsOnFirstUse() {
		return nil
	}
	knownHosts, err := s.script(ctx, machine, dir, "cat "+knownHostsName, "")
	if err == nil {
		s.view.learn(knownHosts)
	}
	return err
}

// execute reports whether the command was seen to end.
func (s *hostRun) execute(ctx context.Context, machine transport.Machine, dir string) (_ verdict.Attempt, finished bool) {
	env := maps.Clone(s.suite.environment)
	if len(s.suite.targets) > 0 {
		env[sshConfigVariable], env[inventoryVariable] = path.Join(dir, sshConfigName), path.Join(dir, ansibleName)
		env[targetsVariable] = s.suite.targetNames()
	}
	if s.suite.forwardAgent {
		agent, err := s.forwardKeys(ctx, machine)
		if err != nil {
			return verdict.Aborted("forward_agent", err), false
		}
		defer agent.Close()
		machine, env[agentVariable] = agent.Machine, agent.Socket
	}
	s.busy.Store(true)
	attempt := command.Script(s.suite.script, path.Join(dir, copyName), env).Run(ctx, machine, s.suite.sudo, &s.history)
	status, finished := attempt.Observed["exit_code"]
	s.busy.Store(!finished)
	if finished && attempt.Findings[0].Outcome == verdict.Fails {
		attempt.Findings[0].Hint = s.suite.advise(status.Text, attempt.Outputs)
	}
	return attempt, finished
}

func (s *hostRun) forwardKeys(ctx context.Context, machine transport.Machine) (ssh.Forwarded, error) {
	onward := s.suite.onward.From(s.host)
	logins := onward.Hops()
	if len(s.suite.targets) > 0 {
		toHost, err := s.run.Resolver.Resolve(ctx, s.suite.onward.To(s.host))
		if err != nil {
			return ssh.Forwarded{}, err
		}
		logins = inventory.Logins(ctx, &s.run.Resolver, toHost, inventory.Routed(onward, s.suite.targets))
	}
	keys, err := s.run.Pool.NewAgent(ctx, logins...)
	if err != nil {
		return ssh.Forwarded{}, err
	}
	return ssh.ForwardAgent(ctx, machine, keys)
}

// refusedLogin is how OpenSSH, Net::SSH and Paramiko say that no key was accepted.
var refusedLogin = regexp.MustCompile(`Permission denied \(publickey|Net::SSH::AuthenticationFailed|No authentication methods available`)

func (c *suite) advise(exitCode string, outputs []verdict.Output) string {
	switch {
	case exitCode == "127":
		return "Exit code 127 means that a program was not found. Install it where the suite runs, or give its full path: " +
			"an SSH session does not read the profile in which rbenv, rvm or a virtualenv sets PATH."
	case exitCode == "126":
		return "Exit code 126 means that a file could not be run. Make it executable, or name its interpreter in command."
	case !c.forwardAgent && slices.ContainsFunc(outputs, func(o verdict.Output) bool { return refusedLogin.MatchString(o.Text + o.Tail) }):
		return "The suite could not log in to a target. With forward_agent = true it can use the check's key."
	}
	return ""
}

// script runs some lines of our own in the temporary directory, and returns their output.
func (s *hostRun) script(ctx context.Context, machine transport.Machine, dir, lines, stdin string) (string, error) {
	stdout := shell.Capture{Limit: maxReports, Overflow: errReportsTooLong}
	stderr := shell.Capture{Limit: 1 << 10}
	status, err := shell.Run(ctx, machine, s.suite.sudo, shell.Command{
		Argv: []string{"/bin/sh", "-e", "-c", "cd \"$1\"\n" + lines, "sh", dir}, Stdin: stdin, Stdout: &stdout, Stderr: &stderr,
	})
	if err == nil && status != 0 {
		said := strings.ReplaceAll(strings.TrimSpace(stderr.Text()), dir+"/", "")
		err = verdict.GiveUp("the copy could not be used: "+said, "The command must leave its directory in place, and its reports readable.")
	}
	return stdout.Text(), err
}
