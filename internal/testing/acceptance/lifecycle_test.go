package acceptance

import (
	"fmt"
	"net/http"
	"regexp"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-testing/compare"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/statecheck"
	"github.com/hashicorp/terraform-plugin-testing/tfjsonpath"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/provider"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/tfcli"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh"
)

// Each step also requires that the plan after it be empty.
func TestAccEveryChangeRunsTheCheckAgain(t *testing.T) {
	cli := tfcli.New(t, "").CLI
	t.Setenv("TF_ACC_TERRAFORM_PATH", cli.Path)
	t.Setenv("TF_ACC_PROVIDER_NAMESPACE", "hashicorp")
	if cli.OpenTofu {
		t.Setenv("TF_ACC_PROVIDER_HOST", "registry.opentofu.org")
	}
	pool := ssh.NewPool()
	defer pool.Close()
	service := newSwitchable(t, http.StatusNotFound)
	config := func(arguments string) string {
		return fmt.Sprintf("resource \"validate_http\" \"health\" {\nurl = %q\nmax_attempts = 1\nrecheck = \"on_change\"\n%s\n}", service.url, arguments)
	}
	replaced := resource.ConfigPlanChecks{PreApply: []plancheck.PlanCheck{plancheck.ExpectResourceAction(theCheck, plancheck.ResourceActionReplace)}}
	ids := statecheck.CompareValue(compare.ValuesDiffer())

	resource.UnitTest(t, resource.TestCase{
		ProtoV6ProviderFactories: map[string]func() (tfprotov6.ProviderServer, error){
			"validate": func() (tfprotov6.ProviderServer, error) { return provider.NewServer("test", pool), nil }, //nolint:unparam // The library's signature.
		},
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
