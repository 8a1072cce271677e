// Package connection reads the blocks that say which machines a check judges and
// how they are reached, and turns them into targets and a route.
package connection

import (
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh"
)

// Reader is a check's block, with its bastions read.
type Reader struct {
	*args.Block
	defaults    Defaults
	direct      args.Arg[bool]
	ownBastions args.Arg[[]sshSettings]
	bastions    ssh.Route
}

// NewReader reads the route from the machine that runs Terraform to the last bastion.
func NewReader(b *args.Block, defaults Defaults) Reader {
	r := Reader{Block: b, defaults: defaults}
	r.ownBastions = readBastions(b, inCheck, "A jump host. List several in order, starting from the machine that runs Terraform. "+
		"These blocks replace all of the provider's bastions, and take the arguments that they leave unset from the provider's `ssh` block. "+
		"A network check connects, and resolves names, from the last bastion.")
	r.direct = b.Bool("direct", "Connects without the bastions of the provider block.").Default(false)
	if r.direct.Value {
		args.Forbid("with direct = true", r.ownBastions)
		return r
	}
	bastions := args.Inherit(r.ownBastions, defaults.bastions)
	if !bastions.Absent() {
		r.needDefaults()
	}
	base := defaults.ssh
	base.port, base.password = args.Arg[int]{}, args.Arg[string]{}
	for i, bastion := range bastions.Value {
		hop := bastion.over(base).hop(i == 0)
		hop.Bastion = true
		r.bastions = append(r.bastions, hop)
	}
	return r
}

// needDefaults keeps the check from running until the provider block is known.
// A bastion that is not known yet must never become a direct connection.
func (r Reader) needDefaults() {
	if r.defaults.Incomplete {
		r.Await()
	}
}

// HasBastion reports whether the check is known to go through a bastion.
func (r Reader) HasBastion() bool { return r.direct.Known() && len(r.bastions) > 0 }

// InheritsBastion reports whether it does so without saying so itself.
func (r Reader) InheritsBastion() bool {
	return r.HasBastion() && args.AllAbsent(r.direct, r.ownBastions)
}

// hostLogin returns the last hop to a checked host, with only a port for an address.
func (r Reader) hostLogin(own sshSettings) ssh.Hop {
	r.needDefaults()
	if r.HasBastion() {
		args.Forbid("behind a bastion, since a proxy carries only the first hop. Move it to the first bastion block",
			own.proxyCommand, own.proxyURL)
	}
	return own.over(r.defaults.ssh).hop(len(r.bastions) == 0)
}
