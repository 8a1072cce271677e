package lab

import (
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// SSHServer is a running OpenSSH or Dropbear. It listens on port 22 of all of a machine's addresses, or on a free
// port of the workstation's 127.0.0.1.
type SSHServer struct {
	*Daemon
	Login

	authorizedKeys string
}

// StartSSHD starts OpenSSH, with lines of sshd_config that override the lab's. Its authorized keys hold for every
// account; the login's user is the one that runs the test.
func (m *Machine) StartSSHD(config ...string) *SSHServer {
	m.t.Helper()
	me, err := user.Current()
	must(m.t, err)
	if me.Uid == "0" {
		NeedIsolation(m.t) // Root's sshd needs /run/sshd, and writes to /var/log.
	}
	dir := Dir(m.t)
	s := &SSHServer{Login: m.newLogin(me.Username), authorizedKeys: filepath.Join(dir, "authorized_keys")}
	defaults := []string{
		"Port " + strconv.Itoa(s.Port),
		"AuthorizedKeysFile " + s.authorizedKeys,
		"StrictModes no",
		"PidFile none",
		"Subsystem sftp internal-sftp",
	}
	for _, key := range s.HostKeys {
		defaults = append(defaults, "HostKey "+key.File)
	}
	if m.namespace == "" {
		defaults = append(defaults, "ListenAddress "+s.Host)
	}
	configFile := filepath.Join(dir, "sshd_config")
	writeFile(m.t, configFile, sshdConfig(config, defaults), 0o644)
	s.Daemon = m.Start("Server listening on", "sshd", "-D", "-e", "-f", configFile)
	s.Authorize(s.Key.Public)
	return s
}

var firstMatchBlock = regexp.MustCompile(`(?im)^\s*Match\s|\z`)

// sshdConfig puts the defaults after the other lines, since the first value wins, but before any Match block.
func sshdConfig(lines, defaults []string) string {
	text := strings.Join(lines, "\n") + "\n"
	at := firstMatchBlock.FindStringIndex(text)[0]
	return text[:at] + strings.Join(defaults, "\n") + "\n" + text[at:]
}

// StartDropbear starts Dropbear, with extra arguments. Its authorized keys hold only for the login's user, which
// is a new account.
func (m *Machine) StartDropbear(args ...string) *SSHServer {
	m.t.Helper()
	account := NewAccount(m.t, AccountOptions{Files: map[string]string{".ssh/authorized_keys": ""}})
	s := &SSHServer{Login: m.newLogin(account.Name), authorizedKeys: account.Home + "/.ssh/authorized_keys"}
	listen := strings.TrimPrefix(m.listenAddress(s.Port), ":")
	all := []string{"-F", "-E", "-P", filepath.Join(Dir(m.t), "pid"), "-p", listen}
	for _, key := range s.HostKeys {
		m.Run("dropbearconvert", "openssh", "dropbear", key.File, key.File+".dropbear")
		all = append(all, "-r", key.File+".dropbear")
	}
	s.Daemon = m.Start("Not backgrounding", "dropbear", append(all, args...)...)
	s.Authorize(s.Key.Public)
	return s
}

// Authorize replaces the lines of authorized_keys, for all later logins. With none, no key is accepted.
func (s *SSHServer) Authorize(lines ...string) {
	s.t.Helper()
	writeFile(s.t, s.authorizedKeys+".new", strings.Join(lines, "\n")+"\n", 0o644)
	must(s.t, os.Rename(s.authorizedKeys+".new", s.authorizedKeys))
}

var acceptedLogin = regexp.MustCompile(`(?m)^Accepted \S+ for | auth succeeded for `)

// Logins returns how many logins the server has accepted.
func (s *SSHServer) Logins() int {
	s.t.Helper()
	return len(acceptedLogin.FindAllString(s.Log(), -1))
}
