package checks

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/match"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/shell"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

var commandKind = Kind{
	Name: "command",
	Doc:  "Runs a command on a host over SSH, or on this machine, until its exit code and output are as wanted.",
	Observed: []*args.Field{
		{Name: "exit_code", Type: args.Number, Doc: "The command's exit code."},
		output("stdout", "The command's standard output."),
		output("stderr", "The command's standard error."),
	},
	read: func(s *setup) probe {
		sudo := s.runOnHosts()
		command := readCommand(s.Block)
		s.label, s.runsCommand = s.on("command"), true
		return func(ctx context.Context, at target) verdict.Attempt { return command.run(ctx, at.machine, sudo) }
	},
}

// maxArgument is the most that Linux passes to a program as one argument or
// environment variable.
const maxArgument = 128<<10 - 1

// commandCheck is a command and what is wanted of it.
type commandCheck struct {
	shell.Command
	exitCodes      []int
	stdout, stderr *match.Matcher
	mayChooseShell bool // interpreter is offered, and not set.
}

func readCommand(b *args.Block) commandCheck {
	text := readCommandText(b, "The command. It is run by `/bin/sh -e`, so a line that fails ends it. "+
		"That ignores a failure before `|`. On any line but the last it also ignores one before `&&` or after `!`, so end such a line with `|| exit 1`.")
	interpreter := args.ParseEach(b.Strings("interpreter", "A program and its arguments, to which `command` is added as the last. Defaults to `[\"/bin/sh\", \"-e\", \"-c\"]`."), asArgument)
	namesShell := interpreter.Given() && slices.Contains(usualShells, path.Base(interpreter.Value[0]))
	if namesShell && len(interpreter.Value) == 1 {
		interpreter.Reject(`needs the option that takes a command, as in ["bash", "-e", "-c"].`)
	}
	if namesShell || interpreter.Absent() {
		text.Check(losesNoFailure)
	}
	return commandCheck{
		Command: shell.Command{
			Argv:  append(interpreter.Or([]string{"/bin/sh", "-e", "-c"}), text.Value),
			Env:   readEnvironment(b),
			Dir:   args.Parse(b.String("working_dir", "The directory to run in. Defaults to the login directory, or Terraform's own with `local`."), asArgument).Value,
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
	command := args.Parse(b.String("command", doc).Required(), asArgument)
	// A heredoc in a file saved on Windows has CRLF, which a shell takes as text.
	command.Value = strings.ReplaceAll(command.Value, "\r\n", "\n")
	return command
}

func asArgument(text string) (string, error) {
	if len(text) > maxArgument {
		return "", errors.New("is over the 128 KiB that a program can be given. Send long text as stdin")
	}
	return text, hasNoNUL(text)
}

// hasNoNUL keeps a text from ending early for the programs and protocols that end theirs with that byte.
func hasNoNUL(text string) error {
	if strings.ContainsRune(text, 0) {
		return errors.New("must not hold a NUL character")
	}
	return nil
}

var variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// readEnvironment reads environment and secret_environment as one.
func readEnvironment(b *args.Block) map[string]string {
	all := map[string]string{}
	for _, variables := range []args.Arg[map[string]string]{
		b.Map("environment", "Environment variables to add. By default there are none."),
		b.Map("secret_environment", "Environment variables whose values are secret. They reach the command through its shell's input, never a command line or a file.").Secret(),
	} {
		args.CheckEntries(variables, func(name, value string) error {
			if !variableName.MatchString(name) {
				return fmt.Errorf("has the key %q, but a variable's name is letters, digits and underscores, and starts with no digit", name)
			}
			if _, repeated := all[name]; repeated {
				return fmt.Errorf("has the key %q, which environment has too", name)
			}
			_, err := asArgument(name + "=" + value)
			return err
		})
		maps.Copy(all, variables.Value)
	}
	return all
}

func (c commandCheck) run(ctx context.Context, machine *transport.Machine, sudo shell.Sudo) verdict.Attempt {
	streams := []struct {
		name    string
		matcher *match.Matcher
		capture *shell.Capture
	}{{"stdout", c.stdout, captureFor("stdout", c.stdout)}, {"stderr", c.stderr, captureFor("stderr", c.stderr)}}
	command := c.Command
	command.Stdout, command.Stderr = streams[0].capture, streams[1].capture

	var attempt verdict.Attempt
	status, err := machine.Run(ctx, sudo, command)
	if err != nil {
		attempt = verdict.Aborted("command", err)
	} else {
		attempt.Observe("exit_code", args.IntValue(status))
		finding := verdict.Judge("exit code", slices.Contains(c.exitCodes, status), oneOf(c.exitCodes), strconv.Itoa(status))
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
		return &shell.Capture{Limit: 2 * maxStored}
	}
	return &shell.Capture{Limit: match.MaxText, Overflow: fmt.Errorf("%s is %w", name, match.ErrTooLong)}
}
