package host_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

// ordinaryClaims are written for serverspec and for us. About half are false.
var ordinaryClaims = []struct{ resource, matcher, block string }{
	{`file("/etc/passwd")`, `should be_file`, `file { path = "/etc/passwd"; type = "file" }`},
	{`file("/etc")`, `should be_file`, `file { path = "/etc"; type = "file" }`},
	{`file("/none")`, `should_not exist`, `file { path = "/none"; exists = false }`},
	{`file("/etc/shadow")`, `should be_mode 640`, `file { path = "/etc/shadow"; mode = "640" }`},
	{`file("/etc/shadow")`, `should be_mode 644`, `file { path = "/etc/shadow"; mode = "644" }`},
	{`file("/etc/shadow")`, `should be_grouped_into "shadow"`, `file { path = "/etc/shadow"; group = "shadow" }`},
	{`file("/etc/shadow")`, `should be_owned_by "plain"`, `file { path = "/etc/shadow"; owner = "plain" }`},
	{`file("/etc/shadow")`, `should be_readable.by_user "plain"`, `file { path = "/etc/shadow"; readable_by = ["plain"] }`},
	{`file("/bin")`, `should be_linked_to "usr/bin"`, `file { path = "/bin"; link_target = "usr/bin" }`},
	{`file("/etc/nginx/nginx.conf")`, `should contain "gzip on"`, `file { path = "/etc/nginx/nginx.conf"; content { contains = ["gzip on"] } }`},
	{`file("/etc/nginx/nginx.conf")`, `should contain "gzip off"`, `file { path = "/etc/nginx/nginx.conf"; content { contains = ["gzip off"] } }`},
	{`package("cron")`, `should be_installed`, `package { name = "cron" }`},
	{`package("telnet")`, `should be_installed`, `package { name = "telnet" }`},
	{`package("cron")`, `should be_installed.with_version "1.0-1"`, `package { name = "cron"; version = "1.0-1" }`},
	{`service("nginx")`, `should be_running`, `service { name = "nginx" }`},
	{`service("cron")`, `should be_enabled`, `service { name = "cron"; enabled = true }`},
	{`service("postfix")`, `should be_running`, `service { name = "postfix" }`},
	{`port(80)`, `should be_listening.with "tcp"`, `port { number = 80 }`},
	{`port(25)`, `should be_listening`, `port { number = 25 }`},
	{`process("cron")`, `should be_running`, `process { name = "cron" }`},
	{`process("postfix")`, `should be_running`, `process { name = "postfix" }`},
	{`user("plain")`, `should have_login_shell "/bin/bash"`, `user { name = "plain"; shell = "/bin/bash" }`},
	{`user("plain")`, `should belong_to_group "sudo"`, `user { name = "plain"; groups = ["sudo"] }`},
	{`user("none")`, `should exist`, `user { name = "none" }`},
	{`group("adm")`, `should have_gid 4`, `group { name = "adm"; gid = 4 }`},
	{`file("/proc")`, `should be_mounted.with(type: "proc")`, `mount { path = "/proc"; filesystem = "proc" }`},
	{`file("/etc")`, `should be_mounted`, `mount { path = "/etc" }`},
	{`interface("lo")`, `should have_ipv4_address "127.0.0.1/8"`, `interface { name = "lo"; addresses = ["127.0.0.1/8"] }`},
	{`interface("eth9")`, `should exist`, `interface { name = "eth9" }`},
	{`cron`, `should have_entry "@daily none"`, `cron { entry = "@daily none" }`},
}

func testServerspecAgrees(s system) {
	t, d := s.t, s.debian
	spec := fmt.Appendf(nil, "require 'serverspec'\nset :backend, :ssh\nset :disable_sudo, true\nset :host, %q\n"+
		"set :ssh_options, user: 'root', keys: [%q], config: false, use_agent: false, verify_host_key: :never\n", d.Host, d.Key.File)
	for _, claim := range ordinaryClaims {
		spec = fmt.Appendf(spec, "describe(%s) { it { %s } }\n", claim.resource, claim.matcher)
	}
	file := filepath.Join(t.TempDir(), "claims_spec.rb")
	if err := os.WriteFile(file, spec, 0o600); err != nil {
		t.Fatal(err)
	}
	lab.Need(t, "serverspec-init")
	output, _ := exec.CommandContext(t.Context(), lab.Need(t, "rspec"), "--format=json", "--order=defined", file).Output() // Some claims are false.
	var run struct{ Examples []struct{ Status string } }
	if err := json.Unmarshal(output, &run); err != nil || len(run.Examples) != len(ordinaryClaims) {
		t.Fatalf("%v:\n%s", err, output)
	}
	for i, claim := range ordinaryClaims {
		if run.Examples[i].Status == "passed" {
			s.root.holds(claim.block)
		} else {
			s.root.fails(claim.block)
		}
	}
}
