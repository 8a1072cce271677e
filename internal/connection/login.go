package connection

import (
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh"
)

// localName stands for the machine that runs Terraform in results and messages.
const localName = "local"

// loginArguments say where a check runs.
type loginArguments struct {
	hosts args.Arg[[]Target]
	local args.Arg[bool]
	ssh   args.Arg[sshSettings]
}

func readLoginArguments(b *args.Block) loginArguments {
	return loginArguments{
		hosts: readHosts(b, "The machine to log in to. Exactly one of `host`, `hosts` and `local = true` is required."),
		local: b.Bool("local", "Runs the check on the machine that runs Terraform, in place of a host.").Default(false),
		ssh: args.One(b, "ssh", "How to log in to the checked hosts. Arguments that it leaves unset are taken from the provider's `ssh` block. "+
			"It does not apply to bastions.", sshReader(inCheck)),
	}
}

// ReadLoginTargets reads the hosts of a check that runs on them.
func (r Reader) ReadLoginTargets() Targets { return r.sshTargets(readLoginArguments(r.Block)) }

func (r Reader) sshTargets(given loginArguments) Targets {
	if given.local.Value {
		args.Forbid("with local = true", given.ssh, r.ownBastions)
		return localTargets(given)
	}
	return r.loginTargets(given, r.hostLogin(given.ssh.Value))
}

// ReadOnwardTargets is ReadLoginTargets for a check that goes on from its hosts to
// other machines. Its ssh and bastion blocks lead to those too.
func (r Reader) ReadOnwardTargets() (Targets, Onward) {
	given := readLoginArguments(r.Block)
	onward := Onward{Bastions: r.bastions, Login: r.hostLogin(given.ssh.Value)}
	if given.local.Value {
		return localTargets(given), onward
	}
	onward.markBastions(given.hosts.Value, given.ssh.Value.port)
	return r.loginTargets(given, onward.Login), onward
}

func localTargets(given loginArguments) Targets {
	args.Forbid("with local = true", given.hosts)
	return Targets{List: []Target{{Name: localName, Kind: Local}}, Known: true, Route: sshRoute{local: true}, LoggedIn: true}
}

func (r Reader) loginTargets(given loginArguments, login ssh.Hop) Targets {
	if given.local.Known() && given.hosts.Absent() {
		r.Reject("One of host, hosts and local = true is required.")
	}
	return Targets{
		List: distinct(given.hosts.Value, login.Address.Port), Known: given.hosts.Known() && given.local.Known() && r.defaults.Configured,
		Route: sshRoute{bastions: r.bastions, login: &login}, LoggedIn: true,
	}
}
