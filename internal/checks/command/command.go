// Package command is validate_command.
package command

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/command/shellscript"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine/pace"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/match"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/shell"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// Kind is validate_command.
var Kind = engine.Kind{
	Name: "command",
	Doc: "Runs a command or a script on hosts over SSH, or on the machine that runs Terraform, " +
		"and retries it until its exit code and output are as wanted.",
	Observed: []*args.Field{
		{Name: "exit_code", Type: args.Number, Doc: "The command's exit code."},
		engine.Output("stdout", "The command's standard output."),
		engine.Output("stderr", "The command's standard error."),
	},
	Read: read,
}

func read(s engine.Config) engine.Spec {
	targets, sudo, command := s.ReadLoginTargets(), connection.ReadSudo(s.Block), Read(s.Block)
	return engine.Spec{
		Label: targets.Label("command"), Targets: targets, LongAttempts: true,
		NewProbe: func(*engine.Run, connection.Target) engine.Probe {
			var history History
			return func(ctx context.Context, at engine.Site) verdict.Attempt {
				return command.Run(ctx, at.Machine, sudo, &history)
			}
		},
	}
}

// Check is a command and what is wanted of it.
type Check struct {
	command        shell.Command
	script         *shellscript.Script // Nil with an interpreter.
	exitCodes      []int
	stdout, stderr *match.Matcher
	mayChooseShell bool // interpreter is offered, and not set.
}

// Script returns the check of a script that must exit with 0.
func Script(script *shellscript.Script, dir string, env map[string]string) Check {
	return Check{command: shell.Command{Env: env, Dir: dir}, script: script, exitCodes: []int{0}}
}

// History is what one run remembers of a command on one host. The zero value is ready for use.
type History struct{ closure pace.Closure }

// Run makes one attempt.
func (c Check) Run(ctx context.Context, machine transport.Executor, sudo shell.Sudo, history *History) verdict.Attempt {
	began := time.Now()
	streams := []struct {
		name    string
		matcher *match.Matcher
		capture *shell.Capture
	}{{"stdout", c.stdout, captureFor("stdout", c.stdout)}, {"stderr", c.stderr, captureFor("stderr", c.stderr)}}
	command, log := c.command, new(shellscript.Log)
	if c.script != nil {
		command, log = c.script.Watch(command)
	}
	command.Stdout, command.Stderr = streams[0].capture, streams[1].capture

	var attempt verdict.Attempt
	status, err := shell.Run(ctx, machine, sudo, command)
	if err != nil {
		attempt = verdict.Aborted("command"+log.Place(), err)
	} else {
		attempt.Observe("exit_code", args.IntValue(status))
		finding := verdict.Judge("exit code", slices.Contains(c.exitCodes, status), verdict.OneOf(c.exitCodes), strconv.Itoa(status)+log.Place())
		stderr := streams[1].capture.Text() + streams[1].capture.Tail()
		if c.cannotBeRun(ctx, machine, command.Argv, status, stderr) {
			attempt.Final = true
			finding = verdict.Undecided("command", verdict.Advise("the shell does not understand it", c.hint(status, stderr, sudo)))
		} else if finding.Outcome == verdict.Fails && status != 0 {
			finding.Hint = c.hint(status, stderr, sudo)
		}
		attempt.Add(finding)
	}
	attempt.Add(log.Failures()...)
	for _, stream := range streams {
		output := verdict.Output{Name: stream.name, Text: stream.capture.Text(), Tail: stream.capture.Tail(), Partial: err != nil}
		// The end of an output that was cut off at the limit is not its last lines.
		quotable := stream.matcher.QuotesUnjudged() && !errors.Is(err, match.ErrTooLong)
		if err == nil {
			var findings []verdict.Finding
			findings, quotable = stream.matcher.Judge(stream.name, output.Text)
			attempt.Add(findings...)
		}
		if quotable {
			output.Excerpt = verdict.LastLines
		}
		attempt.Outputs = append(attempt.Outputs, output)
	}
	if !attempt.Passed() {
		attempt.Denied = attempt.Denied || slices.ContainsFunc(attempt.Outputs, showsRefusedLogin)
	}
	wantsFailure := c.script != nil && c.script.Dials && !slices.Contains(c.exitCodes, 0)
	if history.closure.Apply(&attempt, began, log.Connected || wantsFailure && err == nil && status == 0) {
		attempt.Add(verdict.Undecided("command", verdict.Advise("it cannot connect now, but it could before, so it must keep failing for 35s",
			"A restart or a rate limit also closes a port for a while. Let timeout be at least 2m to wait for a firewall rule.")))
	}
	return attempt
}

// captureFor keeps all of an output that is examined, and of any other only
// enough to store and to quote.
func captureFor(name string, matcher *match.Matcher) *shell.Capture {
	if matcher.Empty() {
		return &shell.Capture{Limit: 2 * engine.MaxStored}
	}
	return &shell.Capture{Limit: match.MaxText, Overflow: fmt.Errorf("%s is %w", name, match.ErrTooLong)}
}
