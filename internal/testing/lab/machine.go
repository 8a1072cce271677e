package lab

import (
	"fmt"
	"net"
	"net/netip"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// Machine is a network namespace, or the workstation. It reaches the machine that it stands behind and those
// behind itself, and has no route to anything else.
type Machine struct {
	// IP and IP6 are where the machine in front of this one reaches it. The workstation's are its loopback addresses.
	IP, IP6 netip.Addr
	// FrontIP and FrontIP6 are where this machine reaches the one in front of it.
	FrontIP, FrontIP6 netip.Addr

	t         testing.TB
	namespace string // empty for the workstation
	hostsFile string
	subnet    netip.Prefix
	lastIP    netip.Addr

	stopResolver func()
}

// serial numbers machines, accounts and firewall rules, so that parallel tests never share a name or a subnet.
var serial atomic.Int32

// Workstation returns the machine that the test itself runs on. It needs no isolation until it is asked for a
// firewall rule, a name or another machine.
func Workstation(t testing.TB) *Machine {
	t.Helper()
	return &Machine{t: t, IP: netip.AddrFrom4([4]byte{127, 0, 0, 1}), IP6: netip.IPv6Loopback(), hostsFile: "/etc/hosts"}
}

// NewMachine returns a machine that the workstation reaches.
func NewMachine(t testing.TB) *Machine {
	t.Helper()
	return Workstation(t).NewMachine()
}

// NewMachine returns a machine behind m: one that only m reaches.
func (m *Machine) NewMachine() *Machine {
	m.t.Helper()
	behind := newNamespace(m.t)
	m.ip(fmt.Sprintf("link add name %[1]s type veth peer name eth0 netns %[1]s", behind.namespace))
	m.route(behind)
	return behind
}

func newNamespace(t testing.TB) *Machine {
	t.Helper()
	NeedIsolation(t)
	n := serial.Add(1)
	subnet := netip.MustParsePrefix(fmt.Sprintf("10.%d.%d.0/22", n/64, n%64*4))
	front, front6 := subnet.Addr().Next(), netip.MustParseAddr(fmt.Sprintf("fd00:%x::1", n))
	name := fmt.Sprintf("lab%d", n)
	m := &Machine{
		IP: front.Next(), IP6: front6.Next(), FrontIP: front, FrontIP6: front6,
		t: t, namespace: name, subnet: subnet,
		hostsFile: "/etc/netns/" + name + "/hosts", // "ip netns exec" mounts this on /etc/hosts.
		lastIP:    front.Next().Next(),             // the link's broadcast address
	}
	writeFile(t, m.hostsFile, baseHosts, 0o644)
	workstation := Workstation(t)
	workstation.Run("ip", "netns", "add", name)
	t.Cleanup(func() {
		kill(parsePIDs(t, workstation.Run("ip", "netns", "pids", name)))
		workstation.Run("ip", "netns", "delete", name)
	})
	m.ip("link set lo up")
	var stopResolver func()
	must(t, m.inside(func() (err error) {
		stopResolver, err = startResolver()
		return err
	}))
	m.stopResolver = sync.OnceFunc(stopResolver)
	t.Cleanup(m.stopResolver)
	return m
}

// route configures both ends of the link to behind. Its subnet is routed, not put on the link, because the kernel
// keeps only about a thousand neighbours for all namespaces together.
func (m *Machine) route(behind *Machine) {
	m.t.Helper()
	end := func(device string, ip, ip6 netip.Addr) string {
		return fmt.Sprintf("address add %[2]s/30 dev %[1]s\naddress add %[3]s/64 dev %[1]s nodad\nlink set %[1]s up", device, ip, ip6)
	}
	behind.ip(end("eth0", behind.IP, behind.IP6))
	m.ip(end(behind.namespace, behind.FrontIP, behind.FrontIP6), fmt.Sprintf("route add %s via %s", behind.subnet, behind.IP))
}

// AddIPs gives the machine count more IPv4 addresses, up to 1,000 in all, so that it can stand in for a fleet.
func (m *Machine) AddIPs(count int) []netip.Addr {
	m.t.Helper()
	addresses, commands := make([]netip.Addr, count), make([]string, count)
	for i := range count {
		m.lastIP = m.lastIP.Next()
		if !m.subnet.Contains(m.lastIP) {
			m.t.Fatalf("the machine has no room for %d more addresses", count)
		}
		addresses[i], commands[i] = m.lastIP, fmt.Sprintf("address add %s/32 dev eth0", m.lastIP)
	}
	m.ip(commands...)
	return addresses
}

// HostPort returns the machine's IPv4 address joined with a port.
func (m *Machine) HostPort(port int) string {
	return net.JoinHostPort(m.IP.String(), strconv.Itoa(port))
}

// Command prepares a program to run on the machine. See [Need] for one that is missing.
func (m *Machine) Command(program string, args ...string) *exec.Cmd {
	m.t.Helper()
	path := Need(m.t, program)
	if m.namespace == "" {
		return exec.Command(path, args...)
	}
	return exec.Command(Need(m.t, "ip"), append([]string{"netns", "exec", m.namespace, path}, args...)...)
}

// Run runs a program that must succeed, and returns its output.
func (m *Machine) Run(program string, args ...string) string {
	m.t.Helper()
	return output(m.t, m.Command(program, args...))
}

// Listen listens on a TCP port, or on a free one for 0, at all of the machine's addresses; on the workstation,
// at 127.0.0.1.
func (m *Machine) Listen(port int) net.Listener {
	m.t.Helper()
	var listener net.Listener
	must(m.t, m.inside(func() (err error) {
		listener, err = net.Listen("tcp", m.listenAddress(port))
		return err
	}))
	m.t.Cleanup(func() { _ = listener.Close() })
	return listener
}

// ListenPacket is [Machine.Listen] for UDP.
func (m *Machine) ListenPacket(port int) net.PacketConn {
	m.t.Helper()
	var conn net.PacketConn
	must(m.t, m.inside(func() (err error) {
		conn, err = net.ListenPacket("udp", m.listenAddress(port))
		return err
	}))
	m.t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// FreePort returns a TCP port on which nothing listened a moment ago.
func (m *Machine) FreePort() int {
	m.t.Helper()
	listener := m.Listen(0)
	must(m.t, listener.Close())
	return int(netip.MustParseAddrPort(listener.Addr().String()).Port())
}

// Dial connects from the machine to an IP address and port.
func (m *Machine) Dial(network, address string, timeout time.Duration) (conn net.Conn, err error) {
	// A name would be resolved and dialled on other threads, which are the workstation's.
	if _, err := netip.ParseAddrPort(address); err != nil {
		return nil, err
	}
	err = m.inside(func() (err error) {
		conn, err = net.DialTimeout(network, address, timeout)
		return err
	})
	return conn, err
}

// WaitForPort waits until the machine itself can connect to one of its TCP ports.
func (m *Machine) WaitForPort(port int) {
	m.t.Helper()
	Eventually(m.t, m.HostPort(port), func() bool {
		conn, err := m.Dial("tcp", m.HostPort(port), time.Second)
		return err == nil && conn.Close() == nil
	})
}

func (m *Machine) listenAddress(port int) string {
	if m.namespace == "" {
		return m.HostPort(port)
	}
	return ":" + strconv.Itoa(port)
}

func (m *Machine) inside(f func() error) error {
	if m.namespace == "" {
		return f()
	}
	return inNamespace(m.namespacePath(), f)
}

func (m *Machine) namespacePath() string { return "/run/netns/" + m.namespace }

func (m *Machine) ip(commands ...string) {
	m.t.Helper()
	cmd := m.Command("ip", "-batch", "-")
	cmd.Stdin = strings.NewReader(strings.Join(commands, "\n") + "\n")
	output(m.t, cmd)
}
