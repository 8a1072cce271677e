// Package ssh reaches the machine at the end of a chain of SSH logins.
//
// A [Pool] owns the connections. It shares them between checks, notices when
// they die, and keeps logins gentle enough not to get us banned.
package ssh

import (
	"context"
	"slices"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
)

// machine is the far end of a connection.
type machine struct {
	transport.Dialer
	conn *connection
}

// machine takes over the caller's hold on the connection.
func (c *connection) machine() machine { return machine{Dialer: transport.NewDialer(c), conn: c} }

func (m machine) Start(ctx context.Context, commandLine string) (transport.Session, error) {
	return m.conn.Start(ctx, commandLine)
}

func (m machine) Trouble() error { return m.conn.trouble() }

func (m machine) Release() { m.conn.release() }

// FirstKeys returns, by [Route.Place], the host keys that were trusted on first use
// en route to a machine that [Pool.Connect] returned.
func FirstKeys(to transport.Machine) map[string]string {
	var route Route
	var firstKeys []string
	far, _ := to.(machine)
	for c := far.conn; c != nil; c = c.parent {
		route, firstKeys = slices.Insert(route, 0, c.slot.hop), slices.Insert(firstKeys, 0, c.firstKey)
	}
	keys := map[string]string{}
	for i, key := range firstKeys {
		if key != "" {
			keys[route[:i+1].Place()] = key
		}
	}
	return keys
}

// Renew has later attempts use a fresh login to a machine that [Pool.Connect] returned, if its own is old enough.
func Renew(on transport.Machine) {
	if far, overSSH := on.(machine); overSSH {
		far.conn.renew()
	}
}
