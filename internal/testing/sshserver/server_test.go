package sshserver

import (
	"errors"
	"io"
	"net"
	"strconv"
	"strings"
	"testing"

	"go.uber.org/goleak"
	"golang.org/x/crypto/ssh"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T) *Server {
	t.Helper()
	server, err := Start()
	must(t, err)
	t.Cleanup(server.Close)
	return server
}

func logIn(t *testing.T, server *Server, privateKey string) (*ssh.Client, error) {
	t.Helper()
	signer, err := ssh.ParsePrivateKey([]byte(privateKey))
	must(t, err)
	hostKey, _, _, _, err := ssh.ParseAuthorizedKey([]byte(server.HostKey))
	must(t, err)
	return ssh.Dial("tcp", net.JoinHostPort(server.Host, strconv.Itoa(server.Port)), &ssh.ClientConfig{
		User: "demo", Auth: []ssh.AuthMethod{ssh.PublicKeys(signer)}, HostKeyCallback: ssh.FixedHostKey(hostKey),
	})
}

func connect(t *testing.T) *ssh.Client {
	t.Helper()
	server := start(t)
	client, err := logIn(t, server, server.PrivateKey)
	must(t, err)
	return client
}

func TestAnotherKeyIsRefused(t *testing.T) {
	if _, err := logIn(t, start(t), start(t).PrivateKey); err == nil {
		t.Error("logged in with another server's key")
	}
}

func TestCommand(t *testing.T) {
	session, err := connect(t).NewSession()
	must(t, err)
	var stdout, stderr strings.Builder
	session.Stdin, session.Stdout, session.Stderr = strings.NewReader("in"), &stdout, &stderr
	err = session.Run(`trap "" TERM; kill 0; cat; printf err >&2; exit 3`)
	if exit, ok := errors.AsType[*ssh.ExitError](err); !ok || exit.ExitStatus() != 3 || stdout.String() != "in" || stderr.String() != "err" {
		t.Errorf("got %v, stdout %q, stderr %q", err, &stdout, &stderr)
	}
}

func TestForwarding(t *testing.T) {
	client := connect(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	address := listener.Addr().String()
	tunnel, err := client.Dial("tcp", address)
	must(t, err)
	served, err := listener.Accept()
	must(t, err)
	_, err = io.WriteString(served, "hello")
	must(t, errors.Join(err, served.Close(), listener.Close()))
	if got, _ := io.ReadAll(tunnel); string(got) != "hello" {
		t.Errorf("read %q", got)
	}

	for target, want := range map[string]string{address: "Connection refused", "missing.test:80": "Name or service not known"} {
		_, err := client.Dial("tcp", target)
		if refusal, ok := errors.AsType[*ssh.OpenChannelError](err); !ok || refusal.Reason != ssh.ConnectionFailed || refusal.Message != want {
			t.Errorf("%s: got %v, want %s", target, err, want)
		}
	}
}
