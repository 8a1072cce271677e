package connection

import (
	"context"
	"fmt"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
)

const maxHosts = 10_000

// TargetKind says what stands behind a target's name.
type TargetKind uint8

// The kinds of target.
const (
	Remote  TargetKind = iota // The machine at Address.
	Local                     // The machine that runs Terraform.
	Implied                   // The check finds its address, as of a DNS resolver.
)

// Target is one machine that a check judges.
type Target struct {
	Name    string // As the user wrote it.
	Kind    TargetKind
	Address transport.Address // Of a Remote one.
	bastion int               // If it is one of the check's bastions, its place among them, from 1.
}

// Targets are the machines that a check judges, and how they are reached.
type Targets struct {
	List  []Target
	Known bool // List is final.
	Route Route
	// LoggedIn is set if the check runs on its targets. Otherwise it dials them.
	LoggedIn bool
	// Discover, in place of List, finds the targets afresh as the check goes on.
	// Their names tell them apart. An error, such as that there are too few, keeps
	// the gate shut until a later call succeeds.
	Discover func(context.Context, *Session) ([]Target, error)
	// Selection says in a label what Discover finds.
	Selection string
	// End, if set, is called when a run ends, to close what Discover and Route opened for it.
	End func(*Session)
	// Forwarded is set if the targets are pods. A port-forward carries only TCP, and cannot prove a port unreachable.
	Forwarded bool
}

// Label completes a default label: "port 22" becomes "port 22 on 6 hosts".
func (t Targets) Label(what string) string {
	switch {
	case t.Discover != nil:
		return what + " on " + t.Selection
	case len(t.List) != 1:
		return fmt.Sprintf("%s on %d hosts", what, len(t.List))
	case t.List[0].Kind == Local:
		return what + " on this machine"
	}
	return what + " on " + t.List[0].Name
}

func parseTarget(text string) (Target, error) {
	address, err := transport.ParseAddress(text)
	return Target{Name: strings.TrimSpace(text), Address: address}, err
}

// ReadHostList reads a list of hosts. An empty one fails only at apply: it is
// what a fleet scaled to nothing gives, and that must not block a destroy.
func ReadHostList(b *args.Block, name, doc string) args.Arg[[]Target] {
	list := args.ParseEach(b.List(name, doc).Check(func(names []string) error {
		if len(names) > maxHosts {
			return fmt.Errorf("has %d items, and the limit is %d. Split them among several checks", len(names), maxHosts)
		}
		return nil
	}), parseTarget)
	if list.Given() && len(list.Value) == 0 {
		list.RejectAtApply("is empty, so there is nothing to check. To skip the check, use count or for_each.")
	}
	return list
}

// readHosts reads host and hosts as one argument.
func readHosts(b *args.Block, doc string) args.Arg[[]Target] {
	doc += " Give a name or an IP address, with or without a port: `db.internal`, `10.0.1.7:2222` or `[fd00::7]:22`."
	one := args.Parse(b.Text("host", doc), func(text string) ([]Target, error) {
		parsed, err := parseTarget(text)
		return []Target{parsed}, err
	})
	many := ReadHostList(b, "hosts", "A list of hosts to check, in place of `host`. Each is retried separately. "+
		"A host that is listed twice counts once.")
	if one.Given() && many.Given() {
		return many.Reject("cannot be used with host. Put them all in hosts.")
	}
	if many.Given() {
		return many
	}
	return args.Inherit(one, many)
}

// distinct returns each target once. Those with no port get port.
func distinct(targets []Target, port int) (list []Target) {
	seen := map[transport.Address]bool{}
	for _, target := range targets {
		if target.Address = target.Address.OrPort(port); !seen[target.Address] {
			seen[target.Address] = true
			list = append(list, target)
		}
	}
	return list
}
