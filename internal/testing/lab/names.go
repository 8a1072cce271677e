package lab

import (
	"fmt"
	"net"
	"net/netip"
	"os"

	"github.com/miekg/dns"
)

const (
	hostname   = "lab"
	baseHosts  = "127.0.0.1 localhost\n::1 localhost\n127.0.1.1 " + hostname + "\n"
	resolverIP = "127.0.0.53"
	resolvConf = "nameserver " + resolverIP + "\n"
)

// AddName adds a name to the machine's /etc/hosts. The workstation's is shared by all tests, and a running Go
// program may take five seconds to notice a change to it.
func (m *Machine) AddName(name string, addresses ...netip.Addr) {
	m.t.Helper()
	NeedIsolation(m.t)
	file, err := os.OpenFile(m.hostsFile, os.O_WRONLY|os.O_APPEND, 0)
	must(m.t, err)
	defer file.Close()
	for _, address := range addresses {
		_, err := fmt.Fprintln(file, address, name)
		must(m.t, err)
	}
}

// startResolver answers NXDOMAIN to every question, in the calling thread's network namespace.
func startResolver() (stop func(), err error) {
	address := net.JoinHostPort(resolverIP, "53")
	udp, err := net.ListenPacket("udp", address)
	if err != nil {
		return nil, err
	}
	tcp, err := net.Listen("tcp", address)
	if err != nil {
		_ = udp.Close()
		return nil, err
	}
	handler := dns.HandlerFunc(func(w dns.ResponseWriter, question *dns.Msg) {
		answer := new(dns.Msg).SetRcode(question, dns.RcodeNameError)
		answer.RecursionAvailable = true
		_ = w.WriteMsg(answer)
	})
	go func() { _ = dns.ActivateAndServe(nil, udp, handler) }()
	go func() { _ = dns.ActivateAndServe(tcp, nil, handler) }()
	return func() { _, _ = udp.Close(), tcp.Close() }, nil
}
