package ssh

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/netip"
	"strings"
	"sync"

	"golang.org/x/crypto/ssh"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/shell"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// SSH cannot cancel a dial. One that gets no answer holds a socket on the
// bastion for two minutes, unless the connection that asked for it is closed.
const (
	// maxAbandonedDials keeps a server process far from its usual 1,024 files.
	maxAbandonedDials = 256
	// maxLingeringRedials may be left for one address. They all arrive once its
	// firewall opens, and an SSH server counts each against the bastion.
	maxLingeringRedials = 8
)

var errNoUDP = verdict.GiveUp("UDP cannot be sent through SSH", "")

type dialResult struct {
	conn net.Conn
	err  error
}

// Abilities implements [transport.Network].
func (c *connection) Abilities() transport.Abilities {
	return transport.Abilities{ConfirmsDials: !c.serverIs("Teleport")} // It accepts a channel, and only then dials.
}

func (c *connection) DialOnce(ctx context.Context, network string, to transport.Address) (net.Conn, error) {
	if network == "udp" {
		return nil, errNoUDP
	}
	opened := make(chan dialResult, 1)
	go func() {
		channel, err := c.client.Dial(network, to.String())
		opened <- dialResult{channel, err}
	}()
	select {
	case result := <-opened:
		if result.err != nil && network == "unix" {
			return nil, c.socketFailure(ctx, to.Host, result.err)
		}
		if result.err != nil {
			return nil, c.dialFailure(to, result.err)
		}
		return c.newTunnel(result.conn), nil
	case <-ctx.Done():
	}
	if c.abandonedDials.Add(1) >= maxAbandonedDials {
		c.retire()
	}
	go func() {
		if late := <-opened; late.err == nil {
			_ = late.conn.Close()
		}
		c.abandonedDials.Add(-1)
	}()
	return nil, transport.ErrNoAnswer
}

// dialFailure reads the server's reason, which is the C library's text. One that
// is not recognised proves nothing about the address.
func (c *connection) dialFailure(to transport.Address, err error) error {
	failure, ok := errors.AsType[*ssh.OpenChannelError](err)
	if !ok {
		return c.lost()
	}
	says := func(texts ...string) bool {
		for _, text := range texts {
			if strings.Contains(strings.ToLower(failure.Message), text) {
				return true
			}
		}
		return false
	}
	switch {
	case failure.Reason == ssh.Prohibited:
		return c.slot.hop.blame(verdict.Advise("forwarding is forbidden",
			"Allow it there: see AllowTcpForwarding and PermitOpen in sshd_config, "+
				"and restrict, no-port-forwarding and permitopen in authorized_keys."))
	case failure.Reason != ssh.ConnectionFailed:
	case says("connection refused"):
		return transport.ErrRefused
	case says("no route to host", "network is unreachable", "network unreachable", "host is unreachable"):
		return transport.ErrNoRoute
	case says("permission denied") && c.serverIs("OpenSSH") && (to.IsName() || strings.Contains(to.Host, ":")):
		// This is an IPv6 firewall's rejection. When the machine's own policy forbids a dial, OpenSSH gives no reason.
		return transport.ErrNoRoute
	case says("connection timed out", "operation timed out"):
		return transport.ErrNoAnswer
	case says("not known", "does not resolve", "no address associated", "no such host"):
		return transport.ErrNoSuchName
	case failure.Message == "" || failure.Message == "open failed":
		return c.slot.hop.blame(transport.ErrUnexplained)
	}
	return c.slot.hop.blame(fmt.Errorf("could not connect onward: %q", failure.Message))
}

// socketFailure looks at a socket that could not be dialled, since OpenSSH words all such failures alike.
func (c *connection) socketFailure(ctx context.Context, path string, err error) error {
	failure, ok := errors.AsType[*ssh.OpenChannelError](err)
	switch {
	case !ok:
		return c.lost()
	case failure.Reason == ssh.UnknownChannelType:
		return c.slot.hop.blame(verdict.GiveUp("the SSH server cannot connect to Unix sockets", "OpenSSH can."))
	}
	said := &shell.Capture{Limit: 4 << 10}
	status, err := shell.Run(ctx, c, shell.Sudo{}, shell.Command{
		Argv: []string{"/bin/sh", "-c", `ls -dL -- "$1" || exit 10; [ -S "$1" ] || exit 11; [ -w "$1" ] || exit 12`, "sh", path},
		Env:  map[string]string{"LC_ALL": "C"}, Stderr: said,
	})
	switch {
	case err != nil:
	case status == 10 && strings.Contains(said.Text(), "No such file"):
		return fs.ErrNotExist
	case status == 10 && strings.Contains(said.Text(), "Permission denied"), status == 12:
		return fs.ErrPermission
	case status == 11:
		return verdict.Advise("the path is not a socket", "")
	}
	return verdict.Advise("the SSH server could not connect to the socket",
		"Check that the service listens on it, and that the server allows this: see AllowStreamLocalForwarding, AllowTcpForwarding and "+
			"DisableForwarding in sshd_config, and restrict and no-port-forwarding in authorized_keys.")
}

// Redial tries the address on the connection for redials, and only once it answers
// there makes the real dial.
func (c *connection) Redial(ctx context.Context, to transport.Address) (net.Conn, error) {
	if !c.slot.server.redials.Allow() {
		return nil, transport.ErrNoAnswer
	}
	spare, err := c.slot.sibling(forRedials, 0).acquire(ctx, c.parent, Retry)
	if err != nil {
		return nil, transport.ErrNoAnswer // Whatever went wrong, it was not the address's doing.
	}
	probe, err := spare.DialOnce(ctx, "tcp", to)
	spare.release()
	if err != nil {
		return nil, err
	}
	_ = probe.Close()
	return c.DialOnce(ctx, "tcp", to)
}

func (c *connection) Redialled(count int) {
	if count <= maxLingeringRedials {
		return
	}
	redials := c.slot.sibling(forRedials, 0)
	c.slot.pool.mu.Lock()
	defer c.slot.pool.mu.Unlock()
	if redials.conn != nil && redials.conn.abandonedDials.Load() > maxLingeringRedials {
		redials.conn.close(errLost)
	}
}

func (c *connection) Resolve(ctx context.Context, name string) ([]string, error) {
	output := &shell.Capture{Limit: 64 << 10, Overflow: errors.New("too many addresses")}
	status, err := shell.Run(ctx, c, shell.Sudo{}, shell.Command{Argv: []string{"getent", "ahosts", name}, Stdout: output})
	if err != nil || status != 0 {
		return nil, verdict.Advise("no answer, but the name may have other addresses, and getent could not list them where it is dialled from",
			"Give the IP addresses in place of the name.")
	}
	var hosts []string
	for line := range strings.Lines(output.Text()) {
		host, _, _ := strings.Cut(line, " ")
		if ip, err := netip.ParseAddr(host); err == nil {
			hosts = append(hosts, ip.String())
		}
	}
	return hosts, nil
}

// LacksRoute reports whether the machine's routing table is seen to have no route
// to an address. OpenSSH words that failure as it does running out of files.
func (c *connection) LacksRoute(ctx context.Context, to transport.Address) bool {
	said := &shell.Capture{Limit: 1 << 10}
	status, err := shell.Run(ctx, c, shell.Sudo{}, shell.Command{
		Argv: []string{"ip", "route", "get", to.Host},
		Env:  map[string]string{"LC_ALL": "C", "PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}, Stderr: said,
	})
	return err == nil && status != 0 && (strings.Contains(said.Text(), "unreachable") || strings.Contains(said.Text(), "No route"))
}

// tunnel is a connection made by a far machine.
type tunnel struct {
	net.Conn
	through *connection
	closed  context.Context
	close   func()
}

func (c *connection) newTunnel(channel net.Conn) *tunnel {
	c.retain()
	closed, cancel := context.WithCancel(c.ctx)
	conn := transport.WithDeadlines(channel, channel)
	return &tunnel{Conn: conn, through: c, closed: closed, close: sync.OnceFunc(func() {
		cancel()
		_ = conn.Close()
		c.release()
	})}
}

// Read tells a service that has closed from a hop that has died, which SSH
// reports alike, and which would make a text cut short look whole.
func (t *tunnel) Read(p []byte) (int, error) {
	n, err := t.Conn.Read(p)
	if errors.Is(err, io.EOF) {
		if lost := t.through.Ping(t.closed); lost != nil {
			return n, lost
		}
	}
	return n, err
}

func (t *tunnel) Close() error {
	t.close()
	return nil
}
