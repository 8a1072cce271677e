package inventory

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args/usertext"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh/sshauth"
)

// TargetBlock is a machine that other tools are told about.
type TargetBlock struct {
	name     args.Arg[string] // With its default as the value.
	groups   []string
	vars     map[string]string
	address  transport.Address
	hostText string // As the user wrote it.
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
	host := b.Text("host", "The machine's name or IP address. To give a port, write `host:port`, or `[address]:port` for IPv6.").Required()
	t := TargetBlock{
		address: args.Parse(host, transport.ParseAddress).Value, hostText: host.Value,
		name: args.Parse(b.Word("name", "The name by which `ssh` and Ansible know the machine. It may hold letters, digits, `_`, `.` and `-`. "+
			"Defaults to the host, without its port, and with `_` for each colon of an IPv6 address."), asInventoryName),
		groups: args.ParseEach(b.List("groups", "The Ansible groups that the machine is in. By default there are none."), asInventoryName).Value,
		vars: args.CheckEntries(b.Map("vars", "The machine's Ansible variables. They are strings, and are never evaluated as templates. "+
			"They are stored in state, so they must hold no secret."), checkHostVar).Value,
		user:     b.Word("user", "The user to log in as. Defaults to `user` in the `ssh` block.").Check(CheckUser),
		hostKeys: connection.ReadHostKeys(b, "The only host keys to accept from this machine. They replace `host_keys` in the `ssh` block."),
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
		return "", errors.New("must be letters, digits, _, . and -, and start with neither . nor -, " +
			"since ssh and Ansible take other characters for patterns")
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
		return fmt.Errorf("has the key %q, whose value would be written to state and to disk. "+
			"Have Ansible read it from an environment variable, such as one of secret_environment", name)
	}
	return nil
}

// Routed returns the targets at the end of a route.
func Routed(onward connection.Onward, blocks []TargetBlock) []Target {
	targets := make([]Target, len(blocks))
	for i, block := range blocks {
		hop := onward.Login.At(block.address.OrPort(onward.Login.Address.Port), block.hostText)
		hop.User = block.user.Or(hop.User)
		if len(block.hostKeys.Value) > 0 {
			hop.Trust.HostKeys = strings.Join(block.hostKeys.Value, "\n")
		}
		targets[i] = Target{Name: block.name.Value, Groups: block.groups, Vars: block.vars, Route: append(slices.Clip(onward.Bastions), hop)}
	}
	return targets
}

// maxQueries at once keep the processors busy with "ssh -G".
const maxQueries = 16

// Resolved applies config_file to targets whose routes continue another, which may be empty and is resolved already.
func Resolved(ctx context.Context, resolver *ssh.Resolver, before ssh.Route, targets []Target) ([]Target, error) {
	resolved := slices.Clone(targets)
	queries, ctx := errgroup.WithContext(ctx)
	queries.SetLimit(maxQueries)
	for i, target := range targets {
		queries.Go(func() error {
			whole, err := resolver.Resolve(ctx, slices.Concat(before, target.Route))
			if err != nil {
				return fmt.Errorf("target %s: %w", target.Name, err)
			}
			resolved[i].Route = whole[len(before):]
			return nil
		})
	}
	err := queries.Wait()
	return resolved, err
}

// Logins returns one hop for each different set of credentials on the routes that [Resolved] gives. If config_file
// cannot be read it is left out, and the login reports that.
func Logins(ctx context.Context, resolver *ssh.Resolver, before ssh.Route, targets []Target) (logins []ssh.Hop) {
	if resolved, err := Resolved(ctx, resolver, before, targets); err == nil {
		targets = resolved
	}
	seen := map[sshauth.Credentials]bool{}
	for _, target := range targets {
		for _, hop := range target.Route {
			if !seen[hop.Credentials] {
				seen[hop.Credentials] = true
				logins = append(logins, hop)
			}
		}
	}
	return logins
}
