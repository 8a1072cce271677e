package host_test

import (
	"sync"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
)

// retry is check with the retries of a resource.
func (a auditor) retry(blocks ...string) checktest.Outcome {
	a.t.Helper()
	return a.provider.Run(a.t, "host", a.where+hcl(blocks...))
}

// testFlickering retries, at the default pace, claims that are true only for moments.
func testFlickering(s system) {
	s.shell(`cp /usr/bin/perl /srv/crasher
		systemd-run --unit crasher -p Restart=always -p RestartSec=1 -p StartLimitIntervalSec=0 \
			/srv/crasher -MIO::Socket::INET -e '$s = IO::Socket::INET->new(Listen => 1, LocalPort => 7300, ReuseAddr => 1); sleep 2; exit 1'
		cp /bin/false /srv/resting; systemd-run --unit resting -p Restart=always -p RestartSec=1h /srv/resting --now
		systemd-run --unit once-crashed -p Restart=always sleep infinity; systemctl kill -s KILL once-crashed`)
	s.plain.await(`command { command = "[ $(systemctl show --value -p NRestarts crasher) -gt 0 ]" }`)
	var all sync.WaitGroup
	for _, claim := range []string{
		`service { name = "crasher" }`, `service { name = "crasher"; running = false }`, `process { name = "crasher" }; consecutive_passes = 5`,
	} {
		all.Go(func() { s.plain.retry(claim, `timeout = "9s"`).DoesNotPass() })
	}
	s.plain.fails(`process { name = "resting"; running = false }`, "systemd is about to start one")
	s.plain.holds(`process { name = "resting"; args_contain = ["--later"]; running = false }`)
	s.shell(`systemctl stop resting`)
	s.plain.holds(`process { name = "resting"; running = false }`)
	s.plain.await(`service { name = "once-crashed"; properties = { NRestarts = "1" } }`)
	all.Wait()
	s.shell(`systemctl stop crasher`)
}

// testComingAndGoing changes the host between attempts. The command block runs after the facts are
// gathered, because there is a process block, and it counts the attempts.
func testComingAndGoing(s system) {
	const afterwards = `process { name = "systemd" }`
	s.shell(`mkdir /srv/flicker; cd /srv/flicker; touch lock; echo debug >conf; cp /bin/sleep brief; systemd-run --unit brief $PWD/brief infinity
		systemd-run --unit restarted sleep infinity`)
	s.root.await(`process { name = "brief" }`)
	attempts := func(name, change string) string {
		return `command { command = "cd /srv/flicker && echo >>` + name + `.log && n=$(wc -l <` + name + `.log) && ` +
			change + `" }; interval = "20ms"`
	}
	wantAttempts := func(name, want string) {
		s.t.Helper()
		if got := s.shell(`wc -l </srv/flicker/` + name + `.log`); got != want+"\n" {
			s.t.Errorf("%s: want %s attempts, got %s", name, want, got)
		}
	}
	// Gone at the 2nd attempt, back at the 3rd, and gone from the 4th.
	s.root.retry(`file { path = "/srv/flicker/lock"; exists = false }`, afterwards,
		attempts("lock", `rm -f lock && ([ $n != 2 ] || touch lock)`)).Holds()
	wantAttempts("lock", "6")
	s.root.retry(`file { path = "/srv/flicker/conf"; content { not_contains = ["debug"] } }`, afterwards,
		attempts("conf", `: >conf && ([ $n != 2 ] || echo debug >conf)`)).Holds()
	wantAttempts("conf", "6")
	// Restarted after the 2nd pass, so the 3rd attempt fails and the count begins again.
	s.root.retry(`service { name = "restarted" }; consecutive_passes = 3`, afterwards,
		attempts("restarted", `([ $n != 2 ] || systemctl restart restarted)`)).Holds()
	wantAttempts("restarted", "6")

	s.root.retry(`process { name = "brief"; running = false }; timeout = "8s"`, `service { name = "brief"; running = false }`,
		`process { name = "brief"; if_present = true; user = "nobody" }`, attempts("brief", `(systemctl stop brief || true)`)).
		DoesNotPass("process brief want no change for 3 attempts and 15s", "service brief want no change", "process brief want at least 1")
}
