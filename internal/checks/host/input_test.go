package host_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

func TestBadInput(t *testing.T) {
	t.Parallel()
	for _, c := range [][2]string{
		{``, "asserts nothing"},
		{`system {}`, "asserts nothing"},
		{`file { path = "/a"; content {} }`, "asserts nothing"},
		{strings.Repeat("port { number = 1 }\ngroup { name = \"a\" }\n", 2501), "the limit is 5000"},
		{`file { path = "etc/passwd" }`, "must begin with /"},
		{`file { path = "/a\u0000" }`, "NUL"},
		{`file { path = "/a"; mode = "rw-r--r--" }`, "octal"},
		{`file { path = "/a"; mode = "0648" }`, "octal"},
		{`file { path = "/a"; owner = "root:root" }`, "no colon"},
		{`file { path = "/a"; sha256 = "abc" }`, "64 hexadecimal"},
		{`file { path = "/a"; exists = false; mode = "0644" }`, "mode cannot be used with exists = false"},
		{`file { path = "/a"; exists = false; content { equals = "" } }`, "content cannot be used"},
		{`file { path = "/a"; type = "directory"; content { equals = "" } }`, "content cannot be used"},
		{`file { path = "/a"; min_size = 2; max_size = 1 }`, "could never pass"},
		{`file { path = "/a"; readable_by = ["-x"] }`, "one name"},
		{`package { name = "telnet*"; installed = false }`, "no wildcard"},
		{`package { name = "%(id)" }`, "one package's name"},
		{`package { name = "nginx=1.22" }`, "version"},
		{`package { name = "typescript@5"; manager = "npm"; installed = false }`, "version"},
		{`package { name = "nginx:1.22"; installed = false }`, "version"},
		{`package { name = "nginx:any"; installed = false }`, "architecture"},
		{`package { name = "nginx/stable"; installed = false }`, "one package's name"},
		{`package { name = "@development"; installed = false }`, "one package's name"},
		{`package { name = "a"; version = "~> 1.2" }`, "comparisons"},
		{`package { name = "a"; version = "1.2.x" }`, "no wildcards"},
		{`package { name = "a"; version = "1.2.3.4"; manager = "npm" }`, "not a valid npm version"},
		{`package { name = "a"; version = "1"; installed = false }`, "cannot be used"},
		{`service { name = "php*" }`, "no wildcard"},
		{`service { name = "getty@" }`, "instance"},
		{`service { name = "getty@.service" }`, "instance"},
		{`service { name = "../../bin/sh" }`, "slash"},
		{`service { name = "--all" }`, "one service's name"},
		{`service { name = "a"; properties = { "a,b" = "" } }`, "letters and digits"},
		{`port { number = 0 }`, "from 1 to 65535"},
		{`port { number = 1; address = "localhost" }`, "IP address"},
		{`port { number = 1; listening = false; loopback_only = true }`, "cannot be used"},
		{`process { name = "/usr/sbin/nginx"; running = false }`, "without its directory"},
		{`process { name = "a"; running = false; max_count = 1 }`, "cannot be used"},
		{`user { name = "1000" }`, "not a number"},
		{`user { name = "a"; groups = ["a,b"] }`, "list"},
		{`user { name = "a"; authorized_keys = ["~/.ssh/id.pub"] }`, "one public key"},
		{`group { name = "a"; exists = false; gid = 1 }`, "cannot be used"},
		{`mount { path = "/"; options = ["nodev,nosuid"] }`, "one option"},
		{`sysctl { name = "../../etc/shadow"; value = "" }`, "one parameter's name"},
		{`sysctl { name = "net.//.//.x"; value = "" }`, "one parameter's name"},
		{`sysctl { name = "vm.swappiness" }`, "Set value, min or max"},
		{`kernel_module { name = "cramfs.ko"; loaded = false }`, "no directory"},
		{`interface { name = "eth0"; addresses = ["10.0.0"] }`, "IP address"},
		{`route { destination = "10.0.0.1/8" }`, "network's own address"},
		{`route { destination = "0.0.0.0" }`, `write "default"`},
		{`cron { entry = "/usr/bin/backup"; exists = false }`, "whole line"},
		{`file { path = "/home/*/.rhosts"; if_present = true }`, "always be skipped"},
		{`file { path = "/a"; waive { until = "2030-01-01" } }`, "reason is required"},
		{`file { path = "/a"; waive { reason = "r"; until = "01/02/2030" } }`, "year-month-day"},
		{`file { path = "/a"; waive { reason = "r"; until = "2030-02-30" } }`, "year-month-day"},
		{`files { paths = ["*.conf"] }`, "must begin with /"},
		{`files { paths = ["/etc/"] }`, "end it with /*"},
		{`files { paths = ["/etc/**.conf"] }`, "alone between slashes"},
		{`files { paths = ["/etc/[a"] }`, "not closed"},
		{`files { paths = ["/etc/../x"] }`, ". or .."},
		{`files { paths = ["/` + strings.Repeat("{a,b}", 40) + `"] }`, "100 alternatives"},
		{`files { paths = ["/a"]; exclude = ["*.gz"] }`, "**/*.gz"},
		{`files { paths = ["/a"]; min_count = 0 }`, "asserts nothing"},
		{`files { paths = ["/a"]; min_count = 1; max_count = 0 }`, "could never pass"},
		{`files { paths = ["/a"]; max_count = 0; owner = "root" }`, "cannot be used with max_count = 0"},
		{`files { paths = ["/a"]; type = "directory"; any_content { equals = "" } }`, "cannot be used with type"},
		{`setting { key = "a" }`, "Set either of, or path"},
		{`setting { key = "a"; path = "/a" }`, "format is required"},
		{`setting { key = "a"; of = "sshd"; path = "/a" }`, "path cannot be used with of"},
		{`setting { key = "PermitRootLogin no"; of = "sshd" }`, "one keyword"},
		{`setting { key = "a"; path = "/etc/*.conf"; format = "ini" }`, "no wildcard"},
		{`setting { key = "$.a"; path = "/a"; format = "json" }`, "not a JSONPath"},
		{`setting { key = "a[0]"; path = "/a"; format = "yaml" }`, "not a JSONPath"},
		{`setting { key = "a=1"; path = "/a"; format = "ini" }`, "no = or value"},
		{`setting { key = "a"; path = "/a"; format = "ini"; section = "[main]" }`, "brackets"},
		{`setting { key = "a"; path = "/a"; format = "env"; section = "main" }`, "section cannot be used"},
		{`setting { key = "a"; of = "ssh"; exists = false; equals = "" }`, "cannot be used"},
		{`setting { key = "a"; of = "ssh"; one_of = [] }`, "empty list"},
		{`setting { key = "a"; of = "ssh"; min = 2; max = 1 }`, "could never pass"},
		{`users { unique_uids = false }`, "asserts nothing"},
		{`users { min_uid = 1000; only_root_has_uid_0 = true }`, "would always pass"},
		{`listeners {}`, "asserts nothing"},
		{`listeners { only_tcp = ["ssh"] }`, "must be a port"},
		{`firewall { chain = "input" }`, "asserts nothing"},
		{`container { name = "web*" }`, "no wildcard"},
		{`container { name = "web"; running = false; healthy = true }`, "cannot be used"},
		{`connect { host = "db" }`, "port is required"},
		{`attempt_timeout = "500ms"; connect { host = "db:1"; reachable = false }`, "at least 1s"},
	} {
		checktest.Rejects(t, "host", "local = true\n"+hcl(c[0]), c[1])
	}
	checktest.Rejects(t, "host", `port { number = 22 }`, "One of host, hosts and local")
}

func TestUnknownValuesAreNoProblem(t *testing.T) {
	t.Parallel()
	_, reading := checktest.NewProvider(t, "").Read(t, "host", hcl(`local = true; attempt_timeout = "500ms"`,
		`file { path = unknown; exists = unknown; mode = "0644"; readable_by = [unknown] }`,
		`package { name = unknown; installed = unknown; version = "1"; manager = unknown }`,
		`service { name = unknown; properties = { User = unknown } }`,
		`process { name = unknown; user = unknown; min_count = unknown; max_count = 1 }`,
		`route { destination = "default"; gateway = unknown }`,
		`connect { host = unknown; reachable = unknown }`,
		`files { paths = [unknown, "/a"]; exclude = unknown; type = unknown; min_count = 0; max_count = unknown; owner = unknown }`,
		`setting { key = unknown; of = unknown; one_of = unknown; label = unknown; waive { reason = unknown; until = unknown } }`,
		`setting { key = "a"; path = unknown; format = unknown; section = "b"; min = unknown; max = 1 }`,
		`users { unique_uids = unknown }`, `listeners { only_tcp = unknown }`, `firewall { policy = unknown; family = unknown }`,
		`container { name = unknown; runtime = unknown }`, `sysctl { name = "a.b"; min = unknown }`,
		`system { os_id = unknown }`))
	if len(reading.Problems) > 0 || !reading.Incomplete {
		t.Errorf("%+v", reading)
	}
}

func TestThisMachine(t *testing.T) {
	t.Parallel()
	lab.Need(t, "/proc/self/exe")
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte("text"), 0o600); err != nil {
		t.Fatal(err)
	}
	a := localAuditor(t)
	a.holds(fmt.Sprintf(`file { path = %q; mode = "0600"; content { equals = "text" } }`, path), `process { name = "host.test" }`)
	a.check(`sensitive = true`, fmt.Sprintf(`file { path = %q; mode = "0751" }`, path)).Fails("mode does not hold").Withholds("0751", "0600")
}

func TestWrongSudoPasswordIsTriedOnce(t *testing.T) {
	t.Parallel()
	lab.NeedIsolation(t)
	// This sudo refuses every password, and notes each run.
	directory := lab.Dir(t)
	sudo := "#!/bin/sh\necho >>" + directory + "/runs; printf %s \"$3\" >&2; read -r line; printf %s \"$3\" >&2; read -r line\n"
	if err := os.WriteFile(directory+"/sudo", []byte(sudo), 0o755); err != nil {
		t.Fatal(err)
	}
	a := newAuditor(t, lab.Workstation(t).StartSSHD("SetEnv PATH="+directory+":/usr/bin:/bin").Login, `sudo_password = "wrong"`)
	commands := strings.Repeat("command { command = \"true\" }\n", 6)
	a.cannotTell(commands, "refused the password")
	a.cannotTell(commands+`port { number = 1 }`, "refused the password")
	if runs, err := os.ReadFile(directory + "/runs"); len(runs) != 2 {
		t.Errorf("want one run of sudo for each check, got %d in all (%v)", len(runs), err)
	}
}

func TestHostsThatFailAlikeAreGrouped(t *testing.T) {
	t.Parallel()
	machine := lab.NewMachine(t)
	sshd, ips := machine.StartSSHD(), machine.AddIPs(2)
	checktest.Once(t, "host", sshd.SSHBlock()+hcl(fmt.Sprintf(`; hosts = ["%s", "%s"]`, ips[0], ips[1]),
		`file { path = "/etc/passwd"; mode = "0640" }`, `user { name = "none" }`)).
		Fails(fmt.Sprintf("%s, %s (2 of 2 hosts)", ips[0], ips[1]), "mode want 0640 got 0644", "user none want present got absent")
}
