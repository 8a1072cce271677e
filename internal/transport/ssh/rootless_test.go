package ssh_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	cryptossh "golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/sshserver"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/local"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh/sshauth"
)

// loopbackServer needs neither root nor OpenSSH.
type loopbackServer struct {
	*sshserver.Server
	address transport.Address
}

func startLoopback(t *testing.T, options sshserver.Options) loopbackServer {
	t.Helper()
	server, err := sshserver.New(options)
	if err == nil {
		err = server.Listen()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	return loopbackServer{server, transport.Address{Host: server.Host, Port: server.Port}}
}

func (s loopbackServer) block(name string, lines ...string) string {
	if name == "bastion" {
		lines = append(lines, checktest.Setting("host", s.address.String()))
	}
	lines = append(lines, checktest.Setting("private_key", s.PrivateKey), checktest.AnyHostKey, `known_hosts_file = "none"`)
	return fmt.Sprintf("\n%s {\n%s\n}\n", name, strings.Join(lines, "\n"))
}

func (s loopbackServer) command(text string, lines ...string) string {
	return checktest.Setting("host", s.address.String()) + "\n" + checktest.Setting("command", text) + s.block("ssh", lines...)
}

func connectTo(t *testing.T, address transport.Address, user, key string) (*ssh.Pool, transport.Machine) {
	t.Helper()
	pool := ssh.NewPool()
	t.Cleanup(pool.Close)
	machine, err := (&connection.Session{Pool: pool}).Connect(t.Context(), ssh.Route{{
		Address: address, User: user, ConnectTimeout: ssh.DefaultConnectTimeout, Credentials: sshauth.Credentials{PrivateKey: key},
		Trust: sshauth.Trust{KnownHostsFile: sshauth.NoKnownHosts, FirstUse: true},
	}})
	if err != nil {
		t.Fatal(err)
	}
	return pool, machine
}

func TestCommandsPastTheSessionLimitGetFurtherConnections(t *testing.T) {
	t.Parallel()
	lab.Need(t, "sh")
	host, dir := startLoopback(t, sshserver.Options{MaxSessions: 2}), t.TempDir()
	p := checktest.NewProvider(t, "")
	var waits []func() checktest.Outcome
	for i := range 6 { // None ends until all have begun.
		script := fmt.Sprintf("cd %q; touch %d; until [ $(ls | wc -l) -eq 6 ]; do sleep 0.1; done", dir, i)
		waits = append(waits, p.Start(t.Context(), t, "command", host.command(script)+"max_attempts = 1"))
	}
	for _, wait := range waits {
		wait().Holds()
	}
	if logins := host.Activity().Logins; logins < 3 || logins > 6 {
		t.Errorf("%d logins", logins)
	}
}

func TestNoAlgorithmInCommonIsFinal(t *testing.T) {
	t.Parallel()
	old := startLoopback(t, sshserver.Options{Algorithms: cryptossh.Config{Ciphers: []string{cryptossh.InsecureCipherAES128CBC}}})
	checktest.Run(t, "command", old.command("true")).CannotTell(`no cipher algorithm in common: the server offers only "aes128-cbc"`, "1 attempt")
	checktest.Run(t, "command", old.command("true", "legacy_algorithms = true")).Holds()
	broken := startLoopback(t, sshserver.Options{Algorithms: cryptossh.Config{Ciphers: []string{cryptossh.InsecureCipherRC4}}})
	checktest.Run(t, "command", broken.command("true", "legacy_algorithms = true")).CannotTell("Have the server offer one of", "1 attempt")
}

func TestOnlyABastionThatCarriesSeveralLoginsIsGivenASession(t *testing.T) {
	t.Parallel()
	bastion, host := startLoopback(t, sshserver.Options{Version: "OpenSSH_9.2"}), startLoopback(t, sshserver.Options{})
	p := checktest.NewProvider(t, bastion.block("bastion"))
	for range 3 {
		p.Once(t, "port", checktest.Setting("host", host.address.String())).Holds()
	}
	if commands := bastion.Activity().Commands; len(commands) > 0 {
		t.Errorf("network checks ran %q", commands)
	}
	for _, user := range []string{"a", "b", "c"} {
		p.Once(t, "command", host.command("true", checktest.Setting("user", user))).Holds()
	}
	lab.Eventually(t, "one session", func() bool { return len(bastion.Activity().Commands) == 1 })
}

// proxyTo returns an HTTP proxy that leads to one server, whatever it is asked for.
func proxyTo(t *testing.T, server loopbackServer) string {
	t.Helper()
	return "http://" + checktest.ServeRaw(lab.Workstation(t).Listen(0), func(conn net.Conn) {
		onward, err := net.Dial("tcp", server.address.String())
		if err != nil {
			return
		}
		defer onward.Close()
		_, _ = conn.Read(make([]byte, 4096))
		fmt.Fprint(conn, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(conn, onward) }()
		_, _ = io.Copy(onward, conn)
	})
}

func TestOneAddressBehindTwoProxiesIsTwoMachines(t *testing.T) {
	t.Parallel()
	east, west := startLoopback(t, sshserver.Options{}), startLoopback(t, sshserver.Options{})
	behindProxy := func(server loopbackServer) string {
		return "host = \"db.internal\"\ncommand = \"true\"" + server.block("ssh", checktest.Setting("proxy_url", proxyTo(t, server)))
	}
	p := checktest.NewProvider(t, "")
	p.Once(t, "command", behindProxy(east)).Holds()
	p.Once(t, "command", behindProxy(west)).Holds()

	// This is how release 0.1.0 stored a key, with or without a proxy.
	stored := map[string]string{"db.internal:22": east.HostKey}
	for server, passes := range map[loopbackServer]bool{east: true, west: false} {
		check, _ := p.Read(t, "command", behindProxy(server))
		before := server.Activity().Logins
		result := check.Run(t.Context(), engine.Options{Pool: p.Pool, FirstKeys: stored})
		if result.Passed() != passes || result.FirstKeys["db.internal:22"] != east.HostKey || len(result.FirstKeys) != 1 {
			t.Errorf("%v\n%s", result.FirstKeys, result.Message())
		}
		if !passes && (server.Activity().Logins > before || !strings.Contains(result.Message(), "-replace")) {
			t.Error(result.Message())
		}
	}
}

func TestUnixSockets(t *testing.T) {
	t.Parallel()
	machines := map[string]func(*testing.T) transport.Machine{
		"local": func(*testing.T) transport.Machine { return local.Machine() },
		"our server": func(t *testing.T) transport.Machine {
			t.Helper()
			server := startLoopback(t, sshserver.Options{})
			_, machine := connectTo(t, server.address, "me", server.PrivateKey)
			return machine
		},
		"OpenSSH": func(t *testing.T) transport.Machine {
			t.Helper()
			account, sshd := lab.NewAccount(t, lab.AccountOptions{}), lab.Workstation(t).StartSSHD()
			_, machine := connectTo(t, transport.Address{Host: sshd.Host, Port: sshd.Port}, account.Name, sshd.Key.PEM)
			return machine
		},
	}
	for name, connect := range machines {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			machine, dir := connect(t), lab.Dir(t)
			dial := func(name string) (net.Conn, error) {
				return machine.Dial(t.Context(), "unix", transport.Address{Host: filepath.Join(dir, name)})
			}
			for name, mode := range map[string]os.FileMode{"it's open": 0o666, "private": 0o000} {
				listener, err := net.Listen("unix", filepath.Join(dir, name))
				if err != nil || os.Chmod(filepath.Join(dir, name), mode) != nil {
					t.Fatal(err)
				}
				defer listener.Close()
				checktest.ServeRaw(listener, func(conn net.Conn) { fmt.Fprint(conn, "hello") })
			}
			conn, err := dial("it's open")
			if err != nil {
				t.Fatal(err)
			}
			if said, err := io.ReadAll(conn); string(said) != "hello" || err != nil {
				t.Errorf("got %q, %v", said, err)
			}
			_, err = dial("missing")
			wantError(t, err, "there is no such socket")
			if name == "OpenSSH" || os.Getuid() != 0 {
				_, err = dial("private")
				wantError(t, err, "permission to use the socket was denied")
			}
			if name != "local" {
				_, err = dial(".")
				wantError(t, err, "is not a socket")
			}
		})
	}
}

func TestAnAgentIsOfferedOnlyWhereAndWhileItIsAllowed(t *testing.T) {
	t.Parallel()
	server := startLoopback(t, sshserver.Options{})
	pool, machine := connectTo(t, server.address, "me", server.PrivateKey)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	keys, err := pool.NewAgent(ctx, ssh.Hop{Credentials: sshauth.Credentials{PrivateKey: server.PrivateKey}})
	if err != nil {
		t.Fatal(err)
	}
	_, err = ssh.ForwardAgent(ctx, machine, keys)
	wantError(t, err, "does not allow agent forwarding")

	forwarded, err := ssh.ForwardAgent(ctx, local.Machine(), keys)
	if err != nil {
		t.Fatal(err)
	}
	conn, err := net.Dial("unix", forwarded.Socket)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if listed, err := agent.NewClient(conn).List(); len(listed) != 1 {
		t.Errorf("got %v, %v", listed, err)
	}
	forwarded.Close()
	if _, err := os.Stat(forwarded.Socket); err == nil {
		t.Error("the socket is still there")
	}
}
