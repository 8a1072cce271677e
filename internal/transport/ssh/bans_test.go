package ssh_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

// All of the waits run side by side, since each takes more than a minute.
func TestAUserWhoAppearsAfterAMinuteIsReached(t *testing.T) {
	t.Parallel()
	bastion := lab.NewMachine(t)
	front := bastion.StartSSHD()
	const password = "correct horse"
	type scenario struct {
		users         []string
		login         func(lab.Login) string
		before, later string // Scripts, with $user set.
		debian        *lab.Debian
	}
	withKey := func(l lab.Login) string { return l.SSHBlock() }
	withPassword := func(l lab.Login) string {
		return fmt.Sprintf("ssh {\nuser = %q\npassword = %q\n%s\n}\n", l.User, password, checktest.AnyHostKey)
	}
	scenarios := []*scenario{
		{users: []string{"late"}, login: withPassword, later: "useradd -m $user; echo $user:'" + password + "' | chpasswd"},
		{users: []string{"late"}, login: withKey, later: "useradd -m $user"},
		{users: []string{"late", "later"}, login: withKey, later: "useradd -m $user"},
		{
			users: []string{"late", "later"}, login: withKey,
			before: "useradd -m $user; cd /etc/ssh; [ -e keys ] || mv authorized_keys keys", later: "cp /etc/ssh/keys /etc/ssh/authorized_keys",
		},
	}
	forUsers := func(s *scenario, script string) {
		s.debian.Shell(fmt.Sprintf("for user in %s; do :; %s\ndone", strings.Join(s.users, " "), script))
	}
	for _, s := range scenarios {
		s.debian = bastion.Boot(lab.Debian13)
		forUsers(s, s.before)
		s.debian.Shell("systemctl start fail2ban")
	}
	for _, s := range scenarios {
		lab.Eventually(t, "fail2ban", func() bool { return s.debian.Command("fail2ban-client", "status", "sshd").Run() == nil })
	}
	var waits []func() checktest.Outcome
	for _, s := range scenarios {
		p := checktest.NewProvider(t, front.BastionBlock())
		for _, user := range s.users {
			config := fmt.Sprintf("host = %q\ncommand = \"true\"\n", s.debian.Host) + s.login(s.debian.As(user))
			waits = append(waits, p.Start(t.Context(), t, "command", config))
		}
	}
	time.Sleep(time.Minute)
	for _, s := range scenarios {
		forUsers(s, s.later)
	}
	for _, wait := range waits {
		if history := historyOf(wait().Holds()); !strings.Contains(history, "login refused") {
			t.Error(history)
		}
	}
	for _, s := range scenarios {
		status, log := s.debian.Run("fail2ban-client", "status", "sshd"), s.debian.Run("journalctl", "-u", "ssh")
		if !regexp.MustCompile(`Total banned:\s+0\n`).MatchString(status) || regexp.MustCompile(`penalty|drop connection`).MatchString(log) {
			t.Errorf("%s\n%s", status, log)
		}
		if counted := !regexp.MustCompile(`Total failed:\s+0\n`).MatchString(status); s.before == "" && !counted {
			t.Errorf("fail2ban was not watching:\n%s", status)
		}
	}
}
