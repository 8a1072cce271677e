package bench

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/tfcli"
)

const roundTrip = 50 * time.Millisecond

// One server stands in for a fleet, and must admit as many logins at once. The
// bastion's limit is raised too, since remote-exec logs in to it for each host.
const manyLogins = "MaxStartups 1000"

// site is a distant bastion, and the login to the hosts behind it.
type site struct {
	bastion, login lab.Login
	hosts          []string
}

func newDebianSite(b *testing.B, hosts int) (site, *lab.Debian) {
	b.Helper()
	bastion := lab.NewDistantMachine(b, roundTrip)
	debian := bastion.BootDebian(manyLogins)
	return site{bastion: bastion.StartSSHD(manyLogins).Login, login: debian.Login, hosts: addressesOf(debian.Machine, hosts)}, debian
}

func addressesOf(machine *lab.Machine, count int) []string {
	return strings.Fields(machine.IP.String() + "\n" + each(machine.AddIPs(count-1), "%v"))
}

// settings are this provider's block, and local.hosts.
func (s site) settings() string {
	return fmt.Sprintf("provider \"validate\" {%s%s}\n", s.bastion.BastionBlock(), s.login.SSHBlock()) + s.locals()
}

func (s site) locals() string { return "locals { hosts = " + checktest.QuoteAll(s.hosts...) + " }\n" }

// remoteExec runs a script on each host.
func (s site) remoteExec(b *testing.B, script string) *tfcli.Project {
	b.Helper()
	return peer(b, s.locals()+fmt.Sprintf(`
resource "terraform_data" "check" {
  for_each = toset(local.hosts)
  connection {
    host                = each.key
    user                = %q
    private_key         = file(%q)
    bastion_host        = %q
    bastion_user        = %q
    bastion_private_key = file(%q)
  }
  provisioner "remote-exec" { inline = [%s] }
}`, s.login.User, s.login.Key.File, s.bastion.Host, s.bastion.User, s.bastion.Key.File, checktest.Quote(script)))
}

// localExec runs a command that finds the first host in ssh_config, with
// multiplexing. No connection is left from one run for the next.
func (s site) localExec(b *testing.B, name, command string, files map[string]string) contender {
	b.Helper()
	p := peer(b, fmt.Sprintf("resource \"terraform_data\" \"check\" {\nprovisioner \"local-exec\" { command = %q }\n}", command))
	logins, err := os.ReadFile(lab.SSHConfig(b, s.bastion, s.login))
	must(b, err)
	config := filepath.Join(p.Dir, "ssh_config")
	files["ssh_config"] = fmt.Sprintf("Host %s\n  ProxyCommand ssh -F %s -W %%h:%%p %s\n%s  ControlMaster auto\n  ControlPersist "+
		"60\n  ControlPath %s/%%h\n",
		s.login.Host, config, s.bastion.Host, logins, lab.Dir(b))
	for name, content := range files {
		p.WriteFile(name, content)
	}
	apply := applying(b, name, p)
	return contender{name, func() time.Duration {
		defer func() {
			for _, host := range []string{s.login.Host, s.bastion.Host} {
				_ = exec.Command("ssh", "-F", config, "-O", "exit", host).Run() // There may be none.
			}
		}()
		return apply.run()
	}}
}

// floor runs a script on each host with no Terraform.
func (s site) floor(b *testing.B, script string) contender {
	b.Helper()
	program := filepath.Join(b.TempDir(), "floor")
	lab.Workstation(b).Run("go", "build", "-o", program, "./floor")
	return contender{"floor", func() time.Duration {
		cmd := exec.Command(program, append([]string{s.bastion.Key.File, s.bastion.Host, s.login.Key.File}, s.hosts...)...)
		cmd.Stdin, cmd.Stderr = strings.NewReader(script), os.Stderr
		return timed(func() { must(b, cmd.Run()) })
	}}
}

func serveText(listener net.Listener, text string) {
	go func() {
		_ = http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, text) }))
	}()
}
