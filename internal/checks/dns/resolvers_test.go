package dns_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

// What dig prints must serve as values, and where it prints nothing there must be no record.
func TestDNSAgreesWithDig(t *testing.T) {
	t.Parallel()
	server := lab.NewMachine(t)
	server.StartNSD(map[string]string{"example.test": `
@ NS ns
@ MX 10 Mail
@ MX 0 .
@ TXT "v=spf1 " "-all"
@ TXT "say \"hi\"; \\ B\195\188cher"
@ TXT ""
@ CAA 128 issue "ca.test; account=A"
@ CAA 0 issuewild ";"
www A 192.0.2.1
www A 192.0.2.2
www AAAA 2001:db8::1
www SRV 1 2 3 WWW
www PTR host.example.test.
*.wild A 192.0.2.9
alias CNAME www`})
	for _, name := range []string{
		"example.test", "WWW.example.test", "a.b.wild.example.test", "wild.example.test", "gone.example.test",
		"alias.example.test",
	} {
		for _, recordType := range []string{"A", "AAAA", "CNAME", "MX", "NS", "TXT", "SRV", "CAA", "PTR"} {
			printed := lab.Workstation(t).Run("dig", "-r", "+short", "+time=30", "@"+server.IP.String(), name, recordType)
			values := strings.FieldsFunc(printed, func(r rune) bool { return r == '\n' })
			config := fmt.Sprintf("servers = [%q]\nname = %q\ntype = %q%s", server.IP, name, recordType, checktest.Unhurried)
			absent := checktest.Once(t, "dns", config+"exists = false")
			if len(values) == 0 {
				absent.Holds()
				continue
			}
			absent.Fails()
			if recordType != "CNAME" {
				values = slices.DeleteFunc(values, func(value string) bool { return value == "www.example.test." })
			}
			if len(values) == 0 {
				checktest.Once(t, "dns", config).Fails("as an alias")
			} else {
				checktest.Once(t, "dns", config+"values = "+checktest.QuoteAll(values...)).Holds()
			}
		}
	}
}

func TestDNSDoesNotFishInAPoolOfResolvers(t *testing.T) {
	t.Parallel()
	pool := lab.NewMachine(t)
	pool.StartDnsmasq("--port=5301", "--host-record=old.test,192.0.2.1")
	pool.StartDnsmasq("--port=5302", "--local=/test/")
	pool.Rotate(53, 5301, 5302, 5302)
	config := fmt.Sprintf("servers = [%q]\nname = \"old.test\"\nexists = false%s", pool.IP, checktest.Unhurried)
	checktest.Run(t, "dns", config+"max_attempts = 4").Fails("got 192.0.2.1", "keeps changing")
	checktest.Once(t, "dns", config).Holds() // One of the others answers next.
}

func TestDNSLooksPastTheHostsFileOfSystemdResolved(t *testing.T) {
	t.Parallel()
	bastion := lab.Workstation(t).Boot(lab.Debian13)
	bastion.StopResolver()
	upstream := bastion.NewMachine()
	upstream.StartDnsmasq("--local=/test/", "--host-record=both.test,192.0.2.1,fd00::1")
	vpn := bastion.NewMachine()
	vpn.StartDnsmasq("--host-record=db.vpn,192.0.2.7")
	bastion.WriteFile("/etc/systemd/resolved.conf.d/lab.conf", fmt.Sprintf("[Resolve]\nDNS=%s\n", upstream.IP), 0o644)
	bastion.Shell(fmt.Sprintf(`
		echo "192.0.2.9 both.test hosts.test" >>/etc/hosts
		systemctl restart systemd-resolved
		ln -sf /run/systemd/resolve/stub-resolv.conf /etc/resolv.conf
		link=$(ip -o route get %[1]s | cut -d ' ' -f 3)
		resolvectl dns "$link" %[1]s
		resolvectl domain "$link" '~vpn'`, vpn.IP))
	p := checktest.NewProvider(t, bastion.BastionBlock())
	ask := func(config string) checktest.Outcome { return p.Once(t, "dns", config+checktest.Unhurried) }
	ask("name = \"hosts.test\"\nservers = [\"127.0.0.53\"]").Holds()
	ask(`name = "hosts.test"`).Fails("no such name")
	ask("name = \"hosts.test\"\nexists = false").Holds()
	ask("name = \"both.test\"\nvalues = [\"192.0.2.1\"]").Holds()
	ask("name = \"both.test\"\ntype = \"AAAA\"\nexists = false").Fails("fd00::1")
	ask("name = \"db.vpn\"\nvalues = [\"192.0.2.7\"]").Holds()
}
