package facts

import (
	"cmp"
	_ "embed"
	"errors"
	"slices"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// Family is a version of IP, in the word that users write.
type Family string

// The families that a firewall filters.
const (
	IPv4 Family = "ipv4"
	IPv6 Family = "ipv6"
)

// Filter is all that a firewall does at one hook for one family.
type Filter struct {
	// Drops says what becomes of a packet that no rule singles out.
	Drops State
	// Listing has the chains at the hook and all that they refer to, as their programs print
	// them. It is empty if there are none.
	Listing string
}

// fate is what a rule does to every packet that reaches it.
type fate uint8

const (
	goesOn fate = iota // Also of a rule that matches only some.
	accepted
	dropped
	returned
	jumps
	goes
	unclear
)

type firewallRule struct {
	fate   fate
	target string // The chain that it jumps or goes to.
}

// firewallObject is a chain, set or map.
type firewallObject struct {
	listing string
	refers  []string // To other objects of its table.
	hook    string   // Empty unless it is a base chain.
	policy  fate
	rules   []firewallRule
}

type firewallTable struct {
	name    string
	dormant bool
	order   []string
	objects map[string]*firewallObject
}

func (t *firewallTable) object(name string) *firewallObject {
	if t.objects[name] == nil {
		t.order, t.objects[name] = append(t.order, name), &firewallObject{}
	}
	return t.objects[name]
}

// follow returns the fate of a packet that matches no condition. known is by chain.
func (t *firewallTable) follow(chain string, known map[string]fate) (result fate) {
	if result, found := known[chain]; found || t.objects[chain] == nil {
		return cmp.Or(result, unclear)
	}
	known[chain] = unclear // The kernel allows no loop.
	defer func() { known[chain] = result }()
	for _, rule := range t.objects[chain].rules {
		switch rule.fate {
		case goesOn:
		case jumps, goes:
			if result := t.follow(rule.target, known); result != returned || rule.fate == goes {
				return result
			}
		default:
			return rule.fate
		}
	}
	return returned
}

// listing returns the named objects and all that they refer to.
func (t *firewallTable) listing(names []string) string {
	reached := map[string]bool{}
	for ; len(names) > 0; names = names[1:] {
		if object := t.objects[names[0]]; object != nil && !reached[names[0]] {
			reached[names[0]], names = true, append(names, object.refers...)
		}
	}
	var text strings.Builder
	for _, name := range t.order {
		if reached[name] {
			text.WriteString(t.objects[name].listing)
		}
	}
	return text.String()
}

// Firewall returns what nftables and iptables do at the hook "input", "forward" or "output".
func (q *Query) Firewall(family Family, hook string) Fact[Filter] {
	nft, iptables := nftablesTopic.ask(q, "", string(family)), iptablesTopic.ask(q, family.prefix(), "")
	return func(a *Answers) (Filter, error) {
		native, nftErr := nft(a)
		saved, savedErr := iptables(a)
		switch {
		case errors.Is(nftErr, ErrMissing) && errors.Is(savedErr, ErrMissing):
			return Filter{}, notInstalled("nft or " + family.prefix() + "tables-save")
		case nftErr != nil && !errors.Is(nftErr, ErrMissing):
			return Filter{}, nftErr
		case savedErr != nil && !errors.Is(savedErr, ErrMissing):
			return Filter{}, savedErr
		case nftErr != nil && saved.partial:
			return Filter{}, notInstalled("nft")
		}
		return combineFilters(native, saved, hook), nil
	}
}

func (f Family) prefix() string {
	if f == IPv6 {
		return "ip6"
	}
	return "ip"
}

// combineFilters judges as the kernel does: a packet passes only if every base chain accepts it.
func combineFilters(native []*firewallTable, saved savedTables, hook string) Filter {
	var filter Filter
	fates := map[fate]bool{}
	for _, table := range slices.Concat(native, saved.shared, saved.legacy) {
		sameName := func(other *firewallTable) bool { return other.name == table.name }
		asNative, asSaved := slices.IndexFunc(native, sameName), slices.IndexFunc(saved.shared, sameName)
		if !slices.Contains(saved.legacy, table) && asNative >= 0 && native[asNative].dormant {
			continue
		}
		var bases []string
		for _, name := range table.order {
			if table.objects[name].hook != hook {
				continue
			}
			bases = append(bases, name)
			// nft does not show all that the extensions of iptables do.
			if slices.Contains(native, table) && asSaved >= 0 && saved.shared[asSaved].objects[name] != nil {
				continue
			}
			result := table.follow(name, map[string]fate{})
			if result == returned {
				result = table.objects[name].policy
			}
			fates[result] = true
		}
		filter.Listing += table.listing(bases)
	}
	switch {
	case fates[dropped]:
		filter.Drops = stateOf(true, "drop")
	case fates[unclear]:
		filter.Drops.Err = errors.New("a rule hands every packet to a queue or an extension, so the rules do not say what becomes of it")
	case filter.Listing == "":
		filter.Drops = stateOf(false, "accept, with no chain")
	default:
		filter.Drops = stateOf(false, "accept")
	}
	return filter
}

//go:embed scripts/firewall.sh
var firewallScript string

// firewallFailure gives [ErrMissing] for a program that is not installed, or whose part of the kernel is not.
func firewallFailure(output record, program string) error {
	switch {
	case output.status == statusNotFound || output.status > 0 && strings.Contains(output.text, ": Protocol not supported"):
		return ErrMissing
	case output.status != 0 && (strings.Contains(output.text, "not permitted") || strings.Contains(output.text, "Permission denied")):
		return verdict.Advise("only root can list the firewall", sudoHint)
	}
	return output.check(program)
}

// HasIPv6 reports whether any interface has an IPv6 address.
func (q *Query) HasIPv6() Fact[bool] { return ipv6Topic.ask(q, "", "") }

var ipv6Topic = topic[bool]{
	source: source{function: "has_ipv6", code: firewallScript},
	read: func(r reply) ([]answer[bool], error) {
		output := r.next()
		return only(output.text != ""), output.check("head")
	},
}
