package facts

import (
	"regexp"
	"strings"
	"sync"
)

var nftablesTopic = topic[[]*firewallTable]{
	source: source{function: "list_nftables", code: firewallScript},
	read: func(r reply) ([]answer[[]*firewallTable], error) {
		output := r.next()
		if err := firewallFailure(output, "nft"); err != nil {
			return nil, err
		}
		return each(r.keys, func(family string) ([]*firewallTable, error) { return parseNftables(output.lines(), Family(family)) }), nil
	},
}

var (
	quotedText   = lazyPattern(`"(?:[^"\\]|\\.)*"`)
	nftHook      = lazyPattern(`^type \w+ hook (\w+) .*; policy (accept|drop);`)
	nftReference = lazyPattern(`\b(?:jump|goto) ([^\s,}]+)|(@[^\s,}]+)`)
	// nftNoCondition matches what neither selects packets nor decides about them.
	nftNoCondition = lazyPattern(`\b(counter( name ""| packets \d+ bytes \d+)?|comment ""|` +
		`log( (prefix|level|group|snaplen|queue-threshold) \S+| flags (all|skuid|ether|(tcp|ip) \S+))*)( |$)`)
)

func lazyPattern(source string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
}

// parseNftables returns the tables that see a family's packets. nft indents each level by one tab.
func parseNftables(lines []string, family Family) (tables []*firewallTable, _ error) {
	var table *firewallTable
	var object *firewallObject
	for _, line := range lines {
		text := strings.TrimLeft(line, "\t")
		words := strings.Fields(text)
		switch depth := len(line) - len(text); {
		case len(words) == 0 || depth == 0 && (text == "}" || words[0] == "#"):
		case depth == 0 && words[0] == "table" && len(words) >= 4:
			table, object = &firewallTable{name: words[1] + " " + words[2], objects: map[string]*firewallObject{}}, nil
			if words[1] == "inet" || words[1] == family.prefix() {
				tables = append(tables, table)
			}
		case depth == 0 || table == nil:
			return nil, unexpected("nft", line)
		case depth == 1 && words[0] == "flags":
			table.dormant = strings.Contains(text, "dormant")
		case depth == 1 && len(words) >= 3 && words[2] == "{":
			if words[0] != "chain" {
				words[1] = "@" + words[1]
			}
			object = table.object(words[1])
			object.listing = text + "\n"
		case object != nil:
			object.addNftLine(text, depth, family)
		}
	}
	return tables, nil
}

func (o *firewallObject) addNftLine(text string, depth int, family Family) {
	o.listing += strings.Repeat("\t", depth-1) + text + "\n"
	plain := quotedText().ReplaceAllString(text, `""`)
	for _, names := range nftReference().FindAllStringSubmatch(plain, -1) {
		o.refers = append(o.refers, names[1]+names[2])
	}
	if base := nftHook().FindStringSubmatch(plain); base != nil {
		o.hook, o.policy = base[1], map[string]fate{"accept": accepted, "drop": dropped}[base[2]]
	} else if depth == 2 {
		o.rules = append(o.rules, parseNftRule(plain, family))
	}
}

func parseNftRule(text string, family Family) firewallRule {
	everywhere, icmp := "0.0.0.0/0 ", "icmp"
	if family == IPv6 {
		everywhere, icmp = "::/0 ", "icmpv6"
	}
	text = nftNoCondition().ReplaceAllString(text, "")
	ip := family.prefix()
	for _, always := range []string{"meta nfproto " + string(family) + " ", ip + " saddr " + everywhere, ip + " daddr " + everywhere} {
		text = strings.TrimPrefix(text, always)
	}
	switch words := append(strings.Fields(text), "", "", ""); words[0] {
	case "accept":
		return firewallRule{fate: accepted}
	case "drop":
		return firewallRule{fate: dropped}
	case "reject": // One that answers with a TCP reset, or with the other family's ICMP, is only for such packets.
		if words[2] == "" || words[2] == "icmpx" || words[2] == icmp {
			return firewallRule{fate: dropped}
		}
	case "return":
		return firewallRule{fate: returned}
	case "jump":
		return firewallRule{jumps, words[1]}
	case "goto":
		return firewallRule{goes, words[1]}
	case "queue":
		return firewallRule{fate: unclear}
	}
	return firewallRule{}
}
