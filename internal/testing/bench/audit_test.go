package bench

import (
	"fmt"
	"strings"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

// The 100 subjects of the audit.
var (
	files    = numbered(60, "/etc/app/%d.conf")
	packages = strings.Fields("apt base-files bash coreutils cron dash dbus dpkg findutils grep gzip iproute2 login mount nginx " +
		"openssh-server procps sed sudo systemd")
	users    = strings.Fields("root daemon bin sys sync games man mail www-data nobody")
	services = strings.Fields("ssh nginx cron dbus systemd-journald")
	ports    = []int{22, 80, 8081, 8082, 8083}
)

func newAuditedSite(b *testing.B, hosts int) site {
	b.Helper()
	s, debian := newDebianSite(b, hosts)
	debian.Shell("mkdir /etc/app\n" + each(files, "seq 200 >%[1]s; echo 'enabled = yes' >>%[1]s") +
		"echo 'server { listen 8081; listen 8082; listen 8083; }' >/etc/nginx/conf.d/more.conf; systemctl restart nginx")
	return s
}

func ourAudit(b *testing.B, s site) contender {
	b.Helper()
	return applying(b, "validate", ours(b, s.settings()+`resource "validate_host" "audit" {
hosts = local.hosts
`+each(files, "file {\npath = %q\nmode = \"0644\"\nowner = \"root\"\ncontent { contains = [\"enabled = yes\"] }\n}")+
		each(packages, "package { name = %q }")+each(users, "user { name = %q }")+each(services, "service { name = %q }")+
		each(ports, "port { number = %d }")+"}"))
}

// plainScript has a line for each subject, as people write it.
func plainScript() string {
	return "set -e\n" + each(files, `test "$(stat -c %%a:%%U %[1]s)" = 644:root; grep -q 'enabled = yes' %[1]s`) +
		each(packages, `dpkg-query -W -f '${Status}' %s | grep -q 'ok installed'`) + each(users, "id %s >/dev/null") +
		each(services, "systemctl is-active --quiet %s") + each(ports, "ss -Htln sport = :%d | grep -q .")
}

// batchedScript prints the same facts with one program for each sort of subject.
func batchedScript() string {
	return fmt.Sprintf("stat -c %%a:%%U %s\ngrep -c 'enabled = yes' %[1]s\ndpkg-query -W %s\ngetent passwd %s\nsystemctl is-active "+
		"%s\ncat /proc/net/tcp /proc/net/tcp6\n",
		strings.Join(files, " "), strings.Join(packages, " "), strings.Join(users, " "), strings.Join(services, " "))
}

func serverspec(b *testing.B, s site) contender {
	b.Helper()
	return s.localExec(b, "serverspec", lab.Need(b, "rspec")+" audit_spec.rb", map[string]string{"audit_spec.rb": fmt.Sprintf(`
require 'serverspec'
require 'net/ssh'
set :backend, :ssh
set :host, %q
set :disable_sudo, true
set :os, family: 'debian', release: '12'
set :ssh_options, Net::SSH::Config.for(%[1]q, ['ssh_config'])
`, s.login.Host) +
		each(files, "describe(file(%q)) { it { should be_mode 644 }; it { should be_owned_by 'root' }; its(:content) { should include "+
			"'enabled = yes' } }") +
		each(packages, "describe(package(%q)) { it { should be_installed } }") + each(users, "describe(user(%q)) { it { should exist } }") +
		each(services, "describe(service(%q)) { it { should be_running } }") + each(ports, "describe(port(%d)) { it { should be_listening } }")})
}

func testinfra(b *testing.B, s site) contender {
	b.Helper()
	command := "/usr/bin/python3 -m pytest --quiet --ssh-config=ssh_config --hosts=ssh://" + s.login.Host
	return s.localExec(b, "testinfra", command, map[string]string{"test_audit.py": "def test_audit(host):\n" +
		each(files, `  f = host.file(%q); assert f.mode == 0o644 and f.user == "root" and f.contains("enabled = yes")`) +
		each(packages, "  assert host.package(%q).is_installed") + each(users, "  assert host.user(%q).exists") +
		each(services, "  assert host.service(%q).is_running") + each(ports, `  assert host.socket("tcp://0.0.0.0:%d").is_listening`)})
}

func BenchmarkPeersAudit(b *testing.B) {
	for _, hosts := range []int{1, 50} {
		b.Run(fmt.Sprint("hosts=", hosts), func(b *testing.B) {
			s := newAuditedSite(b, hosts)
			inTurns(b, ourAudit(b, s), applying(b, "remote-exec", s.remoteExec(b, plainScript())),
				applying(b, "remote-exec-batched", s.remoteExec(b, batchedScript())), s.floor(b, batchedScript()))
		})
	}
	b.Run("suites", func(b *testing.B) {
		s := newAuditedSite(b, 1)
		inTurns(b, ourAudit(b, s), serverspec(b, s), testinfra(b, s))
	})
}

func BenchmarkPeersCommand(b *testing.B) {
	const command = "test -f /etc/os-release"
	s, _ := newDebianSite(b, 50)
	inTurns(b, applying(b, "validate", ours(b, s.settings()+fmt.Sprintf(`
resource "validate_command" "check" {
  for_each = toset(local.hosts)
  host     = each.key
  command  = %q
}`, command))), applying(b, "remote-exec", s.remoteExec(b, command)), s.floor(b, command))
}
