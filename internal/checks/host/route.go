package host

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/host/facts"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

func readRouteBlock(b *args.Block, q *facts.Query) factBlock {
	destination := b.Word("destination", "The route's exact destination, such as `10.0.0.0/8`. A wider route that covers it does not count. "+
		"`default` means the IPv4 default route, or the IPv6 one if `gateway` is an IPv6 address. With `exists = false` it means both.").Required()
	exists := b.Bool("exists", "Whether there must be such a route. Blackhole and unreachable entries do not count as routes. "+
		"A route whose link is down makes the check fail either way.").Default(true)
	gateway := args.Parse(b.Word("gateway", "Counts only routes through the gateway with this IP address."), parseIP)
	device := b.Word("interface", "Counts only routes that leave by this interface.").Check(checkInterfaceName)

	var tables []facts.Fact[[]facts.Route]
	for _, prefix := range args.Parse(destination, func(text string) ([]netip.Prefix, error) {
		return parseDestination(text, gateway.Value, exists.Value)
	}).Value {
		tables = append(tables, q.Routes(prefix))
	}
	var link facts.Fact[facts.Interface]
	if device.Given() {
		link = q.Interface(device.Value)
	}
	want := describeHop(facts.Route{Gateway: gateway.Value, Interface: device.Value})
	return factBlock{named("route", destination.Value), steadyState(exists.Value, func(in judging) {
		var out facts.Interface // Routes give its own name, where the block may give another.
		if link != nil {
			var err error
			if out, err = link(in.answers); !errors.Is(err, facts.ErrMissing) && !in.told(err) {
				return
			}
		}
		state := facts.State{No: true}
		var hops []string
		for _, table := range tables {
			routes, known := learn(in, table)
			if !known {
				return
			}
			for _, route := range routes {
				if route.Interface == "" && !args.AllAbsent(gateway, device) {
					state.Err = verdict.Advise("ip does not show the route's next hops", "Install iproute2 on the host.")
				}
				hops = append(hops, "one"+describeHop(route))
				if (gateway.Absent() || route.Gateway == gateway.Value) && (device.Absent() || route.Interface == out.Name) {
					state.Yes, state.No = state.Yes || !route.Dead, false
				}
			}
		}
		if state.Text = listed(hops); state.No && state.Err == nil {
			in.absent()
		}
		in.state(state, exists.Value, "one"+want, "none"+want)
	})}
}

func parseDestination(text string, gateway netip.Addr, exists bool) ([]netip.Prefix, error) {
	v4, v6 := netip.PrefixFrom(netip.IPv4Unspecified(), 0), netip.PrefixFrom(netip.IPv6Unspecified(), 0)
	if strings.EqualFold(text, "default") {
		switch {
		case !exists:
			return []netip.Prefix{v4, v6}, nil
		case gateway.Is6():
			return []netip.Prefix{v6}, nil
		}
		return []netip.Prefix{v4}, nil
	}
	prefix, err := facts.ParsePrefix(text)
	switch {
	case err != nil:
		return nil, errors.New(`must be "default", a network such as "10.0.0.0/8", or one IP address`)
	case prefix.Addr().IsUnspecified() && prefix.IsSingleIP():
		return nil, errors.New(`needs its prefix length. For the default route, write "default"`)
	case prefix != prefix.Masked():
		return nil, fmt.Errorf("must be the network's own address, with nothing set after its first %d bits", prefix.Bits())
	}
	return []netip.Prefix{prefix}, nil
}

func describeHop(route facts.Route) (text string) {
	if route.Gateway.IsValid() {
		text += " via " + route.Gateway.String()
	}
	if route.Interface != "" {
		text += " dev " + route.Interface
	}
	if route.Dead {
		text += " (link down)"
	}
	return text
}
