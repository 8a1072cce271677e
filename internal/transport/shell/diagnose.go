package shell

import (
	"regexp"
	"strings"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// maxLoginText is less than the fixed opening of the script, so a host that
// echoes the script cannot put the command's text in a message.
const maxLoginText = 300

// notStarted explains, from what the host said, why the command never began.
func (r *run) notStarted(what string) error {
	r.valve.shut()
	said := strings.TrimSpace(r.loginErr.Text() + r.loginOut.Text())
	if r.sudo.User != "" && !lacksExec.MatchString(said) {
		if err := sudoFailure(r.loginErr.Text()); err != nil {
			return err
		}
	}
	return r.diagnose(what, said)
}

func withHostsWords(what, said string) string {
	if said == "" {
		return what
	}
	return what + "; the host said " + verdict.Quote(said[:min(len(said), maxLoginText)])
}

// lacksExec matches how cmd.exe and PowerShell, in any language, name the first word of our command line as unknown.
var lacksExec = regexp.MustCompile(`^exec ?:|['"]exec( /bin/sh -s| sudo .*)?['"]`)

func diagnosePOSIX(what, said string) error {
	if lacksExec.MatchString(said) {
		return verdict.GiveUp("this is Windows, which has no /bin/sh",
			`On Windows, use validate_command or command blocks, with shell = "powershell". `+
				"The other blocks of validate_host are Linux-only, and validate_suite needs a POSIX shell.")
	}
	return verdict.Advise(withHostsWords(what, said),
		"The account must be able to run /bin/sh. A forced command (command= in authorized_keys, or ForceCommand) or a nologin shell prevents that.")
}

// sudoFailure returns nil if stderr holds no word from or about sudo.
func sudoFailure(stderr string) error {
	has := func(text string) bool { return strings.Contains(stderr, text) }
	switch {
	case has("must have a tty"):
		return verdict.GiveUp("sudo requires a terminal (requiretty)",
			"Add \"Defaults:USER !requiretty\" to the host's sudoers, or log in as a user who needs no sudo.")
	case has("password is required"), has("authentication is required"):
		return verdict.GiveUp("sudo needs a password", "Set sudo_password, or give the user a NOPASSWD rule in sudoers.")
	case has("not in the sudoers"), has("not allowed to"), has("may not run sudo"),
		has("I'm afraid I can't do that"): // sudo-rs
		return verdict.GiveUp("sudo does not allow this user to run /bin/sh",
			"Checks run as \"sudo /bin/sh\". Allow that in sudoers, or leave sudo off.")
	}
	for line := range strings.Lines(stderr) {
		if strings.Contains(line, "sudo") {
			// An account or package may still be on its way, but sudo logs each failure.
			advice := verdict.Advise("sudo failed: "+verdict.Quote(strings.TrimSpace(line)), "Check that sudo is installed and that sudo_user exists.")
			advice.RetryAfter = 5 * time.Second
			return advice
		}
	}
	return nil
}
