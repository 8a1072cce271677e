package acceptance

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/tfcli"
)

// newProjectFromExample returns a project whose root is a copy of an example.
func newProjectFromExample(t *testing.T, dir string) *tfcli.Project {
	t.Helper()
	p := tfcli.New(t, "")
	for _, name := range []string{"main.tf", "versions.tf"} {
		if err := os.Remove(filepath.Join(p.Dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	copyExample(t, dir, p.Dir)
	return p
}

// runAround runs a program that runs the CLI, and ends the test unless it exits as wanted and prints each text.
func runAround(t *testing.T, p *tfcli.Project, command []string, exitCode int, texts ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Dir, cmd.Env = p.Dir, p.Environ()
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != exitCode {
		t.Fatalf("%s: %v, want exit code %d:\n%s", cmd, err, exitCode, output)
	}
	for _, text := range texts {
		if !(tfcli.Result{Output: string(output)}).Contains(text) {
			t.Fatalf("%s did not print %q:\n%s", cmd, text, output)
		}
	}
}

func TestAccExampleHourlyDrift(t *testing.T) {
	t.Parallel()
	e, service, shop := startExporter(t), newSwitchable(t, http.StatusOK), lab.NewMachine(t)
	p := newProjectFromExample(t, "hourly-drift")
	p.Setenv("TERRAFORM", p.CLI.Path)
	p.Setenv("TF_VAR_health_url", service.url)
	p.Setenv("TF_VAR_admin_address", shop.HostPort(9000))
	p.Setenv("TF_VAR_release", "v1")
	p.Apply()

	admin := shop.Listen(9000)
	p.Setenv("VALIDATE_REPORT_DIR", e.dir)
	runAround(t, p, []string{"./check-drift.sh"}, 2, "shop admin port is closed no longer passes")
	e.wantSeries("validate_check_success", "shop=1", "shop admin port is closed=0")

	// The repair is applied on another machine, which cannot remove the failed report.
	_ = admin.Close()
	p.Setenv("VALIDATE_REPORT_DIR", "")
	p.StartApply("-refresh=false", "-replace=validate_port.admin_closed").Wait().Want(0)
	p.Setenv("VALIDATE_REPORT_DIR", e.dir)
	runAround(t, p, []string{"./check-drift.sh"}, 0)
	e.wantSeries("validate_check_success", "shop=1", "shop admin port is closed=1")
}

func TestAccExampleTerragrunt(t *testing.T) {
	t.Parallel()
	all := func(command string) []string {
		return []string{lab.Need(t, "terragrunt"), "run", "--all", "--non-interactive", "--no-color", "--", command}
	}
	service, mock := newSwitchable(t, http.StatusServiceUnavailable), lab.NewMachine(t)
	lab.Workstation(t).AddName("mock.invalid", mock.IP)
	probes := mock.CountConnections(80)
	address := strings.Split(service.url, "/")[2]
	p := newProjectFromExample(t, "terragrunt")
	p.Setenv("TG_TF_PATH", p.CLI.Path)
	p.Setenv("TF_VAR_release", "v1")
	p.WriteFile("app/terraform.tfvars", fmt.Sprintf("address = %q", address))

	runAround(t, p, all("plan"), 0, "mock.invalid:80")
	wantRequests(t, service, 0, "at plan")
	p.Setenv("TF_VAR_timeout", "1s")
	runAround(t, p, all("apply"), 1, "got 503")
	service.status.Store(http.StatusOK)
	p.Setenv("TF_VAR_timeout", "1m")
	// That the record is created only now shows that the failure held it back.
	runAround(t, p, all("apply"), 0, "validate_port.app: Creation complete", "terraform_data.record: Creation complete")
	if probes.Count() > 0 {
		t.Error("the mock address was dialled")
	}
}

func TestAccExampleBlueGreen(t *testing.T) {
	t.Parallel()
	p, machine := newProjectFromExample(t, "blue-green"), lab.NewMachine(t)
	var healthy atomic.Int32 // How many of the green machines are.
	rollOut := func(release string, firstPort int, up func(i int32) bool) {
		var addresses []string
		for i := range 3 {
			addresses = append(addresses, fmt.Sprintf("%q", machine.HostPort(firstPort+i)))
			serveHandler(machine.Listen(firstPort+i), func(w http.ResponseWriter, _ *http.Request) {
				if up(int32(i)) {
					_, _ = fmt.Fprintln(w, release)
				}
			})
		}
		p.Setenv("TF_VAR_release", release)
		p.Setenv("TF_VAR_addresses", "["+strings.Join(addresses, ",")+"]")
	}
	hasBlue := func() bool {
		return slices.ContainsFunc(p.State().Values.RootModule.Resources, func(r *tfjson.StateResource) bool {
			return r.AttributeValues["triggers_replace"] == "blue"
		})
	}
	rollOut("blue", 8000, func(int32) bool { return true })
	p.Apply()

	healthy.Store(1)
	rollOut("green", 9000, func(i int32) bool { return i < healthy.Load() })
	// The second apply finds the old fleet deposed, and must still spare it.
	for range 2 {
		p.StartApply("-var=timeout=2s").Wait().Want(1, "1 of 3 hosts passed, and 2 must").WantNot("terraform_data.traffic: Modifying")
	}
	if !hasBlue() {
		t.Fatal("the old fleet was destroyed")
	}
	healthy.Store(2)
	p.Apply("terraform_data.traffic: Modifications complete")
	if hasBlue() {
		t.Error("the old fleet is left")
	}
}
