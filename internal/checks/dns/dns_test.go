package dns_test

import (
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/miekg/dns"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

func TestDNSRecords(t *testing.T) {
	t.Parallel()
	zone := `
@ NS NS1.Example.Test.
@ MX 10 Mail
@ MX 20 backup
@ TXT "v=spf1 -all"
@ TXT "say \"hi\"; \\ " "B\195\188cher"
@ CAA 0 issue "LetsEncrypt.org; account=A"
ns1 A 192.0.2.53
www A 192.0.2.2
www A 192.0.2.1
www AAAA 2001:db8::1
mapped AAAA ::ffff:192.0.2.1
alias CNAME WWW
dangling CNAME gone
outside CNAME www.elsewhere.test.
loop CNAME loop2
loop2 CNAME loop
nomail MX 0 .
*.wild A 192.0.2.9
_sip._tcp SRV 10 5 5060 www
xn--bcher-kva A 192.0.2.3
child NS ns.elsewhere.test.
key TXT "` + strings.Repeat("k", 255) + `" "end"
`
	var many []string
	for i := range 200 {
		many = append(many, fmt.Sprintf(`"198.51.100.%d"`, i))
	}
	zone += strings.ReplaceAll("many A "+strings.Join(many, "\nmany A "), `"`, "")
	bastion := lab.NewMachine(t)
	route := bastion.StartSSHD().BastionBlock()
	for route, machine := range map[string]*lab.Machine{"": bastion, route: bastion.NewMachine()} {
		machine.StartNSD(map[string]string{"example.test": zone, "2.0.192.in-addr.arpa": "1 PTR WWW.example.test.", "broken.test": "not a zone"})
		p := checktest.NewProvider(t, route)
		ask := func(recordType, name, config string) checktest.Outcome {
			t.Helper()
			name = strings.Replace(name, "@", "example.test", 1)
			return p.Once(t, "dns", fmt.Sprintf("servers = [%q, %q]\ntype = %q\nname = %q\n%s", machine.IP, machine.IP6, recordType, name, config))
		}
		seen := ask("A", "WWW.@.", `values = ["192.0.2.2", "192.0.2.1", "192.0.2.2"]`).Holds().Hosts[0].Latest.Observed["values"].Items
		if len(seen) != 2 || seen[0].Text != "192.0.2.1" || seen[1].Text != "192.0.2.2" {
			t.Errorf("values is %v", seen)
		}
		ask("a", "www.@", `includes = ["192.0.2.2"]`).Holds()
		ask("A", "alias.@", `values = ["192.0.2.1", "192.0.2.2"]`).Holds()
		ask("A", "any.wild.@", "").Holds()
		ask("A", "Bücher.@", "").Holds()
		ask("A", "many.@", "values = ["+strings.Join(many, ",")+"]").Holds()
		ask("AAAA", "www.@", `values = ["2001:0DB8:0:0::0001"]`).Holds()
		ask("AAAA", "mapped.@", `values = ["::ffff:c000:201"]`).Holds()
		ask("CNAME", "alias.@", `values = ["www.EXAMPLE.test."]`).Holds()
		ask("CNAME", "dangling.@", `values = ["gone.example.test"]`).Holds()
		ask("MX", "@", `values = ["20  backup.example.test.", "010 mail.example.test"]`).Holds()
		ask("MX", "nomail.@", `values = ["0 ."]`).Holds()
		ask("NS", "@", `values = ["ns1.example.test"]`).Holds()
		ask("TXT", "@", `values = ["v=spf1 -all\n", "say \"hi\"; \\ Bücher"]`).Holds()
		ask("TXT", "@", `includes = ["\"v=spf1\" \" -all\""]`).Holds()
		ask("TXT", "key.@", `values = ["`+strings.Repeat("k", 255)+`\"\"end"]`).Holds()
		ask("SRV", "_sip._tcp.@", `values = ["10 5 5060 www.example.test"]`).Holds()
		ask("CAA", "@", `values = ["0 ISSUE \"letsencrypt.org; account=A\"", "0 issue letsencrypt.org; account=A"]`).Holds()
		ask("PTR", "192.0.2.1", `values = ["www.example.test"]`).Holds()

		ask("A", "www.@", `values = ["192.0.2.1"]`).Fails("want 192.0.2.1 got 192.0.2.1, 192.0.2.2", "(2 of 2 hosts)")
		ask("A", "www.@", `includes = ["192.0.2.1", "192.0.2.3"]`).Fails("want 192.0.2.3 among the values")
		ask("A", "www.@", "sensitive = true\n"+`values = ["192.0.2.7"]`).Fails().Withholds("192.0.2.", "www")
		ask("TXT", "@", `includes = ["V=SPF1 -all"]`).Fails(`"v=spf1 -all"`)
		ask("MX", "@", `includes = ["20 mail.example.test"]`).Fails()
		ask("CAA", "@", `values = ["0 issue letsencrypt.org; account=a"]`).Fails()
		ask("A", "gone.@", "").Fails("want a record got no such name")
		ask("MX", "www.@", "").Fails("got no record of this type")
		ask("A", "dangling.@", "").Fails("no such name, as an alias of gone.example.test")
		ask("A", "outside.@", "").CannotTell(`type = "CNAME"`)
		ask("A", "loop.@", "").CannotTell("loop")

		const absent = "exists = false"
		ask("A", "gone.@", absent).Holds()
		ask("MX", "www.@", absent).Holds()
		ask("A", "www.@", absent).Fails("want no record got 192.0.2.1")
		ask("A", "many.@", absent).Fails()
		ask("A", "dangling.@", absent).Fails("alias")
		ask("A", "outside.@", absent).Fails("an alias of www.elsewhere.test")
		ask("A", "www.child.@", absent).CannotTell("refers to other servers")
		ask("A", "www.other.test", absent).CannotTell("REFUSED")
		ask("A", "www.broken.test", absent).CannotTell("SERVFAIL")
		p.Once(t, "dns", fmt.Sprintf("servers = [%q]\nname = \"a.test\"\n%s", machine.HostPort(54), absent)).CannotTell("connection refused")
	}
}

func TestDNSAsksTheResolverOfTheMachineThatDials(t *testing.T) {
	t.Parallel()
	lab.NeedIsolation(t) // Or this would ask the real resolver.
	const config = "name = \"db.private.test\"\n"
	checktest.Once(t, "dns", config).Fails("A from 127.0.0.53 want a record got no such name")
	checktest.Once(t, "dns", config+"authoritative = true\nexists = false").CannotTell("knows no zone")

	first := lab.NewMachine(t)
	last := first.NewMachine()
	resolver := last.NewMachine()
	resolver.StartDnsmasq("--host-record=db.private.test,192.0.2.5")
	last.UseResolver(resolver.IP)
	checktest.Once(t, "dns", config+"values = [\"192.0.2.5\"]\n"+first.StartSSHD().BastionBlock()+last.StartSSHD().BastionBlock()).Holds()

	forwardsOnly := lab.NewMachine(t).StartSSHD("ForceCommand true").BastionBlock()
	checktest.Once(t, "dns", config+"exists = false\n"+forwardsOnly).CannotTell("resolv.conf could not be read", "in servers")
	checktest.Once(t, "dns", config+"exists = false\nservers = [\"127.0.0.53\"]\n"+forwardsOnly).Holds()
}

func TestDNSAuthoritative(t *testing.T) {
	t.Parallel()
	for _, way := range []string{"direct", "bastion"} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			// The resolver reaches the name servers, and so does whoever asks.
			front, route := lab.Workstation(t), ""
			if way == "bastion" {
				front = lab.NewMachine(t)
				route = front.StartSSHD().BastionBlock()
			}
			one, two, third := front.NewMachine(), front.NewMachine(), front.NewMachine()
			zone := fmt.Sprintf("@ NS ns1\n@ NS ns2\nns1 A %s\nns2 AAAA %s\ncdn CNAME edge.cdn.test.\n*.wild CNAME edge.cdn.test.\n", one.IP, two.IP6)
			zones := map[string]string{"example.test": zone}
			ns1, ns2 := one.StartNSD(zones), two.StartNSD(zones)
			third.StartNSD(map[string]string{"team.example.test": "@ NS ns\nwww A 192.0.2.8", "cdn.test": "edge A 192.0.2.7"})
			port := front.FreePort()
			resolver := front.StartDnsmasq(fmt.Sprint("--port=", port), "--server=/example.test/"+one.IP.String(),
				"--server=/cdn.test/"+third.IP.String())

			p := checktest.NewProvider(t, route)
			config := func(name, rest string) string {
				return fmt.Sprintf("servers = [%q]\nname = \"%s.example.test\"\n%s", front.HostPort(port), name, rest)
			}
			ask := func(name, rest string) checktest.Outcome {
				t.Helper()
				return p.Once(t, "dns", config(name, "authoritative = true\n"+rest))
			}
			const wanted = `values = ["192.0.2.1"]`
			ask("new", "exists = false").Holds()
			if log := resolver.Log(); !strings.Contains(log, "query[NS]") || strings.Contains(log, " new.example.test") {
				t.Errorf("the resolver must be asked for the zone, and not about the name itself:\n%s", log)
			}
			ask("cdn", `values = ["192.0.2.7"]`).Holds()
			ask("a.wild", "type = \"CNAME\"\nvalues = [\"edge.cdn.test\"]").Holds()
			p.Once(t, "dns", config("new", wanted)).Fails("no such name")

			zone += "new A 192.0.2.1\n"
			ns1.SetZone("example.test", zone)
			ask("new", wanted).Fails(fmt.Sprintf("A from ns2.example.test (%s) want 192.0.2.1 got no such name", two.IP6)).Withholds("ns1")
			ask("new", "sensitive = true\n"+wanted).Fails("A from name server 2").Withholds("example")
			ask("new", "exists = false").Fails("A from ns1.example.test")
			ns2.Stop()
			ask("new", wanted).CannotTell("ns2.example.test", "connection refused")

			wait := p.Start(t.Context(), t, "dns", config("new", "authoritative = true\ntimeout = \"1m\"\n"+wanted))
			zone += fmt.Sprintf("team NS ns.team\nns.team A %s\nlame NS ns.team\n", third.IP)
			ns2.SetZone("example.test", zone)
			if servers := wait().Holds().Hosts[0].Latest.Observed["name_servers"].Items; len(servers) != 2 {
				t.Errorf("name_servers is %v", servers)
			}
			p.Once(t, "dns", config("new", wanted)).Fails("no such name") // The resolver still has its "no".

			// The resolver's server has not heard of the delegation, and so names the parent zone.
			ask("www.team", `values = ["192.0.2.8"]`).Fails("A from ns1.example.test").Withholds("ns2", "ns.team")
			ask("www.team", "exists = false").Fails("A from ns.team.example.test")
			ask("www.lame", "exists = false").CannotTell("ns.team.example.test", "REFUSED")
		})
	}
}

func TestDNSAnswersThatProveNothing(t *testing.T) {
	t.Parallel()
	record := func(text string) []dns.RR {
		parsed, err := dns.NewRR(text)
		if err != nil {
			t.Fatal(err)
		}
		return []dns.RR{parsed}
	}
	for want, spoil := range map[string]func(*dns.Msg){
		"truncated, even over TCP": func(m *dns.Msg) { m.Truncated = true },
		"another question":         func(m *dns.Msg) { m.Id++ },
		"to another question":      func(m *dns.Msg) { m.Question[0].Name = "b.test." },
		"is to another question":   func(m *dns.Msg) { m.Answer = record("b.test. A 192.0.2.1") },
		"NOTIMP":                   func(m *dns.Msg) { m.Rcode = dns.RcodeNotImplemented },
		"neither holds the zone":   func(m *dns.Msg) { m.RecursionAvailable = false },
		"refers to other servers":  func(m *dns.Msg) { m.Ns = record(". NS root.test.") },
		"well-formed":              func(m *dns.Msg) { m.Rcode, m.Answer = dns.RcodeNameError, record("a.test. A 192.0.2.1") },
		"data is missing": func(m *dns.Msg) {
			m.Answer = []dns.RR{&dns.A{Hdr: dns.RR_Header{Name: "a.test.", Rrtype: dns.TypeA, Class: dns.ClassINET}}}
		},
		"did not answer in time": nil,
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			var datagrams atomic.Int32
			handler := dns.HandlerFunc(func(w dns.ResponseWriter, query *dns.Msg) {
				if _, udp := w.RemoteAddr().(*net.UDPAddr); udp {
					datagrams.Add(1)
				}
				if reply := new(dns.Msg).SetReply(query); spoil != nil {
					reply.RecursionAvailable = true
					spoil(reply)
					_ = w.WriteMsg(reply)
				}
			})
			here := lab.Workstation(t)
			port := here.FreePort()
			tcp, udp := here.Listen(port), here.ListenPacket(port)
			go func() { _ = dns.ActivateAndServe(tcp, nil, handler) }()
			go func() { _ = dns.ActivateAndServe(nil, udp, handler) }()
			patience := checktest.Unhurried
			if spoil == nil {
				patience = `attempt_timeout = "2s"`
			}
			checktest.Once(t, "dns", fmt.Sprintf("servers = [%q]\nname = \"a.test\"\nexists = false\n%s", here.HostPort(port), patience)).
				CannotTell(want)
			if datagrams.Load() != 1 {
				t.Errorf("asked %d times over UDP", datagrams.Load())
			}
		})
	}
}

func TestDNSInput(t *testing.T) {
	t.Parallel()
	const name = "name = \"a.test\"\n"
	for config, want := range map[string]string{
		`name = "https://a.test"`:                                     "no scheme",
		`name = "192.0.2.1"`:                                          `only type = "PTR"`,
		name + `type = "ANY"`:                                         `one of "A"`,
		name + `values = []`:                                          "empty list",
		name + `servers = []`:                                         "nothing to check",
		name + `min_passing = 2`:                                      "different hosts, 1",
		name + `values = ["b.test"]`:                                  `type = "CNAME"`,
		name + `includes = ["fd00::1"]`:                               "IPv4 address",
		name + "type = \"CNAME\"\nvalues = [\"192.0.2.1\"]":           "not an IP address",
		name + "type = \"MX\"\nvalues = [\"mail.test\"]":              "a preference and a name",
		name + "type = \"SRV\"\nvalues = [\"1 1 65536 a\"]":           "priority, weight, port",
		name + "type = \"CAA\"\nvalues = [\"ca.test\"]":               "flags, a tag and a value",
		name + "exists = false\nvalues = [\"192.0.2.1\"]":             "with exists = false",
		name + "values = [\"192.0.2.1\"]\nincludes = [\"192.0.2.1\"]": "the exact set",
	} {
		checktest.Rejects(t, "dns", config, want)
	}
	_, reading := checktest.NewProvider(t, "").Read(t, "dns", name+"type = unknown\nvalues = [\"b.test\"]\nservers = unknown\nmin_passing = 2")
	if len(reading.Problems) > 0 {
		t.Errorf("rules must wait for what is not known: %+v", reading.Problems)
	}
}
