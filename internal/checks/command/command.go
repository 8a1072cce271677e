// Package command is validate_command.
package command

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args/usertext"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/match"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/shell"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// Kind is validate_command.
var Kind = engine.Kind{
	Name: "command",
	Doc:  "Runs a command on a host over SSH, or on this machine, until its exit code and output are as wanted.",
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
		NewProbe: engine.Stateless(func(ctx context.Context, at engine.Site) verdict.Attempt { return command.Run(ctx, at.Machine, sudo) }),
	}
}

// Script returns the check of a script that must exit with 0.
func Script(text, dir string, env map[string]string) Check {
	return Check{Command: shell.Command{Argv: []string{"/bin/sh", "-e", "-c", text}, Env: env, Dir: dir}, exitCodes: []int{0}}
}

// ReadScript reads the command argument, for [Script].
func ReadScript(b *args.Block, doc string) string {
	return readCommandText(b, doc).Check(losesNoFailure).Value
}

// maxArgument is the most that Linux passes to a program as one argument or
// environment variable.
const maxArgument = 128<<10 - 1

// Check is a command and what is wanted of it.
type Check struct {
	shell.Command
	exitCodes      []int
	stdout, stderr *match.Matcher
	mayChooseShell bool // interpreter is offered, and not set.
}

// Read reads a command, and what is wanted of it.
func Read(b *args.Block) Check {
	text := readCommandText(b, "The command. It is run by `/bin/sh -e`, so a line that fails ends it. "+
		"That ignores a failure before `|`. On any line but the last it also ignores one before `&&` or after `!`, so end such a line with `|| exit 1`.")
	interpreter := args.ParseEach(b.Strings("interpreter", "A program and its arguments, to which `command` is added as the last. Defaults to `[\"/bin/sh\", \"-e\", \"-c\"]`."), AsArgument)
	namesShell := interpreter.Given() && slices.Contains(usualShells, path.Base(interpreter.Value[0]))
	if namesShell && len(interpreter.Value) == 1 {
		interpreter.Reject(`needs the option that takes a command, as in ["bash", "-e", "-c"].`)
	}
	if namesShell || interpreter.Absent() {
		text.Check(losesNoFailure)
	}
	return Check{
		Command: shell.Command{
			Argv:  append(interpreter.Or([]string{"/bin/sh", "-e", "-c"}), text.Value),
			Env:   ReadEnvironment(b),
			Dir:   args.Parse(b.String("working_dir", "The directory to run in. Defaults to the login directory, or Terraform's own with `local`."), AsArgument).Value,
			Stdin: b.Text("stdin", "The command's standard input, sent as it is. By default it is empty.").Value,
		},
		mayChooseShell: interpreter.Absent(),
		exitCodes:      b.Ints("exit_codes", "The exit codes that pass.", 0, 255).Default([]int{0}).Value,
		stdout:         args.One(b, "stdout", "Assertions on standard output.", match.Read).Value,
		stderr:         args.One(b, "stderr", "Assertions on standard error.", match.Read).Value,
	}
}

// usualShells take a lone argument as the name of a file.
var usualShells = []string{"sh", "bash", "dash", "zsh", "ksh"}

func readCommandText(b *args.Block, doc string) args.Arg[string] {
	command := args.Parse(b.String("command", doc).Required(), AsArgument)
	// A heredoc in a file saved on Windows has CRLF, which a shell takes as text.
	command.Value = strings.ReplaceAll(command.Value, "\r\n", "\n")
	return command
}

// AsArgument refuses a text that a program cannot be given.
func AsArgument(text string) (string, error) {
	if len(text) > maxArgument {
		return "", errors.New("is over the 128 KiB that a program can be given. Send long text as stdin")
	}
	return text, args.HasNoNUL(text)
}

// ReadEnvironment reads environment and secret_environment as one.
func ReadEnvironment(b *args.Block) map[string]string {
	all := map[string]string{}
	for _, variables := range []args.Arg[map[string]string]{
		b.Map("environment", "Environment variables to add. By default there are none."),
		args.Secret(b.Map("secret_environment", "Environment variables whose values are secret. They reach the command through its shell's input, never a command line or a file.")),
	} {
		args.CheckEntries(variables, func(name, value string) error {
			if !usertext.VariableName.MatchString(name) {
				return fmt.Errorf("has the key %q, but a variable's name is letters, digits and underscores, and starts with no digit", name)
			}
			if _, repeated := all[name]; repeated {
				return fmt.Errorf("has the key %q, which environment has too", name)
			}
			_, err := AsArgument(name + "=" + value)
			return err
		})
		maps.Copy(all, variables.Value)
	}
	return all
}

// Run makes one attempt.
func (c Check) Run(ctx context.Context, machine transport.Executor, sudo shell.Sudo) verdict.Attempt {
	streams := []struct {
		name    string
		matcher *match.Matcher
		capture *shell.Capture
	}{{"stdout", c.stdout, captureFor("stdout", c.stdout)}, {"stderr", c.stderr, captureFor("stderr", c.stderr)}}
	command := c.Command
	command.Stdout, command.Stderr = streams[0].capture, streams[1].capture

	var attempt verdict.Attempt
	status, err := shell.Run(ctx, machine, sudo, command)
	if err != nil {
		attempt = verdict.Aborted("command", err)
	} else {
		attempt.Observe("exit_code", args.IntValue(status))
		finding := verdict.Judge("exit code", slices.Contains(c.exitCodes, status), verdict.OneOf(c.exitCodes), strconv.Itoa(status))
		if finding.Outcome == verdict.Fails && status != 0 {
			finding.Hint = c.hint(status, streams[1].capture.Text(), sudo)
		}
		attempt.Add(finding)
	}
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
