package acceptance

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/tfcli"
)

// Not named TestAcc, since it chooses its own CLI.
func TestTheOldestTerraform(t *testing.T) {
	t.Parallel()
	n, service := newPrivateNetwork(t), newSwitchable(t, http.StatusServiceUnavailable)
	config := n.providerBlock() + gated(service.url, "v1", "direct = true\nmax_attempts = 1\nrecheck = \"on_drift\"", "") + fmt.Sprintf(`
resource "validate_command" "login" {
  host    = %[1]q
  command = "true"
}
check "closed" {
  data "validate_port" "web" { host = "%[1]s:80" }
  assert {
    condition     = data.validate_port.web.passed
    error_message = data.validate_port.web.report
  }
}`, n.sshd.Host)
	p := tfcli.New(t, config)
	p.UseOldestCLI()

	p.ApplyFails("got 503")
	wantShut(t, p, tfcli.Missing)
	service.status.Store(http.StatusOK)
	p.Apply("Check block assertion failed", "connection refused", "2 added")
	service.status.Store(http.StatusBadGateway)
	p.PlanHasChanges("no longer passes", "got 502", "1 to add, 0 to change, 1 to destroy")
	n.front.Stop()
	p.Destroy("3 destroyed")

	p.Configure(gated(service.url, "v1", `secret_headers = { X-Token = "t" }`, ""))
	p.PlanFails("secret_headers", "1.11")
}
