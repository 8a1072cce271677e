package acceptance

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/tfcli"
)

func wantRequests(t *testing.T, service *switchable, want int32, when string) {
	t.Helper()
	if got := service.requests.Swap(0); got != want {
		t.Fatalf("%d requests %s, want %d", got, when, want)
	}
}

// wantNotInState ends the test if the state file holds any of the texts.
func wantNotInState(t *testing.T, p *tfcli.Project, texts ...string) {
	t.Helper()
	state, err := os.ReadFile(filepath.Join(p.Dir, "terraform.tfstate"))
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range texts {
		if strings.Contains(string(state), text) {
			t.Fatalf("the state holds %q:\n%s", text, state)
		}
	}
}

func TestAccDriftShowsInThePlanAndTheApplyWaitsAgain(t *testing.T) {
	t.Parallel()
	service, steady := newSwitchable(t, http.StatusOK), newSwitchable(t, http.StatusOK)
	p := tfcli.New(t, fmt.Sprintf(`
resource "validate_http" "health" {
  url                = %q
  recheck            = "on_drift"
  consecutive_passes = 2
  interval           = "50ms"
}
resource "validate_http" "once" { url = %q }
resource "terraform_data" "cutover" {
  input = validate_http.health.id
  lifecycle { create_before_destroy = true }
}`, service.url, steady.url))
	p.Apply()
	wantRequests(t, service, 2, "in the first apply")
	p.PlanIsEmpty().WantNot("no longer passes")
	wantRequests(t, service, 1, "in a plan")

	service.status.Store(http.StatusServiceUnavailable)
	p.Run("plan", "-detailed-exitcode", "-refresh=false").Want(0)
	wantRequests(t, service, 0, "under -refresh=false")
	p.Run("plan", "-detailed-exitcode", "-out=saved").Want(2,
		"Warning: "+service.url+" no longer passes", "status want 2xx got 503", "validate_http.health must be replaced",
		"1 to add, 1 to change, 1 to destroy")
	wantRequests(t, service, 1, "in a plan that finds drift")

	apply := p.Start("apply", "saved")
	lab.Eventually(t, "retries", func() bool { return service.requests.Load() > 3 })
	service.status.Store(http.StatusOK)
	apply.Wait().Want(0, "1 added, 1 changed, 1 destroyed")
	wantRequests(t, steady, 1, "from the check that does not watch for drift")
}

func TestAccASavedPlanIsAppliedAsItWasMade(t *testing.T) {
	t.Parallel()
	service := newSwitchable(t, http.StatusOK)
	config := func(release string) string {
		return fmt.Sprintf(`
resource "validate_http" "health" {
  url     = %q
  recheck = "on_drift"
  lifecycle {
    postcondition { # This makes the apply visit a check that is not changing.
      condition     = self.passed
      error_message = "Not passed."
    }
  }
}
resource "terraform_data" "cutover" {
  input      = %q
  depends_on = [validate_http.health]
}`, service.url, release)
	}
	p := tfcli.New(t, config("v1"))
	p.Apply()
	p.Configure(config("v2"))
	p.Run("plan", "-out=saved").Want(0)
	wantRequests(t, service, 2, "in an apply and a plan")
	service.status.Store(http.StatusServiceUnavailable)
	p.Run("apply", "saved").Want(0, "0 added, 1 changed")
	wantRequests(t, service, 0, "while a saved plan was applied")
}

func TestAccDriftUsesWriteOnlyCredentialsAndNeverBlocksADestroy(t *testing.T) {
	t.Parallel()
	p := tfcli.New(t, "")
	if !p.CLI.HasWriteOnly() {
		t.Skip("this CLI has no write-only arguments")
	}
	const token = "Bearer 7f3a9c1e5b"
	machine := lab.NewMachine(t)
	sshd := machine.StartSSHD()
	var revoked atomic.Bool
	serveHandler(machine.Listen(80), func(w http.ResponseWriter, r *http.Request) {
		if sent := r.Header.Get("Authorization"); sent != token || revoked.Load() {
			http.Error(w, "not accepted: "+sent, http.StatusUnauthorized)
		}
	})
	p.Setenv("TF_VAR_token", token)
	p.Setenv("TF_VAR_key", sshd.Key.PEM)
	p.Configure(fmt.Sprintf(`
variable "token" { ephemeral = true }
variable "key" { ephemeral = true }
resource "validate_http" "api" {
  url            = "http://%[1]s/"
  secret_headers = { Authorization = var.token }
  recheck        = "on_drift"
}
resource "validate_port" "web" {
  host    = %[1]q
  port    = 80
  recheck = "on_drift"
}
resource "validate_command" "login" {
  host               = %[1]q
  command            = "test $${#TOKEN} = %[2]d"
  secret_environment = { TOKEN = var.token }
  recheck            = "on_drift"
  ssh {
    private_key = var.key
    host_keys   = [%[3]q]
  }
}`, sshd.Host, len(token), sshd.HostKeys[lab.Ed25519].Public))
	p.Apply()
	revoked.Store(true)
	p.PlanHasChanges("got 401", "not accepted: [secret]", "1 to add, 0 to change, 1 to destroy").WantNot(token)
	if logins := sshd.Logins(); logins != 2 {
		t.Errorf("%d logins in an apply and a plan", logins)
	}
	wantNotInState(t, p, token, "PRIVATE KEY")

	web, ssh := machine.CountConnections(80), machine.CountConnections(22)
	machine.Reject(lab.AnyPort)
	p.Destroy("3 destroyed")
	if web.Count() > 2 || ssh.Count() > 1 {
		t.Errorf("the destroy made %d and %d connections, more than one for each check", web.Count(), ssh.Count())
	}
}

func TestAccDriftHoldsABastionToItsFirstKeyAndWaitsUntilItIsKnown(t *testing.T) {
	t.Parallel()
	bastion := lab.NewMachine(t)
	private, sshd := bastion.NewMachine(), bastion.StartSSHD()
	serveHandler(private.Listen(80), func(http.ResponseWriter, *http.Request) {})
	p := tfcli.New(t, fmt.Sprintf(`
resource "terraform_data" "bastion" { input = %q }
provider "validate" {
  bastion {
    host               = terraform_data.bastion.output
    private_key_file   = %q
    trust_on_first_use = true
  }
}
resource "validate_port" "web" {
  host    = %q
  recheck = "on_drift"
}`, sshd.Host, sshd.Key.File, private.HostPort(80)))
	p.Apply()
	p.Run("plan", "-detailed-exitcode", "-replace=terraform_data.bastion").Want(2, "was not checked for drift", "1 to add, 0 to change, 1 to destroy")
	if logins := sshd.Logins(); logins != 1 {
		t.Errorf("%d logins, of which only the apply's was wanted", logins)
	}

	p.Apply("No changes") // The key must outlast a state that is written again.
	sshd.Stop()
	rebuilt := bastion.StartSSHD()
	rebuilt.Authorize(sshd.Key.Public)
	p.PlanHasChanges("no longer passes", "which was trusted on first use")
	for range 2 {
		p.ApplyFails("which was trusted on first use")
	}
	p.StartApply("-refresh=false").Wait().Want(1, "which was trusted on first use")
	if rebuilt.Logins() != 0 {
		t.Error("drift led to a login to a host whose key had changed")
	}
	p.Run("plan", "-destroy").Want(0, "2 to destroy")
	p.StartApply("-replace=validate_port.web").Wait().Want(0, "1 added, 0 changed, 1 destroyed")
	p.PlanIsEmpty()

	// The host is down at the plan, and comes back with another key.
	rebuilt.Stop()
	p.Run("plan", "-out=saved").Want(0, "no longer passes", "connection refused")
	impostor := bastion.StartSSHD()
	impostor.Authorize(sshd.Key.Public)
	p.Run("apply", "saved").Want(1, "which was trusted on first use")
	impostor.Stop()
	rebuilt.Start()
	p.Apply("0 added, 1 changed, 0 destroyed")
	p.PlanIsEmpty()
	if impostor.Logins() != 0 {
		t.Error("drift led to a login to a host whose key had changed")
	}
}

func TestAccRecheckAlwaysRunsAtEveryApplyAndNoPlan(t *testing.T) {
	t.Parallel()
	service := newSwitchable(t, http.StatusOK)
	p := tfcli.New(t, gated(service.url, "v1", "recheck = \"always\"\nmax_attempts = 1", "")+`
data "validate_command" "later" {
  local      = true
  command    = "true"
  depends_on = [validate_http.health]
}`)
	p.Apply()
	p.Apply("data.validate_command.later will be read during apply", "1 added, 0 changed, 1 destroyed")
	wantRequests(t, service, 2, "in two applies")
	service.status.Store(http.StatusServiceUnavailable)
	p.StartApply("-refresh=false").Wait().Want(1, "got 503")
	p.Destroy()
	wantRequests(t, service, 1, "in an apply and a destroy")
}

func TestAccDriftIsNotProbedWithoutItsSecrets(t *testing.T) {
	t.Parallel()
	p := tfcli.New(t, "")
	if !p.CLI.HasWriteOnly() {
		t.Skip("this CLI has no write-only arguments")
	}
	var unauthorised atomic.Int32
	listener := lab.Workstation(t).Listen(0)
	serveHandler(listener, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Token") == "" {
			unauthorised.Add(1)
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	p.Configure(fmt.Sprintf(`
resource "validate_http" "api" {
  url            = "http://%s/"
  secret_headers = { X-Token = "7f3a9c1e5b" }
  recheck        = "on_drift"
  lifecycle { ignore_changes = all }
}`, listener.Addr()))
	p.Apply()
	p.PlanIsEmpty("was not checked for drift", "secret_headers", "ignore_changes")
	if unauthorised.Load() != 0 {
		t.Error("a request was sent without its secret")
	}
}

func TestAccDriftTrustsNoHostThatTheCheckHasNotSeen(t *testing.T) {
	t.Parallel()
	seen, unseen := lab.NewMachine(t).StartSSHD(), lab.NewMachine(t).StartSSHD()
	unseen.Authorize(seen.Key.Public)
	unseen.Stop()
	config := func(release string) string {
		return fmt.Sprintf(`
resource "validate_command" "either" {
  hosts       = [%q, %q]
  command     = "true"
  min_passing = 1
  recheck     = "on_drift"
  triggers    = { release = %q }
  ssh {
    private_key_file   = %q
    trust_on_first_use = true
  }
  lifecycle { ignore_changes = [triggers] }
}`, seen.Host, unseen.Host, release, seen.Key.File)
	}
	p := tfcli.New(t, config("v1"))
	p.Apply()
	seen.Stop()
	unseen.Start()
	p.Configure(config("v2"))
	p.PlanHasChanges("no longer passes")
	if unseen.Logins() != 0 {
		t.Error("a plan trusted a key that it could not store")
	}
	p.Apply("1 changed") // An apply can.
	p.PlanIsEmpty()
}
