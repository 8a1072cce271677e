package checks

import (
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/inventory"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh/sshauth"
)

// Inventory is a configured validate_inventory.
type Inventory struct {
	targets        []inventory.Target
	knownHostsPath string
}

// InventoryFields returns the arguments of validate_inventory.
func InventoryFields() []*args.Field {
	return args.Describe(func(b *args.Block) Inventory { return readInventory(b, Defaults{}) })
}

// ReadInventory reads a configuration. It may be described only if the reading
// is complete and has no problems.
func ReadInventory(config args.Value, defaults Defaults) (Inventory, args.Reading) {
	return args.Read(config, func(b *args.Block) Inventory { return readInventory(b, defaults) })
}

func readInventory(b *args.Block, defaults Defaults) Inventory {
	s := &setup{Block: b, check: &Check{}, defaults: defaults}
	s.readRoute()
	ssh := args.One(b, "ssh", "How to log in to the targets. What it leaves unset comes from the provider's `ssh` block. "+
		"The results name `private_key_file`, and leave out every key and password that is given as text.", sshReader(inCheck))
	return Inventory{
		targets: way{bastions: s.check.bastions, login: s.hostLogin(ssh.Value)}.to(readTargets(b, "A machine to describe.").Value),
		knownHostsPath: b.Word("known_hosts_path", "Where you save the `known_hosts` result. The other results then refer to that file, "+
			"which serverspec and OpenSSH before 8.5 need in order to use `host_keys`. By default they hold those keys themselves.").
			Check(isPath("Give the text of host keys as host_keys")).Value,
	}
}

// Describe returns the results. It reads known_hosts_file, and contacts nobody.
func (i Inventory) Describe() (inventory.Texts, error) {
	return inventory.Describe(i.targets, inventory.Place{Trust: i.trust, KeyFile: lastingPath})
}

func (i Inventory) trust(route transport.Route) (trust inventory.Trust, err error) {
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
	return absolutePath(path)
}
