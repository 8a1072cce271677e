package lab

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

// The accounts of a [Debian] besides root. All three accept the login's key.
const (
	PlainUser = "plain" // has no sudo
	SudoUser  = "admin" // has sudo without a password
)

// Debian is a machine that has booted Debian with systemd. Its files are its own,
// and fresh for each test. The methods of the embedded Machine act on its network only.
type Debian struct {
	*Machine
	Login // as root

	// Root is where the workstation sees the system's files, apart from /run and /tmp.
	Root string

	initPID int
}

// bootScript gives each system a control group, or two systemds would manage each other's services.
const bootScript = `
	mkdir -p "$1"
	echo $$ >"$1/cgroup.procs"
	mount --bind "$2" /sys/fs/cgroup
	shift 2
	exec "$@"`

// BootDebian boots [Debian12].
func (m *Machine) BootDebian(sshdConfig ...string) *Debian {
	m.t.Helper()
	return m.Boot(Debian12, sshdConfig...)
}

// Boot boots an image behind m, with extra lines of sshd_config. For a fleet, pass "MaxStartups 1000" and call
// [Machine.AddIPs].
func (m *Machine) Boot(system Image, sshdConfig ...string) *Debian {
	t := m.t
	t.Helper()
	NeedIsolation(t)
	nspawn, image := Need(t, "systemd-nspawn"), system.Root(t)
	machine := m.NewMachine()
	d := &Debian{Machine: machine, Login: machine.newLogin("root")}
	d.mountRoot(image)
	d.configure(sshdConfig)

	cgroup := filepath.Join(os.Getenv(cgroupVariable), d.namespace)
	t.Cleanup(func() { removeCgroup(cgroup) })
	container := Workstation(t).Start("", "unshare", "--mount", "sh", "-ec", bootScript, "sh", cgroup, cgroupRoot(),
		nspawn, "--boot", "--register=no", "--keep-unit", "--console=passive", "--resolv-conf=off", "--timezone=off",
		"--capability=CAP_NET_ADMIN", // For the network namespace that is its own.
		"--link-journal=no", "--machine="+d.namespace, "--directory="+d.Root, "--network-namespace-path="+d.namespacePath())
	d.WaitForPort(d.Port)
	d.initPID = processTree(t, container.process.Pid)[1]
	d.Shell(fmt.Sprintf(`
		systemctl is-system-running --wait || true # "degraded" will do
		useradd --create-home --shell /bin/bash %s
		useradd --create-home --shell /bin/bash %s`, PlainUser, SudoUser))
	return d
}

func (d *Debian) mountRoot(image string) {
	d.t.Helper()
	dir, workstation := Dir(d.t), Workstation(d.t)
	for _, name := range []string{"root", "upper", "work"} {
		must(d.t, os.Mkdir(filepath.Join(dir, name), 0o755))
	}
	d.Root = filepath.Join(dir, "root")
	workstation.Run("mount", "-t", "overlay", "-o", fmt.Sprintf("lowerdir=%s,upperdir=%[2]s/upper,workdir=%[2]s/work", image, dir), "overlay", d.Root)
	d.t.Cleanup(func() { workstation.Run("umount", "--lazy", d.Root) })
}

func (d *Debian) configure(sshdLines []string) {
	d.t.Helper()
	d.hostsFile = d.Root + "/etc/hosts"
	for path, content := range map[string]string{
		"/etc/hostname":                   hostname + "\n",
		"/etc/hosts":                      baseHosts,
		"/etc/resolv.conf":                resolvConf,
		"/etc/sudoers.d/" + SudoUser:      SudoWithoutPassword.rules(SudoUser),
		"/etc/ssh/authorized_keys":        d.Key.Public + "\n",
		"/etc/ssh/sshd_config.d/lab.conf": sshdConfig(sshdLines, []string{"AuthorizedKeysFile /etc/ssh/authorized_keys .ssh/authorized_keys"}),
	} {
		must(d.t, os.RemoveAll(d.Root+path)) // It may be a link, which would be followed on the workstation.
		writeFile(d.t, d.Root+path, content, 0o644)
	}
	for algorithm, name := range map[Algorithm]string{Ed25519: "ed25519", ECDSA: "ecdsa", RSA: "rsa"} {
		path := d.Root + "/etc/ssh/ssh_host_" + name + "_key"
		writeFile(d.t, path, d.HostKeys[algorithm].PEM, 0o600)
		writeFile(d.t, path+".pub", d.HostKeys[algorithm].Public+"\n", 0o644)
	}
}

// Command prepares a program of the system's own to run in it, as root and without SSH.
func (d *Debian) Command(program string, args ...string) *exec.Cmd {
	d.t.Helper()
	cmd := Workstation(d.t).Command("nsenter", append([]string{"--all", "--target", strconv.Itoa(d.initPID), program}, args...)...)
	cmd.Env = []string{"HOME=/root", "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}
	return cmd
}

// Run runs a program in the system, which must succeed, and returns its output.
func (d *Debian) Run(program string, args ...string) string {
	d.t.Helper()
	return output(d.t, d.Command(program, args...))
}

// Shell is Run for a script, under "sh -e".
func (d *Debian) Shell(script string) string {
	d.t.Helper()
	return d.Run("sh", "-ec", script)
}

// WriteFile writes a file in the system, owned by root, and any directories above it.
func (d *Debian) WriteFile(path, content string, mode os.FileMode) {
	d.t.Helper()
	cmd := d.Command("sh", "-ec", `mkdir -p "$(dirname "$1")"; cat >"$1"; chmod "$2" "$1"`, "sh", path, fmt.Sprintf("%o", mode.Perm()))
	cmd.Stdin = strings.NewReader(content)
	output(d.t, cmd)
}
