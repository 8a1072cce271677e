package facts

import (
	"encoding/hex"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// Listener is a TCP socket that listens, or a UDP socket that has no peer.
type Listener struct {
	Address netip.Addr
	inode   string
}

// Listening reports whether there is a listener on a "tcp" or "udp" port.
func (q *Query) Listening(protocol string, port int) Fact[bool] {
	return derive(q.rawListeners(protocol, port), func(all []Listener) (bool, error) { return len(all) > 0, nil })
}

// Listeners returns those on a port.
func (q *Query) Listeners(protocol string, port int) Fact[[]Listener] {
	raw, littleEndian := q.rawListeners(protocol, port), byteOrderTopic.ask(q, "", "")
	return func(a *Answers) ([]Listener, error) {
		swap, err := littleEndian(a)
		if err != nil {
			return nil, err
		}
		listeners, err := raw(a)
		listeners = slices.Clone(listeners)
		for i, listener := range listeners {
			bytes := listener.Address.AsSlice()
			for word := range slices.Chunk(bytes, 4) {
				if swap {
					slices.Reverse(word)
				}
			}
			address, _ := netip.AddrFromSlice(bytes)
			listeners[i].Address = address.Unmap()
		}
		return listeners, err
	}
}

// rawListeners gives addresses as the kernel prints them: in words of four bytes,
// each in the host's own byte order.
func (q *Query) rawListeners(protocol string, port int) Fact[[]Listener] {
	return derive(socketTopic.ask(q, protocol, ""), func(byPort map[int][]Listener) ([]Listener, error) { return byPort[port], nil })
}

// There is no table for IPv6 if the kernel has none.
var socketTopic = topic[map[int][]Listener]{
	source: source{function: "list_listeners", code: `list_listeners() {
	state=0A; [ $1 = udp ] && state=07
	set -- /proc/net/$1
	[ -e ${1}6 ] && set -- $1 ${1}6
	grep -hF ":0000 $state " "$@"; end
}
`},
	read: func(r reply) ([]answer[map[int][]Listener], error) {
		output := r.next()
		if output.status != 0 && output != (record{status: 1}) {
			return nil, output.failure("grep")
		}
		byPort := map[int][]Listener{}
		for _, line := range output.lines() {
			fields := strings.Fields(line)
			if len(fields) < 10 {
				return nil, unexpected("grep", line)
			}
			addressText, portText, _ := strings.Cut(fields[1], ":")
			bytes, _ := hex.DecodeString(addressText)
			address, valid := netip.AddrFromSlice(bytes)
			port, err := strconv.ParseUint(portText, 16, 16)
			if !valid || err != nil {
				return nil, unexpected("grep", line)
			}
			byPort[int(port)] = append(byPort[int(port)], Listener{address, fields[9]})
		}
		return only(byPort), nil
	},
}

// byteOrderTopic says whether a program's ELF header calls it little-endian.
var byteOrderTopic = topic[bool]{
	source: source{function: "show_header", code: "show_header() { head -c 6 /proc/self/exe; end; }\n"},
	read: func(r reply) ([]answer[bool], error) {
		header := r.next()
		if len(header.text) != 6 || !strings.HasPrefix(header.text, "\x7fELF") {
			return nil, header.failure("head")
		}
		return only(header.text[5] == 1), nil
	},
}

// DualStack says which listeners on the IPv6 wildcard address accept IPv4 too.
type DualStack struct{ byInode map[string]bool }

// ServesIPv4 reports whether a listener on "::" does.
func (d DualStack) ServesIPv4(listener Listener) (bool, error) {
	serves, found := d.byInode[listener.inode]
	if !found {
		return false, verdict.Advise("ss did not say whether the listener on :: accepts IPv4 too", "Install iproute2 on the host, or leave out address.")
	}
	return serves, nil
}

// DualStack asks ss, since /proc does not tell.
func (q *Query) DualStack(protocol string) Fact[DualStack] {
	return dualStackTopic.ask(q, protocol, "")
}

var dualStackTopic = topic[DualStack]{
	source: source{function: "list_dual_stack", code: "list_dual_stack() { ss -6 -l -n -e --$1; end; }\n"},
	read: func(r reply) ([]answer[DualStack], error) {
		byInode, inode := map[string]bool{}, ""
		for field := range strings.FieldsSeq(r.next().text) {
			switch name, value, _ := strings.Cut(field, ":"); name {
			case "ino":
				inode = value
			case "v6only":
				byInode[inode] = value == "0"
			}
		}
		return only(DualStack{byInode}), nil
	},
}
