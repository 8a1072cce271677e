package command

import (
	"regexp"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/shell"
)

// bashOnly matches what dash and BusyBox say of bash's own syntax.
var bashOnly = regexp.MustCompile(`(\[\[|source|declare|shopt): not found|[Ii]llegal option -o pipefail|[Bb]ad substitution|Syntax error: ("\("|redirection) unexpected`)

// hint advises on a command that works when its author types it, but not here.
func (c Check) hint(status int, stderr string, sudo shell.Sudo) string {
	switch {
	case c.mayChooseShell && bashOnly.MatchString(stderr):
		return `The command is run by /bin/sh. For bash, set interpreter = ["bash", "-e", "-c"].`
	case status == shell.NotFound:
		return "A program was not found. No login profile is read, so PATH may be shorter than in a terminal: give the program's whole path, or set PATH in environment."
	case sudo == shell.Sudo{} && strings.Contains(stderr, "Permission denied") && !strings.Contains(stderr, "Permission denied ("): // The latter is ssh's.
		return "If the command needs root, set sudo = true."
	}
	return ""
}
