package acceptance

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/tfcli"
)

func newProjectWithEphemerals(t *testing.T, config string) *tfcli.Project {
	t.Helper()
	p := tfcli.New(t, config)
	if !p.CLI.HasEphemeral() {
		t.Skip("this CLI has no ephemeral resources")
	}
	return p
}

func TestAccAnEphemeralCheckRunsAtEveryApplyAndLeavesNothing(t *testing.T) {
	t.Parallel()
	const token = "7f3a9c1e5b"
	service, reports := newSwitchable(t, http.StatusOK), t.TempDir()
	config := func(release, inCheck string) string {
		return fmt.Sprintf(`
variable "token" { ephemeral = true }
provider "validate" { report_dir = %q }
resource "terraform_data" "machine" { input = %q }
ephemeral "validate_http" "health" {
  when           = terraform.applying
  url            = "%s?release=%[2]s"
  label          = "health"
  secret_headers = { X-Token = var.token }
  max_attempts   = 1
  depends_on     = [terraform_data.machine]
  %[4]s
}
resource "terraform_data" "cutover" {
  input      = %[2]q
  depends_on = [ephemeral.validate_http.health]
}`, reports, release, service.url, inCheck)
	}
	p := newProjectWithEphemerals(t, config("v1", ""))
	p.Setenv("TF_VAR_token", token)
	p.Apply("2 added")
	p.PlanIsEmpty()
	wantRequests(t, service, 1, "in an apply and a plan")
	wantNotInState(t, p, token, service.url)

	service.status.Store(http.StatusBadGateway)
	p.Configure(config("v2", ""))
	p.Run("plan", "-out=saved").Want(0)
	wantRequests(t, service, 0, "in a plan")
	p.Run("apply", "saved").Want(1, "health did not pass", "got 502").WantNot("cutover: Modifying", token)
	p.StartApply("-target", theDependent, "-refresh=false").Wait().Want(1, "got 502").WantNot("cutover: Modifying")
	p.Configure(config("v2", `on_failure = "warn"`))
	p.Apply("Warning: health did not pass", "1 changed")

	service.status.Store(http.StatusOK)
	p.Configure(config("v3", ""))
	p.Apply("2 changed")
	if files := filesIn(t, reports, "*.xml"); len(files) != 1 || strings.Contains(checktest.ContentOf(t, files[0]), "<failure") {
		t.Errorf("want only the last run's report, got %q", files)
	}
	service.requests.Store(0)
	p.Destroy("2 destroyed")
	wantRequests(t, service, 0, "in a destroy")
}

func TestAccAnEphemeralCheckWaitsForABastionThatTheApplyMakes(t *testing.T) {
	t.Parallel()
	n := newPrivateNetwork(t)
	p := newProjectWithEphemerals(t, fmt.Sprintf(`
resource "terraform_data" "bastion" { input = %q }
provider "validate" {
  %s
}
ephemeral "validate_port" "ssh" {
  when = terraform.applying
  host = "%s:22"
}
resource "terraform_data" "cutover" { depends_on = [ephemeral.validate_port.ssh] }`, n.front.Host, laterBastion(n.front), n.sshd.Host))
	p.Apply("2 added")
	if logins := n.front.Logins(); logins != 1 {
		t.Errorf("%d logins", logins)
	}
	p.Configure(`ephemeral "validate_port" "ssh" { host = "127.0.0.1:22" }`)
	p.PlanFails(`"when" is required`)
}
