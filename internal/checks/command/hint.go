package command

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/shell"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

const bashOnlyWords = `(\[\[|source|declare|shopt): not found|[Ii]llegal option -o pipefail|[Bb]ad substitution`

var (
	// bashOnly matches what dash and BusyBox say of bash's own syntax.
	bashOnly = regexp.MustCompile(bashOnlyWords + `|[Ss]yntax error: (("\("|redirection) unexpected|unexpected ("\("|redirection))`)
	// lacksFeature matches the last words of the script's own shell, and not those of one that it started.
	lacksFeature = regexp.MustCompile(`(^|\n)/bin/sh: (\d+: |syntax error: )?(set: )?(` + bashOnlyWords + `)\n$`)
)

// cannotBeRun reports whether the shell gave up on the script itself, which no retry can mend.
func (c Check) cannotBeRun(ctx context.Context, machine transport.Executor, argv []string, status int, stderr string) bool {
	if _, isShell := shellOptions(argv[:len(argv)-1]); !isShell || status == 0 {
		return false
	}
	if c.script != nil && lacksFeature.MatchString(stderr) {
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

// refusedLogin is how ssh, curl, and the clients of PostgreSQL, MySQL and Redis say that credentials were refused.
var refusedLogin = regexp.MustCompile(`Permission denied \((publickey|password|gssapi|keyboard)|Net::SSH::AuthenticationFailed|` +
	`returned error: 401|password authentication failed|Access denied for user|WRONGPASS`)

// showsRefusedLogin reports whether quick retries could lock an account, or get the host banned.
func showsRefusedLogin(output verdict.Output) bool {
	text := cmp.Or(output.Tail, output.Text)
	return refusedLogin.MatchString(text[max(0, len(text)-64<<10):])
}

// hint advises on a command that works when its author types it, but not here.
func (c Check) hint(status int, stderr string, sudo shell.Sudo) string {
	switch {
	case c.mayChooseShell && bashOnly.MatchString(stderr):
		return `The command is run by /bin/sh. For bash, set interpreter = ["bash", "-e", "-o", "pipefail", "-c"].`
	case status == shell.NotFound:
		return "A program was not found. No login profile is read, so PATH may be shorter than in a terminal: " +
			"give the program's whole path, or set PATH in environment."
	case sudo == shell.Sudo{} && strings.Contains(stderr, "Permission denied") && !strings.Contains(stderr, "Permission denied ("): // Not ssh's.
		return "If the command needs root, set sudo = true."
	}
	return ""
}
