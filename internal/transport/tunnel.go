package transport

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"strings"
	"sync"

	"golang.org/x/crypto/ssh"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/shell"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// SSH cannot cancel a dial. One that gets no answer holds a socket on the
// bastion for two minutes, unless the connection that asked for it is closed.
const (
	// maxAbandonedDials keeps a server process far from its usual 1,024 files.
	maxAbandonedDials = 256
	// scoutLane is the connection that carries redials and nothing else, so it
	// can be closed at any time.
	scoutLane = -1
	// maxLingeringScouts may be left for one address. They all arrive once its
	// firewall opens, and an SSH server counts each against the bastion.
	maxLingeringScouts = 8
)

var (
	errNoUDP       = verdict.GiveUp("UDP cannot be sent through SSH", "")
	errUnexplained = verdict.Advise("could not connect onward, and does not say why", "The SSH server's log may give the reason. One is that it has no route to the address.")
)

func (c *connection) dial(ctx context.Context, network string, to Address) (net.Conn, error) {
	if network != "tcp" {
		return nil, errNoUDP
	}
	opened := make(chan dialResult, 1)
	go func() {
		channel, err := c.client.Dial("tcp", to.String())
		opened <- dialResult{channel, err}
	}()
	select {
	case result := <-opened:
		if result.err != nil {
			return nil, c.dialFailure(result.err)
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
	return nil, errNoAnswer
}

// dialFailure reads the server's reason, which is the C library's text. One that
// is not recognised proves nothing about the address.
func (c *connection) dialFailure(err error) error {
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
			"Allow it there: see AllowTcpForwarding and PermitOpen in sshd_config, and restrict, no-port-forwarding and permitopen in authorized_keys."))
	case failure.Reason != ssh.ConnectionFailed:
	case says("connection refused"):
		return errRefused
	case says("no route to host", "network is unreachable", "network unreachable", "host is unreachable"):
		return errNoRoute
	case says("connection timed out", "operation timed out"):
		return errNoAnswer
	case says("not known", "does not resolve", "no address associated", "no such host"):
		return errNoSuchName
	case failure.Message == "" || failure.Message == "open failed":
		return c.slot.hop.blame(errUnexplained)
	}
	return c.slot.hop.blame(fmt.Errorf("could not connect onward: %q", failure.Message))
}

// redial tries the address on the scout connection, and only once it answers
// there makes the real dial.
func (c *connection) redial(ctx context.Context, to Address) (net.Conn, error) {
	if !c.slot.server.redials.Allow() {
		return nil, errNoAnswer
	}
	scout, err := c.slot.inLane(scoutLane).acquire(ctx, c.parent)
	if err != nil {
		return nil, errNoAnswer // Whatever went wrong, it was not the address's doing.
	}
	probe, err := scout.dial(ctx, "tcp", to)
	scout.release()
	if err != nil {
		return nil, err
	}
	_ = probe.Close()
	return c.dial(ctx, "tcp", to)
}

func (c *connection) redialled(count int) {
	if count <= maxLingeringScouts {
		return
	}
	scouts := c.slot.inLane(scoutLane)
	c.slot.pool.mu.Lock()
	defer c.slot.pool.mu.Unlock()
	if scouts.conn != nil && scouts.conn.abandonedDials.Load() > maxLingeringScouts {
		scouts.conn.close(errLost)
	}
}

func (c *connection) resolve(ctx context.Context, name string) ([]string, error) {
	output := &shell.Capture{Limit: 64 << 10, Overflow: errors.New("too many addresses")}
	status, err := shell.Run(ctx, c.start, shell.Sudo{}, shell.Command{Argv: []string{"getent", "ahosts", name}, Stdout: output})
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

// lacksRoute reports whether the machine's routing table is seen to have no way
// to an address. OpenSSH words that failure as it does running out of files.
func (c *connection) lacksRoute(ctx context.Context, to Address) bool {
	said := &shell.Capture{Limit: 1 << 10}
	status, err := shell.Run(ctx, c.start, shell.Sudo{}, shell.Command{
		Argv: []string{"ip", "route", "get", to.Host}, Env: map[string]string{"LC_ALL": "C", "PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}, Stderr: said,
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
	conn := withDeadlines(channel, channel)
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
		if lost := t.through.ping(t.closed); lost != nil {
			return n, lost
		}
	}
	return n, err
}

func (t *tunnel) Close() error {
	t.close()
	return nil
}

// withDeadlines makes a net.Conn of streams that cannot time out by themselves.
// Closing it closes w.
func withDeadlines(r io.Reader, w io.WriteCloser) net.Conn {
	near, far := net.Pipe()
	go func() {
		_, _ = io.CopyBuffer(far, struct{ io.Reader }{r}, make([]byte, 16<<10))
		_ = far.Close()
	}()
	go func() {
		_, _ = io.CopyBuffer(struct{ io.Writer }{w}, far, make([]byte, 16<<10))
		_, _ = io.Copy(io.Discard, far) // After a failed write, the reader tells why.
		_ = w.Close()
	}()
	return near
}
