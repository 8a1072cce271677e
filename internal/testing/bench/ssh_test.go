package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

// BenchmarkConfigFile times a command on 1,000 hosts, given in blocks and by an OpenSSH configuration.
func BenchmarkConfigFile(b *testing.B) {
	s, _ := newPlainSite(b, 1000, "")
	const check = "resource \"validate_command\" \"it\" {\n" + onAllHosts + "command = \"true\"\n}"
	var config strings.Builder
	named := site{hosts: numbered(len(s.hosts), "web%d")}
	for i, host := range s.hosts {
		fmt.Fprintf(&config, "Host %s\n  HostName %s\n", named.hosts[i], host)
	}
	fmt.Fprintf(&config, "Host web*\n  ProxyJump %s\n  IdentityFile %s\n", s.bastion.Host, s.login.Key.File)
	fmt.Fprintf(&config, "Host *\n  IdentityFile %s\n", s.bastion.Key.File)
	blocks := newMetered(b, s.settings()+check)
	file := ours(b, fmt.Sprintf("provider \"validate\" {\nssh {\nconfig_file = \"config\"\n%s\n}\n}\n", checktest.AnyHostKey)+named.locals()+check)
	file.WriteFile("config", config.String())
	inTurns(b, applying(b, "blocks", blocks.Project), applying(b, "config_file", file))
	_, peak := blocks.takeUsage(b)
	b.ReportMetric(peak, "provider-MiB")
}

// BenchmarkDeadBastion times the plan of thirty drift checks whose bastion has gone silent.
func BenchmarkDeadBastion(b *testing.B) {
	bastion := lab.NewMachine(b)
	machine := bastion.NewMachine()
	s := site{bastion.StartSSHD().Login, machine.StartSSHD(manyLogins).Login, addressesOf(machine, 30)}
	p := ours(b, s.settings()+`
resource "validate_command" "it" {
  for_each = toset(local.hosts)
  host     = each.key
  command  = "true"
  recheck  = "on_drift"
}`)
	p.Apply()
	bastion.Drop(22)
	inTurns(b, contender{"plan", func() time.Duration { return timed(func() { p.PlanHasChanges("no answer") }) }})
}
