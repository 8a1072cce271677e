package acceptance

import (
	"fmt"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/tfcli"
)

func TestAccContainerAndItsSettings(t *testing.T) {
	t.Parallel()
	const secret = "NeverToBeSeen"
	server := lab.Workstation(t).BootContainerHost()
	server.WriteFile("/etc/app/app.env", "WORKERS=2\nDB_PASSWORD="+secret+"\nDEBUG=1\n", 0o600)
	p := tfcli.New(t, fmt.Sprintf(`
variable "attempts" { default = null }
resource "validate_host" "app" {
  host         = %q
  max_attempts = var.attempts
  triggers     = { release = "1" }
  %s
  container {
    name  = "app"
    image = %q
  }
  setting {
    path    = "/etc/app/app.env"
    format  = "env"
    key     = "DB_PASSWORD"
    matches = [".{20}"]
  }
  files {
    paths = ["/etc/app/*.env"]
    content { not_matches = ["^DEBUG="] }
  }
}`, server.Host, server.SSHBlock(), lab.ContainerImage))

	p.Setenv("TF_VAR_attempts", "1")
	p.ApplyFails("container app want present got absent", "another value on line 2", "file /etc/app/app.env content", "line 3").WantNot(secret)

	server.WriteFile("/etc/app/app.env", "DB_PASSWORD="+secret+secret+"\n", 0o600)
	server.Run("docker", "run", "--detach", "--network=host", "--name=app", "--env-file=/etc/app/app.env", lab.ContainerImage, "sleep", "1000")
	p.Setenv("TF_VAR_attempts", "1000")
	p.Apply("Creation complete").WantNot(secret)
}
