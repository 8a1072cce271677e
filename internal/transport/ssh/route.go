package ssh

import (
	"fmt"
	"strings"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh/sshauth"
)

// Port is the port that SSH uses unless told otherwise.
const Port = 22

// Hop is one SSH login. Connections are shared only between equal hops that
// are reached the same way.
type Hop struct {
	Address        transport.Address
	User           string
	Credentials    sshauth.Credentials
	Trust          sshauth.Trust
	ConnectTimeout time.Duration
	// At most one of these is set, and only on a route's first hop.
	ProxyCommand, ProxyURL string
	Bastion                bool
}

// Name is the hop's address, with its port only if that is unusual.
func (h Hop) Name() string {
	if h.Address.Port == Port {
		return h.Address.Host
	}
	return h.Address.String()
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

// Place identifies the machine at the end of the route, whoever logs in to it.
// The same private address behind two bastions is two places.
func (r Route) Place() string {
	addresses := make([]string, len(r))
	for i, hop := range r {
		addresses[i] = hop.Address.String()
	}
	return strings.Join(addresses, " ")
}
