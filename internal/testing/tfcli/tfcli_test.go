package tfcli

import (
	"strings"
	"sync"
	"testing"
)

var buildEmptyProvider = sync.OnceValues(func() (string, error) {
	return build("./internal/testing/tfcli/testdata/provider", "empty-provider")
})

func TestAccLifecycle(t *testing.T) {
	t.Parallel()
	p := newProject(t, `
		resource "terraform_data" "a" { input = { ports = [80, 443] } }
		output "name" { value = "web" }`, buildEmptyProvider)
	if p.State().Has("terraform_data.a") {
		t.Error("the state is not empty at first")
	}
	p.PlanHasChanges("1 to   add")
	p.Apply("1 added")
	p.PlanIsEmpty()
	state := p.State()
	for path, want := range map[string]string{"output.ports.1": "443", "output.ports": "[80,443]", "output.ports.2": Missing} {
		if got := state.Attribute("terraform_data.a", path); got != want {
			t.Errorf("%s is %s, want %s", path, got, want)
		}
	}
	if got := state.Output("name"); got != "web" {
		t.Errorf("the output is %s, want web", got)
	}
	p.Destroy("1 destroyed")
	p.Configure("\nmistake {}")
	p.PlanFails("main.tf line 2")
}

func TestAccInterruptInModule(t *testing.T) {
	t.Parallel()
	p := newProject(t, `module "m" { source = "./m" }`, buildEmptyProvider)
	p.WriteFile("m/main.tf", RequiredProviders+`
		resource "terraform_data" "slow" {
			provisioner "local-exec" { command = "echo $((6*7)) started; exec sleep 600" }
		}`)
	p.Init()
	apply := p.StartApply()
	apply.WaitFor("42 started")
	apply.Interrupt()
	apply.Wait().Want(1, "Interrupt received")
	if !p.State().Tainted("module.m.terraform_data.slow") {
		t.Error("the resource is not tainted")
	}
}

func TestAccRaceInProviderIsAnError(t *testing.T) {
	t.Parallel()
	p := newProject(t, `provider "validate" {}`, buildEmptyProvider)
	if program, _ := buildEmptyProvider(); !strings.Contains(program, "empty-provider-race") {
		t.Skip("needs -race")
	}
	p.Setenv("PROVIDER_RACES", "1")
	if _, err := p.Workspace.Run(t.Context(), "plan"); err == nil || !strings.Contains(err.Error(), "DATA RACE") {
		t.Errorf("got %v, want a race report", err)
	}
}

func TestAccOldestCLI(t *testing.T) {
	t.Parallel()
	p := newProject(t, `provider "validate" {}`, buildEmptyProvider)
	p.UseOldestCLI()
	if cli := p.CLI; cli.OpenTofu || !cli.AtLeast("1.5") || cli.HasWriteOnly() || cli.HasActions() {
		t.Errorf("%+v is not taken for Terraform 1.5", cli)
	}
	p.Init()
	p.Apply()
}
