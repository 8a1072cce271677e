package host_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// TestOddHosts changes each system as a whole, so it has boots of its own, and its cases run in order.
func TestOddHosts(t *testing.T) {
	t.Parallel()
	type step struct {
		name string
		run  func(system)
	}
	units := []step{{"boot", testBootAgrees}, {"units", testOddUnits}, {"flickering", testFlickering}}
	for image, steps := range map[lab.Image][]step{
		lab.Debian12: append([]step{
			{"cron", func(s system) { testRealCron(s, "cron", "cron") }},
			{"accounts", testOddAccounts},
			{"independence", testBlocksAreIndependent},
			{"coming and going", testComingAndGoing},
		}, units[:2]...),
		lab.Debian13: append([]step{
			{"cronie", func(s system) { testRealCron(s, "cronie", "crond") }},
			{"cloud-init", testCloudInit},
			{"interpreters", testInterpreters},
			{"release", testRelease},
		}, append(units, step{"uutils", testUutils})...),
	} {
		t.Run(image.Release, func(t *testing.T) {
			t.Parallel()
			d := lab.Workstation(t).Boot(image)
			for _, step := range steps {
				t.Run(step.name, func(t *testing.T) { step.run(newSystem(t, d, d.Login, "/")) })
			}
		})
	}
}

func TestClaimsThatMeanNothingAreRefused(t *testing.T) {
	t.Parallel()
	for block, want := range map[string]string{
		`file { path = "/home/*/.rhosts"; exists = false }`:                       "use a files block",
		`file { path = "/tmp/core.[0-9]"; exists = false }`:                       "use a files block",
		`mount { path = "/media/*"; exists = false }`:                             "pattern",
		`file { path = "/a"; max_mode = "u+rw" }`:                                 "octal",
		`file { path = "/a"; mode = "0644"; max_mode = "0640" }`:                  "could never pass",
		`process { name = "php*"; running = false }`:                              "pattern",
		`service { name = "a@b.mount" }`:                                          "no instances",
		`user { name = "a"; groups = ["b"]; not_groups = ["b"] }`:                 "could never pass",
		`user { name = "a"; exists = false; locked = true }`:                      "cannot be used",
		`system { os_id = "a"; cloud_init_accepted_warnings = ["a"] }`:            "without cloud_init_done = true",
		`system { cloud_init_done = true; cloud_init_accepted_warnings = ["("] }`: "cloud_init_accepted_warnings",
	} {
		checktest.Rejects(t, "host", "local = true\n"+hcl(block), want)
	}
}

// testIfPresent wants each block skipped where its thing is absent, and judged where it is there or cannot be seen.
func testIfPresent(s system) {
	for _, c := range [][3]string{
		{`file { path = %q; mode = "0123"`, "/none", "/etc/passwd"},
		{`certificate { path = %q`, "/none", "/etc/passwd"},
		{`package { name = %q; version = "0"`, "none", "bash"},
		{`service { name = %q; enabled = false`, "none", "ssh"},
		{`port { number = %s; loopback_only = true`, "1", "22"},
		{`process { name = %q; user = "nobody"`, "none", "systemd"},
		{`user { name = %q; uid = 9`, "none", "root"},
		{`group { name = %q; gid = 9`, "none", "root"},
		{`mount { path = %q; filesystem = "xfs"`, "/etc", "/proc"},
		{`interface { name = %q; mtu = 9`, "none", "lo"},
	} {
		s.root.holds(fmt.Sprintf(c[0]+"; if_present = true }", c[1]), `user { name = "root" }`)
		s.root.fails(fmt.Sprintf(c[0]+"; if_present = true }", c[2]))
	}
	s.root.holds(`cron { entry = "@daily none"; if_present = true }`, `route { destination = "192.0.2.77"; if_present = true }`,
		`port { number = 1; if_present = true }`, `user { name = "root" }`)
	s.plain.cannotTell(`cron { entry = "@daily none"; if_present = true }`, "only root")
	s.plain.cannotTell(`file { path = "/root/none"; if_present = true }`, "permission denied")
}

// blocksAbout selects the findings on a subject that keep a check from passing.
func blocksAbout(subject string) func(verdict.Finding) bool {
	return func(f verdict.Finding) bool { return f.Subject == subject && f.Blocks() }
}

func testOddAccounts(s system) {
	s.shell(`
		printf '%s\n' colon:x:4001:100::/:/bin/sh: ' indented:x:4002:100::/:/bin/sh' short:x:4003:100::/ wordy:x:none:100::/:/bin/sh \
			unshadowed:x:4005:100::/:/bin/sh open::4006:100::/:/bin/sh >>/etc/passwd
		printf '%s\n' twice:x:4100: twice:x:4100:plain alias:x:4100: trailing:x:4101:: >>/etc/group
		for name in active barred; do useradd $name; echo $name:hunter2 | chpasswd; done; passwd -l barred; useradd blank; passwd -d blank`)
	for _, name := range []string{"colon", "indented", "short", "wordy"} {
		s.plain.check(`user { name = "`+name+`"; exists = false }`, `user { name = "none"; exists = false }`).DoesNotPass("user " + name)
	}
	s.plain.check(`group { name = "trailing"; exists = false }`, `group { name = "none"; exists = false }`).DoesNotPass("group trailing")

	s.plain.holds(`user { name = "plain"; not_groups = ["sudo", "none"]; groups = ["twice"] }`, `user { name = "open"; locked = false }`)
	for _, group := range []string{"plain", "twice", "alias"} {
		s.plain.fails(`user { name = "plain"; not_groups = ["`+group+`"] }`, "want not in "+group+" got a member")
	}
	c := s.copy()
	c.shell(`echo 'group: files cache' >/etc/nsswitch.conf`)
	c.root.cannotTell(`user { name = "plain"; not_groups = ["sudo"] }`, "is not available")
	c.shell(`echo 'group: files' >/etc/nsswitch.conf; rm /usr/bin/getent`)
	c.root.holds(`user { name = "plain"; not_groups = ["sudo"] }`)
	c.root.fails(`user { name = "plain"; not_groups = ["twice"] }`)

	for _, name := range []string{"active", "barred", "blank", "daemon", "plain"} {
		locked := strings.Fields(s.shell(`passwd -S ` + name))[1] == "L"
		s.sudo.holds(fmt.Sprintf(`user { name = %q; locked = %t }`, name, locked))
		s.sudo.check(fmt.Sprintf(`user { name = %q; locked = %t }`, name, !locked)).Fails("locked").Withholds("$y$")
	}
	s.plain.cannotTell(`user { name = "barred"; locked = true }`, "/etc/shadow", "sudo = true")
	s.root.cannotTell(`user { name = "unshadowed"; locked = true }`, "passwd -S")

	// sshd itself says whether a key's file is of use.
	s.shell(`useradd -m -p '*' keyed; ssh-keygen -q -t ed25519 -N '' -f /root/key`)
	key := strings.TrimSpace(s.shell(`cat /root/key.pub`))
	for _, change := range []string{
		"true", "chown root .ssh/*", "chown root .ssh", "chown -R root .ssh; chmod -R a+rX .ssh", "chown daemon .ssh/*; chmod 644 .ssh/*",
		"chmod 666 .ssh/*", "chmod 660 .ssh/*", "chgrp adm .ssh; chmod 770 .ssh", "chmod 777 .",
	} {
		admitted := s.shell(`cd ~keyed; rm -rf .ssh; chmod 755 .; mkdir -m 700 .ssh; install -m 600 /root/key.pub .ssh/authorized_keys
			chown -R keyed: .ssh; `+change+`
			ssh -q -i /root/key -o BatchMode=yes -o StrictHostKeyChecking=no keyed@127.0.0.1 echo in || true`) == "in\n"
		if outcome := s.root.check(`user { name = "keyed"; authorized_keys = ["` + key + `"] }`); admitted {
			outcome.Holds()
		} else {
			outcome.DoesNotPass("sshd may not use the file")
		}
	}
}

// testBlocksAreIndependent wants each block to end in any company as it does alone. It follows testOddAccounts.
func testBlocksAreIndependent(s system) {
	s.shell(`cd /srv; mkdir -m 700 shut; ln -s none broken; ln -s circle circle; mkfifo fifo; echo text >"$(printf 'two\nlines')"`)
	var pool []string
	add := func(format string, names ...string) {
		for _, name := range names {
			pool = append(pool, fmt.Sprintf(format, name))
		}
	}
	users := []string{"root", "none", "Root", "colon", "indented", "short", "wordy", "a b", "x@y"}
	add(`user { name = %q; exists = false`, users...)
	add(`user { name = %q; not_groups = ["twice"]; groups = ["root"]; locked = true`, users...)
	add(`group { name = %q`, "twice", "trailing", "none")
	add(`package { name = %q; installed = false`, "bash", "BASH", "none", "bash:amd64", "bash:Odd-", "a_b", "@a/b", "a~", "bash.i686")
	add(`service { name = %q; running = false; enabled = false`,
		"ssh", "sshd", "none", "-.mount", "a@b@c", "a.b", ":", `a\`, "x@y.timer", "default.target", "a..service", "fstrim")
	add(`service { name = %q`, "fstrim.timer", "dbus", "sshd")
	paths := []string{
		"/etc/passwd", "/etc/shadow", "/srv/shut/x", "/srv/broken", "/srv/circle", "/srv/fifo", "/srv/two\nlines",
		"/proc/self/mem", "/dev/null",
	}
	add(`file { path = %q; content { not_contains = ["root"] }`, paths...)
	add(`file { path = %q; readable_by = ["plain"]; executable_by = ["plain"]`, paths...)
	add(`file { path = %q; exists = false`, paths...)
	add(`mount { path = %q; max_used_percent = 100`, "/", "/proc", "/srv/shut/x", "/srv/circle")
	add(`cron { entry = %q`, "@daily same", "@daily none")
	add(`process { name = %q; user = "colon"`, "cron")
	add(`process { name = %q`, "cron", "none")
	add(`port { number = %s; loopback_only = false`, "22", "1")
	add(`route { destination = "default"; interface = %q`, "eth0", "none")

	verdicts := func(a auditor, picked []int) map[string][]verdict.Outcome {
		var blocks []string
		for _, n := range picked {
			blocks = append(blocks, fmt.Sprintf(`%s; label = "%d" }`, pool[n], n))
		}
		byLabel := map[string][]verdict.Outcome{}
		for _, finding := range a.check(blocks...).Hosts[0].Latest.Findings {
			byLabel[finding.Label] = append(byLabel[finding.Label], finding.Outcome)
		}
		return byLabel
	}
	random := rand.New(rand.NewPCG(5, 6))
	for _, a := range []auditor{s.root, s.plain} {
		var alone [][]verdict.Outcome
		for n := range pool {
			alone = append(alone, verdicts(a, []int{n})[fmt.Sprint(n)])
		}
		for round := range 12 {
			picked := random.Perm(len(pool))[:len(pool)/(1+round%4)]
			together := verdicts(a, picked)
			for _, n := range picked {
				if got := together[fmt.Sprint(n)]; len(got) == 0 || !slices.Equal(got, alone[n]) {
					s.t.Fatalf("%s: alone %v, and in round %d %v", pool[n], alone[n], round, got)
				}
			}
		}
	}
}

func testInterpreters(s system) {
	s.shell(`mkdir /srv/i; cd /srv/i; mkfifo never; cp /usr/bin/perl /srv/i/unknown; cp /bin/sleep halted
		start() { setsid "$@" >/dev/null 2>&1 & }
		printf '#!/usr/bin/env tcsh\nsleep 1000\necho\n' >by-tcsh; chmod +x by-tcsh; start ./by-tcsh
		printf 'sleep 1000\necho\n' | tee strict.sh piped.sh >sourced.sh; start bash -e strict.sh; start bash -eo pipefail +x piped.sh other.sh
		echo 'import time; time.sleep(1000)' | tee warned.py >module.py; start python3 -W ignore -u warned.py; start python3 -m module
		echo 'sleep 1000' >foreign.x; start ./unknown foreign.x; start tail -f ./sourced.sh
		start ./halted 1000
		start python3 -c 'import socket, time
sockets = [socket.socket(), socket.socket(socket.AF_INET6), socket.socket(type=socket.SOCK_DGRAM), socket.socket()]
for s, device in zip(sockets, [b"lo", b"lo", b"lo", b"eth0"]): s.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, device)
for n, s in enumerate(sockets): s.bind(("", 7400 + n)); s.type == socket.SOCK_STREAM and s.listen()
time.sleep(1000)'`)
	scripts := []string{"by-tcsh", "strict.sh", "piped.sh", "warned.py", "module"}
	for _, name := range append(scripts, "halted", "unknown", "tail") {
		s.plain.await(`process { name = "` + name + `" }`)
	}
	for _, name := range scripts {
		s.plain.fails(`process { name = "`+name+`"; running = false }`, "got 1 running")
	}
	s.plain.cannotTell(`process { name = "foreign.x"; running = false }`, "args_contain")
	s.plain.cannotTell(`process { name = "python3 -m module"; running = false }`, "args_contain")
	s.plain.holds(`process { name = "other.sh"; running = false }`, `process { name = "sourced.sh"; running = false }`,
		`process { name = "foreign.x"; user = "nobody"; running = false }`)
	s.shell(`kill -STOP $(pgrep -x halted); until ps -o stat= -C halted | grep -q T; do sleep 0.1; done`)
	s.plain.fails(`process { name = "halted" }`, "halted by a signal")
	s.plain.fails(`process { name = "halted"; running = false }`)

	s.plain.await(`port { number = 7403; loopback_only = false; address = "0.0.0.0" }`)
	for _, port := range []string{`7400`, `7401`, `7402; protocol = "udp"`} {
		s.plain.holds(`port { number = ` + port + `; loopback_only = true }`)
		s.plain.fails(`port { number = `+port+`; loopback_only = false }`, "%lo")
		s.plain.fails(`port { number = `+port+`; address = "0.0.0.0" }`, "%lo")
	}
}

// testUutils is for Ubuntu, whose coreutils have been rewritten in Rust.
func testUutils(s system) {
	s.shell(`for tool in stat head cat id readlink sha256sum uname date; do ln -s /usr/lib/cargo/bin/coreutils/$tool /usr/local/bin; done`)
	s.plain.holds(`command { command = "[ $(command -v stat) = /usr/local/bin/stat ]" }`)
	testFiles(s)
	testHostilePaths(s)
	testAccessAgrees(s)
	s.plain.holds(`process { name = "systemd" }`, `port { number = 22; address = "0.0.0.0" }`, `mount { path = "/"; max_used_percent = 100 }`)
}

func testRelease(s system) {
	s.shell(`echo 13.15 >/etc/debian_version`)
	for _, constraint := range []string{"13", "13.15", ">= 13.5", "<= 13", "> 12, < 14", ">= 13.15.0"} {
		s.plain.holds(`system { os_version = "` + constraint + `" }`)
	}
	for _, constraint := range []string{"< 13.5", "13.1", "!= 13", "> 13", "< 13"} {
		s.plain.fails(`system { os_version = "`+constraint+`" }`, "got 13.15")
	}
	s.shell(`rm /etc/os-release; printf 'ID=ubuntu\nVERSION_ID="22.04"\nVERSION="22.04.3 LTS (Jammy Jellyfish)"\n' >/etc/os-release`)
	s.plain.holds(`system { os_version = "22.04, >= 22.04.2" }`)
	s.shell(`printf 'ID=centos\nVERSION_ID="9"\n' >/etc/os-release`)
	s.plain.holds(`system { os_version = ">= 9.0, > 8.10, < 10.1" }`)
	s.plain.cannotTell(`system { os_version = "< 9.5" }`, "only as 9")
}
