package facts

import (
	"errors"
	"slices"
	"strings"
)

// savedTables are those of iptables.
type savedTables struct {
	shared  []*firewallTable // They are kept in nftables, so nft lists them too.
	legacy  []*firewallTable
	partial bool // It said that only nft can show some.
}

var iptablesTopic = topic[savedTables]{
	source: source{function: "list_iptables", code: firewallScript},
	read: func(r reply) ([]answer[savedTables], error) {
		const onNftables = "(nf_tables)"
		first, legacyNames, legacy := r.next(), r.next(), r.next()
		program := r.group + "tables-save"
		if err := firewallFailure(legacyNames, "cat"); err != nil {
			return nil, notInstalledIfMissing(err, "cat")
		}
		var saved savedTables
		var err error
		if legacyNames.text != "" {
			if strings.Contains(legacy.text, onNftables) || legacy.text == "" && legacy.status == 0 {
				legacy.status = statusNotFound
			}
			if saved.legacy, err = parseSaved(legacy, program, r.group); err != nil {
				return nil, notInstalledIfMissing(err, r.group+"tables-legacy-save")
			}
		}
		saved.partial = strings.Contains(first.text, "is incompatible")
		if first.status != 0 || strings.Contains(first.text, onNftables) {
			saved.shared, err = parseSaved(first, program, r.group)
		}
		if errors.Is(err, ErrMissing) && saved.legacy != nil {
			err = nil
		}
		return only(saved), err
	},
}

func notInstalledIfMissing(err error, program string) error {
	if errors.Is(err, ErrMissing) {
		return notInstalled(program)
	}
	return err
}

var savedComment = lazyPattern(` -m comment --comment \S+`)

func parseSaved(output record, program, prefix string) (tables []*firewallTable, _ error) {
	if err := firewallFailure(output, program); err != nil {
		return nil, err
	}
	var table *firewallTable
	for _, line := range output.lines() {
		words := strings.Fields(savedComment().ReplaceAllString(quotedText().ReplaceAllString(line, `""`), ""))
		switch {
		case len(words) == 0 || line[0] == '#' || line == "COMMIT":
		case line[0] == '*':
			table = &firewallTable{name: prefix + " " + line[1:], objects: map[string]*firewallObject{}}
			tables = append(tables, table)
		case table != nil && line[0] == ':' && len(words) >= 2:
			if chain := table.object(words[0][1:]); words[1] == "-" {
				chain.listing = "-N " + words[0][1:] + "\n"
			} else {
				chain.listing, chain.hook = "-P "+words[0][1:]+" "+words[1]+"\n", strings.ToLower(words[0][1:])
				chain.policy = savedRule(table, "-j", words[1]).fate
			}
		case table != nil && words[0] == "-A" && len(words) >= 2:
			chain := table.object(words[1])
			chain.listing += line + "\n"
			if at := slices.IndexFunc(words, func(word string) bool { return word == "-j" || word == "-g" }); at >= 0 && at+1 < len(words) {
				if chain.refers = append(chain.refers, words[at+1]); at == 2 {
					chain.rules = append(chain.rules, savedRule(table, words[at], words[at+1]))
				}
			}
		default:
			return nil, unexpected(program, line)
		}
	}
	return tables, nil
}

func savedRule(table *firewallTable, option, target string) firewallRule {
	switch {
	case table.objects[target] != nil && option == "-g":
		return firewallRule{goes, target}
	case table.objects[target] != nil:
		return firewallRule{jumps, target}
	}
	switch target {
	case "ACCEPT":
		return firewallRule{fate: accepted}
	case "DROP", "REJECT":
		return firewallRule{fate: dropped}
	case "RETURN":
		return firewallRule{fate: returned}
	case "LOG", "NFLOG", "ULOG", "AUDIT", "TRACE", "MARK", "CONNMARK", "SECMARK", "CONNSECMARK", "CT", "NOTRACK", "SET", "TOS", "DSCP", "TTL", "HL":
		return firewallRule{}
	}
	return firewallRule{fate: unclear}
}
