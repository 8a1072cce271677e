package ssh_test

import (
	"context"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"google.golang.org/grpc/test/bufconn"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/sshserver"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh/sshauth"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// memoryNetwork joins a pool to servers in memory, so that synctest controls their time.
type memoryNetwork struct {
	t    *testing.T
	pool *ssh.Pool

	hosts sync.Map // Of *memoryHost, by address.
}

type memoryHost struct {
	*sshserver.Server
	hop      ssh.Hop
	listener *bufconn.Listener
	dials    atomic.Int32
	silent   atomic.Bool // It drops all that is sent to it.
}

func newMemoryNetwork(t *testing.T) *memoryNetwork {
	t.Helper()
	n := &memoryNetwork{t: t}
	n.pool = ssh.NewPoolOn(n)
	t.Cleanup(n.pool.Close)
	return n
}

// start puts a server at an address, in place of any that was there.
func (n *memoryNetwork) start(ip string, options sshserver.Options) *memoryHost {
	n.t.Helper()
	if options.Dial == nil {
		options.Dial = n.dial
	}
	server, err := sshserver.New(options)
	if err != nil {
		n.t.Fatal(err)
	}
	n.t.Cleanup(server.Close)
	host := &memoryHost{Server: server, listener: bufconn.Listen(256 << 10), hop: ssh.Hop{
		Address: transport.Address{Host: ip, Port: ssh.Port}, User: "deploy", ConnectTimeout: ssh.DefaultConnectTimeout,
		Credentials: sshauth.Credentials{PrivateKey: server.PrivateKey},
		Trust:       sshauth.Trust{KnownHostsFile: sshauth.NoKnownHosts, FirstUse: true},
	}}
	server.Serve(host.listener)
	n.hosts.Store(host.hop.Address.String(), host)
	return host
}

func (h *memoryHost) as(user string) ssh.Hop {
	hop := h.hop
	hop.User = user
	return hop
}

func (h *memoryHost) asBastion() ssh.Hop {
	hop := h.hop
	hop.Bastion = true
	return hop
}

func (n *memoryNetwork) dial(ctx context.Context, _, address string) (net.Conn, error) {
	found, _ := n.hosts.Load(address)
	host, ok := found.(*memoryHost)
	if !ok {
		return nil, syscall.ECONNREFUSED
	}
	host.dials.Add(1)
	if host.silent.Load() {
		<-ctx.Done()
		return nil, transport.ErrNoAnswer
	}
	conn, err := host.listener.DialContext(ctx)
	if err != nil {
		return nil, syscall.ECONNREFUSED
	}
	return droppingConn{conn, &host.silent}, nil
}

type droppingConn struct {
	net.Conn
	silent *atomic.Bool
}

func (c droppingConn) Write(p []byte) (int, error) {
	if c.silent.Load() {
		return len(p), nil
	}
	return c.Conn.Write(p)
}

func (n *memoryNetwork) DialOnce(ctx context.Context, network string, to transport.Address) (net.Conn, error) {
	conn, err := n.dial(ctx, network, to.String())
	if err != nil {
		return nil, transport.Plain(ctx, err)
	}
	return conn, nil
}

func (n *memoryNetwork) Redial(ctx context.Context, to transport.Address) (net.Conn, error) {
	return n.DialOnce(ctx, "tcp", to)
}

func (*memoryNetwork) Redialled(int) {}
func (*memoryNetwork) Resolve(context.Context, string) ([]string, error) {
	return nil, transport.ErrNoSuchName
}
func (*memoryNetwork) LacksRoute(context.Context, transport.Address) bool { return false }
func (*memoryNetwork) Abilities() transport.Abilities                     { return transport.Abilities{} }
func (*memoryNetwork) Ping(context.Context) error                         { return nil }

// connect makes an attempt that must succeed.
func (n *memoryNetwork) connect(route ...ssh.Hop) transport.Machine {
	n.t.Helper()
	machine, err := n.pool.Connect(n.t.Context(), route, ssh.Retry)
	if err != nil {
		n.t.Fatal(err)
	}
	return machine
}

// try makes one attempt, and returns how long it took.
func (n *memoryNetwork) try(attempt ssh.Attempt, route ...ssh.Hop) (time.Duration, error) {
	began := time.Now()
	machine, err := n.pool.Connect(n.t.Context(), route, attempt)
	if err == nil {
		machine.Release()
	}
	return time.Since(began), err
}

// waitFor retries as the gate does, and returns the last error that the timeout did not cause.
func (n *memoryNetwork) waitFor(timeout time.Duration, route ...ssh.Hop) (last error) {
	ctx, cancel := context.WithTimeout(n.t.Context(), timeout)
	defer cancel()
	for {
		machine, err := n.pool.Connect(ctx, route, ssh.Retry)
		if err == nil {
			machine.Release()
			return nil
		}
		if last == nil || ctx.Err() == nil {
			last = err
		}
		pause := 100 * time.Millisecond
		if advice, ok := errors.AsType[*verdict.Advice](err); ok {
			pause = max(pause, advice.RetryAfter)
		}
		if !transport.Sleep(ctx, pause) {
			return last
		}
	}
}
