package lab

// ContainerHost has Docker, podman and the firewalls that they work with. It starts only sshd.
var ContainerHost = Image{
	Release: "trixie",
	Packages: "busybox-static,crun,dbus,docker-cli,docker.io,firewalld,iptables,kmod,nftables," +
		"openssh-server,podman,sudo,systemd,systemd-sysv",
	Setup: "find /etc/systemd/system -path '*.wants/*' -type l ! -name ssh.service -delete",
}

// ContainerImage is the one image that both engines have. It holds BusyBox.
const ContainerImage = "lab.test/busybox:1"

// The engines get no bridge, firewall rule, keyring or control group. The first line refuses to start them
// unless the kernel's own settings are out of their reach.
const startEngines = `
	if [ -w /proc/sys/kernel/panic ] || [ -w /sys/kernel ]; then echo "the kernel's settings can be written"; exit 1; fi
	printf '%s\n' '#!/bin/sh' 'for word do shift; set -- "$@" "$word"; [ "$word" != create ] || set -- "$@" --no-new-keyring; done' \
		'exec /usr/bin/crun --cgroup-manager=disabled "$@"' >/usr/local/bin/crun-without-cgroups
	chmod +x /usr/local/bin/crun-without-cgroups
	mkdir -p /etc/docker /etc/containers /tmp/image/bin /tmp/image/tmp
	echo '{"bridge": "none", "iptables": false, "ip6tables": false, "ip-forward": false, "storage-driver": "vfs",
		"exec-opts": ["native.cgroupdriver=cgroupfs"], "default-runtime": "lab",
		"runtimes": {"lab": {"path": "/usr/local/bin/crun-without-cgroups"}}}' >/etc/docker/daemon.json
	printf '%s\n' '[containers]' 'cgroups = "disabled"' 'netns = "host"' 'keyring = false' 'default_ulimits = []' 'default_sysctls = []' \
		>/etc/containers/containers.conf
	printf '%s\n' '[storage]' 'driver = "vfs"' 'graphroot = "/var/lib/containers/storage"' 'runroot = "/run/containers/storage"' \
		>/etc/containers/storage.conf
	systemctl start docker
	cd /tmp/image
	cp /bin/busybox bin
	chroot . /bin/busybox --install -s /bin
	tar -cf ../image.tar .
	for engine in docker podman; do $engine import /tmp/image.tar ` + ContainerImage + `; done`

// BootContainerHost boots a Debian in which Docker and podman run containers. They need "--network host", which
// is the machine's own network.
func (m *Machine) BootContainerHost() *Debian {
	m.t.Helper()
	d := m.Boot(ContainerHost)
	d.Shell(startEngines)
	return d
}
