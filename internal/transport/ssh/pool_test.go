package ssh_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/sshserver"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("want an error with %q, got %v", want, err)
	}
}

func wantConnections(t *testing.T, host *memoryHost, logins, open int) {
	t.Helper()
	synctest.Wait()
	if got := host.Activity(); got.Logins != logins || got.Open != open {
		t.Errorf("%s: want %d logins of which %d are open, got %d and %d", host.hop.Name(), logins, open, got.Logins, got.Open)
	}
}

func TestOneLoginServesAllUntilItIsIdle(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		n := newMemoryNetwork(t)
		bastion, host := n.start("10.0.0.1", sshserver.Options{}), n.start("10.0.1.1", sshserver.Options{})
		var checks sync.WaitGroup
		for range 20 {
			checks.Go(func() {
				if _, err := n.try(ssh.FirstAttempt, bastion.asBastion(), host.hop); err != nil {
					t.Error(err)
				}
			})
		}
		checks.Wait()
		held := n.connect(bastion.asBastion(), host.hop)
		time.Sleep(time.Hour)
		wantConnections(t, host, 1, 1)

		held.Release()
		time.Sleep(31 * time.Second)
		wantConnections(t, host, 1, 0)
		wantConnections(t, bastion, 1, 1)
		time.Sleep(31 * time.Second)
		wantConnections(t, bastion, 1, 0)
	})
}

func TestALoginOutlivesTheCheckThatBeganIt(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		n := newMemoryNetwork(t)
		host := n.start("10.0.0.1", sshserver.Options{})
		host.silent.Store(true)
		time.AfterFunc(4*time.Second, func() { host.silent.Store(false) })
		hasty := make(chan error)
		go func() { hasty <- n.waitFor(time.Second, host.hop) }()
		synctest.Wait()
		if took, err := n.try(ssh.Retry, host.hop); err != nil || took > 4200*time.Millisecond {
			t.Errorf("after %v: %v", took, err)
		}
		wantError(t, <-hasty, "no answer")
		wantConnections(t, host, 1, 1)
	})
}

func TestTheHopThatWentQuietIsNamedAndReplaced(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		n := newMemoryNetwork(t)
		bastion, host := n.start("10.0.0.1", sshserver.Options{}), n.start("10.0.1.1", sshserver.Options{})
		for quiet, want := range map[*memoryHost]string{bastion: "bastion 10.0.0.1: ", host: "ssh: "} {
			machine := n.connect(bastion.asBastion(), host.hop)
			quiet.silent.Store(true)
			wantError(t, machine.Ping(t.Context()), want+"the machine stopped answering")
			wantError(t, machine.Trouble(), want)
			machine.Release()
			time.Sleep(5 * time.Second)
			quiet.silent.Store(false)
			if err := n.waitFor(time.Minute, bastion.asBastion(), host.hop); err != nil {
				t.Error(err)
			}
		}
	})
}

func TestChecksLearnOfADeadHopFromEachOther(t *testing.T) {
	for _, dead := range []string{"bastion", "host"} {
		t.Run(dead, func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				n := newMemoryNetwork(t)
				bastion, host := n.start("10.0.0.1", sshserver.Options{}), n.start("10.0.1.1", sshserver.Options{})
				silent := map[string]*memoryHost{"bastion": bastion, "host": host}[dead]
				silent.silent.Store(true)
				began := time.Now()
				var slots sync.WaitGroup
				for slot := range 10 {
					slots.Go(func() {
						for range 3 {
							ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
							_, err := n.pool.Connect(ctx, ssh.Route{bastion.asBastion(), host.as(fmt.Sprint("user", slot%2))}, ssh.FirstAttempt)
							cancel()
							wantError(t, err, "no answer to the connection request")
							time.Sleep(600 * time.Millisecond)
						}
					})
				}
				slots.Wait()
				if took := time.Since(began); took > 25*time.Second {
					t.Errorf("thirty checks took %v", took)
				}
				if took, _ := n.try(ssh.Retry, bastion.asBastion(), host.hop); took != ssh.DefaultConnectTimeout {
					t.Errorf("a retry waited for %v", took)
				}
				silent.silent.Store(false)
				time.Sleep(time.Second)
				if _, err := n.try(ssh.FirstAttempt, bastion.asBastion(), host.hop); err != nil {
					t.Errorf("once it is back: %v", err)
				}
			})
		})
	}
}

// keepFailing makes an attempt that does not pass each second.
func keepFailing(n *memoryNetwork, hop ssh.Hop, duration time.Duration) {
	for range duration / time.Second {
		machine := n.connect(hop)
		ssh.Renew(machine)
		machine.Release()
		time.Sleep(time.Second)
	}
}

func TestAFailingHostGetsAFreshLoginNowAndThen(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		n := newMemoryNetwork(t)
		var lockedOut atomic.Bool
		host := n.start("10.0.0.1", sshserver.Options{Admits: func(string) bool { return !lockedOut.Load() }})
		held := n.connect(host.hop)
		keepFailing(n, host.hop, 9*time.Second)
		wantConnections(t, host, 1, 1)
		keepFailing(n, host.hop, 3*time.Second)
		wantConnections(t, host, 2, 2)
		if err := held.Ping(t.Context()); err != nil {
			t.Errorf("another check lost its connection: %v", err)
		}
		held.Release()
		keepFailing(n, host.hop, 2*time.Minute)
		wantConnections(t, host, 6, 1)

		lockedOut.Store(true)
		keepFailing(n, host.hop, 10*time.Minute)
		wantConnections(t, host, 6, 1)
		if refusals := len(host.Activity().Refusals); refusals != 1 {
			t.Errorf("%d refused logins", refusals)
		}
	})
}

func TestFirstKeysAreKeptByMachine(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		n := newMemoryNetwork(t)
		east, west := n.start("10.0.0.1", sshserver.Options{}), n.start("10.0.0.2", sshserver.Options{})
		one := n.start("10.0.1.1", sshserver.Options{})
		keys := ssh.FirstKeys(n.connect(east.asBastion(), one.hop))
		if len(keys) != 2 || keys["10.0.0.1:22"] != east.HostKey || keys["10.0.0.1:22 10.0.1.1:22"] != one.HostKey {
			t.Error(keys)
		}
		other := n.start("10.0.1.1", sshserver.Options{})
		n.connect(west.asBastion(), other.hop)
		_, err := n.try(ssh.Retry, east.asBastion(), other.hop)
		wantError(t, err, "which was trusted on first use")
		_, err = n.pool.HostKey(t.Context(), ssh.Route{east.asBastion(), other.hop})
		wantError(t, err, "which was trusted on first use")
		if _, err := n.pool.HostKey(t.Context(), ssh.Route{west.asBastion(), other.hop}); err != nil {
			t.Error(err)
		}
		wantConnections(t, other, 1, 1)
	})
}

func reach(t *testing.T, from transport.Machine, host string) (transport.Answer, error) {
	t.Helper()
	ctx, cancel := context.WithTimeoutCause(t.Context(), 10*time.Second, verdict.ErrAttemptTimeout)
	defer cancel()
	return from.Reach(ctx, transport.Address{Host: host, Port: ssh.Port})
}

func TestWhatABastionsAnswerProves(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		n := newMemoryNetwork(t)
		errnos := map[string]error{"10.0.9.1:22": syscall.EHOSTUNREACH, "10.0.9.2:22": syscall.EACCES, "[fd00::1]:22": syscall.EACCES}
		bastion := n.start("10.0.0.1", sshserver.Options{Version: "OpenSSH_10.0", Dial: func(ctx context.Context, _, to string) (net.Conn, error) {
			if errnos[to] != nil {
				return nil, errnos[to]
			}
			return n.dial(ctx, "tcp", to)
		}})
		n.start("10.0.1.1", sshserver.Options{})
		n.start("10.0.1.2", sshserver.Options{}).silent.Store(true)
		machine := n.connect(bastion.asBastion())
		for host, want := range map[string]transport.Answer{
			"10.0.1.1": transport.Accepted, "10.0.1.2": transport.Silent, "10.0.1.3": transport.Refused,
			"10.0.9.1": transport.NoRoute, "fd00::1": transport.NoRoute, "10.0.9.2": "",
		} {
			if got, err := reach(t, machine, host); got != want || (err == nil) == (want == "") {
				t.Errorf("%s: want %q, got %q, %v", host, want, got, err)
			}
		}
		bastion.silent.Store(true)
		_, err := reach(t, machine, "10.0.1.2")
		wantError(t, err, "bastion 10.0.0.1: the machine stopped answering")
	})
}

func TestAFirewallThatOpensBehindABastionIsNoticed(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		n := newMemoryNetwork(t)
		bastion, host := n.start("10.0.0.1", sshserver.Options{}), n.start("10.0.1.1", sshserver.Options{})
		host.silent.Store(true)
		time.AfterFunc(7*time.Second, func() { host.silent.Store(false) })
		machine, began := n.connect(bastion.asBastion()), time.Now()
		conn, err := machine.Dial(t.Context(), "tcp", host.hop.Address)
		if took := time.Since(began); err != nil || took > 7200*time.Millisecond {
			t.Fatalf("after %v: %v", took, err)
		}
		wantConnections(t, bastion, 2, 1) // The dials that were left unanswered went with their connection.

		greeting := make([]byte, 64)
		_ = conn.SetReadDeadline(time.Now().Add(time.Second))
		if size, err := transport.ReadUntilPause(t.Context(), machine, conn, greeting); !bytes.HasPrefix(greeting[:size], []byte("SSH-")) {
			t.Errorf("got %q, %v", greeting[:size], err)
		}
		_, err = transport.ReadUntilPause(t.Context(), machine, conn, greeting)
		wantError(t, err, "timeout")
		_ = conn.SetReadDeadline(time.Time{})
		bastion.Close()
		if _, err := conn.Read(greeting); err == nil || errors.Is(err, io.EOF) {
			t.Errorf("a lost bastion reads as %v", err)
		}
	})
}

func TestThroughTeleportOnlyTheServiceProvesAPortOpen(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		n := newMemoryNetwork(t)
		teleport := n.start("10.0.0.1", sshserver.Options{Version: "Teleport", AcceptsEarly: true})
		n.start("10.0.1.1", sshserver.Options{})
		machine := n.connect(teleport.asBastion())
		if got, err := reach(t, machine, "10.0.1.1"); got != transport.Accepted || machine.Abilities().ConfirmsDials {
			t.Errorf("got %q, %v", got, err)
		}
		if got, err := reach(t, machine, "10.0.1.2"); !errors.Is(err, transport.ErrUnconfirmed) {
			t.Errorf("a closed port gave %q, %v", got, err)
		}
	})
}

func TestDebugLogNamesEachHopAndNoSecret(t *testing.T) {
	var log bytes.Buffer
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug})))
	synctest.Test(t, func(t *testing.T) {
		n := newMemoryNetwork(t)
		bastion, host := n.start("10.0.0.1", sshserver.Options{}), n.start("10.0.1.1", sshserver.Options{Password: "right"})
		host.hop.Credentials.PrivateKey, host.hop.Credentials.Password = "", "a-wrong-password"
		_, err := n.try(ssh.Retry, bastion.asBastion(), host.hop)
		wantError(t, err, "with the password")
	})
	for text, want := range map[string]bool{
		`"ssh: logged in" hop=10.0.0.1 user=deploy server=SSH-2.0-Go host_key=SHA256:`:              true,
		`"ssh: not logged in" hop=10.0.1.1 user=deploy through=10.0.0.1 answered=true refused=true`: true,
		"a-wrong-password": false, "PRIVATE": false,
	} {
		if strings.Contains(log.String(), text) != want {
			t.Errorf("want %v for %s in:\n%s", want, text, &log)
		}
	}
}

func TestALoginIsNotDroppedHalfway(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		n := newMemoryNetwork(t)
		host := n.start("10.0.0.1", sshserver.Options{Admits: func(string) bool { return transport.Sleep(t.Context(), 3*time.Second) }})
		wantError(t, n.waitFor(time.Second, host.hop), "did not finish in time")
		time.Sleep(5 * time.Second)
		wantConnections(t, host, 1, 1)
		time.Sleep(time.Minute)
		wantConnections(t, host, 1, 0)
	})
}
