package acceptance

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/tfcli"
)

// faulty has a fault on each line with a comment, which is part of its message.
const faulty = `
resource "validate_http" "a" {
  url     = "example.test/health" # must begin with http:// or https://
  timeout = 30                    # must be a number with a unit
  headers = { authorization = "x" } # Move it to secret_headers
  header {
    name = "Server"
  }
  header {
    name    = "Via"
    matches = ["(a"] # missing closing )
  }
  body {
    json {
      path   = "$.[" # JSON
      equals = "1"
    }
  }
}
resource "validate_http" "b" {
  url = "http://example.test"
  body {} # asserts nothing
}
resource "validate_port" "a" {
  host = "" # must not be empty
  port = 0  # from 1 to 65535
}
resource "validate_port" "b" {
  hosts       = ["a:1", "A:1"]
  min_passing = 2 # more than the number of different hosts
}
resource "validate_command" "a" { # One of host, hosts and local = true is required
  command = "true"
  stdout {
    contains = [] # must not be an empty list
  }
}
resource "validate_command" "b" {
  host    = "a"
  command = "true"
  ssh {
    host_key = "mistyped" # Did you mean "host_keys"?
  }
}
`

func TestAccBadInputIsAnErrorAtItsLine(t *testing.T) {
	t.Parallel()
	var output tfjson.ValidateOutput
	if err := json.Unmarshal([]byte(tfcli.New(t, faulty).Run("validate", "-json").Want(1).Stdout), &output); err != nil {
		t.Fatal(err)
	}
	for i, line := range strings.Split(faulty, "\n") {
		_, want, marked := strings.Cut(line, "# ")
		if marked && !slices.ContainsFunc(output.Diagnostics, func(d tfjson.Diagnostic) bool {
			return d.Severity == tfjson.DiagnosticSeverityError && d.Range != nil && d.Range.Start.Line == i+1 && strings.Contains(d.Detail, want)
		}) {
			t.Errorf("no error on line %d says %q", i+1, want)
		}
	}
	if t.Failed() || output.ErrorCount != strings.Count(faulty, "# ") {
		for _, d := range output.Diagnostics {
			t.Error(d.Range, d.Summary, d.Detail)
		}
	}
}

func TestAccInputThatTurnsOutEmptyKeepsTheGateShut(t *testing.T) {
	t.Parallel()
	service := newSwitchable(t, 200)
	p := tfcli.New(t, fmt.Sprintf(`
resource "terraform_data" "nothing" { input = "" }
resource "validate_http" "no_host" {
  url  = %q
  host = terraform_data.nothing.output
}
resource "validate_http" "no_text" {
  url = %[1]q
  body { contains = [terraform_data.nothing.output] }
}
resource "validate_http" "no_bastion" {
  url = %[1]q
  bastion { host = terraform_data.nothing.output }
}
resource "validate_http" "no_fleet" {
  url   = %[1]q
  hosts = []
}`, service.url))
	p.ApplyFails("will fail if it is applied", "hosts is empty", "host must not be empty",
		"contains item 1 must not be empty").WantNot("validate_http.no_host: Creation complete")
	if service.requests.Load() != 0 {
		t.Errorf("%d requests were sent", service.requests.Load())
	}
	p.Configure(fmt.Sprintf("resource \"validate_http\" \"no_fleet\" {\nurl = %q\nhosts = []\n}", service.url))
	p.Destroy()
}

func TestAccACredentialThatWouldBeStoredIsWarnedOf(t *testing.T) {
	t.Parallel()
	config := func(form, when string) string {
		return fmt.Sprintf(`
%[1]s "validate_http" "login" {
  url          = "http://127.0.0.1:1/"
  request_body = jsonencode({ user = "probe", password = "Hunter2-Pa55" })
  %[2]s
}
%[1]s "validate_command" "query" {
  local       = true
  command     = "true"
  environment = { DB_PASSWORD = "Hunter2-Pa55", DB_HOST = "db.internal" }
  %[2]s
}`, form, when)
	}
	p := newProjectWithEphemerals(t, config("resource", ""))
	p.PlanHasChanges("request_body holds password", "secret_request_body", "environment holds DB_PASSWORD").WantNot("holds DB_HOST")
	p.Configure(config("ephemeral", "when = terraform.applying"))
	p.PlanIsEmpty().WantNot("looks like a credential")
}
