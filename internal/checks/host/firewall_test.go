package host_test

import (
	"net"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

// TestFirewall compares each policy with what becomes of a connection to a port that no rule names.
func TestFirewall(t *testing.T) {
	t.Parallel()
	d := lab.Workstation(t).Boot(lab.ContainerHost)
	s := newSystem(t, d, d.Login, "/")
	listener := d.Listen(9000)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = conn.Close()
		}
	}()
	want := func(name, ipv4, ipv6 string) {
		t.Helper()
		for _, c := range []struct {
			family, policy string
			address        netip.Addr
		}{{"ipv4", ipv4, d.IP}, {"ipv6", ipv6, d.IP6}} {
			patience := map[string]time.Duration{"drop": 200 * time.Millisecond, "accept": time.Minute}[c.policy]
			conn, err := net.DialTimeout("tcp", netip.AddrPortFrom(c.address, 9000).String(), patience)
			if err == nil {
				_ = conn.Close()
			}
			if (err == nil) != (c.policy == "accept") {
				t.Fatalf("%s: the kernel does not %s %s: %v", name, c.policy, c.family, err)
			}
		}
		t.Log(name)
		claim := func(family, policy string) string {
			return `firewall { family = "` + family + `"; policy = "` + policy + `" }`
		}
		other := map[string]string{"drop": "accept", "accept": "drop"}
		s.root.holds(claim("ipv4", ipv4), claim("ipv6", ipv6))
		wantFailed(t, s.root.check(claim("ipv4", other[ipv4]), claim("ipv6", other[ipv6])).Fails(),
			"firewall input ipv4 policy", "firewall input ipv6 policy")
	}
	want("no rules", "accept", "accept")
	s.root.fails(`firewall { rules { not_contains = ["accept"] } }`, "want a chain got none")
	s.plain.cannotTell(`firewall { policy = "accept"; if_present = true }`, "only root")

	nft := func(ruleset string) {
		ruleset = strings.NewReplacer("INPUT", "type filter hook input priority 0;",
			"SSH", "tcp dport 22 accept; meta l4proto ipv6-icmp accept;").Replace(ruleset)
		s.shell("echo 'flush ruleset\n" + strings.ReplaceAll(ruleset, "}", "\n}\n") + "' | nft -f -")
	}
	for _, c := range [][3]string{
		{`table inet t { chain in { INPUT policy drop; SSH } }`, "drop", "drop"},
		{`table ip t { chain in { INPUT policy drop; SSH } }`, "drop", "accept"},
		{`table inet t { chain input { policy drop; type filter hook forward priority 0; } }`, "accept", "accept"},
		{`table inet t { flags dormant; chain in { INPUT policy drop; } }`, "accept", "accept"},
		{`table inet t { chain in { INPUT policy drop; counter log prefix "a drop " accept comment "drop"; } }`, "accept", "accept"},
		{`table inet t { chain in { INPUT policy drop; SSH meta nfproto ipv6 accept; } }`, "drop", "accept"},
		{`table inet t { chain in { INPUT policy drop; SSH ip saddr 0.0.0.0/0 accept; } }`, "accept", "drop"},
		{`table inet t { chain in { INPUT SSH reject with icmp port-unreachable; } }`, "drop", "accept"},
		{`table inet t { chain open { accept; } chain in { INPUT policy drop; jump open; } }`, "accept", "accept"},
		{`table inet t { chain back { return; drop; } chain in { INPUT SSH goto back; drop; } }`, "accept", "accept"},
		{`table inet t { chain back { return; } chain in { INPUT SSH jump back; reject; } }`, "drop", "drop"},
		{`table inet a { chain in { INPUT accept; } } table inet b { chain in { INPUT policy drop; SSH } }`, "drop", "drop"},
	} {
		nft(c[0])
		want(c[0], c[1], c[2])
	}
	nft(`table ip t { set web { type inet_service; elements = { 8443 } } chain unused { tcp dport 23 accept; }
		chain used { tcp dport @web accept; } chain in { INPUT policy drop; SSH iif lo jump used; } }`)
	s.root.holds(`firewall { rules { contains = ["tcp dport 22 accept", "8443"]; not_contains = ["dport 23"] } }`,
		`firewall { chain = "output"; policy = "accept" }`)
	s.root.fails(`firewall { policy = "drop" }`, "ipv6 policy want drop got accept, with no chain")
	s.root.fails(`firewall { rules { contains = ["dport 23"] } }`, "dport 23")

	for _, iptables := range []string{"iptables-nft", "iptables-legacy"} {
		nft("")
		if s.shell(iptables+` -S >/dev/null 2>&1 || echo no`) != "" {
			t.Logf("this kernel does not support %s", iptables)
			continue
		}
		run := func(script string) { s.shell(strings.ReplaceAll(script, "$", iptables)) }
		run(`$ -A INPUT -p tcp --dport 22 -j ACCEPT; $ -P INPUT DROP`)
		want(iptables+" policy", "drop", "accept")
		s.root.holds(`firewall { rules { contains = ["-P INPUT DROP", "-A INPUT -p tcp -m tcp --dport 22 -j ACCEPT"] } }`)
		run(`$ -N open; $ -A open -j ACCEPT; $ -A INPUT -j open`)
		want(iptables+" accepting all", "accept", "accept")
		run(`$ -P INPUT ACCEPT; $ -I open -j RETURN; $ -A INPUT -j DROP`)
		want(iptables+" last rule", "drop", "accept")
		run(`$ -F; $ -X`)
	}

	nft("")
	s.shell(`sed -i 's/^IPv6_rpfilter=.*/IPv6_rpfilter=no/' /etc/firewalld/firewalld.conf; systemctl start firewalld; firewall-cmd --state`)
	want("firewalld", "drop", "drop")
	s.shell(`firewall-cmd --set-default-zone=trusted`)
	want("firewalld, trusting all", "accept", "accept")

	s.shell(`rm /usr/sbin/nft /usr/sbin/xtables-*`)
	s.root.cannotTell(`firewall { policy = "accept"; if_present = true }`, "not found")
}
