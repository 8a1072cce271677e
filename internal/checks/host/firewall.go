package host

import (
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/host/facts"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/match"
)

type firewallBlock struct {
	policy   args.Arg[string]
	rules    *match.Matcher
	families []facts.Family
	filters  []facts.Fact[facts.Filter] // By family.
	hasIPv6  facts.Fact[bool]           // Nil if a family is given.
}

func readFirewallBlock(b *args.Block, q *facts.Query) factBlock {
	chain := b.Choice("chain", "Which traffic to look at. All the chains at this hook count, in every table and whatever their names.",
		"input", "forward", "output").Default("input")
	family := b.Choice("family", "The version of IP. The default is both, or IPv4 alone on a host that has no IPv6 address.",
		string(facts.IPv4), string(facts.IPv6))
	f := &firewallBlock{policy: b.Choice("policy", "What must happen to a packet that matches no specific rule. A rule that applies to every packet "+
		"decides before the chain's own policy does, and rejecting counts as `drop`.", "drop", "accept")}
	rules := args.One(b, "rules", "Assertions on one listing of the chains and of all the chains and sets that they refer to. "+
		"It is written as `nft -s list ruleset` prints it and, for rules of iptables, also as `iptables -S` does.", match.Read)
	if args.AllAbsent(f.policy, rules) {
		b.Reject("This block asserts nothing. Set policy, or add a rules block.")
	}

	if f.rules, f.families = rules.Value, []facts.Family{facts.Family(family.Value)}; !family.Given() {
		f.families, f.hasIPv6 = []facts.Family{facts.IPv4, facts.IPv6}, q.HasIPv6()
	}
	for _, family := range f.families {
		f.filters = append(f.filters, q.Firewall(family, chain.Value))
	}
	// The rules are gone for an instant while they are reloaded.
	return factBlock{"firewall " + chain.Value, steadyState(true, f.judge)}
}

func (f *firewallBlock) judge(in judging) {
	var listing string
	for i, family := range f.families {
		if family == facts.IPv6 && f.hasIPv6 != nil {
			if has, err := f.hasIPv6(in.answers); err == nil && !has {
				continue
			}
		}
		filter, known := learn(in, f.filters[i])
		if !known {
			return
		}
		if filter.Listing != listing {
			listing += filter.Listing
		}
		if f.policy.Given() {
			in.about(string(family)+" policy").state(filter.Drops, f.policy.Value == "drop", "drop", "accept")
		}
	}
	switch {
	case listing == "":
		in.absent()
		if f.rules != nil {
			in.about("rules").judge(false, "a chain", "none")
		}
	case f.rules != nil:
		findings, _ := f.rules.Judge(in.about("rules").subject, listing)
		in.attempt.Add(findings...)
	}
}
