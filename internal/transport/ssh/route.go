package ssh

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh/sshauth"
)

// The defaults of a hop.
const (
	Port                  = 22
	DefaultConnectTimeout = 30 * time.Second
)

// Hop is one SSH login. Connections are shared only between equal hops that
// are reached alike.
type Hop struct {
	Address        transport.Address
	User           string
	Credentials    sshauth.Credentials
	Trust          sshauth.Trust
	ConnectTimeout time.Duration
	Legacy         bool // Also offer the algorithms of [Legacy].
	// At most one of these is set, and only on a route's first hop.
	ProxyCommand, ProxyURL string
	Bastion                bool
	Config                 Config

	written transport.Address // If a configuration was applied, the address before that.
	isJump  bool              // A configuration added it to the route.
}

// Config names an OpenSSH configuration. Until a [Resolver] has applied it, the hop's user, port, ConnectTimeout and
// KnownHostsFile are zero unless the user set them.
type Config struct {
	File  string // Empty once it has been applied.
	Alias string // The host in the user's own letter case, which Host lines mind.
	// One of these is set if the user said whether to use the agent.
	UseAgent, NoAgent bool
}

// At returns the same login at an address, which the user wrote as text.
func (h Hop) At(address transport.Address, text string) Hop {
	h.Address = address
	if h.Config.File != "" {
		h.Config.Alias = address.Host
		if i := strings.Index(strings.ToLower(text), address.Host); i >= 0 && len(strings.ToLower(text)) == len(text) {
			h.Config.Alias = text[i : i+len(address.Host)]
		}
	}
	return h
}

// Name is the hop's address as the user gave it, with its port only if that is unusual.
func (h Hop) Name() string {
	address := cmp.Or(h.written, h.Address)
	if address.Port == Port {
		return address.Host
	}
	return address.String()
}

// blame names the hop in an error. A checked host goes unnamed, so that hosts
// which fail alike read alike.
func (h Hop) blame(err error) error {
	if h.Bastion {
		return fmt.Errorf("bastion %s: %w", h.Name(), err)
	}
	return fmt.Errorf("ssh: %w", err)
}

// Route leads to a machine, hop by hop. An empty one leads to this machine.
type Route []Hop

// Place names the machine at the end of the route among those of one check, and keys its first host key in state. It
// holds only what the user wrote in blocks, so that no change to a proxy or a configuration file frees a host of its key.
func (r Route) Place() string {
	var addresses []string
	for _, hop := range r {
		if !hop.isJump || r[len(r)-1].isJump {
			addresses = append(addresses, cmp.Or(hop.written, hop.Address).String())
		}
	}
	return strings.Join(addresses, " ")
}
