package inventory

import (
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args/usertext"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh/sshauth"
)

// Config is a configured validate_inventory.
type Config struct {
	targets        []Target
	knownHostsPath string
}

// Read reads a configuration. It may be described only if the reading is complete and
// has no problems.
func Read(b *args.Block, defaults connection.Defaults) Config {
	onward := connection.NewReader(b, defaults).ReadOnward("How to log in to the targets. What it leaves unset comes from the provider's `ssh` block. " +
		"The results name `private_key_file`, and leave out every key and password that is given as text.")
	return Config{
		targets: Routed(onward, ReadTargets(b, "A machine to describe.").Value),
		knownHostsPath: b.Word("known_hosts_path", "Where you save the `known_hosts` result. The other results then refer to that file, "+
			"which serverspec and OpenSSH before 8.5 need in order to use `host_keys`. By default they hold those keys themselves.").
			Check(args.IsPath("Give the text of host keys as host_keys")).Value,
	}
}

// Describe returns the results. It reads known_hosts_file, and contacts nobody.
func (i Config) Describe() (Texts, error) {
	return Describe(i.targets, Place{Trust: i.trust, KeyFile: lastingPath})
}

func (i Config) trust(route ssh.Route) (trust Trust, err error) {
	hop := route[len(route)-1]
	file := i.knownHostsPath
	if hop.Trust.HostKeys == "" && !strings.EqualFold(hop.Trust.KnownHostsFile, sshauth.NoKnownHosts) {
		// It is named and not copied, so that the results are the same on every machine.
		file, trust.AcceptNew = hop.Trust.KnownHostsFile, hop.Trust.FirstUse
	} else if trust.Known, err = sshauth.Export(hop.Trust, hop.Address.String(), new(sshauth.FirstKey)); err != nil {
		return trust, err
	}
	if file != "" {
		trust.File, err = lastingPath(file)
	}
	return trust, err
}

// lastingPath leaves ~ for ssh to expand, as whoever runs it.
func lastingPath(path string) (string, error) {
	if strings.HasPrefix(path, "~/") {
		return path, nil
	}
	return usertext.AbsolutePath(path)
}
