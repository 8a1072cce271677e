// Package transport reaches a machine, this one or one at the end of a chain of
// SSH logins, and dials or runs commands from there.
//
// A [Pool] owns the SSH connections. It shares them between checks, notices
// when they die, and keeps logins gentle enough not to get us banned.
package transport

import (
	"context"
	"errors"
	"net"
	"os"
	"slices"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/shell"
)

// site is what differs between this machine and one reached over SSH.
type site interface {
	// dial makes one connection. Only the dial is bound to ctx.
	dial(ctx context.Context, network string, to Address) (net.Conn, error)
	// redial is dial for an address that has left earlier dials unanswered.
	redial(ctx context.Context, to Address) (net.Conn, error)
	// redialled is told how many redials were made once no more are needed.
	redialled(count int)
	resolve(ctx context.Context, name string) ([]string, error)
	lacksRoute(ctx context.Context, to Address) bool
	start(ctx context.Context, commandLine string) (shell.Session, error)
	// ping returns nil once the machine has answered something sent after the call.
	ping(ctx context.Context) error
}

// Machine is a place to dial from and to run commands on. It is safe for
// concurrent use.
type Machine struct {
	site site
	conn *connection // Nil for this machine.
}

// Local returns the machine that runs Terraform.
func Local() *Machine { return &Machine{site: localSite{}} }

// IsLocal reports whether this is the machine that runs Terraform.
func (m *Machine) IsLocal() bool { return m.conn == nil }

// Release gives the machine's connection back to the pool.
func (m *Machine) Release() {
	if m.conn != nil {
		m.conn.release()
	}
}

// Trouble names the first hop on the way that is lost or has gone quiet. It
// returns nil if all seem well.
func (m *Machine) Trouble() error { return m.conn.trouble() }

// FirstKeys returns the host keys on the way that were trusted on first use,
// by [Route.Place].
func (m *Machine) FirstKeys() map[string]string {
	keys := map[string]string{}
	for c := m.conn; c != nil; c = c.parent {
		if c.firstKey != "" {
			keys[c.slot.place] = c.firstKey
		}
	}
	return keys
}

// Dial makes a new "tcp" or "udp" connection from the machine, resolving the
// name there. The connection honours deadlines, is closed when ctx ends, and
// gives io.EOF only if the service closed it. No error from Dial proves an
// address unreachable: [Machine.Knock] does that.
func (m *Machine) Dial(ctx context.Context, network string, to Address) (net.Conn, error) {
	conn, err := dialEagerly(ctx, m.site, network, to)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	return conn, nil
}

// ReadUntilPause reads from a connection that the machine dialled, and gives
// os.ErrDeadlineExceeded only if it was the service that paused, not a hop on the
// way. It may move the read deadline.
func (m *Machine) ReadUntilPause(ctx context.Context, conn net.Conn, p []byte) (int, error) {
	n, err := conn.Read(p)
	if m.IsLocal() || !errors.Is(err, os.ErrDeadlineExceeded) {
		return n, err
	}
	if err := m.site.ping(ctx); err != nil {
		return 0, err
	}
	_ = conn.SetReadDeadline(time.Now().Add(settleTime)) // If it is closed, the read says so.
	return conn.Read(p)
}

// Run runs a command on the machine, as [shell.Run] does.
func (m *Machine) Run(ctx context.Context, sudo shell.Sudo, command shell.Command) (int, error) {
	status, err := shell.Run(ctx, m.site.start, sudo, command)
	if errors.Is(err, shell.ErrUnfinished) {
		// If a hop has died, this lets Trouble know of it.
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_ = m.site.ping(ctx)
	}
	return status, err
}

// addressesOf returns each address of a name.
func addressesOf(ctx context.Context, from site, name Address) ([]Address, error) {
	hosts, err := from.resolve(ctx, name.Host)
	if err != nil {
		return nil, err
	}
	var addresses []Address
	for _, host := range hosts {
		if address := (Address{Host: host, Port: name.Port}); !slices.Contains(addresses, address) {
			addresses = append(addresses, address)
		}
	}
	if len(addresses) == 0 {
		return nil, errNoSuchName
	}
	return addresses, nil
}
