package acceptance

import (
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/tfcli"
)

func TestAccACheckIsRenamedButNeverAdopted(t *testing.T) {
	t.Parallel()
	check := func(name string) string {
		return "resource \"validate_command\" \"" + name + "\" {\nlocal = true\ncommand = \"true\"\n}\n"
	}
	p := tfcli.New(t, check("a")+`resource "terraform_data" "wait" {}`)
	p.Apply()

	p.Configure(check("b") + "moved {\nfrom = validate_command.a\nto = validate_command.b\n}\n" + `resource "terraform_data" "wait" {}`)
	p.Apply("0 added, 0 changed, 0 destroyed")

	p.Configure(check("b") + check("c"))
	p.Run("import", "validate_command.c", "anything").Want(1, "A check cannot be imported")

	if p.CLI.AtLeast("1.10.0") {
		p.Configure(check("b") + check("c") + "moved {\nfrom = terraform_data.wait\nto = validate_command.c\n}")
		p.PlanFails("Remove the moved block")
	}
}
