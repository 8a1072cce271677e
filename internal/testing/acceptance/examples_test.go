package acceptance

import (
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	tfjson "github.com/hashicorp/terraform-json"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/tfcli"
)

const examplesDir = "../../../examples"

// example is a directory of .tf files below examples/.
type example struct {
	dir                         string
	required                    []string // Variables with no default.
	namesProviders, usesActions bool
}

func findExamples(t *testing.T) map[string]example {
	t.Helper()
	examples := map[string]example{}
	err := fs.WalkDir(os.DirFS(examplesDir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != "." && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		if err != nil || filepath.Ext(path) != ".tf" {
			return err
		}
		source, err := os.ReadFile(filepath.Join(examplesDir, path))
		if err != nil {
			return err
		}
		file, diags := hclsyntax.ParseConfig(source, path, hcl.InitialPos)
		if diags.HasErrors() {
			return diags
		}
		e := examples[filepath.Dir(path)]
		e.dir = filepath.Dir(path)
		for _, block := range file.Body.(*hclsyntax.Body).Blocks { //nolint:forcetypeassert // This parser makes no other.
			e.namesProviders = e.namesProviders || block.Type == "terraform"
			e.usesActions = e.usesActions || block.Type == "action"
			if block.Type == "variable" && block.Body.Attributes["default"] == nil {
				e.required = append(e.required, block.Labels[0])
			}
		}
		examples[e.dir] = e
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return examples
}

// newExamplesProject returns a project with a copy of examples/, in which each example can be called as a module.
// It leaves out the examples that the CLI cannot run.
func newExamplesProject(t *testing.T) (*tfcli.Project, map[string]example) {
	t.Helper()
	p, examples := tfcli.New(t, ""), findExamples(t)
	if !p.CLI.HasWriteOnly() {
		t.Skip("the examples use write-only arguments")
	}
	copyExample(t, ".", filepath.Join(p.Dir, "examples"))
	maps.DeleteFunc(examples, func(_ string, e example) bool { return e.usesActions && !p.CLI.HasActions() })
	for _, e := range examples {
		if !e.namesProviders {
			p.WriteFile(filepath.Join("examples", e.dir, "versions.tf"), tfcli.RequiredProviders)
		}
	}
	return p, examples
}

func copyExample(t *testing.T, dir, to string) {
	t.Helper()
	if err := os.CopyFS(to, os.DirFS(filepath.Join(examplesDir, dir))); err != nil {
		t.Fatal(err)
	}
}

// call returns a module block that gives each required variable the expression that value returns for it.
func (e example) call(value func(variable string) string) string {
	var arguments strings.Builder
	for _, name := range e.required {
		fmt.Fprintf(&arguments, "  %s = %s\n", name, value(name))
	}
	return fmt.Sprintf("module %q {\n  source = %q\n%s}\n", strings.ReplaceAll(e.dir, "/", "-"), "./examples/"+e.dir, &arguments)
}

func TestAccEveryExampleIsValid(t *testing.T) {
	t.Parallel()
	p, examples := newExamplesProject(t)
	// The one error that is wanted shows that the provider looks inside modules.
	p.WriteFile("examples/faulty/main.tf", tfcli.RequiredProviders+`resource "validate_http" "faulty" { url = "no scheme" }`)
	examples["faulty"] = example{dir: "faulty"}
	blocks := []string{`variable "anything" {}`}
	for _, e := range examples {
		blocks = append(blocks, e.call(func(string) string { return "var.anything" }))
	}
	p.Configure(strings.Join(blocks, "\n"))
	p.Init()

	outcome := p.Run("validate", "-json").Want(1)
	var result tfjson.ValidateOutput
	if err := json.Unmarshal([]byte(outcome.Stdout), &result); err != nil {
		t.Fatal(err)
	}
	for _, d := range result.Diagnostics {
		if d.Range != nil && d.Range.Filename != "examples/faulty/main.tf" {
			t.Errorf("%s:%d: %s: %s", d.Range.Filename, d.Range.Start.Line, d.Summary, d.Detail)
		}
	}
	if result.ErrorCount != 1 {
		t.Errorf("%d errors, want only the planted one:\n%s", result.ErrorCount, outcome.Stdout)
	}
}

// serveExampleApp is the application that the examples check: a web service and a cache.
func serveExampleApp(machine *lab.Machine, release string) {
	serveHandler(machine.Listen(80), func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"status": "ok", "release": %q, "dependencies": [{"up": true}], "queue_depth": 3}`, release)
	})
	cache := machine.Listen(6379)
	go func() {
		for conn, err := cache.Accept(); err == nil; conn, err = cache.Accept() {
			go func() {
				defer conn.Close()
				if _, err := io.CopyN(io.Discard, conn, int64(len("PING\r\n"))); err == nil {
					_, _ = io.WriteString(conn, "+PONG\r\n")
				}
			}()
		}
	}()
}

func TestAccExamplesPassInTheLab(t *testing.T) {
	t.Parallel()
	p, examples := newExamplesProject(t)
	n := newPrivateNetwork(t)
	behind := n.machine.NewMachine()
	serveExampleApp(n.machine, "v2")
	serveExampleApp(behind, "v2")
	serveExampleApp(n.bastion, "v2")
	p.WriteFile("app/RELEASE", "v2\n")
	p.WriteFile("known_hosts", n.sshd.KnownHosts())
	p.WriteFile(".ssh/id_ed25519", n.front.Key.PEM)
	p.Setenv("HOME", p.Dir)

	quote := func(text string) string { return fmt.Sprintf("%q", text) }
	values := map[string]string{
		"release": `"v2"`, "token": `"t"`, "cache_id": `"c-1"`, "instance_id": `"i-1"`, "launch_template_version": "7", "desired_capacity": "1",
		"private_address": quote(n.sshd.Host), "private_addresses": "[" + quote(n.sshd.Host) + "]", "cache_address": quote(n.sshd.Host),
		"health_url": quote("http://" + n.sshd.Host + "/health"), "app_directory": quote(p.Dir + "/app"),
		"ssh_user": quote(n.sshd.User), "bastion_address": quote(n.front.Host), "fleet_key_file": quote(n.sshd.Key.File),
		"known_hosts_file": `"known_hosts"`,
		"outer_address":    quote(n.front.Host), "outer_key_file": quote(n.front.Key.File), "outer_host_key": quote(n.front.HostKeys[lab.Ed25519].Public),
		"inner_address": quote(n.sshd.Host),
	}
	dirs := []string{"provider", "from-null-resource", "auto-scaling-group", "matchers"}
	for _, form := range []string{"resources", "ephemeral-resources", "data-sources", "actions"} {
		if form != "actions" || p.CLI.HasActions() {
			dirs = append(dirs, form+"/validate_http", form+"/validate_port", form+"/validate_command")
		}
	}
	blocks := []string{n.providerBlock(), `provider "validate" { alias = "bare" }`}
	for _, dir := range dirs {
		blocks = append(blocks, examples[dir].call(func(name string) string { return values[name] }))
	}
	values["cache_address"] = quote(behind.IP.String())
	blocks = append(blocks, examples["bastions/chain"].call(func(name string) string { return values[name] }), fmt.Sprintf(`
module "without" {
  source    = "./examples/optional-bastion"
  providers = { validate = validate.bare }
  url       = "http://%[1]s/"
  release   = "v2"
}
module "with" {
  source              = "./examples/optional-bastion"
  providers           = { validate = validate.bare }
  url                 = "http://%[2]s/"
  release             = "v2"
  bastion             = { host = %[1]q, host_keys = [%[3]s] }
  bastion_private_key = file(%[4]q)
}`, n.front.Host, n.sshd.Host, values["outer_host_key"], n.front.Key.File))
	p.Configure(strings.Join(blocks, "\n"))
	p.Init()
	applied := p.Apply("module.with.validate_http.health: Creation complete").WantNot("Check block", "did not pass")
	if i := slices.IndexFunc(dirs, func(dir string) bool { return !applied.Contains("module." + strings.ReplaceAll(dir, "/", "-") + ".") }); i >= 0 {
		t.Errorf("%s did nothing:\n%s", dirs[i], applied.Output)
	}
}

func TestAccExampleCloudInit(t *testing.T) {
	t.Parallel()
	p, debian := newProjectFromExample(t, "cloud-init"), lab.Workstation(t).BootDebian()
	p.WriteFile("versions.tf", tfcli.RequiredProviders+`provider "validate" {`+debian.As(lab.PlainUser).SSHBlock()+"}")
	p.Setenv("TF_VAR_private_address", debian.Host)
	p.Setenv("TF_VAR_instance_id", "i-1")
	p.Setenv("TF_LOG_PROVIDER", "info")

	apply := p.StartApply()
	apply.WaitFor("not finished, or not in use")
	debian.Shell(`mkdir -p /run/cloud-init
		echo '{"v1": {"stage": null, "modules-final": {"finished": 1}}}' >/run/cloud-init/status.json
		echo '{"v1": {"datasource": "DataSourceNoCloud", "errors": []}}' >/run/cloud-init/result.json`)
	apply.Wait().Want(0, "1 added")
}
