package acceptance

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/tfcli"
)

// Both servers have OpenSSH's default limits, and no check may retry. To repeat it, add -count=20.
func TestAccTwoHundredChecksAtOnceNeverFailSpuriously(t *testing.T) {
	t.Parallel()
	n := newPrivateNetwork(t)
	serveHandler(n.machine.Listen(80), func(http.ResponseWriter, *http.Request) {})
	var addresses []string
	for _, ip := range n.machine.AddIPs(4) {
		addresses = append(addresses, ip.String())
	}
	tfcli.New(t, n.providerBlock()+fmt.Sprintf(`
locals { hosts = %s }
resource "validate_command" "many" {
  count        = 140
  host         = element(local.hosts, count.index)
  command      = "sleep 0.2; echo ${count.index}"
  max_attempts = 1
  stdout { equals = count.index }
}
resource "validate_http" "many" {
  count        = 60
  url          = "http://${element(local.hosts, count.index)}"
  max_attempts = 1
}`, checktest.QuoteAll(addresses...))).StartApply("-parallelism=50").Wait().Want(0, "200 added")
}
