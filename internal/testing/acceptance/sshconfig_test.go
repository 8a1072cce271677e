package acceptance

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/tfcli"
)

func TestAccAHostOfTheUsersOwnConfiguration(t *testing.T) {
	t.Parallel()
	bastion := lab.NewMachine(t)
	front, old := bastion.StartSSHD(), bastion.NewMachine().StartSSHD("HostKeyAlgorithms ssh-rsa")
	configuration := func(settings string) string {
		return fmt.Sprintf(`
provider "validate" {
  ssh {
    %s
  }
}
resource "validate_command" "up" {
  host    = "Web1"
  command = "true"
  timeout = "1m"
}`, settings)
	}
	p := tfcli.New(t, strings.Replace(configuration(`password = "unused"`), `"1m"`, `"2s"`, 1))
	p.WriteFile("ssh_config", fmt.Sprintf("Host Web1\nHostName %s\nProxyJump %s\nIdentityFile %s\n%s",
		old.Host, front.Host, old.Key.File, checktest.ContentOf(t, lab.SSHConfig(t, front.Login, old.Login))))
	p.ApplyFails("the name does not resolve", `set config_file = "~/.ssh/config"`)

	p.Configure(configuration(`config_file = "ssh_config"`))
	p.ApplyFails("using ssh_config", `no host key algorithm in common: the server offers only "ssh-rsa"`, "1 attempt", "legacy_algorithms = true")

	p.Configure(configuration("config_file = \"ssh_config\"\nlegacy_algorithms = true"))
	log := filepath.Join(t.TempDir(), "log")
	p.Setenv("TF_LOG_PROVIDER", "debug")
	p.Setenv("TF_LOG_PATH", log)
	p.Apply("1 added")
	if logged := checktest.ContentOf(t, log); strings.Count(logged, "ssh: logged in") != 2 || !strings.Contains(logged, "hop=web1") {
		t.Errorf("the log lacks a hop:\n%s", logged)
	}
	p.PlanIsEmpty()
}
