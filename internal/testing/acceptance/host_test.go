package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

func TestAccHostExamples(t *testing.T) {
	t.Parallel()
	p, examples := newExamplesProject(t)
	debian := lab.Workstation(t).BootDebian()
	debian.Listen(5432)
	debian.WriteFile("/etc/ssl/site.pem", lab.SelfSigned(t, "example.com").PEM, 0o644)
	values := map[string]string{
		"web_servers": fmt.Sprintf("{ i-1 = %q }", debian.Host), "private_addresses": fmt.Sprintf("[%q]", debian.Host),
		"certificate_path": `"/etc/ssl/site.pem"`, "database_address": `"127.0.0.1"`, "release": `"v2"`,
	}
	blocks := []string{`provider "validate" {`, debian.As(lab.SudoUser).SSHBlock(), "}"}
	for _, form := range []string{"resources", "data-sources", "actions"} {
		if example, runs := examples[form+"/validate_host"]; runs {
			blocks = append(blocks, example.call(func(name string) string { return values[name] }))
		}
	}
	p.Configure(strings.Join(blocks, "\n"))
	p.WriteFile("examples/resources/validate_host/once_override.tf", `resource "validate_host" "web" { max_attempts = 1 }`)
	p.Init()

	const address = "module.resources-validate_host.validate_host.web"
	debian.Shell(`chmod 640 /etc/nginx/nginx.conf; systemctl disable nginx; touch /run/reboot-required`)
	p.ApplyFails("file /etc/nginx/nginx.conf mode want 0644 got 0640", "service nginx enabled want enabled got disabled",
		"file /run/reboot-required want absent got present")
	state := p.State()
	if failed := state.Attribute(address, "observed.0.failed"); !state.Tainted(address) ||
		failed != `["file /etc/nginx/nginx.conf mode","service nginx enabled"]` {
		t.Errorf("tainted is %v, and failed is %s", state.Tainted(address), failed)
	}

	debian.Shell(`chmod 644 /etc/nginx/nginx.conf; systemctl enable nginx; rm /run/reboot-required`)
	p.Apply(address+": Creation complete").WantNot("reboot-required want", "certificate /etc", "could not tell")
	if failed := p.State().Attribute(address, "observed.0.failed"); failed != "[]" {
		t.Errorf("failed is %s", failed)
	}
}
