package host_test

import (
	"sync"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

func testProcesses(s system) {
	s.shell(`
		mkdir /srv/p; cd /srv/p
		start() { setsid "$@" >/dev/null 2>&1 & }
		for name in worker a-name-of-more-than-15-bytes 'x) S 1 (y' undead hidden-name-that-is-long; do cp /bin/sleep "$name"; done
		start ./worker 1001; start ./worker 1002; start setpriv --reuid plain ./worker 1003
		start ./a-name-of-more-than-15-bytes 1000; start './x) S 1 (y' 1000
		start bash -c 'exec -a title ./hidden-name-that-is-long 1000'
		start bash -c 'exec -a "editor /usr/bin/impostor" sleep 1000'
		printf '#!/usr/bin/perl\nsleep 1000\n' >a-script-with-a-long-name; chmod +x a-script*; start ./a-script-with-a-long-name
		start perl -e 'exec "./undead", "0" unless fork; sleep 1000'
		start perl -e 'sleep 1000' $(seq 60000) last-word`)
	s.root.await(`process { name = "worker"; min_count = 3 }`, `process { name = "title" }`, `process { name = "perl"; min_count = 2 }`,
		`process { name = "a-script-with-a-long-name" }`, `command { command = "ps -C undead -o stat= | grep Z" }`)
	for _, a := range []auditor{s.root, s.plain, s.sudo} {
		a.holds(
			`process { name = "worker"; min_count = 3; max_count = 3 }`,
			`process { name = "worker"; user = "plain"; max_count = 1; args_contain = ["worker 1003"] }`,
			`process { name = "worker"; user = "0"; min_count = 2; max_count = 2 }`,
			`process { name = "worker"; user = "nobody"; running = false }`,
			`process { name = "nginx"; user = "www-data" }`,
			`process { name = "a-name-of-more-than-15-bytes" }`,
			`process { name = "x) S 1 (y" }`,
			`process { name = "sshd"; args_contain = ["listener"]; max_count = 1 }`,
			`process { name = "a-name-of-more-"; running = false }`,
			`process { name = "a-name-of-more-than-15"; running = false }`,
			`process { name = "work"; running = false }`,
			`process { name = "w.rker"; running = false }`,
			`process { name = "impostor"; running = false }`,
			`process { name = "undead"; running = false }`,
		)
	}
	a := s.root
	a.fails(`process { name = "undead" }`, "want at least 1 got 0 running")
	a.fails(`process { name = "worker"; max_count = 2 }`, "want 1 to 2 got 3 running")
	a.fails(`process { name = "worker"; running = false }`, "want none got 3 running")
	a.fails(`process { name = "worker"; user = "plain"; args_contain = ["1001"] }`, "0 running, and 3 with another user")
	a.fails(`process { name = "worker"; user = "plai"; running = false }`, "user want present got absent")
	a.cannotTell(`process { name = "hidden-name-that-is-long"; running = false }`, "15 bytes")
	a.cannotTell(`process { name = "perl"; args_contain = ["last-word"]; running = false }`, "could not be read to its end")

	// Neither the collector counts, nor a command beside it. An earlier check's shell may take a moment to end.
	for _, name := range []string{"sh", "sudo", "grep", "head", "tail"} {
		s.sudo.await(`process { name = "`+name+`"; running = false }`, `command { command = "tail -n 1 /proc/[0-9]*/stat || true" }`)
	}
	s.sudo.fails(`process { name = "sshd"; args_contain = ["admin"] }`)

	// Nor does that of another check, which waits here for a slow getent.
	s.shell(`printf '#!/bin/sh\nexec tail -f /dev/null\n' >/usr/local/bin/getent; chmod +x /usr/local/bin/getent`)
	var other sync.WaitGroup
	other.Go(func() { s.sudo.check(`group { name = "root" }`, `attempt_timeout = "1m"`) })
	s.root.await(`command { command = "pgrep -x tail" }`)
	a.await(`process { name = "tail"; running = false }`, `process { name = "sudo"; running = false }`)
	s.shell(`rm /usr/local/bin/getent; kill $(pgrep -x tail)`)
	other.Wait()
}

func TestDropbearsSessionDoesNotCount(t *testing.T) {
	t.Parallel()
	newAuditor(t, lab.NewMachine(t).StartDropbear().Login).holds(`process { name = "dropbear"; max_count = 1 }`)
}

func testHiddenProcesses(s system) {
	for _, option := range []string{"1", "2"} {
		c := s.copy()
		c.shell(`mount -o remount,hidepid=` + option + ` /proc`)
		c.plain.cannotTell(`process { name = "cron"; running = false }`, "hidepid")
		c.plain.cannotTell(`process { name = "cron" }`, "hidepid")
		c.root.holds(`process { name = "cron" }`)
	}
}

// testProcessNames has processes that the kernel knows by their interpreter or by a title.
func testProcessNames(s system) {
	s.shell(`
		mkdir /srv/t; cd /srv/t
		start() { setsid "$@" >/dev/null 2>&1 & }
		printf '#!/usr/bin/env perl\nsleep 1000\n' | tee by-env given.pl >after-option.pl; chmod +x by-env
		start ./by-env an-argument; start perl -w given.pl; start perl -I lib after-option.pl
		start perl -e '$0 = "unicorn: master [app]"; sleep 1000'; start perl -e '$0 = "puma 6.4 (tcp://0.0.0.0:3000) [app]"; sleep 1000'`)
	s.root.await(`command { command = "[ $(pgrep -fc '^(unicorn|puma|perl .*(by-env|[.]pl))') = 5 ]" }`)
	for _, name := range []string{"by-env", "given.pl", "unicorn", "puma"} {
		s.plain.fails(`process { name = "`+name+`"; running = false }`, "got 1 running")
	}
	s.plain.cannotTell(`process { name = "after-option.pl"; running = false }`, "args_contain")
	s.plain.holds(`process { name = "an-argument"; running = false }`, `process { name = "master"; running = false }`)
}
