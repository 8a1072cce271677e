package facts

import (
	_ "embed"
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
	ports := &socketTopic
	if protocol == "tcp" {
		ports = &tcpPortTopic
	}
	return derive(ports.ask(q, protocol, ""), func(byPort map[int][]Listener) (bool, error) { return len(byPort[port]) > 0, nil })
}

// Listeners returns those on a port.
func (q *Query) Listeners(protocol string, port int) Fact[[]Listener] {
	table, littleEndian := socketTopic.ask(q, protocol, ""), byteOrderTopic.ask(q, "", "")
	return func(a *Answers) ([]Listener, error) {
		swap, err := littleEndian(a)
		if err != nil {
			return nil, err
		}
		byPort, err := table(a)
		listeners := slices.Clone(byPort[port])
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

// socketsScript reads /proc, which has no table for IPv6 if the kernel has none.
// Where addresses are not needed it tries ss first, which unlike /proc does not
// walk past every connection. ss itself turns to /proc if it must.
//
//go:embed scripts/sockets.sh
var socketsScript string

// socketTopic gives addresses as the kernel prints them: in words of four bytes,
// each in the host's own byte order.
var socketTopic = topic[map[int][]Listener]{
	source: source{function: "list_listeners", code: socketsScript},
	read:   readSocketTable,
}

func readSocketTable(r reply) ([]answer[map[int][]Listener], error) {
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
}

// tcpPortTopic gives listeners whose addresses are not to be used.
var tcpPortTopic = topic[map[int][]Listener]{
	source: source{function: "list_tcp_ports", code: socketsScript},
	read: func(r reply) ([]answer[map[int][]Listener], error) {
		output := r.next()
		if output.status != 0 {
			return readSocketTable(r)
		}
		if !strings.HasPrefix(output.text, "State ") {
			return nil, errGarbled
		}
		byPort := map[int][]Listener{}
		for _, line := range output.lines()[1:] {
			fields := strings.Fields(line)
			if len(fields) < 5 || fields[0] != "LISTEN" {
				return nil, unexpected("ss", line)
			}
			port, err := strconv.Atoi(fields[3][strings.LastIndexByte(fields[3], ':')+1:])
			if err != nil {
				return nil, unexpected("ss", line)
			}
			byPort[port] = append(byPort[port], Listener{})
		}
		return only(byPort), nil
	},
}

// byteOrderTopic says whether a program's ELF header calls it little-endian.
var byteOrderTopic = topic[bool]{
	source: source{function: "show_header", code: socketsScript},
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
	source: source{function: "list_dual_stack", code: socketsScript},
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
