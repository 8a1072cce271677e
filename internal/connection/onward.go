package connection

import (
	"slices"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh"
)

// Onward leads to machines that other programs log in to, such as a suite's targets.
type Onward struct {
	Bastions ssh.Route
	Login    ssh.Hop // It lacks the address.
}

// ReadOnward reads an ssh block, and returns the route to the machines that it is for.
func (r Reader) ReadOnward(doc string) Onward {
	return Onward{Bastions: r.bastions, Login: r.hostLogin(args.One(r.Block, "ssh", doc, sshReader(inCheck)).Value)}
}

// markBastions marks the targets that are bastions, so that a bastion is not asked
// to dial itself. A target with no port of any kind fits any port.
func (o Onward) markBastions(targets []Target, port args.Arg[int]) {
	for i, target := range targets {
		targets[i].bastion = 1 + slices.IndexFunc(o.Bastions, func(bastion ssh.Hop) bool {
			return target.Address.OrPort(port.Or(bastion.Address.Port)) == bastion.Address
		})
	}
}

// To returns the route from the machine that runs Terraform to one of a check's hosts.
func (o Onward) To(host Target) ssh.Route {
	if host.Kind == Local {
		return nil
	}
	return sshRoute{bastions: o.Bastions, login: &o.Login}.to(host)
}

// From returns what is left of the route from one of a check's hosts.
func (o Onward) From(host Target) Onward {
	if host.Kind == Local {
		return o
	}
	o.Login.ProxyCommand, o.Login.ProxyURL = "", ""
	if host.bastion == 0 {
		return Onward{Login: o.Login}
	}
	return Onward{Bastions: o.Bastions[host.bastion:], Login: o.Login}
}

// Hops returns the bastions, and then the login, which lacks the address.
func (o Onward) Hops() []ssh.Hop { return append(slices.Clip(o.Bastions), o.Login) }
