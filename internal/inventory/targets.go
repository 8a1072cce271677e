package inventory

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args/usertext"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
)

// TargetBlock is a machine that other tools are told about.
type TargetBlock struct {
	name     args.Arg[string] // With its default as the value.
	groups   []string
	vars     map[string]string
	address  transport.Address
	user     args.Arg[string]
	hostKeys args.Arg[[]string]
}

// Name returns what other tools call the target.
func (t TargetBlock) Name() string { return t.name.Value }

// ReadTargets reads the target blocks.
func ReadTargets(b *args.Block, doc string) args.Arg[[]TargetBlock] {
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

func readTarget(b *args.Block) TargetBlock {
	host := args.Parse(b.Text("host", "The machine's name or IP address, or `host:port`, or `[v6]:port`.").Required(), transport.ParseAddress)
	t := TargetBlock{
		address: host.Value,
		name: args.Parse(b.Word("name", "What `ssh` and Ansible call it: letters, digits, `_`, `.` and `-`. "+
			"Defaults to the host, without its port, and with `_` for each colon of an IPv6 address."), asInventoryName),
		groups: args.ParseEach(b.List("groups", "The Ansible groups that it belongs to. By default it has none."), asInventoryName).Value,
		vars: args.CheckEntries(b.Map("vars", "Its Ansible variables. They are strings, and are never evaluated as templates. "+
			"They are stored in state, so they must hold no secret."), checkHostVar).Value,
		user:     b.Word("user", "The user to log in as. Defaults to the `ssh` block's.").Check(CheckUser),
		hostKeys: connection.ReadHostKeys(b, "The only host keys to accept from it, in place of the `ssh` block's `host_keys`."),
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
	case !usertext.VariableName.MatchString(name):
		return fmt.Errorf("has the key %q, which Ansible does not allow: use letters, digits and underscores, and no digit first", name)
	case slices.Contains(ConnectionVars, name):
		return fmt.Errorf("has the key %q, which is set from host, user and the ssh and bastion blocks", name)
	case passwordVar.MatchString(name):
		return fmt.Errorf("has the key %q, whose value would be written to state and to disk. Have Ansible read it from an environment variable, such as one of secret_environment", name)
	}
	return nil
}

// Routed returns the targets at the end of a route.
func Routed(onward connection.Onward, blocks []TargetBlock) []Target {
	targets := make([]Target, len(blocks))
	for i, block := range blocks {
		hop := onward.Login
		hop.Address, hop.User = block.address.OrPort(hop.Address.Port), block.user.Or(hop.User)
		if len(block.hostKeys.Value) > 0 {
			hop.Trust.HostKeys = strings.Join(block.hostKeys.Value, "\n")
		}
		targets[i] = Target{Name: block.name.Value, Groups: block.groups, Vars: block.vars, Route: append(slices.Clip(onward.Bastions), hop)}
	}
	return targets
}
