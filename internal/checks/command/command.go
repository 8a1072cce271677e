// Package command is validate_command.
package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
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
	Doc: "Runs a command or a script on hosts over SSH or WinRM, or on the machine that runs Terraform, " +
		"and retries it until its exit code and output are as wanted. " +
		"PowerShell and WinRM have been tested only against stand-ins on Linux, and **have not yet run on Windows**.",
	Observed: []*args.Field{
		{Name: "exit_code", Type: args.Number, Doc: "The command's exit code."},
		engine.Output("stdout", "The command's standard output."),
		engine.Output("stderr", "The command's standard error."),
	},
	Read: read,
}

func read(s engine.Config) engine.Spec {
	targets, winrm := s.ReadLoginTargetsOrWinRM()
	sudo := connection.ReadSudo(s.Block)
	command, language := readWithShell(s.Block)
	if language.Known() && language.Value != powerShell && winrm.Given() {
		language.Reject(`must be "powershell" with a winrm block.`)
	}
	if language.Value == powerShell && sudo != (shell.Sudo{}) {
		s.Reject(errSudoWithPowerShell.Error() + ".")
	}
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
	language       language
	exitCodes      []int
	stdout, stderr *match.Matcher
}

// language runs a command's text.
type language interface {
	run(ctx context.Context, on transport.Executor, sudo shell.Sudo, command shell.Command) ending
}

// ending is how a command ended.
type ending struct {
	status int
	err    error  // Why there is no status.
	place  string // Where it stopped, as in " at line 3".
	// failures are those that the status does not show.
	failures []verdict.Finding
	final    bool // One of them is beyond the help of a retry.
	// explain, if set, gives advice on an unwanted status, and says whether the command could never be run.
	explain func(stderr string) (hint string, invalid bool)
	// connected is set if a network client succeeded which had to fail, and dials if the status is that of one.
	connected, dials bool
}

// Script returns the check of a script that must exit with 0.
func Script(script *shellscript.Script, dir string, env map[string]string) Check {
	return Check{command: shell.Command{Env: env, Dir: dir}, language: posix{script: script}, exitCodes: []int{0}}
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
	command := c.command
	command.Stdout, command.Stderr = streams[0].capture, streams[1].capture

	end := c.language.run(ctx, machine, sudo, command)
	attempt, err := c.judgeEnding(end, streams[1].capture.Text()+streams[1].capture.Tail()), end.err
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
	connected := end.connected || end.dials && err == nil && end.status == 0 && !slices.Contains(c.exitCodes, 0)
	if history.closure.Apply(&attempt, began, connected) {
		attempt.Add(verdict.Undecided("command", verdict.Advise("it cannot connect now, but it could before, so it must keep failing for 35s",
			"A restart or a rate limit also closes a port for a while. Let timeout be at least 2m to wait for a firewall rule.")))
	}
	return attempt
}

func (c Check) judgeEnding(end ending, stderr string) (attempt verdict.Attempt) {
	if end.err != nil {
		attempt = verdict.Aborted("command"+end.place, end.err)
	} else {
		attempt.Observe("exit_code", args.IntValue(end.status))
		finding := verdict.Judge("exit code", slices.Contains(c.exitCodes, end.status), verdict.OneOf(c.exitCodes),
			strconv.Itoa(end.status)+end.place)
		if end.status != 0 && end.explain != nil {
			hint, invalid := end.explain(stderr)
			if invalid {
				attempt.Final, finding = true, verdict.Undecided("command"+end.place, errors.New("the shell does not understand it"))
			}
			if finding.Outcome != verdict.Holds {
				finding.Hint = hint
			}
		}
		attempt.Add(finding)
	}
	attempt.Add(end.failures...)
	attempt.Final = attempt.Final || end.final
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

// refusedLogin is how ssh, curl, and the clients of PostgreSQL, MySQL and Redis say that credentials were refused.
var refusedLogin = regexp.MustCompile(`Permission denied \((publickey|password|gssapi|keyboard)|Net::SSH::AuthenticationFailed|` +
	`returned error: 401|password authentication failed|Access denied for user|WRONGPASS`)

// showsRefusedLogin reports whether quick retries could lock an account, or get the host banned.
func showsRefusedLogin(output verdict.Output) bool {
	text := cmp.Or(output.Tail, output.Text)
	return refusedLogin.MatchString(text[max(0, len(text)-64<<10):])
}
