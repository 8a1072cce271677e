package checks

import (
	"os"
	"os/user"
	"strings"
	"sync"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh/sshauth"
)

const defaultConnectTimeout = 30 * time.Second

// readRoute reads the way from the machine that runs Terraform to the last bastion.
func (s *setup) readRoute() {
	s.ownBastions = readBastions(s.Block, inCheck, "Jump hosts, in order from the machine that runs Terraform. They replace the provider's whole chain. "+
		"What a block leaves unset comes from the provider's `ssh` block. Network checks are dialled, and their names resolved, from the last one.")
	s.direct = s.Bool("direct", "Ignores the provider's bastions.").Default(false)
	if s.direct.Value {
		args.Forbid("with direct = true", s.ownBastions)
		return
	}
	bastions := inherit(s.ownBastions, s.defaults.bastions)
	if !bastions.Absent() {
		s.needDefaults()
	}
	base := s.defaults.ssh
	base.port, base.password = args.Arg[int]{}, args.Arg[string]{}
	for i, bastion := range bastions.Value {
		hop := bastion.over(base).hop(i == 0)
		hop.Bastion = true
		s.check.bastions = append(s.check.bastions, hop)
	}
}

// needDefaults keeps the check from running until the provider block is known.
// A bastion that is not known yet must never become a direct connection.
func (s *setup) needDefaults() {
	if s.defaults.incomplete {
		s.Await()
	}
}

// hasBastion reports whether the check is known to go through a bastion.
func (s *setup) hasBastion() bool { return s.direct.Known() && len(s.check.bastions) > 0 }

// inheritsBastion reports whether it does so without saying so itself.
func (s *setup) inheritsBastion() bool {
	return s.hasBastion() && args.AllAbsent(s.direct, s.ownBastions)
}

// hostLogin returns the last hop to a checked host, with only a port for an address.
func (s *setup) hostLogin(own sshSettings) transport.Hop {
	s.needDefaults()
	if s.hasBastion() {
		args.Forbid("behind a bastion, since a proxy carries only the first hop. Move it to the first bastion block", own.proxyCommand, own.proxyURL)
	}
	return own.over(s.defaults.ssh).hop(len(s.check.bastions) == 0)
}

func (s sshSettings) hop(first bool) transport.Hop {
	noneNamed := args.AllAbsent(s.privateKey, s.privateKeyFile, s.password)
	hop := transport.Hop{
		Address:        s.host.Value.OrPort(s.port.Or(transport.SSHPort)),
		User:           s.user.Value,
		ConnectTimeout: s.connectTimeout.Or(defaultConnectTimeout),
		Credentials: sshauth.Credentials{
			PrivateKey: s.privateKey.Value, PrivateKeyFile: s.privateKeyFile.Value, Passphrase: s.passphrase.Value,
			Certificate: s.certificate.Value, Password: s.password.Value,
			Agent: s.agent.Or(noneNamed), UsualFiles: noneNamed && !s.agent.Value,
		},
		Trust: sshauth.Trust{
			HostKeys: strings.Join(s.hostKeys.Value, "\n"), KnownHostsFile: s.knownHostsFile.Or(sshauth.DefaultKnownHosts), FirstUse: s.firstUse.Value,
		},
	}
	if s.user.Absent() {
		hop.User = localUser()
	}
	if first {
		hop.ProxyCommand, hop.ProxyURL = s.proxyCommand.Value, s.proxyURL.Value
	}
	return hop
}

// localUser is empty if this process has no name, and the login then says so.
var localUser = sync.OnceValue(func() string {
	current, err := user.Current()
	if err != nil {
		return ""
	}
	// Windows puts the domain first.
	return current.Username[strings.LastIndexByte(current.Username, '\\')+1:]
})

// routeTo returns the way to the machine on or from which a host is judged.
func (c *Check) routeTo(h host, firstKeys map[string]string) transport.Route {
	route := append(transport.Route(nil), c.bastions...)
	if h.bastion > 0 {
		route = route[:h.bastion]
	} else if c.login != nil {
		route = append(route, *c.login)
		route[len(route)-1].Address = h.address
	}
	holdToFirstKeys(route, firstKeys)
	return route
}

func holdToFirstKeys(route transport.Route, firstKeys map[string]string) {
	for i := range route {
		route[i].Trust.FirstKey = firstKeys[route[:i+1].Place()]
	}
}

// describeRoute says how hosts are reached, for a message.
func (c *Check) describeRoute() string {
	var names []string
	for i, hop := range c.bastions {
		if len(c.hosts) == 1 && c.hosts[0].bastion == i+1 {
			break
		}
		names = append(names, hop.Name())
	}
	switch {
	case len(names) == 0 && len(c.bastions) > 0:
		return "the bastion"
	case len(names) == 1:
		return "through bastion " + names[0]
	case len(names) > 1:
		return "through bastions " + strings.Join(names, ", then ")
	case len(c.hosts) == 1 && c.hosts[0].address.Host == "":
		return ""
	}
	return "with no bastion"
}

// Route identifies what decides, besides the check's own arguments, where it runs
// and as whom: the provider block, or for a local command the working directory.
// It holds no secret.
func (c *Check) Route() string {
	var parts []string
	for _, hop := range c.routeTo(host{}, nil) {
		parts = append(parts, hop.User, hop.Address.String(), hop.ProxyCommand)
		if proxy, err := transport.ParseProxyURL(hop.ProxyURL); err == nil {
			parts = append(parts, proxy.Host)
		}
	}
	if c.login != nil {
		parts = append(parts, c.login.Address.String())
	} else if len(c.hosts) == 1 && c.hosts[0].address.Host == "" {
		dir, _ := os.Getwd()
		parts = append(parts, dir)
	}
	return strings.Join(parts, "\n")
}
