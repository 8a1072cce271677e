//go:build unix

package local

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
)

func TestASessionCarriesInputAndBothOutputs(t *testing.T) {
	t.Parallel()
	machine := Machine()
	defer machine.Release()
	session, err := machine.Start(t.Context(), "cat; echo err >&2")
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	_, _ = io.WriteString(session.Stdin, "in")
	_ = session.EndInput()
	stdout, _ := io.ReadAll(session.Stdout)
	stderr, _ := io.ReadAll(session.Stderr)
	if string(stdout) != "in" || string(stderr) != "err\n" || machine.Trouble() != nil || machine.Ping(t.Context()) != nil {
		t.Errorf("%q %q", stdout, stderr)
	}
}

func TestStopEndsAProcessWithItsChildren(t *testing.T) {
	t.Parallel()
	process, err := StartProcess("trap '' TERM; sleep 600 & echo began; wait")
	if err != nil {
		t.Fatal(err)
	}
	if line, _ := bufio.NewReader(process.Stdout).ReadString('\n'); line != "began\n" {
		t.Fatalf("got %q", line)
	}
	process.Stop(nil)
	if <-process.exited; process.LackedProgram() {
		t.Error("it had its program")
	}
}

func TestAMissingProgramIsRecognised(t *testing.T) {
	t.Parallel()
	process, err := StartProcess("no-such-program")
	if err != nil {
		t.Fatal(err)
	}
	defer process.Stop(process.exited)
	if <-process.exited; !process.LackedProgram() {
		t.Error("it was not")
	}
}

func TestDialling(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address, _ := transport.ParseAddress(listener.Addr().String())
	if answer, err := Machine().Reach(t.Context(), address); answer != transport.Accepted || !Machine().Abilities().Local {
		t.Errorf("an open port: %q, %v", answer, err)
	}
	ended, end := context.WithCancel(t.Context())
	end()
	if _, err := Network().DialOnce(ended, "tcp", address); !errors.Is(err, transport.ErrNoAnswer) {
		t.Errorf("with no time left: %v", err)
	}
	_ = listener.Close()
	if _, err := Network().Redial(t.Context(), address); !errors.Is(err, transport.ErrRefused) {
		t.Errorf("a closed port: %v", err)
	}
	if hosts, err := Network().Resolve(t.Context(), "localhost"); err != nil || !net.ParseIP(hosts[0]).IsLoopback() {
		t.Errorf("localhost: %v, %v", hosts, err)
	}
}
