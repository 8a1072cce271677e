package acceptance

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/compare"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/statecheck"
	"github.com/hashicorp/terraform-plugin-testing/tfjsonpath"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/tfcli"
)

// Each step also requires that the plan after it be empty.
func TestAccEveryChangeRunsTheCheckAgain(t *testing.T) {
	service := newSwitchable(t, http.StatusNotFound)
	config := func(arguments string) string {
		return fmt.Sprintf("resource \"validate_http\" \"health\" {\nurl = %q\nmax_attempts = 1\nrecheck = \"on_change\"\n%s\n}", service.url, arguments)
	}
	replaced := resource.ConfigPlanChecks{PreApply: []plancheck.PlanCheck{plancheck.ExpectResourceAction(theCheck, plancheck.ResourceActionReplace)}}
	ids := statecheck.CompareValue(compare.ValuesDiffer())

	resource.Test(t, resource.TestCase{
		ProtoV6ProviderFactories: inProcess(t),
		Steps: []resource.TestStep{{
			Config: config("status_codes = [404]"),
			ConfigStateChecks: []statecheck.StateCheck{
				ids.AddStateValue(theCheck, tfjsonpath.New("id")),
				statecheck.ExpectKnownValue(theCheck, tfjsonpath.New("observed").AtSliceIndex(0), knownvalue.ObjectPartial(map[string]knownvalue.Check{
					"passed": knownvalue.Bool(true), "attempts": knownvalue.Int64Exact(1), "status_code": knownvalue.Int64Exact(404),
				})),
			},
		}, {
			Config:            config("status_codes = [404]\nheader { name = \"Date\" }"),
			ConfigPlanChecks:  replaced,
			ConfigStateChecks: []statecheck.StateCheck{ids.AddStateValue(theCheck, tfjsonpath.New("id"))},
		}, {
			Config:           config("header { name = \"Date\" }"), // The default is back.
			ConfigPlanChecks: replaced,
			ExpectError:      regexp.MustCompile(`want 2xx\s+got 404`),
		}},
	})
}

func TestAccAValueKnownOnlyAtApplyRunsTheCheckAgain(t *testing.T) {
	t.Parallel()
	service := newSwitchable(t, http.StatusOK)
	p := tfcli.New(t, fmt.Sprintf(`
resource "terraform_data" "machine" { input = %q }
resource "validate_http" "health" { url = terraform_data.machine.output }`, service.url))
	p.Apply()
	// The new machine has the old one's address.
	p.StartApply("-replace", "terraform_data.machine").Wait().Want(0, "2 added")
	if requests := service.requests.Load(); requests != 2 {
		t.Errorf("%d requests, want one for each machine", requests)
	}
}

func TestAccAResourceMustSayWhenItRunsAgain(t *testing.T) {
	t.Parallel()
	service, p := newSwitchable(t, http.StatusOK), tfcli.New(t, "")
	config := func(inProvider, inCheck string) {
		p.ConfigureExactly(fmt.Sprintf("provider \"validate\" {\n%s\n}\nresource \"validate_http\" \"health\" {\nurl = %q\n%s\n}",
			inProvider, service.url, inCheck))
	}
	for _, silent := range []string{"", "triggers = {}", "triggers = { id = null }"} {
		config("", silent)
		p.PlanFails("does not say when it runs again", "triggers = {", `recheck = "on_drift"`, "in the provider block")
	}
	config("", `triggers = { id = timestamp() }`)
	p.PlanHasChanges()
	config(`recheck = "always"`, "")
	p.Apply()
	p.Apply("1 added, 0 changed, 1 destroyed")
	config(`recheck = "on_change"`, "")
	p.PlanIsEmpty()
	wantRequests(t, service, 2, "in two applies")
}

func TestAccTheProviderEndsWithAKilledTerraform(t *testing.T) {
	t.Parallel()
	pids := filepath.Join(t.TempDir(), "pids")
	apply := tfcli.New(t, fmt.Sprintf(`
resource "validate_command" "waits" {
  local       = true
  interpreter = ["sh", "-ec"]
  command     = "echo $$ >%s; exec sleep 600"
}`, pids)).StartApply()
	var command int
	lab.Eventually(t, "the command", func() bool {
		text, _ := os.ReadFile(pids)
		command, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		return command != 0
	})
	if err := apply.Kill(); err != nil {
		t.Fatal(err)
	}
	// The command ends only once the provider, which holds its input, has.
	lab.Eventually(t, "the command's end", func() bool {
		process, err := os.FindProcess(command)
		return err != nil || process.Signal(syscall.Signal(0)) != nil
	})
}
