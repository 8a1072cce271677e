package host_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// testBootAgrees compares enabled with what systemd really starts for multi-user.target, over a generated graph of units.
func testBootAgrees(s system) {
	const count = 48
	random := rand.New(rand.NewPCG(3, 4))
	var script strings.Builder
	var names []string
	for n := range count {
		name := fmt.Sprintf("g%d.%s", n, []string{"service", "service", "target"}[n%3])
		fmt.Fprintf(&script, "unit %s %s\n", name, []string{"", "multi-user.target"}[random.IntN(2)])
		parent := "multi-user.target"
		if n > 0 && random.IntN(4) > 0 {
			parent = names[random.IntN(n)]
		}
		switch way := random.IntN(8); {
		case way < 3 || parent == "multi-user.target" && way < 7:
			directory := []string{"/etc", "/usr/lib"}[random.IntN(2)] + "/systemd/system/" + parent + []string{".wants", ".requires"}[way%2]
			fmt.Fprintf(&script, "mkdir -p %s; ln -s /etc/systemd/system/%s %[1]s\n", directory, name)
		case way < 7:
			fmt.Fprintf(&script, "printf '[Unit]\\n%s=%s\\n' >>%s\n", []string{"Wants", "Requires", "BindsTo", "Upholds"}[way-3], name, parent)
		}
		names = append(names, name)
	}
	s.shell(`cd /etc/systemd/system
		unit() {
			case $1 in *.service) printf '[Service]\nExecStart=/bin/sleep infinity\n' ;; *) echo '[Unit]' ;; esac >$1
			[ -z "$2" ] || printf '[Install]\nWantedBy=%s\n' $2 >>$1
		}
		` + script.String() + `systemctl daemon-reload`)
	claims := func(enabled bool) (blocks []string) {
		for _, name := range names {
			blocks = append(blocks, fmt.Sprintf(`service { name = %q; running = false; enabled = %t }`, name, enabled))
		}
		return blocks
	}
	asEnabled, asDisabled := s.plain.check(claims(true)...), s.plain.check(claims(false)...)
	states := strings.Fields(s.shell(`systemctl start multi-user.target
		while [ "$(systemctl list-jobs --no-legend)" ]; do sleep 0.1; done; systemctl is-active ` + strings.Join(names, " ") + ` || true`))
	if !slices.Contains(states, "active") || !slices.Contains(states, "inactive") {
		s.t.Fatalf("the graph shows nothing: %q", states)
	}
	for n, name := range names {
		about := blocksAbout("service " + name + " enabled")
		enabled := !slices.ContainsFunc(asEnabled.Hosts[0].Latest.Findings, about)
		disabled := !slices.ContainsFunc(asDisabled.Hosts[0].Latest.Findings, about)
		// A unit that is enabled for something that never starts passes neither way.
		started := states[n] == "active"
		if enabled != started || disabled && started || !disabled && !started && s.shell(`systemctl is-enabled `+name+` || true`) != "enabled\n" {
			s.t.Errorf("%s is %s. enabled = true passed: %t, and false: %t", name, states[n], enabled, disabled)
		}
	}
}

func testOddUnits(s system) {
	s.shell(`cd /etc/systemd/system
		unit() { printf '[Service]\nExecStart=/bin/sleep infinity\n[Install]\nWantedBy=%s\n' ${2:-multi-user.target} >$1.service; }
		timer() {
			printf '[Timer]\nAccuracySec=1ms\n%b\n' "$2" >$1.timer
			printf '[Service]\nType=oneshot\n%b\n' "${3:-ExecStart=/bin/true}" >$1.service
		}
		unit sleeper sleep.target; unit fleeting; mv fleeting.service /run/systemd/system; unit linked; unit dropped; unit paused
		unit 'odd\x2dparent'; printf '[Unit]\nWants=child.service\n' >>'odd\x2dparent.service'; unit child
		timer past OnCalendar=2020-01-01; timer unprimed OnUnitActiveSec=1h; timer future OnCalendar=2099-01-01
		timer busy 'OnActiveSec=0\nOnCalendar=daily' 'ExecStart=/bin/sleep infinity'
		timer stuck 'OnActiveSec=0\nOnCalendar=daily' 'ExecStart=/bin/true\nRemainAfterExit=yes'
		unit queued; printf '[Unit]\nAfter=busy.service\n' >>queued.service
		systemctl enable sleeper fleeting dropped paused 'odd\x2dparent'; systemctl mask --runtime systemd-logind
		systemctl start past.timer unprimed.timer future.timer busy.timer stuck.timer`)
	s.plain.await(`service { name = "stuck"; properties = { SubState = "exited" } }`,
		`service { name = "busy.timer"; properties = { SubState = "running" } }`)
	s.shell(`systemctl start --no-block queued`)
	a := s.plain
	a.holds(`service { name = "systemd-journald"; enabled = true }`, `service { name = "dbus"; enabled = true }`,
		`service { name = "future.timer" }`,
		`service { name = "child"; running = false; enabled = true }`, `service { name = "past.timer"; properties = { SubState = "elapsed" } }`)
	a.fails(`service { name = "past.timer" }`, "elapsed")
	a.fails(`service { name = "unprimed.timer" }`, "elapsed")
	a.fails(`service { name = "stuck.timer" }`, "cannot fire while stuck.service stays")
	a.fails(`service { name = "queued"; running = false }`, "pending")
	for _, enabled := range []string{"true", "false"} {
		a.fails(`service { name = "sleeper"; running = false; enabled = `+enabled+` }`, "not by anything that graphical.target starts")
		a.fails(`service { name = "fleeting"; running = false; enabled = `+enabled+` }`, "gone at boot")
		a.fails(`service { name = "systemd-logind"; enabled = `+enabled+` }`, "until the next boot")
	}

	// Links count from when they are made or removed, though systemd has not read them.
	s.shell(`cd /etc/systemd/system/multi-user.target.wants; ln -s ../linked.service .; rm dropped.service`)
	a.holds(`service { name = "linked"; running = false; enabled = true }`)
	a.cannotTell(`service { name = "dropped"; running = false; enabled = true }`, "daemon-reload")
	s.shell(`systemctl --no-reload disable paused`)
	a.cannotTell(`service { name = "paused"; running = false; enabled = true }`, "daemon-reload")
	s.shell(`systemctl stop busy.timer busy queued`)
}
