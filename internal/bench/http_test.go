package bench

import (
	"fmt"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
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

func BenchmarkPeersHTTP(b *testing.B) {
	machine := lab.NewDistantMachine(b, roundTrip)
	serveText(machine.Listen(80), "ok")
	hosts := site{hosts: addressesOf(machine, 200)}.locals()
	for _, form := range []struct{ name, config string }{
		{"resources=200", ourHTTP},
		{"data-sources=200", `
data "validate_http" "health" {
  for_each = toset(local.hosts)
  url      = "http://${each.key}/health"
  timeout  = "5m"
  ` + mustPass + `
}`},
		{"hosts=200", "resource \"validate_http\" \"health\" {\nurl = \"http://app/health\"\nhosts = local.hosts\n}"},
	} {
		b.Run(form.name, func(b *testing.B) {
			inTurns(b, applying(b, "validate", ours(b, hosts+form.config)), applying(b, "http", peer(b, hosts+peerHTTP("", ""))))
		})
	}
}
