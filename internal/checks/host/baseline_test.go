package host_test

import (
	"strings"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

// TestBaselineBlocks runs the blocks that look at a host as a whole. Cases that change it work on copies.
func TestBaselineBlocks(t *testing.T) {
	t.Parallel()
	for name, image := range map[string]lab.Image{"Debian 12": lab.Debian12, "Debian 13": lab.ContainerHost} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := lab.Workstation(t).Boot(image)
			cases := map[string]func(system){"sshd": testSSHDSettings, "ssh": testSSHSettings, "modules": testLoadableModules}
			if image == lab.Debian12 {
				t.Run("listeners", func(t *testing.T) { testListeners(newSystem(t, d, d.Login, "/")) })
				cases["trees"], cases["tree limits"], cases["many contents"] = testFileTrees, testTreeLimits, testManyContents
				cases["users"] = func(s system) { testLocalUsers(s.copy()) }
				cases["BusyBox"] = func(s system) {
					b := s.busyBox()
					testFileTrees(b)
					testLocalUsers(b)
				}
			}
			for name, test := range cases {
				t.Run(name, func(t *testing.T) {
					t.Parallel()
					test(newSystem(t, d, d.Login, "/"))
				})
			}
		})
	}
}

func testListeners(s system) {
	s.debian.ListenPacket(5353)
	s.shell(`systemd-run --quiet systemd-socket-activate -l 127.0.0.1:7001 -l '[::1]:7002' -l '[::]:7003' true`)
	s.plain.await(`port { number = 7003 }`)
	s.plain.holds(`listeners { only_tcp = [22, 80, 443, "7003-7010"]; only_udp = [5353] }`)
	s.plain.fails(`listeners { only_tcp = [22] }`, "only_tcp want none but 22 got 80, 7003")
	s.plain.fails(`listeners { only_tcp = ["1-65535"]; only_udp = [] }`, "only_udp want none got 5353")
}

func testLocalUsers(s system) {
	const hash = "$6$salt$NeverToBeSeen"
	write := func(passwd, shadow string) {
		s.shell(`grep -E '^(root|plain|admin):' /etc/passwd >/etc/new; printf '` + passwd + `' >>/etc/new; cat /etc/new >/etc/passwd
			printf 'root:*:1::::::\n` + shadow + `' >/etc/shadow; chmod 600 /etc/shadow`)
	}
	const all = `users { unique_uids = true; only_root_has_uid_0 = true; no_empty_passwords = true; max_password_days = 90 }`
	write(`# note\n\n+@netgroup::::::\nann:x:2001:1::/:/bin/sh\ndaemon:x:1:1::/:/usr/sbin/nologin\nbob:x:2002:1::/:`,
		`ann:`+hash+`:19000:0:90:7:::\nbob:!`+hash+`:19000:0:99999:7:::\ndaemon:*:1::::::`)
	s.root.holds(all, `users { max_uid = 999; exclude = ["root"]; shell_one_of = ["/usr/sbin/nologin"] }`)
	s.root.fails(`users { max_password_days = 89 }`, "want at most 89 got ann (90)")
	s.plain.fails(`users { min_uid = 2002; shell_one_of = ["/bin/false"] }`, "got bob (/bin/sh)")
	s.plain.fails(`users { min_uid = 9000; unique_uids = true }`, "none selected")
	s.plain.cannotTell(`users { no_empty_passwords = true }`, "permission denied")

	write(` toor:x:00:0::/:\nopen::2001:1::/:\nblank:x:2002:1::/:\nold:`+hash+`:2003:1::/:\nunaged:x:2004:1::/:\n`,
		`blank::19000:0:90:7:::\nunaged:`+hash+`::0:90:7:::\n`)
	s.root.check(all).Fails("got root (uid 0), toor (uid 0)", "want only root got toor", "got open (empty), blank (empty)",
		"old (never expires), unaged (never expires)").Withholds("NeverToBeSeen")

	for _, line := range []string{`ann` + hash + `:19000:0:90:7:::`, `ann:x:` + hash + `:0:90:7:::`, hash, `ann::19000`} {
		write(``, line)
		s.root.check(all).CannotTell("line 2 in /etc/shadow is malformed").Withholds("NeverToBeSeen")
	}
	write(`toor:x:+0:0::/:\n`, ``)
	s.root.cannotTell(all, "/etc/passwd is malformed")
}

func sshdSetting(key, rest string) string {
	return `setting { of = "sshd"; key = "` + key + `"; ` + rest + ` }`
}

func testSSHDSettings(s system) {
	c := s.copy()
	c.shell(`mkdir -p /run/sshd; cd /etc/ssh
		printf '%s\n' 'X11Forwarding no' 'MaxAuthTries 3' 'LogLevel verbose' 'AllowUsers Ann bob' 'Ciphers aes256-ctr,aes128-ctr' \
			'PermitRootLogin prohibit-password' 'SetEnv TOKEN=NeverToBeSeen' 'PermitEmptyPasswords yes' 'LoginGraceTime 1m' >sshd_config.d/00.conf
		echo 'permittunnel=yes' >conditional
		printf '%s\n' 'PermitEmptyPasswords no' 'Match User ann' ' X11Forwarding no # the same' '	MaxAuthTries 9' 'DenyGroups guests' \
			'Include /etc/ssh/conditional' >>sshd_config`)
	c.root.holds(
		sshdSetting("x11forwarding", `equals = false`), sshdSetting("LogLevel", `one_of = ["info", "verbose"]`),
		sshdSetting("MaxAuthTries", `min = 1; max = 9`), sshdSetting("LoginGraceTime", `equals = 60`),
		sshdSetting("PermitRootLogin", `equals = "prohibit-password"`), sshdSetting("PermitRootLogin", `equals = "without-password"`),
		sshdSetting("AllowUsers", `equals = "Ann bob"; one_of = ["Ann", "bob", "cy"]`), sshdSetting("DenyUsers", `exists = false`),
		sshdSetting("Ciphers", `one_of = ["aes128-ctr", "aes192-ctr", "aes256-ctr"]; not_matches = ["cbc"]; matches = ["^aes"]`),
		sshdSetting("ChallengeResponseAuthentication", `equals = "no"`), sshdSetting("IgnoreRhosts", `equals = "yes"`),
		sshdSetting("MaxAuthTries", `equals = 9; connection = "user=ann,host=h,addr=127.0.0.1"`),
		sshdSetting("MaxAuthTries", `equals = 3; connection = "user=bob,host=h,addr=127.0.0.1"`),
	)
	a := c.root
	a.fails(sshdSetting("PermitEmptyPasswords", `equals = "no"`), "want no got yes")
	a.fails(sshdSetting("AllowUsers", `equals = "Ann"; one_of = ["ann", "bob"]`), `want Ann got "Ann bob"`, "want ann or bob")
	a.fails(sshdSetting("Ciphers", `one_of = ["aes256-ctr"]; not_matches = ["^aes128"]`), "also aes128-ctr", "/^aes128/ got aes128-ctr")
	a.fails(sshdSetting("DenyUsers", ``), "not set")
	a.check(sshdSetting("SetEnv", `equals = "A=b"`)).Fails().Withholds("NeverToBeSeen")
	a.cannotTell(sshdSetting("MaxAuthTries", `max = 4`), "Match block", "/etc/ssh/sshd_config:")
	a.cannotTell(sshdSetting("PermitTunnel", `equals = "no"`), "/etc/ssh/conditional:1")
	a.cannotTell(sshdSetting("DenyGroups", `exists = false; if_present = true`), "Match block")
	a.cannotTell(sshdSetting("PermitRootLogins", `exists = false; if_present = true`), "does not report")
	c.plain.cannotTell(sshdSetting("IgnoreRhosts", `equals = "yes"`), "sudo")
	c.shell(`echo 'Misspelt yes' >/etc/ssh/sshd_config.d/01.conf`)
	a.cannotTell(sshdSetting("IgnoreRhosts", `equals = "yes"`), "Bad configuration option: Misspelt")
}

func testSSHSettings(s system) {
	c := s.copy()
	c.shell(`printf 'Host git\nForwardAgent yes\nHost *\nStrictHostKeyChecking yes\n' >/etc/ssh/ssh_config.d/00.conf`)
	setting := func(key, rest string) string { return strings.Replace(sshdSetting(key, rest), "sshd", "ssh", 1) }
	c.plain.holds(setting("StrictHostKeyChecking", `equals = "yes"`), setting("ForwardAgent", `equals = "no"`),
		setting("Tunnel", `equals = "no"`), setting("ProxyCommand", `exists = false`))
	c.plain.fails(setting("ForwardAgent", `equals = "no"; connection = "git"`), "got yes")
	c.plain.cannotTell(setting("ForwardAgents", `exists = false`), "does not report")
	c.shell(`rm /usr/bin/ssh`)
	c.plain.cannotTell(setting("ProxyCommand", `exists = false`), "not installed")
	c.plain.holds(passing, setting("ForwardAgent", `equals = "yes"; if_present = true`))
}

// testLoadableModules has the real depmod and modprobe work on empty modules, beside a /proc in the kernel's format.
func testLoadableModules(s system) {
	c := s.copy()
	c.shell(`
		kernel=/lib/modules/$(uname -r); mkdir -p $kernel/kernel /etc/modprobe.d; cd $kernel
		for name in free barred black-listed wrapped in_use soft; do : >kernel/$name.ko; done
		echo kernel/inside.ko >modules.builtin; : >modules.order; : >modules.builtin.modinfo; depmod 2>/dev/null
		printf '%s\n' 'install barred /bin/false' 'blacklist black-listed' 'install wrapped /sbin/modprobe -i wrapped' 'install in-use /bin/true' \
			'install inside /bin/true' 'install soft /bin/false' 'softdep soft post: barred' >/etc/modprobe.d/lab.conf
		mount -t tmpfs tmpfs /proc; mount -t tmpfs tmpfs /sys; mkdir -p /sys/module /proc/sys/kernel /proc/sys/net/ipv4
		echo 'in_use 1 0 - Live 0x0' >/proc/modules; echo 0 >/proc/sys/kernel/modules_disabled; printf '1024\t65535\n' >/proc/sys/net/ipv4/range`)
	barred := func(name string) string { return `kernel_module { name = "` + name + `"; loadable = false }` }
	c.plain.holds(barred("barred"), barred("none"), `kernel_module { name = "free"; loadable = true }`,
		`kernel_module { name = "in_use"; loaded = true; loadable = false }`, `kernel_module { name = "none"; loadable = true; if_present = true }`,
		`sysctl { name = "net.ipv4.range"; min = 1024; max = 65535 }`)
	c.plain.fails(`sysctl { name = "net.ipv4.range"; min = 1025; max = 65534 }`, "want at least 1025", "want at most 65534")
	c.plain.fails(barred("free"), "got loadable", "install NAME /bin/false")
	c.plain.fails(barred("black_listed"), "got loadable")
	c.plain.fails(barred("soft"), "got loadable") // modprobe ignores an install rule beside a softdep.
	c.plain.fails(barred("in_use"), "want not loaded")
	c.plain.fails(barred("inside"), "got built in")
	c.plain.fails(`kernel_module { name = "barred"; loadable = true }`, "install rule")
	c.plain.cannotTell(barred("wrapped"), "may load it")
	c.shell(`rm /lib/modules/*/modules.dep.bin`)
	c.plain.cannotTell(barred("free"), "no index")
	c.shell(`echo 1 >/proc/sys/kernel/modules_disabled`)
	c.plain.holds(barred("free"))
}
