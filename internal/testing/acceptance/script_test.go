package acceptance

import (
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/tfcli"
)

func TestAccFailuresThatAShellLosesHoldTheGate(t *testing.T) {
	t.Parallel()
	p := tfcli.New(t, `
		resource "validate_command" "smoke" {
		  local        = true
		  max_attempts = 1
		  triggers     = { release = 1 }
		  command      = <<-EOT
		    cat health | tee log
		    (cd app && pwd) && test -s app/RELEASE
		    for user in root nosuch; do ! grep -q "^$user:" banned; done
		    export VERSION=$(cat app/RELEASE)
		    yes | head -1
		  EOT
		}
		resource "validate_command" "as_written" {
		  local       = true
		  interpreter = ["sh", "-c"]
		  command     = "false; true"
		  triggers    = { release = 1 }
		}
		resource "terraform_data" "cutover" { depends_on = [validate_command.smoke] }`)
	p.ApplyFails("line 1 a command before | failed with exit code 1", "line 2 a command before && failed",
		"line 3 could not tell: exit code 2 is an error", "line 4 a command in $(...) failed", "interpreter is a shell without -e").
		WantNot("line 5 a command", "terraform_data.cutover: Creating")
	for _, name := range []string{"health", "app/RELEASE", "banned"} {
		p.WriteFile(name, "v1\n")
	}
	p.Apply("terraform_data.cutover: Creation complete")
}
