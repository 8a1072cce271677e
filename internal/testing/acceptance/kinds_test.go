package acceptance

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/statecheck"
	"github.com/hashicorp/terraform-plugin-testing/tfjsonpath"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/provider"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/kubeserver"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/tfcli"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh"
)

// kindCase is a check against a real server. It passes with one ending, and fails with the other for a reason.
type kindCase struct{ config, passes, fails, reason string }

const missingObject = "object {\nkind = \"ConfigMap\"\nnamespace = \"default\"\nname = \"missing\"\n}"

var kindCases = map[string]func(*testing.T) kindCase{
	"http": func(t *testing.T) kindCase {
		t.Helper()
		return kindCase{checktest.Setting("url", newSwitchable(t, http.StatusOK).url), "", "status_codes = [204]", "want 204 got 200"}
	},
	"port": func(t *testing.T) kindCase {
		t.Helper()
		address := checktest.ServeRaw(lab.Workstation(t).Listen(0), checktest.Stall)
		return kindCase{checktest.Setting("host", address), "", "reachable = false", "want unreachable"}
	},
	"command": func(*testing.T) kindCase {
		return kindCase{"local = true", `command = "true"`, `command = "exit 3"`, "want 0 got 3"}
	},
	"host": func(t *testing.T) kindCase {
		t.Helper()
		if runtime.GOOS != "linux" {
			t.Skip("validate_host audits only Linux")
		}
		return kindCase{"local = true", `file { path = "/etc/passwd" }`, `file { path = "/no/such" }`, "want present got absent"}
	},
	"suite": func(t *testing.T) kindCase {
		t.Helper()
		dir := filepath.Dir(checktest.WriteTemporary(t, "content"))
		return kindCase{"local = true\n" + checktest.Setting("directory", dir), `command = "cat file"`, `command = "exit 3"`, "want 0 got 3"}
	},
	"dns": func(t *testing.T) kindCase {
		t.Helper()
		machine := lab.NewMachine(t)
		machine.StartNSD(map[string]string{"test": "@ NS ns\napp A 192.0.2.1"})
		config := "name = \"app.test\"\nservers = " + checktest.QuoteAll(machine.IP.String())
		return kindCase{config, "", `values = ["192.0.2.2"]`, "want 192.0.2.2 got 192.0.2.1"}
	},
	"tls": func(t *testing.T) kindCase {
		t.Helper()
		authority, listener := lab.NewAuthority(t, "Root"), lab.Workstation(t).Listen(0)
		security := &tls.Config{Certificates: []tls.Certificate{authority.Issue("127.0.0.1").TLS()}}
		address := checktest.ServeRaw(tls.NewListener(listener, security), checktest.Stall)
		return kindCase{checktest.Setting("host", address) + "\n" + authority.TLSBlock(), "", `dns_names = ["other.test"]`, "want other.test"}
	},
	"grpc": func(t *testing.T) kindCase {
		t.Helper()
		machine := lab.NewMachine(t)
		machine.StartGRPCHealth(50051)
		return kindCase{checktest.Setting("host", machine.HostPort(50051)) + "\nplaintext = true", "", `service = "other"`, "an unknown service"}
	},
	"kubernetes": func(t *testing.T) kindCase {
		t.Helper()
		return kindCase{kubeserver.Start(t).ClusterBlock(), "", missingObject, "missing"}
	},
	"database": func(t *testing.T) kindCase {
		t.Helper()
		machine := lab.NewMachine(t)
		machine.StartRedis(lab.DatabaseOptions{Args: []string{"--requirepass", "", "--protected-mode", "no"}})
		config := checktest.Setting("host", machine.IP.String()) + "\nengine = \"redis\"\nplaintext = true\nquery = \"DBSIZE\""
		return kindCase{config, "", `result { contains = ["absent"] }`, "absent"}
	},
}

func forEachKind(t *testing.T, test func(t *testing.T, typeName string, c kindCase)) {
	t.Helper()
	for _, kind := range checks.Kinds {
		t.Run(kind.Name, func(t *testing.T) {
			if kindCases[kind.Name] == nil {
				t.Fatal("this kind has no case")
			}
			test(t, kind.TypeName(), kindCases[kind.Name](t))
		})
	}
}

// inProcess prepares terraform-plugin-testing, which takes its settings from the environment.
func inProcess(t *testing.T) map[string]func() (tfprotov6.ProviderServer, error) {
	t.Helper()
	cli := tfcli.New(t, "").CLI
	t.Setenv("TF_ACC", "1")
	t.Setenv("TF_ACC_TERRAFORM_PATH", cli.Path)
	t.Setenv("TF_ACC_PROVIDER_NAMESPACE", "hashicorp")
	if cli.OpenTofu {
		t.Setenv("TF_ACC_PROVIDER_HOST", "registry.opentofu.org")
	}
	pool := ssh.NewPool()
	t.Cleanup(pool.Close)
	return map[string]func() (tfprotov6.ProviderServer, error){
		"validate": func() (tfprotov6.ProviderServer, error) { return provider.NewServer("test", pool), nil }, //nolint:unparam // The library's.
	}
}

func TestAccEachKindAsAResource(t *testing.T) {
	forEachKind(t, func(t *testing.T, typeName string, c kindCase) {
		t.Helper()
		config := func(ending string) string {
			return fmt.Sprintf("resource %q \"it\" {\ntriggers = { release = 1 }\nmax_attempts = 1\n%s\n%s\n}", typeName, c.config, ending)
		}
		resource.Test(t, resource.TestCase{ProtoV6ProviderFactories: inProcess(t), Steps: []resource.TestStep{{
			Config:            config(c.passes),
			ConfigStateChecks: []statecheck.StateCheck{statecheck.ExpectKnownValue(typeName+".it", tfjsonpath.New("passed"), knownvalue.Bool(true))},
		}, {
			Config:      config(c.fails),
			ExpectError: regexp.MustCompile(strings.ReplaceAll(regexp.QuoteMeta(c.reason), " ", `\s+`)),
		}}})
	})
}

func TestAccEachKindAsAnEphemeralResource(t *testing.T) {
	t.Parallel()
	forEachKind(t, func(t *testing.T, typeName string, c kindCase) {
		t.Helper()
		config := func(ending string) string {
			return fmt.Sprintf("ephemeral %q \"it\" {\nwhen = terraform.applying\nmax_attempts = 1\n%s\n%s\n}\n", typeName, c.config, ending) +
				fmt.Sprintf(`resource "terraform_data" "cutover" { depends_on = [ephemeral.%s.it] }`, typeName)
		}
		p := newProjectWithEphemerals(t, config(c.fails))
		p.ApplyFails(c.reason).WantNot("cutover: Creating")
		p.Configure(config(c.passes))
		p.Apply("1 added")
	})
}
