package facts

import (
	"cmp"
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
	// Device is the network interface that it is bound to, if any.
	Device string
	// DualStack says that a listener on "::" accepts IPv4 too.
	DualStack bool
	// Doubt, if set, says why Device and DualStack are not known.
	Doubt error

	inode string
}

// Exposed reports whether other machines may be able to reach it. That is certain only without a Doubt.
func (l Listener) Exposed() bool { return !l.Address.IsLoopback() && l.Device != "lo" }

// String writes the address as ss does.
func (l Listener) String() string {
	if l.Device == "" {
		return l.Address.String()
	}
	return l.Address.String() + "%" + l.Device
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
	table := q.listenerTable(protocol)
	return derive(table, func(table listenerTable) ([]Listener, error) { return table.on(port), nil })
}

// AllListeners returns those of a protocol, by port.
func (q *Query) AllListeners(protocol string) Fact[map[int][]Listener] {
	return derive(q.listenerTable(protocol), func(table listenerTable) (map[int][]Listener, error) {
		byPort := make(map[int][]Listener, len(table.byPort))
		for port := range table.byPort {
			byPort[port] = table.on(port)
		}
		return byPort, nil
	})
}

type listenerTable struct {
	byPort       map[int][]Listener
	littleEndian bool
	options      map[string]socketOptions // By inode.
}

func (q *Query) listenerTable(protocol string) Fact[listenerTable] {
	byPort, littleEndian := socketTopic.ask(q, protocol, ""), byteOrderTopic.ask(q, "", "")
	options := socketOptionsTopic.ask(q, protocol, "")
	return func(a *Answers) (table listenerTable, _ error) {
		var tableErr, orderErr, optionsErr error
		table.byPort, tableErr = byPort(a)
		table.littleEndian, orderErr = littleEndian(a)
		table.options, optionsErr = options(a)
		return table, cmp.Or(orderErr, tableErr, optionsErr)
	}
}

var errNoSocketOptions = verdict.Advise("ss did not say whether the listener is bound to one interface, or accepts IPv4 on ::",
	"Install iproute2 on the host.")

func (t listenerTable) on(port int) []Listener {
	listeners := slices.Clone(t.byPort[port])
	for i := range listeners {
		listener := &listeners[i]
		bytes := listener.Address.AsSlice()
		for word := range slices.Chunk(bytes, 4) {
			if t.littleEndian {
				slices.Reverse(word)
			}
		}
		address, _ := netip.AddrFromSlice(bytes)
		options, found := t.options[listener.inode]
		listener.Address, listener.Device = address.Unmap(), options.device
		listener.DualStack = address == netip.IPv6Unspecified() && options.v6only == "0"
		if !found || address == netip.IPv6Unspecified() && options.v6only == "" {
			listener.Doubt = errNoSocketOptions
		}
	}
	return listeners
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
		byPort[int(port)] = append(byPort[int(port)], Listener{Address: address, inode: fields[9]})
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

// socketOptions is what ss tells of a socket, and /proc does not.
type socketOptions struct{ device, v6only string }

var socketOptionsTopic = topic[map[string]socketOptions]{
	source: source{function: "list_socket_options", code: socketsScript},
	read: func(r reply) ([]answer[map[string]socketOptions], error) {
		byInode := map[string]socketOptions{}
		for _, line := range r.next().lines() {
			fields := strings.Fields(line)
			if len(fields) < 5 {
				continue
			}
			var inode string
			var options socketOptions
			_, deviceAndPort, _ := strings.Cut(fields[3], "%")
			options.device, _, _ = strings.Cut(deviceAndPort, ":")
			for _, field := range fields[5:] {
				switch name, value, _ := strings.Cut(field, ":"); name {
				case "ino":
					inode = cmp.Or(inode, value)
				case "v6only":
					options.v6only = value
				}
			}
			byInode[inode] = options
		}
		return only(byInode), nil
	},
}
