package acceptance

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/tfcli"
)

const (
	theCheck     = "validate_http.health"
	theDependent = "terraform_data.cutover"
)

// gated is a check on a release, and a dependent that rolls the release out.
func gated(url, release, inCheck, inDependent string) string {
	return fmt.Sprintf(`
resource "validate_http" "health" {
  url      = %q
  triggers = { release = %q }
  %s
}
resource "terraform_data" "cutover" {
  input      = %[2]q
  depends_on = [validate_http.health]
  %[4]s
}`, url, release, inCheck, inDependent)
}

// wantShut ends the test unless the check is tainted and the dependent is at a release, or [tfcli.Missing].
func wantShut(t *testing.T, p *tfcli.Project, release string) {
	t.Helper()
	state := p.State()
	if !state.Tainted(theCheck) || state.Attribute(theCheck, "passed") != "false" {
		t.Fatalf("tainted is %v and passed is %s", state.Tainted(theCheck), state.Attribute(theCheck, "passed"))
	}
	if got := state.Attribute(theDependent, "input"); got != release {
		t.Fatalf("the dependent is at %s, want %s", got, release)
	}
}

func TestAccAFailedCheckKeepsItsGateShut(t *testing.T) {
	t.Parallel()
	service := newSwitchable(t, http.StatusServiceUnavailable)
	p := tfcli.New(t, gated(service.url, "v1", "max_attempts = 2", ""))

	p.ApplyFails(service.url+" did not pass", "status want 2xx got 503", "2 attempts")
	wantShut(t, p, tfcli.Missing)

	p.ApplyFails("is tainted", "got 503")
	p.Run("untaint", theCheck).Want(0)
	p.ApplyFails("must be replaced", "got 503")
	p.Run("untaint", theCheck).Want(0)
	p.StartApply("-target", theDependent, "-refresh=false").Wait().Want(1, "got 503")
	wantShut(t, p, tfcli.Missing)

	service.status.Store(http.StatusOK)
	p.Apply("2 added")
}

func TestAccAnOldPassDoesNotOpenTheGate(t *testing.T) {
	t.Parallel()
	for name, lifecycle := range map[string]string{
		"by default":                            "",
		"under inherited create_before_destroy": "lifecycle { create_before_destroy = true }",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			service := newSwitchable(t, http.StatusOK)
			config := func(release string) string { return gated(service.url, release, "max_attempts = 1", lifecycle) }
			p := tfcli.New(t, config("v1"))
			p.Apply()

			service.status.Store(http.StatusBadGateway)
			p.Configure(config("v2"))
			p.ApplyFails("got 502")
			p.ApplyFails("got 502")
			wantShut(t, p, "v1")

			p.Configure(config("v1") + "\n" + `resource "terraform_data" "later" { depends_on = [validate_http.health] }`)
			p.Run("untaint", theCheck).Want(0)
			p.ApplyFails("got 502").WantNot("terraform_data.later: Creating")
			wantShut(t, p, "v1")
		})
	}
}

func TestAccAnInterruptIsNoPass(t *testing.T) {
	t.Parallel()
	service := newSwitchable(t, http.StatusOK)
	// Every attempt so far has passed, and on_failure would excuse a failure.
	p := tfcli.New(t, gated(service.url, "v1", "consecutive_passes = 200\non_failure = \"warn\"", ""))
	apply := p.StartApply()
	lab.Eventually(t, "a first pass", func() bool { return service.requests.Load() > 0 })
	apply.Interrupt()
	select {
	case <-apply.Done():
	case <-time.After(time.Minute): // The check would have gone on for 200 s.
		t.Fatal("the apply outlived the interrupt")
	}
	apply.Wait().Want(1, "was interrupted")
	wantShut(t, p, tfcli.Missing)
}

func TestAccAWarningLetsDependentsGoOnAndRunsAgain(t *testing.T) {
	t.Parallel()
	service := newSwitchable(t, http.StatusServiceUnavailable)
	p := tfcli.New(t, gated(service.url, "v1", "max_attempts = 1\non_failure = \"warn\"", ""))
	p.Apply("Warning: "+service.url+" did not pass", "2 added")
	if state := p.State(); state.Tainted(theCheck) || state.Attribute(theCheck, "passed") != "false" {
		t.Fatalf("tainted is %v and passed is %s", state.Tainted(theCheck), state.Attribute(theCheck, "passed"))
	}
	service.status.Store(http.StatusOK)
	p.Apply("1 added, 0 changed, 1 destroyed").WantNot("did not pass")
}
