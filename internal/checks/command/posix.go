package command

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/command/shellscript"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/shell"
)

// posix runs a script with /bin/sh, or a text with an interpreter.
type posix struct {
	script         *shellscript.Script
	argv           []string // In place of script.
	mayChooseShell bool     // interpreter is offered, and not set.
}

func (p posix) run(ctx context.Context, on transport.Executor, sudo shell.Sudo, command shell.Command) ending {
	log := new(shellscript.Log)
	if command.Argv = p.argv; p.script != nil {
		command, log = p.script.Watch(command)
	}
	status, err := shell.Run(ctx, on, sudo, command)
	return ending{
		status: status, err: err, place: log.Place(), failures: log.Failures(), final: log.NeedsBash,
		connected: log.Connected, dials: p.script != nil && p.script.Dials,
		explain: func(stderr string) (string, bool) {
			return p.hint(status, stderr, sudo), p.cannotBeRun(ctx, on, command.Argv, stderr)
		},
	}
}

const bashOnlyWords = `(\[\[|source|declare|shopt): not found|[Ii]llegal option -o pipefail|[Bb]ad substitution`

var (
	// bashOnly matches what dash and BusyBox say of bash's own syntax.
	bashOnly = regexp.MustCompile(bashOnlyWords + `|[Ss]yntax error: (("\("|redirection) unexpected|unexpected ("\("|redirection))`)
	// plainShell matches a shell with nothing but options. Any other interpreter might not heed -n, and run the script again.
	plainShell = regexp.MustCompile(`^((\S*/)?(env|busybox) )?(\S*/)?(ba|da|a|z|k|mk)?sh( [-+][a-z]*o [a-z]+| [-+][-a-z]+)* -[a-z]*c$`)
	// lacksFeature matches the last words of the script's own shell, and not those of one that it started.
	lacksFeature = regexp.MustCompile(`(^|\n)/bin/sh: (\d+: |syntax error: )?(set: )?(` + bashOnlyWords + `)\n$`)
)

// cannotBeRun reports whether the shell gave up on the script itself, which no retry can mend.
func (p posix) cannotBeRun(ctx context.Context, machine transport.Executor, argv []string, stderr string) bool {
	if !plainShell.MatchString(strings.Join(argv[:len(argv)-1], " ")) {
		return false
	}
	if p.script != nil && lacksFeature.MatchString(stderr) {
		return true
	}
	if !strings.Contains(strings.ToLower(stderr), "syntax error") && !strings.Contains(stderr, "unexpected EOF") {
		return false
	}
	// The words may be another program's, so the shell is asked to read the script without running it.
	said := shell.Capture{Limit: 1 << 10}
	status, err := shell.Run(ctx, machine, shell.Sudo{}, shell.Command{Argv: slices.Insert(slices.Clone(argv), len(argv)-2, "-n"), Stderr: &said})
	return err == nil && status != 0 && said.Text() != "" && strings.Contains(stderr, said.Text())
}

// hint advises on a command that works when its author types it, but not here.
func (p posix) hint(status int, stderr string, sudo shell.Sudo) string {
	switch {
	case p.mayChooseShell && bashOnly.MatchString(stderr):
		return shellscript.BashHint
	case status == shell.NotFound:
		return "A program was not found. No login profile is read, so PATH may be shorter than in a terminal: " +
			"give the program's whole path, or set PATH in environment."
	case sudo == shell.Sudo{} && strings.Contains(stderr, "Permission denied") && !strings.Contains(stderr, "Permission denied ("): // Not ssh's.
		return "If the command needs root, set sudo = true."
	}
	return ""
}
