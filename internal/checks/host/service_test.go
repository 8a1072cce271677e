package host_test

// initScripts writes /etc/init.d/NAME for scripts of several qualities.
const initScripts = `
	script() {
		printf '#!/bin/sh\n### BEGIN INIT INFO\n# Provides: %s\n# Default-Start: 2 3 4 5\n# Default-Stop:\n### END INIT INFO\n%s\n' "$@" >/etc/init.d/$1
		chmod +x /etc/init.d/$1
	}
`

func testSystemd(s system) {
	s.shell(initScripts + `
		cd /etc/systemd/system
		unit() { printf '[Service]\n%b\n[Install]\nWantedBy=multi-user.target\n' "$2" >$1.service; }
		forever='ExecStart=/bin/sleep infinity'
		unit app "$forever\nUser=plain\nRestart=always"; unit app@ "$forever"; unit idle "$forever"; unit today "$forever"
		unit unlinked "$forever"; unit removed "$forever"; unit masked "$forever"
		unit once 'Type=oneshot\nRemainAfterExit=yes\nExecStart=/bin/true'
		unit broken 'Type=oneshot\nExecStart=/bin/false'
		unit looping 'ExecStart=/bin/false\nRestart=always\nRestartSec=1h'
		printf '[Service]\n%s\n' "$forever" >spare.service
		script legacy 'exit 0'; ln -s ../init.d/legacy /etc/rc3.d/S01legacy; script unused 'exit 0'
		systemctl --no-reload enable app app@one 'app@a\x2db' unlinked; systemctl --no-reload enable --runtime today
		ln -sf /dev/null masked.service; systemctl daemon-reload
		systemctl start app app@one 'app@a\x2db' today unlinked removed once looping legacy; systemctl start broken || true
		rm removed.service; systemctl daemon-reload`)
	s.root.await(`service { name = "app" }`)
	for _, a := range []auditor{s.root, s.plain} {
		a.holds(
			`service { name = "app"; enabled = true; properties = { User = "plain", Restart = "always", Group = "" } }`,
			`service { name = "app.service" }`,
			`service { name = "app@one"; enabled = true }`,
			`service { name = "app@a\\x2db"; enabled = true }`,
			`service { name = "app@two"; running = false; enabled = false }`,
			`service { name = "sshd"; enabled = true }`,
			`service { name = "ap"; running = false; enabled = false }`,
			`service { name = "idle"; running = false; enabled = false }`,
			`service { name = "spare"; running = false; enabled = false }`,
			`service { name = "masked"; running = false; enabled = false }`,
			`service { name = "broken"; running = false }`,
			`service { name = "today"; enabled = false }`,
			`service { name = "once"; properties = { SubState = "exited" } }`,
			`service { name = "legacy"; enabled = true; properties = { SubState = "exited" } }`,
			`service { name = "unused"; running = false; enabled = false }`,
			`service { name = "systemd-tmpfiles-clean.timer" }`,
			`service { name = "-.mount" }`,
			`service { name = "unlinked"; enabled = true }`,
		)
	}
	a := s.root
	a.fails(`service { name = "idle"; enabled = true }`, "want running got inactive (dead)", "enabled want enabled got disabled")
	a.fails(`service { name = "app"; running = false; enabled = false }`, "want stopped got active (running)", "want disabled got enabled")
	a.fails(`service { name = "app"; properties = { User = "root", Usr = "" } }`, `User want "root" got "plain"`, "no such property")
	a.fails(`service { name = "ap" }`, "got no such service")
	a.fails(`service { name = "ap"; running = false; properties = { Restart = "no" } }`, "got no such service")
	a.fails(`service { name = "broken" }`, "got failed")
	a.fails(`service { name = "today"; enabled = true }`, "got enabled-runtime")
	a.fails(`service { name = "removed"; running = false }`, "got active (running)")
	a.fails(`service { name = "legacy" }`, "got active (exited)", "SubState")
	a.fails(`service { name = "once"; running = false }`, "got active (exited)")
	a.fails(`service { name = "looping" }`, "auto-restart")
	a.fails(`service { name = "looping"; running = false }`, "auto-restart")
	a.fails(`service { name = "systemd-journald"; enabled = false }`, "static, and started at boot by")
	s.shell(`rm /etc/systemd/system/multi-user.target.wants/unlinked.service`)
	a.check(`service { name = "unlinked"; enabled = true }`).DoesNotPass("daemon-reload")

	// systemd is there, but cannot be reached.
	c := s.copy()
	c.shell(`mkdir -p /run/systemd/system`)
	c.root.cannotTell(`service { name = "app"; running = false }`, "systemctl")
}

func testOpenRC(s system) {
	c := s.copy()
	c.shell(`
		(mkdir -p /run/openrc; cd /run/openrc; mkdir daemons exclusive failed inactive options scheduled started starting stopping tmp)
		mkdir -p /etc/runlevels/default; echo default >/run/openrc/softlevel; echo 'rc_cgroup_mode=none' >>/etc/rc.conf
		for name in up down died wanted needed; do
			printf '#!/sbin/openrc-run\ncommand=/bin/sleep command_args=1000 command_background=yes pidfile=/run/%s.pid\n' $name >/etc/init.d/$name
			chmod +x /etc/init.d/$name
		done
		echo 'depend() { want wanted; }' >>/etc/init.d/up; echo 'depend() { need needed; }' >>/etc/init.d/wanted
		rc-update add up default; rc-update -u
		rc-service --nodeps up start; rc-service --nodeps died start; kill $(cat /run/died.pid)
		# OpenRC's own start-stop-daemon leaves this note, and Debian has another.
		mkdir /run/openrc/daemons/died; printf 'exec=/bin/sleep\npidfile=/run/died.pid\n' >/run/openrc/daemons/died/001`)
	c.root.await(`service { name = "died"; running = false }`)
	c.root.holds(
		`service { name = "up"; enabled = true }`,
		`service { name = "down"; running = false; enabled = false }`,
		`service { name = "needed"; running = false; enabled = true }`,
		`service { name = "u"; running = false; enabled = false }`,
	)
	c.root.fails(`service { name = "died" }`, "got crashed")
	c.root.fails(`service { name = "down"; enabled = true }`, "got stopped", "got disabled")
	c.root.fails(`service { name = "u" }`, "no such service")
	c.plain.check(`service { name = "up"; running = false }`).DoesNotPass()
	c.plain.check(`service { name = "died" }`).DoesNotPass()
	c.root.cannotTell(`service { name = "up"; properties = { User = "root" } }`, "only systemd")
	c.shell(`rm /sbin/rc-service`)
	c.root.cannotTell(`service { name = "up"; running = false }`, "rc-service was not found")
}

func testSysV(s system) {
	// As in a container: systemctl is there, and nothing has booted.
	c := s.copy()
	c.shell(initScripts + `
		script mute 'exit 0'; script plain 'echo "Usage: $0 start|stop"; exit 3'; script liar 'echo not running'
		cp /proc/1/comm /run/comm; mount --bind /run/comm /proc/1/comm
		sed -i 's/80 default/8081 default/' /etc/nginx/sites-enabled/default`)
	c.root.holds(`service { name = "nginx"; running = false }`)
	c.root.fails(`service { name = "nginx" }`, "not running")
	c.plain.cannotTell(`service { name = "nginx"; running = false }`, "only root")
	c.shell(`/etc/init.d/nginx start`)
	c.root.await(`service { name = "nginx" }`)
	c.root.cannotTell(`service { name = "nginx"; enabled = true }`, "not booted by")
	c.root.cannotTell(`service { name = "other"; running = false }`, "not booted by")
	c.root.cannotTell(`service { name = "mute" }`, "reports no status")
	c.root.cannotTell(`service { name = "plain"; running = false }`, "reports no status")
	c.root.check(`service { name = "liar" }`).DoesNotPass()

	c.shell(`echo init >/run/comm; printf '#id:3:initdefault:\nid:2:initdefault:\n' >/etc/inittab`)
	c.root.holds(`service { name = "nginx"; enabled = true }`, `service { name = "ginx"; running = false; enabled = false }`)
	c.shell(`rm /etc/rc2.d/S*nginx`)
	c.root.fails(`service { name = "nginx"; enabled = true }`, "got disabled")
}

// testUnitsStartedByOthers has units that are disabled and start all the same, as ssh does on Ubuntu.
func testUnitsStartedByOthers(s system) {
	s.shell(`
		cd /etc/systemd/system
		for name in ondemand unheard pulled; do
			printf '[Service]\nExecStart=/bin/sleep infinity\n[Install]\nWantedBy=multi-user.target\n' >$name.service
			printf '[Socket]\nListenStream=/run/%s\n[Install]\nWantedBy=sockets.target\n' $name >$name.socket
		done
		printf '[Unit]\nWants=pulled.service\n[Service]\nExecStart=/bin/sleep infinity\n[Install]\nWantedBy=multi-user.target\n' >puller.service
		systemctl --no-reload enable ondemand.socket puller; systemctl start ondemand.socket unheard.socket puller`)
	s.plain.cannotTell(`service { name = "ondemand"; running = false; enabled = false }`, "ondemand.socket")
	s.plain.fails(`service { name = "pulled"; enabled = false }`, "puller.service")
	s.plain.fails(`service { name = "ondemand" }`, "inactive", `name = "ondemand.socket"`)
	s.plain.holds(`service { name = "ondemand.socket"; enabled = true }`, `service { name = "unheard"; running = false; enabled = false }`)
}

func testSecretValues(s system) {
	s.shell(`systemd-run --unit keeper -E TOKEN=hunter2 -p SetCredential=key:hunter2 perl -e 'sleep; # hunter2'
		mkdir /srv/dav; mount -t tmpfs https://me:hunter2@localhost/dav /srv/dav`)
	s.copy().shell(`echo 00c0ffee-00c0ffee-00c0ffee-00c0ffee >/proc/sys/net/ipv4/tcp_fastopen_key`) // Its /proc/sys can be written.
	s.root.holds(`service { name = "keeper"; properties = { Environment = "TOKEN=hunter2" } }`)
	s.root.check(
		`service { name = "keeper"; properties = { Environment = "TOKEN=wanted-text", ExecStart = "x", SetCredential = "x" } }`,
		`mount { path = "/srv/dav"; source = "https://me:wanted-text@localhost/" }`,
		`sysctl { name = "net.ipv4.tcp_fastopen_key"; value = "wanted-text" }`,
	).Fails("Environment", "ExecStart", "localhost/dav", "tcp_fastopen_key").Withholds("hunter2", "wanted-text", "c0ffee")
}
