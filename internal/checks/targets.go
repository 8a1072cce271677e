package checks

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args/usertext"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/inventory"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
)

// targetBlock is a machine that other tools are told about.
type targetBlock struct {
	name     args.Arg[string] // With its default as the value.
	groups   []string
	vars     map[string]string
	address  transport.Address
	user     args.Arg[string]
	hostKeys args.Arg[[]string]
}

func readTargets(b *args.Block, doc string) args.Arg[[]targetBlock] {
	targets := args.Many(b, "target", doc, readTarget)
	members := map[string][]string{}
	for _, target := range targets.Value {
		for _, group := range target.groups {
			members[group] = append(members[group], target.name.Value)
		}
	}
	taken := map[string]bool{}
	for _, target := range targets.Value {
		name := target.name.Value
		switch {
		case name == "":
		case taken[strings.ToLower(name)]:
			target.name.Reject("is the same as an earlier target's. It defaults to the host, and letter case does not count.")
		case slices.ContainsFunc(members[name], func(member string) bool { return member != name && member != "" }):
			target.name.Reject("is also a group of other targets, and Ansible would take it for this target alone.")
		}
		taken[strings.ToLower(name)] = true
	}
	return targets
}

func readTarget(b *args.Block) targetBlock {
	host := args.Parse(b.Text("host", "The machine's name or IP address, or `host:port`, or `[v6]:port`.").Required(), transport.ParseAddress)
	t := targetBlock{
		address: host.Value,
		name: args.Parse(b.Word("name", "What `ssh` and Ansible call it: letters, digits, `_`, `.` and `-`. "+
			"Defaults to the host, without its port, and with `_` for each colon of an IPv6 address."), asInventoryName),
		groups: args.ParseEach(b.List("groups", "The Ansible groups that it belongs to. By default it has none."), asInventoryName).Value,
		vars: args.CheckEntries(b.Map("vars", "Its Ansible variables. They are strings, and are never evaluated as templates. "+
			"They are stored in state, so they must hold no secret."), checkHostVar).Value,
		user:     b.Word("user", "The user to log in as. Defaults to the `ssh` block's.").Check(inventory.CheckUser),
		hostKeys: readHostKeys(b, "The only host keys to accept from it, in place of the `ssh` block's `host_keys`."),
	}
	if t.name.Absent() {
		t.name.Value = strings.NewReplacer(":", "_", "%", "_").Replace(t.address.Host)
	}
	return t
}

var inventoryName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]*$`)

func asInventoryName(text string) (string, error) {
	switch name := strings.TrimSpace(text); {
	case !inventoryName.MatchString(name):
		return "", errors.New("must be letters, digits, _, . and -, and start with neither . nor -, since ssh and Ansible take other characters for patterns")
	case name == "all" || name == "ungrouped":
		return "", errors.New("must not be all or ungrouped, which are Ansible's own groups")
	default:
		return name, nil
	}
}

var passwordVar = regexp.MustCompile(`^ansible_(\w+_)?(pass|password|passphrase|private_key)$`)

func checkHostVar(name, _ string) error {
	switch {
	case !variableName.MatchString(name):
		return fmt.Errorf("has the key %q, which Ansible does not allow: use letters, digits and underscores, and no digit first", name)
	case slices.Contains(inventory.ConnectionVars, name):
		return fmt.Errorf("has the key %q, which is set from host, user and the ssh and bastion blocks", name)
	case passwordVar.MatchString(name):
		return fmt.Errorf("has the key %q, whose value would be written to state and to disk. Have Ansible read it from an environment variable, such as one of secret_environment", name)
	}
	return nil
}

// way leads to targets from the machine that runs Terraform.
type way struct {
	bastions transport.Route
	login    transport.Hop // It lacks the address.
}

// findBastions marks the hosts that are bastions of the way, so that a bastion
// is not asked to dial itself. A host with no port of any kind fits any port.
func (w way) findBastions(hosts []host, port args.Arg[int]) []host {
	for i, h := range hosts {
		hosts[i].bastion = 1 + slices.IndexFunc(w.bastions, func(bastion transport.Hop) bool {
			return h.address.OrPort(port.Or(bastion.Address.Port)) == bastion.Address
		})
	}
	return hosts
}

// from returns the rest of the way from one of a check's hosts.
func (w way) from(h host) way {
	if h.address.Host == "" {
		return w
	}
	w.login.ProxyCommand, w.login.ProxyURL = "", ""
	if h.bastion == 0 {
		return way{login: w.login}
	}
	return way{bastions: w.bastions[h.bastion:], login: w.login}
}

func (w way) to(blocks []targetBlock) []inventory.Target {
	targets := make([]inventory.Target, len(blocks))
	for i, block := range blocks {
		hop := w.login
		hop.Address, hop.User = block.address.OrPort(hop.Address.Port), block.user.Or(hop.User)
		if len(block.hostKeys.Value) > 0 {
			hop.Trust.HostKeys = strings.Join(block.hostKeys.Value, "\n")
		}
		targets[i] = inventory.Target{Name: block.name.Value, Groups: block.groups, Vars: block.vars, Route: append(slices.Clip(w.bastions), hop)}
	}
	return targets
}

func (w way) hops() []transport.Hop { return append(slices.Clip(w.bastions), w.login) }

// absolutePath returns a path that holds in any working directory.
func absolutePath(path string) (string, error) {
	path, err := usertext.ExpandHome(path)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}
