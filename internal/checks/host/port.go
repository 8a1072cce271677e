package host

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/host/facts"
)

func readPortBlock(b *args.Block, q *facts.Query) factBlock {
	number := b.Port("number", "The port.").Required()
	listening := b.Bool("listening", "Whether something must listen on it.").Default(true)
	protocol := b.Choice("protocol", "A UDP socket listens if it has no peer.", "tcp", "udp").Default("tcp")
	address := args.Parse(b.Word("address", "An IP address that a listener must be bound to. One on `::` that accepts IPv4 counts as on `0.0.0.0` too. "+
		"With `listening = false`, no listener may accept connections there, so one on all addresses counts."), parseIP)
	loopbackOnly := b.Bool("loopback_only", "Whether every listener must be on a loopback address, or at least one must not.")
	needPresence(listening, loopbackOnly)

	subject := fmt.Sprintf("port %d/%s", number.Value, protocol.Value)
	if args.AllAbsent(address, loopbackOnly) {
		fact := q.Listening(protocol.Value, number.Value)
		return factBlock{subject, func(in judging) {
			if listens, known := learn(in, fact); known {
				in.judge(listens == listening.Value, describeListening(listening.Value), describeListening(listens))
			}
		}}
	}
	p := portBlock{listening: listening.Value, address: address.Value, loopbackOnly: loopbackOnly, listeners: q.Listeners(protocol.Value, number.Value)}
	if address.Value.Is4() && (address.Value.IsUnspecified() || !listening.Value) {
		p.dualStack = q.DualStack(protocol.Value)
	}
	return factBlock{subject, p.judge}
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
	dualStack    facts.Fact[facts.DualStack] // Nil unless a listener on :: could count for an IPv4 address.
}

func (p portBlock) judge(in judging) {
	listeners, known := learn(in, p.listeners)
	if !known || p.listening && !in.judge(len(listeners) > 0, "listening", "not listening") {
		return
	}
	var addresses []string
	for _, listener := range listeners {
		addresses = append(addresses, listener.Address.String())
	}
	slices.Sort(addresses)
	got := listed(slices.Compact(addresses))

	if p.address.IsValid() {
		want := p.address.String()
		if !p.listening {
			want = "none that accepts " + want
		}
		if found, err := p.atAddress(in.answers, listeners); in.about("address").told(err) {
			in.about("address").judge(found == p.listening, want, got)
		}
	}
	if p.loopbackOnly.Given() {
		exposed := slices.ContainsFunc(listeners, func(l facts.Listener) bool { return !l.Address.IsLoopback() })
		want := "loopback addresses only"
		if !p.loopbackOnly.Value {
			want = "an address besides loopback"
		}
		in.about("loopback_only").judge(exposed != p.loopbackOnly.Value, want, got)
	}
}

func (p portBlock) atAddress(answers *facts.Answers, listeners []facts.Listener) (found bool, doubt error) {
	for _, listener := range listeners {
		wildcard := listener.Address.IsUnspecified()
		if listener.Address == p.address || !p.listening && wildcard && listener.Address.Is4() == p.address.Is4() {
			return true, nil
		}
		if p.dualStack == nil || !wildcard || listener.Address.Is4() {
			continue
		}
		sockets, err := p.dualStack(answers)
		if err == nil {
			found, err = sockets.ServesIPv4(listener)
		}
		if found {
			return true, nil
		}
		if err != nil {
			doubt = err
		}
	}
	return false, doubt
}
