package acceptance

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/tfcli"
)

func newProjectWithActions(t *testing.T, config string) *tfcli.Project {
	t.Helper()
	p := tfcli.New(t, config)
	if !p.CLI.HasActions() {
		t.Skip("this CLI has no actions")
	}
	return p
}

// gatedByAction is a dependent that an action guards.
func gatedByAction(url, release, inAction string) string {
	return fmt.Sprintf(`
action "validate_http" "health" {
  config {
    url = %q
    %s
  }
}
resource "terraform_data" "cutover" {
  input = %q
  lifecycle {
    action_trigger {
      events  = [before_create, before_update]
      actions = [action.validate_http.health]
    }
  }
}`, url, inAction, release)
}

func TestAccAnActionGatesACreateAndAnUpdate(t *testing.T) {
	t.Parallel()
	service := newSwitchable(t, http.StatusServiceUnavailable)
	p := newProjectWithActions(t, gatedByAction(service.url, "v1", "max_attempts = 1"))
	p.ApplyFails(service.url+" did not pass", "got 503").WantNot("cutover: Creating")
	wantRequests(t, service, 1, "in a plan and an apply")

	p.Configure(gatedByAction(service.url, "v1", ""))
	apply := p.StartApply()
	apply.WaitFor("waiting for " + service.url + ": status: want 2xx, got 503")
	service.status.Store(http.StatusOK)
	apply.Wait().Want(0, service.url+" passed", "1 added")
	p.PlanIsEmpty()

	service.status.Store(http.StatusBadGateway)
	p.Configure(gatedByAction(service.url, "v2", "max_attempts = 1"))
	p.ApplyFails("got 502").WantNot("cutover: Modifying")
	p.StartApply("-replace", theDependent).Wait().Want(1, "got 502").WantNot("cutover: Destroying")
	p.Configure(gatedByAction(service.url, "v2", "max_attempts = 1\non_failure = \"warn\""))
	warned := p.Apply("Warning", service.url+" did not pass", "1 changed")
	if !strings.Contains(warned.Output, "\n\n  127.0.0.1:") {
		t.Errorf("the detail does not start on a line of its own:\n%s", warned.Output)
	}
}

func TestAccAnInterruptedActionOpensNoGate(t *testing.T) {
	t.Parallel()
	service := newSwitchable(t, http.StatusOK)
	p := newProjectWithActions(t, gatedByAction(service.url, "v1", "consecutive_passes = 200\non_failure = \"warn\""))
	apply := p.StartApply()
	apply.WaitFor("it passes, and must do so 200 times in a row")
	apply.Interrupt()
	apply.Wait().Want(1).WantNot("cutover: Creating")
}

func TestAccAnActionWaitsForWhatTheApplyMakes(t *testing.T) {
	t.Parallel()
	n := newPrivateNetwork(t)
	p := newProjectWithActions(t, fmt.Sprintf(`
resource "terraform_data" "bastion" { input = %q }
resource "terraform_data" "fleet" { input = { some = [%q], none = [] } }
provider "validate" {
  %s
}
action "validate_port" "ssh" {
  for_each = toset(["some", "none"])
  config {
    hosts      = terraform_data.fleet.output[each.key]
    port       = 22
    on_failure = "warn"
  }
}
resource "terraform_data" "cutover" {
  for_each = toset(["some", "none"])
  lifecycle {
    action_trigger {
      events  = [before_create]
      actions = [action.validate_port.ssh[each.key]]
    }
  }
}`, n.front.Host, n.sshd.Host, laterBastion(n.front)))
	p.Run("plan", "-out=saved").Want(0)
	p.Run("apply", "saved").Want(1, n.sshd.Host+" passed", "hosts is empty").WantNot(`cutover["none"]: Creating`)
}

func TestAccInvokingActionsWithTheProvidersCredentials(t *testing.T) {
	t.Parallel()
	n := newPrivateNetwork(t)
	p := newProjectWithActions(t, n.providerBlock()+fmt.Sprintf(`
action "validate_command" "greet" {
  config {
    host    = %[1]q
    command = "echo hello"
    stdout { equals = "hello" }
  }
}
action "validate_port" "web" {
  config {
    host         = %[1]q
    port         = 80
    max_attempts = 2
  }
}`, n.sshd.Host))
	p.StartApply("-invoke=action.validate_command.greet").Wait().Want(0, n.sshd.Host+" passed", "1 invoked")
	p.StartApply("-invoke=action.validate_port.web").Wait().Want(1, "through bastion "+n.front.Host, "connection refused 2 attempts")

	p.Configure(`
action "validate_http" "secret" {
  config {
    url            = "http://localhost/"
    secret_headers = { X-Token = "t" }
  }
}
action "validate_port" "zero" {
  config {
    host = "localhost"
    port = 0
  }
}`)
	p.Run("validate").Want(1, `"secret_headers" is not expected here`, "on main.tf line 11")
}
