package host

import (
	"errors"
	"net/netip"
	"slices"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/host/facts"
)

var checkInterfaceName = nameRule(`[^\s/:@*?\x00]+`, `must be one interface's name, such as "eth0", with no wildcard, @parent or :label`)

// wantedAddress is an address of an interface.
type wantedAddress struct {
	netip.Prefix
	anyLength bool
}

func parseWantedAddress(text string) (wantedAddress, error) {
	prefix, err := facts.ParsePrefix(strings.TrimSpace(text))
	if err != nil {
		return wantedAddress{}, errors.New(`must be an IP address with or without a prefix length, such as "10.0.0.5/24"`)
	}
	return wantedAddress{prefix, !strings.Contains(text, "/")}, nil
}

func (w wantedAddress) fits(got netip.Prefix) bool {
	return got == w.Prefix || w.anyLength && got.Addr() == w.Addr()
}

func (w wantedAddress) String() string {
	if w.anyLength {
		return w.Addr().String()
	}
	return w.Prefix.String()
}

func readInterfaceBlock(b *args.Block, q *facts.Query) factBlock {
	name := b.Word("name", "The interface's name, or one of its alternative names.").Required().Check(checkInterfaceName).Value
	exists := b.Bool("exists", "Whether the interface must exist. With `false`, there must be no such interface.").Default(true)
	up := b.Bool("up", "Whether the interface must be up or down. "+
		"One that is set up but has no carrier, as when its cable is unplugged, makes the check fail either way.")
	mtu := b.Int("mtu", "The exact MTU in bytes.", 0, args.NoLimit)
	addresses := args.ParseEach(b.Strings("addresses", "IP addresses that the interface must have, with or without a prefix length, "+
		"such as `[\"10.0.0.5/24\"]`. It may have other addresses too."), parseWantedAddress)
	needPresence(exists, up, mtu, addresses)

	fact := q.Interface(name)
	return factBlock{named("interface", name), steadyState(exists.Value && !isFalse(up), func(in judging) {
		link, found := find(in, fact, exists.Value)
		if !found {
			return
		}
		if up.Given() {
			in.about("up").state(link.Up, up.Value, "up", "down")
		}
		in.number(mtu, int64(link.MTU))
		for _, want := range addresses.Value {
			if slices.ContainsFunc(link.Addresses, want.fits) {
				in.about("addresses").judge(true, "", "")
				continue
			}
			var got []string
			for _, address := range link.Addresses {
				got = append(got, address.String())
			}
			in.about("addresses").judge(false, want.String(), listed(got))
		}
	})}
}
