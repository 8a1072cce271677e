package command

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/shell"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// maxFailures bounds what is kept of a script that fails in a loop.
const maxFailures = 100

var errSudoWithPowerShell = verdict.GiveUp(`sudo cannot be used with shell = "powershell"`, "Log in as a user who has the rights.")

type powerShellScript struct {
	text           string
	outputIsJudged bool // A stdout block decides whether False is wanted.
}

func (p powerShellScript) run(ctx context.Context, on transport.Executor, sudo shell.Sudo, command shell.Command) (end ending) {
	if sudo != (shell.Sudo{}) {
		return ending{err: errSudoWithPowerShell}
	}
	command.Notes = func(note string) { p.hear(note, &end) }
	status, err := shell.RunPowerShell(ctx, on, p.text, command)
	end.status, end.err = status, err
	return end
}

// hear takes a note of runner.ps1: an event, and perhaps a line and an exit code.
func (p powerShellScript) hear(note string, end *ending) {
	var event string
	var line, code int
	_, _ = fmt.Sscan(note, &event, &line, &code)
	subject := "command"
	if line > 0 {
		subject = fmt.Sprint("line ", line)
	}
	var failure error
	switch event {
	case "syntax":
		end.place, end.explain = fmt.Sprint(" at line ", line), func(string) (string, bool) { return "", true }
		return
	case "false":
		if p.outputIsJudged {
			return
		}
		failure = verdict.Advise("the result is False", `If that is wanted, use -not, or add stdout { equals = "False" }.`)
	case "program":
		failure = verdict.Advise(fmt.Sprint("a program failed with exit code ", code), "If it may fail, test $LASTEXITCODE in the next statement.")
	case "break":
		failure = verdict.Advise("break or continue, outside any loop, skipped the rest of the script", "In ForEach-Object, use return.")
	case "stderr":
		failure = verdict.Advise("a program wrote to standard error, which was redirected",
			"Windows PowerShell takes that for an error. Leave out 2>, or set $ErrorActionPreference = 'Continue' around the program.")
	default:
		failure = errors.New("it ended with an error")
	}
	if finding := verdict.Failed(subject, failure); len(end.failures) < maxFailures && !slices.Contains(end.failures, finding) {
		end.failures = append(end.failures, finding)
	}
}
