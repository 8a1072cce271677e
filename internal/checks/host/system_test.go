package host_test

import "strings"

func testMounts(s system) {
	s.shell(`
		mkdir -p /srv/m; cd /srv/m; mkdir -p 'with space' parent/child twice cover/covered bound closed/inside
		mount -t tmpfs -o size=1m,nodev,noexec 'my source' 'with space'; head -c 512k /dev/zero >'with space/half'
		mount -t tmpfs tmpfs parent/child; ln -s parent/child link
		mount -t tmpfs -o nosuid lower twice; mount -t tmpfs upper twice
		mount -t tmpfs tmpfs cover/covered; mount -t tmpfs tmpfs cover
		mount --bind parent/child bound; mount -o remount,bind,ro bound
		mount -t tmpfs tmpfs closed/inside; chmod 700 closed; ln -s ../parent/child closed/link`)
	s.plain.holds(
		`mount { path = "/srv/m/with space/"; source = "my source"; filesystem = "tmpfs"
			options = ["rw", "nodev", "noexec", "suid", "size=1024k"]; max_used_percent = 50 }`,
		`mount { path = "/"; filesystem = "overlay" }`,
		`mount { path = "/srv/m/link" }`,
		`mount { path = "/srv/m/twice"; source = "upper" }`,
		`mount { path = "/srv/m/bound"; options = ["ro"] }`,
		`mount { path = "/srv/m/closed/inside" }`,
		`mount { path = "/srv/m/parent"; exists = false }`,
		`mount { path = "/srv/m/with"; exists = false }`,
		`mount { path = "/srv/m/none"; exists = false }`,
		`mount { path = "/srv/m/cover/covered"; exists = false }`,
	)
	a := s.plain
	a.fails(`mount { path = "/srv/m/with space"; source = "my"; filesystem = "ext4"; options = ["exec", "node"]; max_used_percent = 49 }`,
		`source want "my" got "my source"`, "want ext4 got tmpfs", "want exec got rw,nodev,noexec", "want node", "want at most 49 got 50")
	a.fails(`mount { path = "/srv/m/parent" }`, "want present got absent")
	a.fails(`mount { path = "/srv/m/link"; exists = false }`)
	a.fails(`mount { path = "/srv/m/twice"; options = ["nosuid"] }`)
	a.fails(`mount { path = "/srv/m/bound"; options = ["rw"] }`)
	a.cannotTell(`mount { path = "/srv/m/closed/inside"; max_used_percent = 90 }`, "permission denied")
	a.cannotTell(`mount { path = "/srv/m/closed/link"; exists = false }`, "permission denied")
	a.cannotTell(`mount { path = "/proc"; max_used_percent = 90 }`, "no size")

	// A device node stands for the mount's device, under the name that udev would give it.
	c := s.copy()
	c.shell(`
		mount -t tmpfs tmpfs /mnt; mount -t tmpfs tmpfs /dev/shm
		mknod /dev/shm/disk b $(mountpoint -d /mnt | tr : ' '); mknod /dev/shm/other b 7 0; ln -s disk /dev/shm/by-name
		mount -t tmpfs /dev/shm/other /media; ln -s ../shm/other /dev/shm/by-uuid # As with btrfs, the mount's number is not its device's.`)
	c.root.holds(`mount { path = "/mnt"; source = "/dev/shm/by-name" }`, `mount { path = "/media"; source = "/dev/shm/by-uuid" }`)
	c.root.fails(`mount { path = "/media"; source = "/dev/shm/by-name" }`)
	c.root.fails(`mount { path = "/mnt"; source = "/dev/shm/other" }`)
	c.root.fails(`mount { path = "/mnt"; source = "UUID=0000" }`)
}

func testSystem(s system) {
	fact := func(script string) string { return strings.TrimSpace(s.shell(script)) }
	cpus, memory := fact("getconf _NPROCESSORS_ONLN"), fact("free -m | awk '/^Mem/ { print $2 }'")
	s.shell(`ip link add v.1 type veth peer name v.2`)
	s.plain.holds(
		`system { os_id = "Debian"; os_version = ">= 12, < 99"
			architecture = "`+fact("dpkg --print-architecture")+`"; hostname = "`+fact("uname -n")+`" }`,
		`system { min_cpus = `+cpus+`; min_memory_mib = `+memory+` }`,
		`sysctl { name = "net.ipv4.tcp_rmem"; value = "`+fact(`echo $(cat /proc/sys/net/ipv4/tcp_rmem)`)+`" }`,
		`sysctl { name = "kernel/ostype"; value = "Linux" }`,
		`sysctl { name = "net.ipv4.conf.v/1.tag"; value = 0 }`,
		`sysctl { name = "net/ipv4/conf/v.1/tag"; value = 0 }`,
		`sysctl { name = "net.ipv4.conf.v.1.tag"; value = 0 }`,
		`kernel_module { name = "printk" }`,
	)
	s.plain.fails(`system { os_id = "deb"; os_version = "1"; architecture = "vax"; hostname = "x"
		min_cpus = `+cpus+` + 1; min_memory_mib = `+memory+` + 1 }`,
		"os_id want deb got debian", "os_version want 1 got 1", "architecture want vax", "hostname want x", "min_cpus want", "min_memory_mib want")
	s.plain.fails(`sysctl { name = "kernel.ostype"; value = "L" }`, `want "L" got "Linux"`)
	s.plain.fails(`sysctl { name = "kernel.none"; value = "" }`, "no such parameter")
	s.plain.fails(`sysctl { name = "net.ipv4"; value = "" }`, "no such parameter")
	s.plain.cannotTell(`sysctl { name = "net.ipv4.tcp_fastopen_key"; value = "" }`, "permission denied")

	// What this kernel cannot be made to say is written out in its formats.
	c := s.copy()
	c.shell(`
		kernel=/lib/modules/$(uname -r); mkdir -p $kernel; echo kernel/fs/built-in.ko >$kernel/modules.builtin
		mount -t tmpfs tmpfs /proc; mount -t tmpfs tmpfs /sys; mkdir -p /sys/module /sys/fs/selinux
		printf 'br_netfilter 32768 0 - Live 0x0000000000000000\nleaving 1 0 - Unloading 0x0\n' >/proc/modules
		printf 1 >/sys/fs/selinux/enforce`)
	c.root.holds(
		`kernel_module { name = "br-netfilter" }`, `kernel_module { name = "built_in" }`, `kernel_module { name = "br"; loaded = false }`,
		`system { selinux = "enforcing" }`,
	)
	c.root.fails(`kernel_module { name = "built-in"; loaded = false }`, "got built in")
	c.root.fails(`kernel_module { name = "leaving" }`, "got unloading")
	c.shell(`rm -r /lib/modules/*`) // As when the running kernel's package has been upgraded.
	c.root.cannotTell(`kernel_module { name = "built-in"; loaded = false }`, "modules.builtin")
	c.shell(`printf 0 >/sys/fs/selinux/enforce`)
	c.root.fails(`system { selinux = "enforcing" }`, "got permissive")
	c.shell(`rm -r /sys/fs /sys/module /proc/modules /etc/os-release /usr/lib/os-release; printf 'nodev\tselinuxfs\n' >/proc/filesystems`)
	for _, block := range []string{
		`system { selinux = "disabled" }`, `system { os_id = "debian" }`, `system { min_cpus = 1 }`, `kernel_module { name = "br"; loaded = false }`,
		`process { name = "cron"; running = false }`, `port { number = 22; listening = false }`, `mount { path = "/"; exists = false }`,
	} {
		c.root.cannotTell(block)
	}
	c.shell(`: >/proc/filesystems`)
	c.root.holds(`system { selinux = "disabled" }`)

	c.shell(`printf '#!/bin/sh\necho FreeBSD\n' >/bin/uname`)
	c.root.cannotTell(`file { path = "/none"; exists = false }`, `"FreeBSD", not Linux`)
	c.root.holds(`command { command = "true" }`)
}

// testDeadMount has a FUSE file system whose server has gone.
func testDeadMount(s system) {
	s.shell(`
		mkdir /srv/dead; mount -t tmpfs tmpfs /srv/dead; cd /srv/dead; mkdir point; mknod fuse c 10 229
		mount -i -t fuse -o fd=9,rootmode=40000,user_id=0,group_id=0,allow_other gone point 9<>fuse`)
	s.root.cannotTell(`mount { path = "/srv/dead/point" }`, "not connected")
	s.root.check(`mount { path = "/srv/dead/point"; exists = false }`).DoesNotPass()
	s.root.cannotTell(`file { path = "/srv/dead/point/file"; exists = false }`, "not connected")
}
