package acceptance

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/tfcli"
)

var controlID = regexp.MustCompile(`[A-Z]{3}-\d\d`)

func TestAccHardeningExample(t *testing.T) {
	t.Parallel()
	p := tfcli.New(t, "")
	copyExample(t, "hardening", filepath.Join(p.Dir, "hardening"))
	p.WriteFile("hardening/once_override.tf", `resource "validate_host" "hardening" { max_attempts = 1 }`)
	server := lab.Workstation(t).BootStockServer()
	configure := func(release, waivers string) {
		p.Configure(fmt.Sprintf(`
provider "validate" {
  %s
}
module "audit" {
  source   = "./hardening"
  hosts    = [%q]
  triggers = { release = %q }
  waivers  = { %s }
}`, server.As(lab.SudoUser).SSHBlock(), server.Host, release, waivers))
	}
	wantControls := func(result, want string) {
		t.Helper()
		names := p.State().Attribute("module.audit.validate_host.hardening", "observed.0."+result)
		if got := strings.Join(slices.Compact(controlID.FindAllString(names, -1)), " "); got != want {
			t.Errorf("want %s to have\n%s\ngot %s", result, want, names)
		}
	}

	configure("1", `"SSH-99" = { reason = "mistyped" }`)
	p.Init()
	p.PlanFails("These waivers name no control: SSH-99")

	configure("1", `"SSH-09" = { reason = "deploys use a tunnel", until = "2999-12-31" }`)
	p.ApplyFails("SSH-07 X11 is not forwarded setting sshd X11Forwarding want no got yes", "deploys use a tunnel")
	wantControls("failed", "ACC-06 ACC-08 FIL-06 KER-02 NET-02 NET-03 NET-05 NET-06 NET-08 NET-10 NET-11 "+
		"SSH-01 SSH-02 SSH-07 SSH-08 SSH-10 SSH-11 SSH-12 SSH-13 SSH-14 SSH-16")
	wantControls("waived", "SSH-09")
	wantControls("skipped", "FIL-07")

	server.Harden()
	p.Apply("Creation complete")
	wantControls("failed", "")
	wantControls("waived", "")

	server.Shell(`touch /home/` + lab.PlainUser + `/.rhosts`)
	configure("2", `"FIL-12" = { reason = "being migrated", until = "2001-12-31" }`)
	p.ApplyFails("/home/plain/.rhosts", "waiver ran out after 2001-12-31")
	configure("2", `"FIL-12" = { reason = "being migrated", until = "2999-12-31" }`)
	p.Apply("Creation complete", "being migrated")
	wantControls("waived", "FIL-12")
}
