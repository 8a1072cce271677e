package acceptance

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/tfcli"
)

func TestAccDataSourcesGiveResultsAndKeepNoSecret(t *testing.T) {
	t.Parallel()
	const token = "c41d8cd98f00b204"
	n := newPrivateNetwork(t)
	serveHandler(n.machine.Listen(80), func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "pool exhausted for "+r.Header.Get("X-Token"), http.StatusServiceUnavailable)
	})
	p := tfcli.New(t, fmt.Sprintf(`
locals {
  host  = %q
  key   = file(%q)
  token = %q
}
provider "validate" {
  %s
}
data "validate_http" "health" {
  count          = 2
  url            = "http://${local.host}/"
  secret_headers = { X-Token = local.token }
  store_output   = count.index == 1
  basic_auth {
    username = "app"
    password = local.token
  }
}
data "validate_port" "web" {
  host               = "${local.host}:80"
  consecutive_passes = 3
  interval           = "10ms"
}
data "validate_command" "third_time" {
  host               = local.host
  command            = "echo $TOKEN; echo >>attempts; test $(wc -l <attempts) -ge 3"
  working_dir        = abspath(path.module)
  secret_environment = { TOKEN = local.token }
  max_attempts       = 5
  interval           = "10ms"
  store_output       = true
  ssh {
    private_key = local.key
    host_keys   = [%q]
  }
}`, n.sshd.Host, n.sshd.Key.File, token, n.front.BastionBlock(), n.sshd.HostKeys[lab.Ed25519].Public))
	p.Apply().WantNot("did not pass")

	state := p.State()
	for _, want := range [][3]string{
		{"data.validate_http.health[0]", "passed", "false"},
		{"data.validate_http.health[0]", "observed.0.attempts", "1"},
		{"data.validate_http.health[0]", "observed.0.status_code", "503"},
		{"data.validate_http.health[0]", "output", "null"},
		{"data.validate_http.health[1]", "output.0.body", "pool exhausted for [secret]\n"},
		{"data.validate_port.web", "passed", "true"},
		{"data.validate_port.web", "observed.0.attempts", "3"},
		{"data.validate_command.third_time", "passed", "true"},
		{"data.validate_command.third_time", "observed.0.attempts", "3"},
		{"data.validate_command.third_time", "output.0.stdout", "[secret]\n"},
	} {
		if got := state.Attribute(want[0], want[1]); got != want[2] {
			t.Errorf("%s.%s is %q, want %q", want[0], want[1], got, want[2])
		}
	}
	for i, quoted := range []bool{false, true} {
		report := state.Attribute(fmt.Sprintf("data.validate_http.health[%d]", i), "report")
		if !strings.Contains(report, "got 503") || strings.Contains(report, "pool exhausted") != quoted {
			t.Errorf("with store_output = %v the report is:\n%s", quoted, report)
		}
	}
	wantNotInState(t, p, token, "PRIVATE KEY")

	n.front.Stop()
	p.Destroy()
}

func TestAccDataSourcesInCheckBlocksAndPostconditions(t *testing.T) {
	t.Parallel()
	const token = "e99a18c428cb38d5"
	watched, required := newSwitchable(t, http.StatusBadGateway), newSwitchable(t, http.StatusServiceUnavailable)
	p := tfcli.New(t, fmt.Sprintf(`
check "watched" {
  data "validate_http" "watched" {
    url            = %q
    secret_headers = { X-Token = %q }
  }
  assert {
    condition     = data.validate_http.watched.passed
    error_message = data.validate_http.watched.report
  }
}
resource "terraform_data" "release" {}
data "validate_http" "required" {
  url            = %q
  secret_headers = { X-Token = file("token") }
  depends_on     = [terraform_data.release]
  lifecycle {
    postcondition {
      condition     = self.passed
      error_message = self.report
    }
  }
}
resource "terraform_data" "cutover" { depends_on = [data.validate_http.required] }
`, watched.url, token, required.url))
	const deferredToken = "260853678922e03f"
	p.WriteFile("token", deferredToken)

	p.Run("plan", "-out=saved").Want(0, "data.validate_http.required will be read during apply", "Check block assertion failed",
		"got 502").WantNot(token, deferredToken)
	wantRequests(t, required, 0, "from a deferred data source at plan")
	p.Run("show", "-json", "saved").Want(0, deferredToken) // The manual warns of this.
	p.Run("apply", "saved").Want(1, "Resource postcondition failed", "got 503").WantNot("terraform_data.cutover: Creating")
	wantNotInState(t, p, token, deferredToken)

	required.status.Store(http.StatusOK)
	p.Apply("Warning: Check block assertion failed", "got 502", "1 added")
	wantNotInState(t, p, token, deferredToken)

	required.status.Store(http.StatusServiceUnavailable)
	p.PlanFails("Resource postcondition failed")
	p.Destroy("2 destroyed")
}

// laterBastion is a bastion block whose host comes from terraform_data.bastion, and so is not known at first.
func laterBastion(sshd *lab.SSHServer) string {
	return strings.Replace(sshd.BastionBlock(), `"`+sshd.Host+`"`, "terraform_data.bastion.output", 1)
}

func TestAccADataSourceSendsNothingWhileTheBastionIsUnknown(t *testing.T) {
	t.Parallel()
	service, sshd := newSwitchable(t, http.StatusOK), lab.Workstation(t).StartSSHD()
	p := tfcli.New(t, fmt.Sprintf(`
resource "terraform_data" "bastion" { input = %q }
provider "validate" {
  %s
}
data "validate_http" "early" { url = %q }
data "validate_http" "deferred" {
  url        = %[3]q
  depends_on = [terraform_data.bastion]
}
output "passed" { value = "${data.validate_http.early.passed} ${data.validate_http.deferred.passed}" }
`, sshd.Host, laterBastion(sshd), service.url))
	p.Apply("Warning: "+service.url+" could not be checked", "give it depends_on", `passed = "false true"`)
	wantRequests(t, service, 1, "from the two data sources")
	if sshd.Logins() != 1 {
		t.Errorf("%d logins to the bastion", sshd.Logins())
	}
}

func TestAccChecksUnderTerraformTest(t *testing.T) {
	t.Parallel()
	up, down := newSwitchable(t, http.StatusOK), newSwitchable(t, http.StatusServiceUnavailable)
	p := tfcli.New(t, `
variable "url" {}
resource "validate_command" "ready" {
  local   = true
  command = "true"
}
data "validate_http" "health" {
  url        = var.url
  depends_on = [validate_command.ready]
}`)
	if !p.CLI.AtLeast("1.6") {
		t.Skip("this CLI has no test command")
	}
	run := func(name, url string) string {
		return fmt.Sprintf(`
run %q {
  variables { url = %q }
  assert {
    condition     = data.validate_http.health.passed
    error_message = data.validate_http.health.report
  }
}`, name, url)
	}
	p.WriteFile("main.tftest.hcl", run("up", up.url)+run("down", down.url))
	p.Run("test").Want(1, `run "up"... pass`, `run "down"... fail`, "status want 2xx got 503", "1 passed, 1 failed")
}
