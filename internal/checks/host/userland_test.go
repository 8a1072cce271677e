package host_test

// busyBox returns a system that has BusyBox, its libraries and nothing else.
func (s system) busyBox() system {
	s.t.Helper()
	return s.enclose(`
		mount -t tmpfs -o mode=755 tmpfs root; mkdir root/bin root/etc root/root root/tmp
		cp /bin/busybox root/bin; cp --parents $(ldd /bin/busybox | grep -o '/[^ ]*') root; cp /etc/passwd /etc/group root/etc
		chroot root /bin/busybox --install -s /bin
		printf '#!/bin/sh\nexec /bin/sh "$@"\n' >root/bin/bash; chmod +x root/bin/bash`)
}

// apkDatabase is in the format of /lib/apk/db/installed.
const apkDatabase = `C:Q1O+PRmHaHMhVxN1mbGoD2W0Nc1ZE=
P:musl
V:1.2.4_git20230717-r4
A:x86_64
T:the musl c library (libc) implementation
p:so:libc.musl-x86_64.so.1=1
F:lib
R:ld-musl-x86_64.so.1

C:Q1Ef9gaHaHMhVxN1mbGoD2W0Nc1ZE=
P:nginx-openrc
V:1.24.0-r15
D:nginx
`

func testBusyBox(s system) {
	b := s.busyBox()
	b.root.cannotTell(`package { name = "musl"; installed = false }`, "no database")
	b.root.cannotTell(`service { name = "nginx"; running = false }`, "not booted by")
	key := s.debian.Key.Public
	b.shell(`
		mkdir -p /lib/apk/db /var/spool/cron /etc/crontabs /root/.ssh /closed /ro; echo '` + apkDatabase + `' >/lib/apk/db/installed
		printf 'ID=alpine\nVERSION_ID=3.19.1\n' >/etc/os-release; chmod 700 /closed; echo '` + key + `' >/root/.ssh/authorized_keys
		ln -s /etc/crontabs /var/spool/cron/crontabs; echo '@daily job' >/etc/crontabs/root
		mkdir -p /usr/sbin; ln -s /bin/busybox /usr/sbin/crond; echo '@daily root unread' >/etc/crontab
		mount -t tmpfs tmpfs /ro; touch /ro/file; chmod 777 /ro/file; mount -o remount,ro,noexec /ro`)
	b.root.holds(
		`package { name = "musl"; version = "> 1.2.4, < 1.2.10" }`,
		`package { name = "nginx-openrc"; version = "1.24.0, > 1.24.0-r9" }`,
		`package { name = "nginx"; installed = false }`,
		`file { path = "/etc/passwd"; mode = "0644"; owner = "root"; readable_by = ["root"]; content { matches = ["^root:"] } }`,
		`file { path = "/none"; exists = false }`,
		`user { name = "root"; uid = 0; groups = ["root"]; authorized_keys = ["`+key+`"] }`,
		`user { name = "none"; exists = false }`,
		`group { name = "adm"; gid = 4 }`,
		`port { number = 22; address = "0.0.0.0" }`,
		`port { number = 1; listening = false }`,
		`process { name = "nginx"; user = "www-data"; args_contain = ["worker"] }`,
		`process { name = "none"; running = false }`,
		`mount { path = "/"; filesystem = "tmpfs"; max_used_percent = 99 }`,
		`sysctl { name = "kernel.ostype"; value = "Linux" }`,
		`cron { entry = "@daily job"; user = "root" }`,
		`system { os_id = "alpine"; os_version = ">= 3.9"; min_cpus = 1; min_memory_mib = 1 }`,
	)
	b.root.fails(`package { name = "musl"; version = "1.2.4" }`, "got 1.2.4_git20230717-r4")
	b.root.fails(`cron { entry = "@daily unread" }`, "BusyBox")
	b.plain.fails(`file { path = "/etc/passwd"; writable_by = ["plain"] }`)
	b.plain.fails(`file { path = "/ro/file"; writable_by = ["plain"]; executable_by = ["plain"] }`, "writable_by", "executable_by")
	b.plain.cannotTell(`file { path = "/closed/file"; exists = false }`, "permission denied")
	testHostilePathsAs(b, "root") // This BusyBox has no su.
}

// testBash is for Red Hat, SUSE and Arch, whose /bin/sh is bash.
func testBash(s system) {
	c := s.copy()
	c.shell(`ln -sf bash /bin/sh; rm /sbin/runuser; rm -rf /srv/h`)
	testHostilePaths(c)
	c.sudo.holds(
		`package { name = "bash" }`, `user { name = "none"; exists = false }`, `port { number = 22 }`, `process { name = "cron" }`,
		`mount { path = "/proc" }`,
		`service { name = "nginx"; running = false }`, `cron { entry = "@daily none"; exists = false }`, `interface { name = "lo" }`,
	)
	c.plain.cannotTell(`file { path = "/etc/shadow"; content { not_contains = ["root"] } }`, "permission denied")
}

// testMissingTools makes claims that would hold if silence were taken for an answer.
func testMissingTools(s system) {
	c := s.copy()
	c.shell(`mkdir -p /run/tools /run/systemd/system; rm /bin/ss`)
	for tool, blocks := range map[string][]string{
		"stat":       {`file { path = "/etc/passwd"; exists = false }`},
		"head":       {`file { path = "/etc/passwd"; content { not_contains = ["root"] } }`, `process { name = "cron"; running = false }`},
		"grep":       {`port { number = 22; listening = false }`, `process { name = "cron"; running = false }`},
		"cat":        {`mount { path = "/proc"; exists = false }`},
		"ip":         {`interface { name = "lo"; exists = false }`, `route { destination = "default"; exists = false }`},
		"dpkg-query": {`package { name = "bash"; installed = false }`},
		"systemctl":  {`service { name = "cron"; running = false }`},
		"sha256sum":  {`file { path = "/etc/passwd"; sha256 = "` + digest("") + `" }`},
	} {
		c.shell(`mv /usr/bin/` + tool + ` /run/tools`)
		for _, block := range blocks {
			c.root.cannotTell(block, tool+" was not found")
		}
		// Nor is a tool believed that is killed.
		c.shell(`printf '#!/bin/sh\nkill -9 $$\n' >/usr/bin/` + tool + `; chmod +x /usr/bin/` + tool)
		for _, block := range blocks {
			c.root.cannotTell(block)
		}
		c.shell(`mv /run/tools/` + tool + ` /usr/bin`)
	}
	c.shell(`printf '#!/bin/sh\nexec sleep 1000\n' >/usr/bin/stat`)
	c.root.cannotTell(`attempt_timeout = "3s"; file { path = "/none"; exists = false }`, "had not answered")
}

// testBusyBoxAccess has ACLs, flags and mounts that BusyBox's test does not see.
func testBusyBoxAccess(s system) {
	b := s.busyBox()
	s.shell(`cd ` + b.directory + `; mkdir a; cd a
		touch own barred granted frozen shut; mkdir hidden open; mknod device c 1 3
		chmod 777 barred hidden open device; chmod 700 granted; chown plain own frozen; chattr +i frozen; ln -s own link
		setfacl -m u:plain:--- barred hidden device; setfacl -m u:plain:rwx granted`)
	claim := func(name, way, user string) string {
		return `file { path = "/a/` + name + `"; ` + way + `_by = ["` + user + `"] }`
	}
	bring := func(program string) {
		s.shell(`cd ` + b.directory + `; cp -n --parents ` + program + ` $(ldd ` + program + ` | grep -o '/[^ ]*') .`)
	}
	b.plain.cannotTell(claim("frozen", "writable", "plain"), "lsattr")
	bring("/usr/bin/lsattr")
	b.plain.holds(claim("own", "writable", "plain"), claim("link", "writable", "plain"), claim("granted", "executable", "plain"),
		claim("granted", "readable", "plain"), claim("open", "readable", "plain"), claim("open", "executable", "plain"))
	b.root.holds(claim("barred", "writable", "root"), claim("open", "writable", "root"), claim("device", "writable", "root"))
	for _, block := range []string{
		claim("barred", "executable", "plain"), claim("hidden", "executable", "plain"), claim("hidden", "readable", "plain"),
		claim("shut", "writable", "plain"), claim("frozen", "writable", "plain"),
	} {
		b.plain.fails(block, "got denied")
	}
	b.root.fails(claim("frozen", "writable", "root"))
	const kernels = `file { path = "/proc/sys/kernel/ostype"; writable_by = ["root"] }`
	b.root.check(kernels).DoesNotPass()
	unknown := []string{claim("barred", "writable", "plain"), claim("hidden", "writable", "plain"), claim("device", "readable", "plain")}
	for _, block := range unknown {
		b.plain.cannotTell(block, "ACL", "coreutils")
	}

	bring("/usr/bin/[")
	for _, block := range unknown {
		b.plain.fails(block, "got denied")
	}
	b.root.fails(kernels)
	b.plain.holds(claim("granted", "writable", "plain"), claim("open", "writable", "plain"))
}
