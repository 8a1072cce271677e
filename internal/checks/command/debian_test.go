package command_test

import (
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

// The host has bash as /bin/sh and exports TMOUT, as hardened Red Hat systems do, with Ubuntu's sudo-rs and rust-coreutils.
func TestOnAHostWithOtherTools(t *testing.T) {
	t.Parallel()
	debian := lab.Workstation(t).Boot(lab.Debian13, "SetEnv TMOUT=1")
	debian.Shell(`
		ln -sf bash /bin/sh
		ln -s /usr/bin/sudo-rs /usr/local/bin/sudo
		for tool in head sleep yes seq cat tee; do ln -sf "$(find /usr/lib/cargo -name $tool)" /usr/bin/$tool; done
		head --version | grep -v GNU | grep ' 0\.'
		useradd --create-home asked
		echo 'asked:open sesame' | chpasswd
		printf '%s\n' 'asked ALL=(ALL) ALL' 'admin ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers
		rm -f /etc/sudoers-rs`)
	p := checktest.NewProvider(t, "")
	run := func(user, command, more string) checktest.Outcome {
		t.Helper()
		return p.Run(t, "command", checktest.OnHost(debian.As(user))+checktest.Setting("command", command)+"\nmax_attempts = 2\n"+more)
	}
	run(lab.PlainUser, "sleep 3", "").Holds()
	run(lab.PlainUser, "yes | head -1; seq 1000000 | cat | tee /dev/null | head -1", `stdout { equals = "y\n1" }`).Holds()
	run(lab.PlainUser, "cat /nosuch | head -1", "").Fails("before |")

	const asRoot = `[ "$(id -u)" = 0 ]; /usr/local/bin/sudo --version 2>&1 | grep sudo-rs`
	run(lab.SudoUser, asRoot, "sudo = true").Holds()
	run("asked", asRoot, "sudo = true").CannotTell("sudo needs a password", "1 attempt")
	run("asked", asRoot, `sudo_password = "wrong"`).CannotTell("sudo refused the password", "1 attempt")
	run("asked", asRoot, `sudo_password = "open sesame"`).Holds() // Last, since sudo remembers it.
	run(lab.PlainUser, asRoot, "sudo = true").CannotTell("does not allow this user", "1 attempt")
	run(lab.PlainUser, asRoot, `sudo_password = "any"`).CannotTell("does not allow this user", "1 attempt")
}
