package lab

import (
	"encoding/json"
	"net"
	"os"
	"testing"
)

// Image is a root file system of Debian. It is installed when a test first needs it, and kept in the user's cache.
type Image struct {
	Release  string
	Packages string // Separated by commas.
	Setup    string // A script that is run in it once.
}

// Debian12 starts sshd, nginx and cron.
var Debian12 = Image{
	Release: "bookworm",
	Packages: "acl,busybox,ca-certificates,cron,dbus,e2fsprogs,iproute2,kmod,libnss-cache,libnss-nis,libnss-sss," +
		"nginx-light,openrc,openssh-server,pacman-package-manager,procps,python3-pip,rpm,ruby,sudo,systemd,systemd-sysv",
}

// Debian13 starts only sshd. Tests start the other servers that they need.
var Debian13 = Image{
	Release: "trixie",
	Packages: "acl,apache2,ca-certificates,caddy,cloud-init,cronie,curl,dbus,fail2ban,haproxy,iproute2,iptables,kmod," +
		"mariadb-server,nftables,nginx-light,openssh-server,pgbouncer,postgresql,procps,python3-systemd,redis-server," +
		"rust-coreutils,sudo,sudo-rs,systemd,systemd-resolved,systemd-sysv,tcsh",
	Setup: "find /etc/systemd/system -path '*.wants/*' -type l ! -name ssh.service -delete",
}

// imageAnswer comes from outside the tests' namespaces, where Debian's sources can be reached.
type imageAnswer struct{ Root, Error string }

// Root returns the directory that holds the image, which must not be changed.
func (image Image) Root(t testing.TB) string {
	t.Helper()
	NeedIsolation(t)
	Need(t, "mmdebstrap")
	conn, err := net.Dial("unix", os.Getenv(imagesVariable))
	must(t, err)
	defer conn.Close()
	must(t, json.NewEncoder(conn).Encode(image))
	var answer imageAnswer
	must(t, json.NewDecoder(conn).Decode(&answer))
	if answer.Error != "" {
		unavailable(t, answer.Error)
	}
	return answer.Root
}
