package lab

import (
	"fmt"
	"net/netip"
	"path/filepath"
	"strings"
)

// NameServer is a running NSD, which answers only for its own zones.
type NameServer struct {
	*Daemon
	dir string
}

// StartNSD starts NSD on port 53 of the machine's IP and IP6. zones holds the lines of each zone's file by its
// name; the SOA record is added.
func (m *Machine) StartNSD(zones map[string]string) *NameServer {
	m.t.Helper()
	server := &NameServer{Daemon: &Daemon{t: m.t}, dir: Dir(m.t)}
	var config strings.Builder
	fmt.Fprintf(&config, `
		server:
			ip-address: %s
			ip-address: %s
			username: ""
			zonesdir: %[3]q
			xfrdir: %[3]q
			database: ""
			pidfile: ""
			xfrdfile: ""
			zonelistfile: "zone.list"
			rrl-ratelimit: 0
			rrl-size: 100
		remote-control:
			control-enable: no
		`, m.IP, m.IP6, server.dir)
	for name, records := range zones {
		fmt.Fprintf(&config, "zone:\nname: %[1]q\nzonefile: %[1]q\n", name)
		server.writeZone(name, records)
	}
	writeFile(m.t, server.dir+"/nsd.conf", config.String(), 0o644)
	server.Daemon = m.Start("nsd started", "nsd", "-d", "-c", server.dir+"/nsd.conf")
	return server
}

// SetZone replaces the records of one of the server's zones, and restarts it.
func (s *NameServer) SetZone(name, records string) {
	s.t.Helper()
	s.writeZone(name, records)
	s.Restart()
}

func (s *NameServer) writeZone(name, records string) {
	s.t.Helper()
	writeFile(s.t, filepath.Join(s.dir, name), "$TTL 3600\n@ SOA ns admin 1 3600 3600 86400 3600\n"+records+"\n", 0o644)
}

// StartDnsmasq starts a caching resolver on port 53 of the machine's IP. It knows only what args tell it, such as
// "--server=/example.test/10.0.0.2".
func (m *Machine) StartDnsmasq(args ...string) *Daemon {
	m.t.Helper()
	return m.Start("started, version", "dnsmasq", append([]string{
		"--no-daemon", "--conf-file=/dev/null", "--no-resolv", "--no-hosts", "--log-queries", "--bind-interfaces",
		"--listen-address=" + m.IP.String(),
	}, args...)...)
}

// UseResolver gives the programs that are started on the machine from now on a resolv.conf that names a server.
// It is not for the workstation, which all tests share.
func (m *Machine) UseResolver(server netip.Addr) {
	m.t.Helper()
	if m.namespace == "" {
		m.t.Fatal("the workstation's resolver cannot be changed")
	}
	writeFile(m.t, filepath.Join(filepath.Dir(m.hostsFile), "resolv.conf"), fmt.Sprintf("# The lab's.\nsearch test\nnameserver %s\n", server),
		0o644)
}

// StopResolver ends the lab's own resolver on a machine other than the workstation, and so frees 127.0.0.53 for systemd-resolved.
func (m *Machine) StopResolver() { m.stopResolver() }
