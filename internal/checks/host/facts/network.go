package facts

import (
	_ "embed"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// Interface is a network interface.
type Interface struct {
	Name      string // Its own, not an alternative one.
	Up        State
	MTU       int
	Addresses []netip.Prefix // Those that are ready for use.
}

// Interface finds one by its name or an alternative name, or gives [ErrMissing].
func (q *Query) Interface(name string) Fact[Interface] {
	return derive(interfaceTopic.ask(q, "", ""), func(byName map[string]*Interface) (Interface, error) {
		if byName[name] == nil {
			return Interface{}, ErrMissing
		}
		return *byName[name], nil
	})
}

//go:embed scripts/network.sh
var networkScript string

// ip is asked since /sys may show another network namespace, and has no addresses.
var interfaceTopic = topic[map[string]*Interface]{
	source: source{function: "list_interfaces", code: networkScript},
	read: func(r reply) ([]answer[map[string]*Interface], error) {
		links, addresses := r.next(), r.next()
		for _, output := range []record{links, addresses} {
			if output.status != 0 || links.text == "" {
				return nil, output.failure("ip")
			}
		}
		byName, byIndex := map[string]*Interface{}, map[string]*Interface{}
		for _, line := range links.lines() {
			fields := ipFields(line)
			mtu, err := strconv.Atoi(after(fields, "mtu"))
			if len(fields) < 3 || err != nil {
				return nil, unexpected("ip", line)
			}
			link := &Interface{Up: linkState(strings.Split(strings.Trim(fields[2], "<>"), ",")), MTU: mtu}
			name := strings.TrimSuffix(fields[1], ":")
			if at := strings.LastIndexByte(name, '@'); at > 0 {
				name = name[:at] // What follows is its parent.
			}
			link.Name, byIndex[fields[0]], byName[name] = name, link, link
			for i, field := range fields[:len(fields)-1] {
				if field == "altname" {
					byName[fields[i+1]] = link
				}
			}
		}
		for _, line := range addresses.lines() {
			fields := ipFields(line)
			if len(fields) < 4 || byIndex[fields[0]] == nil || slices.Contains(fields[4:], "tentative") || slices.Contains(fields[4:], "dadfailed") {
				continue
			}
			if address, err := ParsePrefix(fields[3]); err == nil && strings.HasPrefix(fields[2], "inet") {
				byIndex[fields[0]].Addresses = append(byIndex[fields[0]].Addresses, address)
			}
		}
		return only(byName), nil
	},
}

func linkState(flags []string) State {
	switch {
	case !slices.Contains(flags, "UP"):
		return stateOf(false, "down")
	case slices.Contains(flags, "NO-CARRIER"):
		return State{Text: "set up, but with no carrier"}
	}
	return stateOf(true, "up")
}

// ipFields splits a line of "ip -o", where a backslash stands for a line end.
func ipFields(line string) []string {
	return strings.Fields(strings.NewReplacer("\\ ", " ", "\\\t", " ").Replace(line))
}

// after returns the field that follows a keyword, or "".
func after(fields []string, keyword string) string {
	if i := slices.Index(fields, keyword); i >= 0 && i+1 < len(fields) {
		return fields[i+1]
	}
	return ""
}

// ParsePrefix reads a prefix, or an address as the prefix that holds it alone.
func ParsePrefix(text string) (netip.Prefix, error) {
	if address, err := netip.ParseAddr(text); err == nil {
		return netip.PrefixFrom(address, address.BitLen()), nil
	}
	return netip.ParsePrefix(text)
}

// Route is one next hop of a route.
type Route struct {
	Gateway   netip.Addr // Not valid if the destination is on the link.
	Interface string     // Empty if ip is BusyBox's, and the route has several next hops.
	Dead      bool       // Its link is down.
}

// Routes returns the next hops to exactly a destination, in the main table.
// Blackhole, unreachable and similar entries have none.
func (q *Query) Routes(destination netip.Prefix) Fact[[]Route] {
	family := "-6"
	if destination.Addr().Is4() {
		family = "-4"
	}
	return derive(routeTopic.ask(q, family, ""), func(table map[netip.Prefix][]Route) ([]Route, error) { return table[destination], nil })
}

var routeTopic = topic[map[netip.Prefix][]Route]{
	source: source{function: "list_routes", code: networkScript},
	read: func(r reply) ([]answer[map[netip.Prefix][]Route], error) {
		output := r.next()
		// Until it has had a route, a new network namespace has no table.
		if output.status != 0 && !strings.Contains(output.text, "FIB table does not exist") {
			return nil, output.failure("ip")
		}
		table := map[netip.Prefix][]Route{}
		for _, line := range output.lines() {
			hops := strings.Split(line, "\tnexthop ")
			word, _, _ := strings.Cut(line, " ")
			if word == "default" {
				word = map[string]string{"-4": "0.0.0.0/0", "-6": "::/0"}[r.group]
			}
			destination, err := ParsePrefix(word)
			if err != nil {
				continue // It begins with a type, such as "blackhole".
			}
			for _, hop := range hops[min(1, len(hops)-1):] {
				table[destination] = append(table[destination], parseHop(ipFields(hop)))
			}
		}
		return only(table), nil
	},
}

func parseHop(fields []string) Route {
	via := after(fields, "via")
	if strings.HasPrefix(via, "inet") {
		via = after(fields, via)
	}
	gateway, _ := netip.ParseAddr(via)
	return Route{Gateway: gateway, Interface: after(fields, "dev"), Dead: slices.Contains(fields, "linkdown") || slices.Contains(fields, "dead")}
}
