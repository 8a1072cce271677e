package host

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/host/facts"
)

func readPortBlock(b *args.Block, q *facts.Query) factBlock {
	number := b.Port("number", "The port number.").Required()
	listening := b.Bool("listening", "Whether a program must listen on the port. With `false`, none may, "+
		"and if the check has seen a listener, it must stay gone for 15 seconds.").Default(true)
	protocol := b.Choice("protocol", "The protocol. A UDP socket counts as listening unless it is connected to a peer.", "tcp", "udp").
		Default("tcp")
	address := args.Parse(b.Word("address", "The IP address that a listener must be bound to. For `0.0.0.0`, a listener on `::` that also "+
		"accepts IPv4 counts too. With `listening = false`, no listener may accept connections at this address, "+
		"so a listener on all addresses makes the check fail."), parseIP)
	loopbackOnly := b.Bool("loopback_only", "With `true`, every listener must be bound to a loopback address or to the interface `lo`, "+
		"so that other machines cannot reach it. With `false`, at least one listener must not be.")
	needPresence(listening, loopbackOnly)

	subject := fmt.Sprintf("port %d/%s", number.Value, protocol.Value)
	if args.AllAbsent(address, loopbackOnly) {
		fact := q.Listening(protocol.Value, number.Value)
		return factBlock{subject, steady(activity(listening.Value), func(in judging) {
			listens, known := learn(in, fact)
			if !known {
				return
			}
			if !listens {
				in.absent()
			}
			in.judge(listens == listening.Value, describeListening(listening.Value), describeListening(listens))
		})}
	}
	p := portBlock{listening.Value, address.Value, loopbackOnly, q.Listeners(protocol.Value, number.Value)}
	return factBlock{subject, steady(activity(listening.Value), p.judge)}
}

func parseIP(text string) (netip.Addr, error) {
	address, err := netip.ParseAddr(strings.TrimSuffix(strings.TrimPrefix(text, "["), "]"))
	if err != nil {
		return netip.Addr{}, errors.New(`must be an IP address, such as "10.0.0.1" or "::1"`)
	}
	return address.WithZone("").Unmap(), nil
}

func describeListening(listens bool) string {
	if listens {
		return "listening"
	}
	return "not listening"
}

// portBlock is a port block that asks where the listeners are.
type portBlock struct {
	listening    bool
	address      netip.Addr
	loopbackOnly args.Arg[bool]
	listeners    facts.Fact[[]facts.Listener]
}

func (p portBlock) judge(in judging) {
	listeners, known := learn(in, p.listeners)
	if known && len(listeners) == 0 {
		in.absent()
	}
	if !known || p.listening && !in.judge(len(listeners) > 0, "listening", "not listening") {
		return
	}
	var addresses []string
	for _, listener := range listeners {
		addresses = append(addresses, listener.String())
	}
	slices.Sort(addresses)
	got := listed(slices.Compact(addresses))

	if p.address.IsValid() {
		want := p.address.String()
		if !p.listening {
			want = "none that accepts " + want
		}
		if found, doubt := p.atAddress(listeners); in.about("address").told(doubt) {
			in.about("address").judge(found == p.listening, want, got)
		}
	}
	if p.loopbackOnly.Given() {
		judgeExposure(in.about("loopback_only"), p.loopbackOnly.Value, listeners, got)
	}
}

func judgeExposure(in judging, loopbackOnly bool, listeners []facts.Listener, got string) {
	exposed := slices.DeleteFunc(slices.Clone(listeners), func(l facts.Listener) bool { return !l.Exposed() })
	switch {
	case loopbackOnly:
		in.judge(len(exposed) == 0, "loopback addresses only", got)
	case len(exposed) > 0 && !slices.ContainsFunc(exposed, func(l facts.Listener) bool { return l.Doubt == nil }):
		in.told(exposed[0].Doubt)
	default:
		in.judge(len(exposed) > 0, "an address besides loopback", got)
	}
}

func (p portBlock) atAddress(listeners []facts.Listener) (found bool, doubt error) {
	for _, listener := range listeners {
		// A listener on all addresses accepts any one of them, but is not bound to it.
		wildcard := listener.Address.IsUnspecified() && (!p.listening || p.address.IsUnspecified())
		switch {
		case p.listening && !p.address.IsLoopback() && !listener.Exposed():
		case listener.Address == p.address, wildcard && (listener.Address.Is4() == p.address.Is4() || listener.DualStack):
			return true, nil
		case wildcard && listener.Address.Is6():
			doubt = cmp.Or(doubt, listener.Doubt)
		}
	}
	return false, doubt
}
