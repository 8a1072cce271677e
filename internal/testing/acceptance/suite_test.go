package acceptance

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/tfcli"
)

// suiteExample is one of examples/suites, with a web server behind a bastion.
type suiteExample struct {
	*tfcli.Project
	web *lab.Machine
}

func newSuiteExample(t *testing.T, name string) suiteExample {
	t.Helper()
	front := lab.NewMachine(t)
	web := front.NewMachine()
	bastion := front.StartSSHD()
	web.StartSSHD().Authorize(bastion.Key.Public)

	p := tfcli.New(t, "")
	root, _ := tfcli.ModuleRoot()
	lab.Workstation(t).Run("cp", "-R", filepath.Join(root, "examples", "suites", name)+"/.", p.Dir)
	servers, _ := json.Marshal(map[string]string{"web-1": web.IP.String()})
	for variable, value := range map[string]string{
		"bastion": bastion.Host, "web_servers": string(servers), "ssh_user": bastion.User, "private_key_file": bastion.Key.File, "release": "1.4.0",
	} {
		p.Setenv("TF_VAR_"+variable, value)
	}
	p.Setenv("LC_ALL", "C.UTF-8")
	p.Setenv("VALIDATE_REPORT_DIR", filepath.Join(p.Dir, "reports"))
	if name != "inventory" {
		p.WriteFile("once_override.tf", fmt.Sprintf("resource \"validate_suite\" %q {\n  max_attempts = 1\n}\n", name))
	}
	return suiteExample{p, web}
}

func (e suiteExample) serve(version string) {
	serveHandler(e.web.Listen(80), func(w http.ResponseWriter, _ *http.Request) {
		_,
			_ = io.WriteString(w, version+"\n")
	})
}

func (e suiteExample) wantReport(t *testing.T, texts ...string) {
	t.Helper()
	report := lab.Workstation(t).Run("sh", "-c", `cat "$1"/reports/*.xml`, "sh", e.Dir)
	for _, text := range texts {
		if !strings.Contains(report, text) {
			t.Errorf("want %q in:\n%s", text, report)
		}
	}
}

func (e suiteExample) wantPassed(t *testing.T, address, tests string) {
	t.Helper()
	if got := e.State().Attribute(address, "observed.0.tests_passed"); got != tests {
		t.Errorf("%s tests passed, want %s", got, tests)
	}
}

func TestAccSuiteServerspecOnTheBastion(t *testing.T) {
	t.Parallel()
	lab.Need(t, "rspec")
	e := newSuiteExample(t, "serverspec")
	e.ApplyFails(`Port "80" is expected to be listening`, "exit code want 0 got 1")
	e.wantReport(t, `failures="2"`, `Port &#34;80&#34; is expected to be listening">`, `is expected to be installed"></testcase>`)
	e.serve("1.4.0")
	e.Apply()
	e.wantPassed(t, "validate_suite.serverspec", "2")
}

func TestAccSuiteTestinfraFromHere(t *testing.T) {
	t.Parallel()
	lab.Need(t, "pytest")
	e := newSuiteExample(t, "testinfra")
	e.ApplyFails("test_port_80_is_listening[ssh://web-1] want a pass got AssertionError")
	e.serve("1.4.0")
	e.Apply()
	e.wantPassed(t, "validate_suite.testinfra", "2")
	e.PlanIsEmpty()
}

func TestAccSuiteAnsibleFromHere(t *testing.T) {
	t.Parallel()
	lab.Need(t, "ansible-playbook")
	e := newSuiteExample(t, "ansible")
	e.serve("1.3.9")
	e.ApplyFails("[web-1] Web servers: The release is live want a pass got serves 1.3.9, not 1.4.0")
	e.Setenv("TF_VAR_release", "1.3.9")
	e.Apply()
	e.wantPassed(t, "validate_suite.ansible", "2")
}

func TestAccInventoryServesSSHAndAnsible(t *testing.T) {
	t.Parallel()
	lab.Need(t, "ansible")
	e := newSuiteExample(t, "inventory")
	packets := e.web.CountPackets(22)
	e.Apply()
	if packets.Count() > 0 {
		t.Error("reading the inventory contacted a target")
	}
	state := e.State()
	// The workstation's own file is shared with other tests.
	ownFile := strings.NewReplacer("~/.ssh/known_hosts", filepath.Join(e.Dir, "known_hosts"))
	e.WriteFile("ssh_config", ownFile.Replace(state.Output("ssh_config")))
	e.WriteFile("inventory.yml", ownFile.Replace(state.Output("ansible_inventory")))

	here := lab.Workstation(t)
	if got := here.Run("ssh", "-F", e.Dir+"/ssh_config", "web-1", "echo $SSH_CONNECTION"); !strings.Contains(got, e.web.IP.String()+" 22") {
		t.Errorf("ssh reached %q", got)
	}
	if got := here.Run("env", "LC_ALL=C.UTF-8", "ansible", "-i", e.Dir+"/inventory.yml", "web", "-m", "ping"); !strings.Contains(got,
		"web-1 | SUCCESS") {
		t.Errorf("ansible said %q", got)
	}
}

func TestAccInventoryWaitsForTheBastionAndKeepsNoSecret(t *testing.T) {
	t.Parallel()
	key := lab.NewKey(t, lab.Ed25519)
	const config = `
		resource "terraform_data" "bastion" { input = "bastion.internal" }
		provider "validate" {
		  bastion { host = terraform_data.bastion.output }
		}
		data "validate_inventory" "early" {
		  target { host = "db.internal" }
		}
		data "validate_inventory" "late" {
		  depends_on = [terraform_data.bastion]
		  target { host = "db.internal" }
		  ssh {
		    private_key = file(%q)
		    password    = "correct-horse"
		  }
		}`
	p := tfcli.New(t, fmt.Sprintf(config, key.File))
	p.Apply("The results of validate_inventory are null", "depends_on")
	state := p.State()
	if got := state.Attribute("data.validate_inventory.early", "ssh_config"); strings.Contains(got, "db.internal") {
		t.Errorf("a way without the bastion was given:\n%s", got)
	}
	if got := state.Attribute("data.validate_inventory.late", "ssh_config"); !strings.Contains(got, "-W db.internal:22 bastion.internal") {
		t.Errorf("the way is not through the bastion:\n%s", got)
	}
	stored := lab.Workstation(t).Run("cat", p.Dir+"/terraform.tfstate")
	if strings.Contains(stored, "correct-horse") || strings.Contains(stored, "PRIVATE KEY") {
		t.Errorf("a secret is in the state:\n%s", stored)
	}
}

func TestAccSuiteRunsAgainOnlyForNewContent(t *testing.T) {
	t.Parallel()
	const config = `
		resource "terraform_data" "generate" {
		  provisioner "local-exec" { command = "mkdir tests && echo true > tests/run.sh" }
		}
		resource "validate_suite" "tests" {
		  depends_on = [terraform_data.generate]
		  local      = true
		  directory  = %q
		  command    = "sh run.sh && date > made-by-the-tests"
		}`
	p := tfcli.New(t, fmt.Sprintf(config, "tests"))
	p.Setenv("VALIDATE_REPORT_DIR", "checkout/reports")
	p.Apply()

	lab.Workstation(t).Run("sh", "-ec", `cd "$1"; mkdir -p checkout/.git; echo true > checkout/run.sh
		touch -d 2001-01-01 checkout/run.sh checkout/.git/HEAD; rm -r tests`, "sh", p.Dir)
	p.Configure(fmt.Sprintf(config, "checkout"))
	p.PlanIsEmpty()

	p.WriteFile("checkout/run.sh", "true # changed\n")
	p.Apply("validate_suite.tests must be replaced")
	p.PlanIsEmpty()

	p.WriteFile("checkout/image.iso", "")
	if err := os.Truncate(filepath.Join(p.Dir, "checkout/image.iso"), 257<<20); err != nil {
		t.Fatal(err)
	}
	p.PlanFails(`directory is over the limit of 256 MiB, which it passes at "image.iso"`, "exclude")
}

func TestAccSuiteAsDataSourceAndAction(t *testing.T) {
	t.Parallel()
	const suite = `
		local      = true
		directory  = "tests"
		command    = "cp failed junit.xml"
		junit_file = "junit.xml"
		max_attempts = 1
	`
	p := tfcli.New(t, `data "validate_suite" "tests" {`+suite+`}`)
	p.WriteFile("tests/failed", `<testsuite><testcase name="is up"><failure message="down"/></testcase></testsuite>`)
	p.Apply()
	if got := p.State().Attribute("data.validate_suite.tests", "observed.0.tests_failed"); got != "1" {
		t.Errorf("%s tests failed, want 1", got)
	}
	if !p.CLI.HasActions() {
		return
	}
	p.Configure(`action "validate_suite" "tests" {
		config {` + suite + `}
	}`)
	p.Run("apply", "-auto-approve", "-invoke=action.validate_suite.tests").Want(1, "is up want a pass got down")
}

func TestAccSuiteLeavesNothingWhenStopped(t *testing.T) {
	t.Parallel()
	for _, how := range []string{"Ctrl-C", "provider killed"} {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			sshd, temporary, signs := lab.NewMachine(t).StartSSHD(), lab.Dir(t), lab.Dir(t)
			// The proxy command is the provider's child, and so can name it.
			p := tfcli.New(t, fmt.Sprintf(`
				resource "validate_suite" "slow" {
				  host        = %q
				  directory   = path.module
				  command     = "echo $$ > %s/suite; exec sleep 600"
				  environment = { TMPDIR = %q }
				  %s
				}`, sshd.Host, signs, temporary, sshd.SSHBlock(fmt.Sprintf(`proxy_command = "echo $PPID > %s/provider; exec nc -N %%h %%p"`, signs))))
			lab.Need(t, "nc")
			apply := p.StartApply()
			suite := awaitProcess(t, signs+"/suite")
			if how == "Ctrl-C" {
				apply.Interrupt()
			} else if err := awaitProcess(t, signs+"/provider").Kill(); err != nil {
				t.Fatal(err)
			}
			select {
			case <-apply.Done():
			case <-time.After(time.Minute):
				t.Fatal("the apply did not end")
			}
			lab.Eventually(t, "the copy and the command to go", func() bool {
				left, _ := os.ReadDir(temporary)
				return len(left) == 0 && suite.Signal(syscall.Signal(0)) != nil
			})
		})
	}
}

// awaitProcess returns the process whose id is written to a file.
func awaitProcess(t *testing.T, file string) *os.Process {
	t.Helper()
	var pid int
	lab.Eventually(t, file, func() bool {
		text, _ := os.ReadFile(file)
		pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		return pid > 0
	})
	process, err := os.FindProcess(pid)
	if err != nil {
		t.Fatal(err)
	}
	return process
}
