package inventory

import (
	"context"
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
	onward := connection.NewReader(b, defaults).ReadOnward("How to log in to the targets. Arguments that are unset here come from the " +
		"provider's `ssh` block. The results hold the path in `private_key_file`, but never the text of a private key or a password.")
	return Config{
		targets: Routed(onward, ReadTargets(b, "A machine to put in the results. Repeat the block for each machine.").Value),
		knownHostsPath: b.Word("known_hosts_path", "The path at which you save the `known_hosts` result. The other results then refer to that "+
			"file, which serverspec and OpenSSH before 8.5 need in order to use `host_keys`. By default the results hold those keys themselves.").
			Check(args.IsPath("Give the text of host keys as host_keys")).Value,
	}
}

// Describe returns the results. It reads config_file and known_hosts_file, and contacts nobody.
func (i Config) Describe() (Texts, error) {
	targets, err := Resolved(context.Background(), new(ssh.Resolver), nil, i.targets)
	if err != nil {
		return Texts{}, err
	}
	return Describe(targets, Place{Trust: i.trust, KeyFile: lastingPath})
}

func (i Config) trust(route ssh.Route) (trust Trust, err error) {
	hop := route[len(route)-1]
	files := hop.Trust.Files()
	known, err := sshauth.Export(hop.Trust, hop.Address.String(), new(sshauth.FirstKey))
	switch {
	case hop.Trust.HostKeys+hop.Trust.OtherKeys == "" && len(files) > 0:
		// They are named and not copied, so that the results are the same on every machine. They need not exist yet.
		trust.AcceptNew = hop.Trust.FirstUse && !known.Signed
	case err != nil:
		return trust, err
	case i.knownHostsPath == "":
		return Trust{Known: known}, nil
	default:
		trust.Known, files = known, []string{i.knownHostsPath}
	}
	for n, file := range files {
		if files[n], err = lastingPath(file); err != nil {
			return trust, err
		}
	}
	trust.File, trust.MoreFiles = files[0], files[1:]
	return trust, nil
}

// lastingPath leaves ~ for ssh to expand, as whoever runs it.
func lastingPath(path string) (string, error) {
	if strings.HasPrefix(path, "~/") {
		return path, nil
	}
	return usertext.AbsolutePath(path)
}
