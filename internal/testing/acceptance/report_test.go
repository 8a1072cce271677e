package acceptance

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/tfcli"
)

// exporter is a real node_exporter whose textfile collector reads dir.
type exporter struct {
	*lab.Daemon

	t        *testing.T
	dir, url string
}

func startExporter(t *testing.T) exporter {
	t.Helper()
	machine := lab.NewMachine(t)
	e := exporter{t: t, dir: t.TempDir(), url: "http://" + machine.HostPort(9100) + "/metrics"}
	e.Daemon = machine.Start("Listening on", "prometheus-node-exporter",
		"--collector.disable-defaults", "--collector.textfile", "--collector.textfile.directory="+e.dir)
	return e
}

// wantSeries scrapes, and compares a metric's series, each written "LABEL HOST=VALUE", in any order.
func (e exporter) wantSeries(metric string, want ...string) {
	e.t.Helper()
	response, err := http.Get(e.url)
	if err != nil {
		e.t.Fatal(err)
	}
	defer response.Body.Close()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(response.Body)
	if err != nil || strings.Contains(e.Log(), "level=error") {
		e.t.Fatalf("scraping: %v\n%s", err, e.Log())
	}
	var got []string
	for _, sample := range families[metric].GetMetric() {
		labels := map[string]string{}
		for _, pair := range sample.GetLabel() {
			labels[pair.GetName()] = pair.GetValue()
		}
		got = append(got, fmt.Sprint(strings.TrimSpace(labels["label"]+" "+labels["host"]), "=", sample.GetGauge().GetValue()))
	}
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		e.t.Fatalf("%s is %q, want %q", metric, got, want)
	}
}

func filesIn(t *testing.T, dir, pattern string) []string {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(dir, pattern))
	if err != nil {
		t.Fatal(err)
	}
	return files
}

const listJUnitCases = `
import sys, junitparser
for path in sys.argv[1:]:
    for suite in junitparser.JUnitXml.fromfile(path):
        for case in suite:
            print(case.classname, case.name, *[type(result).__name__ for result in case.result], sep="|")
`

func TestAccReportsAreReadableWhateverAHostSends(t *testing.T) {
	t.Parallel()
	const (
		token   = "900150983cd24fb0"
		label   = `a "b" \n <c> & é`
		hostile = "\x00\x1b[31m\xff\xef\xbf\xbe]]></testsuite>\"} 1\n# TYPE x\r\\"
	)
	e, listener := startExporter(t), lab.Workstation(t).Listen(0)
	serveHandler(listener, func(w http.ResponseWriter, r *http.Request) { _, _ = fmt.Fprint(w, hostile, r.Header.Get("X-Token")) })
	open, slow := listener.Addr().String(), lab.NewMachine(t)
	slow.Drop(80)
	p := tfcli.New(t, fmt.Sprintf(`
provider "validate" { report_dir = %[1]q }
data "validate_http" "hostile" {
  url            = "http://%[2]s/"
  label          = %[3]q
  secret_headers = { X-Token = %[4]q }
  store_output   = true
  body { equals = "ok" }
}
resource "validate_http" "withheld" {
  url          = "http://%[2]s/"
  label        = "withheld"
  sensitive    = true
  max_attempts = 1
  on_failure   = "warn"
  body { equals = "wanted-in-private" }
}
resource "validate_port" "either" {
  hosts       = [%[2]q, %[5]q]
  label       = "either"
  min_passing = 1
}
resource "validate_command" "lost" {
  local        = true
  label        = "lost"
  command      = "true"
  working_dir  = "missing"
  max_attempts = 1
}`, e.dir, open, label, token, slow.HostPort(80)))
	p.ApplyFails("lost did not pass")

	e.wantSeries("validate_check_success", label+"=0", "withheld=0", "either=1", "lost=0")
	e.wantSeries("validate_success", label+" "+open+"=0", "withheld "+open+"=0", "either "+open+"=1", "lost local=0")
	e.wantSeries("validate_attempts", label+" "+open+"=1", "withheld "+open+"=1", "either "+open+"=1", "lost local=1")

	// Debian's package is for Debian's own Python.
	python := lab.Need(t, "/usr/bin/python3")
	cases := strings.Split(strings.TrimSpace(lab.Workstation(t).Run(python,
		append([]string{"-X", "utf8", "-c", listJUnitCases}, filesIn(t, e.dir, "*.xml")...)...)), "\n")
	want := []string{
		label + "|" + open + ": status", label + "|" + open + ": body|Failure",
		"withheld|" + open + ": status", "withheld|" + open + ": body|Failure",
		"either|" + open + ": connection", "either|" + slow.HostPort(80) + ": attempts|Skipped",
		"lost|local: command|Error",
	}
	slices.Sort(cases)
	if slices.Sort(want); !slices.Equal(cases, want) {
		t.Errorf("the test cases are %q, want %q", cases, want)
	}

	messages := map[string]string{}
	for _, file := range filesIn(t, e.dir, "*") {
		content, err := os.ReadFile(file)
		if err != nil || strings.Contains(string(content), token) || strings.Contains(string(content), "wanted-in-private") {
			t.Errorf("%s: %v\n%s", file, err, content)
		}
		if filepath.Ext(file) == ".json" {
			var run struct{ Label, Message string }
			if err := json.Unmarshal(content, &run); err != nil {
				t.Errorf("%s: %v", file, err)
			}
			messages[run.Label] = run.Message
		}
	}
	if !strings.Contains(messages[label], `\x00\x1b[31m\xff`) || !strings.Contains(messages[label], "[secret]") ||
		strings.Contains(messages["withheld"], "testsuite") {
		t.Errorf("the messages are %q", messages)
	}

	p.Destroy()
	e.wantSeries("validate_check_success", label+"=0") // Terraform tells a provider nothing of a data source's end.
}

func TestAccReportsFollowTheirChecks(t *testing.T) {
	t.Parallel()
	e, service := startExporter(t), newSwitchable(t, http.StatusOK)
	config := func(release string) string {
		return gated(service.url, release, "label = \"blue-green\"\nmax_attempts = 1", "lifecycle { create_before_destroy = true }") + fmt.Sprintf(`
resource "validate_http" "twins" {
  count        = 2
  url          = %q
  label        = "twin"
  recheck      = "on_drift"
  max_attempts = 1
}`, service.url)
	}
	p := tfcli.New(t, config("v1"))
	p.Setenv("VALIDATE_REPORT_DIR", e.dir)
	p.Apply()
	e.wantSeries("validate_check_success", "blue-green=1", "twin=1", "twin=1")

	service.status.Store(http.StatusServiceUnavailable)
	p.PlanHasChanges()
	e.wantSeries("validate_check_success", "blue-green=1", "twin=0", "twin=0")

	// The deposed check is still in state, as is the old fleet that it stands for.
	p.Configure(config("v2"))
	p.ApplyFails()
	e.wantSeries("validate_check_success", "blue-green=1", "blue-green=0", "twin=0", "twin=0")

	service.status.Store(http.StatusOK)
	p.Apply()
	e.wantSeries("validate_check_success", "blue-green=1", "twin=1", "twin=1")

	p.Setenv("VALIDATE_REPORT_DIR", "")
	p.Destroy()
	e.wantSeries("validate_check_success")
	if left := filesIn(t, e.dir, "*"); len(left) != 6 {
		t.Errorf("the destroy should leave the JUnit and JSON files of the last three runs, but left %q", left)
	}
}

func TestAccRootModulesShareAReportDirectory(t *testing.T) {
	t.Parallel()
	e, listener := startExporter(t), lab.Workstation(t).Listen(0)
	serveHandler(listener, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Token") != "right" {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	config := fmt.Sprintf(`
resource "validate_port" "web" {
  host  = %[1]q
  label = "resource"
}
data "validate_port" "web" {
  host  = %[1]q
  label = "alike"
}
data "validate_command" "here" {
  local   = true
  command = "test -e marker"
  label   = "local"
}`, listener.Addr())
	first, second := tfcli.New(t, config), tfcli.New(t, config+fmt.Sprintf(`
data "validate_http" "tokens" {
  for_each       = toset(["right", "wrong"])
  url            = "http://%s/"
  secret_headers = { X-Token = each.key }
  label          = "token"
}`, listener.Addr()))
	first.WriteFile("marker", "")
	first.Setenv("VALIDATE_REPORT_DIR", e.dir)
	second.Setenv("VALIDATE_REPORT_DIR", e.dir)
	apply := first.StartApply()
	second.Apply().WantNot("Could not write")
	apply.Wait().Want(0).WantNot("Could not write")
	want := []string{"resource=1", "resource=1", "alike=1", "local=1", "local=0", "token=1", "token=0"}
	e.wantSeries("validate_check_success", want...)

	second.PlanIsEmpty()
	e.wantSeries("validate_check_success", want...)
}

func TestAccAReportThatCannotBeWrittenChangesNoVerdict(t *testing.T) {
	t.Parallel()
	service := newSwitchable(t, http.StatusOK)
	p := tfcli.New(t, `provider "validate" { report_dir = "main.tf/reports" }`+gated(service.url, "v1", `recheck = "on_drift"`, ""))
	p.Apply("Warning: Could not write the report of "+service.url, "not a directory", "2 added")
	p.Destroy("2 destroyed").WantNot("Could not remove")
}

func TestAccARedReportOutlastsTerraformTest(t *testing.T) {
	t.Parallel()
	service, reports := newSwitchable(t, http.StatusServiceUnavailable), t.TempDir()
	p := tfcli.New(t, gated(service.url, "v1", "", ""))
	if !p.CLI.AtLeast("1.6") {
		t.Skip("this CLI has no test command")
	}
	p.WriteFile("main.tftest.hcl", `run "deploy" {}`)
	p.Setenv("VALIDATE_REPORT_DIR", reports)
	p.Setenv("VALIDATE_TIMEOUT", "3s")
	wantOneReport := func(red bool) {
		t.Helper()
		files := filesIn(t, reports, "*")
		if len(files) != 2 || strings.Contains(checktest.ContentOf(t, files[1]), "<failure") != red {
			t.Fatalf("want a JSON file and a JUnit file whose being red is %v, got %q", red, files)
		}
	}
	p.Run("test").Want(1, "did not pass within 3s", "got 503")
	wantOneReport(true)
	service.status.Store(http.StatusOK)
	p.Setenv("VALIDATE_TIMEOUT", "")
	p.Run("test").Want(0)
	wantOneReport(false)
}
