package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/tfcli"
)

// peerHTTP waits for each of local.hosts. hashicorp/http cannot use a bastion, so
// in these benchmarks the service itself is the distant machine.
func peerHTTP(arguments, retryArguments string) string {
	return fmt.Sprintf(`
data "http" "health" {
  for_each = toset(local.hosts)
  url      = "http://${each.key}/health"
  %s
  retry {
    attempts = 1000
    %s
  }
  lifecycle {
    postcondition {
      condition     = self.status_code == 200
      error_message = "Not healthy."
    }
  }
}`, arguments, retryArguments)
}

const mustPass = "lifecycle {\npostcondition {\ncondition = self.passed\nerror_message = self.report\n}\n}"

const ourHTTP = `
resource "validate_http" "health" {
  for_each = toset(local.hosts)
  url      = "http://${each.key}/health"
}`

const ourHTTPEphemeral = `
ephemeral "validate_http" "health" {
  for_each = toset(local.hosts)
  when     = terraform.applying
  url      = "http://${each.key}/health"
}
resource "terraform_data" "cutover" { depends_on = [ephemeral.validate_http.health] }`

const ourHTTPData = `
data "validate_http" "health" {
  for_each = toset(local.hosts)
  url      = "http://${each.key}/health"
  timeout  = "5m"
  ` + mustPass + `
}`

// distantFleet serves 200 addresses, and returns local.hosts.
func distantFleet(b *testing.B) string {
	b.Helper()
	machine := lab.NewDistantMachine(b, roundTrip)
	serveText(machine.Listen(80), "ok")
	return site{hosts: addressesOf(machine, 200)}.locals()
}

func BenchmarkPeersHTTP(b *testing.B) {
	hosts := distantFleet(b)
	for _, form := range []struct{ name, config string }{
		{"resources=200", ourHTTP},
		{"ephemeral=200", ourHTTPEphemeral},
		{"data-sources=200", ourHTTPData},
		{"hosts=200", "resource \"validate_http\" \"health\" {\nurl = \"http://app/health\"\nhosts = local.hosts\n}"},
	} {
		b.Run(form.name, func(b *testing.B) {
			inTurns(b, applying(b, "validate", ours(b, hosts+form.config)), applying(b, "http", peer(b, hosts+peerHTTP("", ""))))
		})
	}
}

// BenchmarkProfileHTTP shows whose work 200 separate checks are: Terraform's or the provider's.
func BenchmarkProfileHTTP(b *testing.B) {
	hosts := distantFleet(b)
	for _, form := range []struct{ name, config string }{
		{"resources", ourHTTP},
		{"data-sources", ourHTTPData},
		{"data-sources-unasserted", strings.Replace(ourHTTPData, mustPass, "", 1)},
	} {
		b.Run(form.name, func(b *testing.B) {
			p := newMetered(b, hosts+form.config)
			profile(b, p.Project)
			cpu, _ := p.takeUsage(b)
			b.ReportMetric(cpu.Seconds()/float64(b.N), "provider-cpu-s")
		})
	}
	b.Run("http", func(b *testing.B) { profile(b, peer(b, hosts+peerHTTP("", ""))) })
	b.Run("terraform_data", func(b *testing.B) {
		profile(b, peer(b, hosts+`resource "terraform_data" "nothing" { for_each = toset(local.hosts) }`))
	})
}

// profile reports the mean time of an apply, and the CPU time of all its processes.
func profile(b *testing.B, p *tfcli.Project) {
	b.Helper()
	var elapsed, cpu time.Duration
	for b.Loop() {
		forgetState(b, p)
		elapsed += timed(func() { cpu += p.Apply().CPU })
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(elapsed.Seconds()/float64(b.N), "apply-s")
	b.ReportMetric(cpu.Seconds()/float64(b.N), "all-cpu-s")
}
