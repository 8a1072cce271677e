package lab

import (
	"fmt"
	"net"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh/knownhosts"
)

// Login is all that a client needs to log in to an SSH server.
type Login struct {
	Host     string
	Port     int
	User     string
	Key      Key
	HostKeys [3]Key // indexed by Algorithm
}

func (m *Machine) newLogin(user string) Login {
	t := m.t
	t.Helper()
	port := 22
	if m.namespace == "" {
		port = m.FreePort()
	}
	return Login{
		Host: m.IP.String(), Port: port, User: user,
		Key: NewKey(t, Ed25519), HostKeys: [3]Key{NewKey(t, Ed25519), NewKey(t, ECDSA), NewKey(t, RSA)},
	}
}

// As returns the same login for another user.
func (l Login) As(user string) Login {
	l.User = user
	return l
}

// Address returns host:port.
func (l Login) Address() string { return net.JoinHostPort(l.Host, strconv.Itoa(l.Port)) }

// KnownHosts returns the server's lines for a known_hosts file.
func (l Login) KnownHosts() string {
	var lines strings.Builder
	for _, key := range l.HostKeys {
		lines.WriteString(knownhosts.Line([]string{l.Address()}, key.Signer.PublicKey()) + "\n")
	}
	return lines.String()
}

// BastionBlock returns a bastion block of HCL, with any extra lines inside it.
func (l Login) BastionBlock(extra ...string) string {
	return l.block("bastion", append([]string{fmt.Sprintf("host = %q", l.Host)}, extra...))
}

// SSHBlock returns an ssh block of HCL, with any extra lines inside it.
func (l Login) SSHBlock(extra ...string) string { return l.block("ssh", extra) }

func (l Login) block(name string, extra []string) string {
	lines := append([]string{
		fmt.Sprintf("user = %q", l.User),
		fmt.Sprintf("port = %d", l.Port),
		fmt.Sprintf("private_key_file = %q", l.Key.File),
		fmt.Sprintf("host_keys = [%q, %q, %q]", l.HostKeys[Ed25519].Public, l.HostKeys[ECDSA].Public, l.HostKeys[RSA].Public),
	}, extra...)
	return fmt.Sprintf("\n%s {\n  %s\n}\n", name, strings.Join(lines, "\n  "))
}

// SSHConfig writes a file for "ssh -F" that can log in to each server by its Host, and returns its path.
func SSHConfig(t testing.TB, logins ...Login) string {
	t.Helper()
	dir := Dir(t)
	var config, knownHosts strings.Builder
	for _, l := range logins {
		fmt.Fprintf(&config, "Host %s\n  Port %d\n  User %s\n  IdentityFile %q\n", l.Host, l.Port, l.User, l.Key.File)
		knownHosts.WriteString(l.KnownHosts())
	}
	fmt.Fprintf(&config, "Host *\n  BatchMode yes\n  IdentitiesOnly yes\n  UserKnownHostsFile %q\n", dir+"/known_hosts")
	writeFile(t, dir+"/known_hosts", knownHosts.String(), 0o644)
	writeFile(t, dir+"/config", config.String(), 0o644)
	return dir + "/config"
}
