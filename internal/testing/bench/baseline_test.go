package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

// BenchmarkHardening compares examples/hardening with the audit of 100 subjects, each on 50 hosts.
func BenchmarkHardening(b *testing.B) {
	const hosts = 50
	audit := ourAudit(b, newAuditedSite(b, hosts))
	audit.name = "audit"

	bastion := lab.NewDistantMachine(b, roundTrip)
	server := bastion.BootStockServer(manyLogins)
	server.Harden()
	s := site{bastion: bastion.StartSSHD(manyLogins).Login, login: server.As(lab.SudoUser), hosts: addressesOf(server.Machine, hosts)}
	p := ours(b, s.settings())
	must(b, os.CopyFS(filepath.Join(p.Dir, "hardening"), os.DirFS("../../../examples/hardening")))
	p.WriteFile("audit.tf", `module "audit" {
source = "./hardening"
hosts = local.hosts
triggers = { run = "1" }
}`)
	p.Init()
	inTurns(b, audit, applying(b, "hardening", p))
}

// BenchmarkTree compares a files block on 100,000 files with the same question put to find, through ssh.
func BenchmarkTree(b *testing.B) {
	s, debian := newDebianSite(b, 1)
	debian.Shell(`mkdir /srv/tree; cd /srv/tree; for directory in $(seq 1000); do mkdir $directory; (cd $directory; touch $(seq -f %g.conf 100)); done`)
	const find = `test -z "$(find /srv/tree -type f \( -perm /7133 -o ! -user root \))"`
	inTurns(b, s.localExec(b, "find", "ssh -F ssh_config "+s.login.Host+" sh <find.sh", map[string]string{"find.sh": find}),
		applying(b, "validate", ours(b, s.settings()+fmt.Sprintf(`resource "validate_host" "tree" {
hosts = local.hosts
triggers = { run = "1" }
files {
paths = ["/srv/tree/**"]
type = "file"
min_count = %d
max_mode = "0644"
owner = "root"
}
}`, 100_000))))
}
