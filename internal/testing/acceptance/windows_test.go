package acceptance

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/tfcli"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/winrmserver"
)

func startWinRM(t *testing.T, options winrmserver.Options) *winrmserver.Server {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	return winrmserver.Start(t, listener, options)
}

// Terraform's own client shows that the stand-in server speaks WinRM. Real PowerShell puts its script in place.
func TestAccRemoteExecWorksWithTheWinRMServer(t *testing.T) {
	t.Parallel()
	pwsh, dir := lab.Need(t, "pwsh"), t.TempDir()
	// sh takes %TEMP%\name for the name of a file in dir. PowerShell opens that name too, but first looks for %TEMP%/name.
	if err := os.Mkdir(filepath.Join(dir, "%TEMP%"), 0o755); err != nil {
		t.Fatal(err)
	}
	const asCmd = `for f in %TEMP%\\*; do [ ! -f "$f" ] || ln -f "$f" "%TEMP%/${f#*\\}"; done; `
	server := startWinRM(t, winrmserver.Options{
		Certificate: new(lab.SelfSigned(t, "127.0.0.1").TLS()),
		Command: func(line string) *exec.Cmd {
			if program, rest, _ := strings.Cut(line, " "); strings.HasPrefix(program, "powershell") {
				line = asCmd + pwsh + " " + rest
			} else if strings.HasSuffix(line, ".cmd") {
				line = ". ./" + line
			}
			cmd := exec.Command("sh", "-c", line)
			cmd.Dir, cmd.Env = dir, append(os.Environ(), "TEMP=%TEMP%")
			return cmd
		},
	})
	host, port, _ := net.SplitHostPort(server.Address)
	p := tfcli.New(t, fmt.Sprintf(`
		resource "terraform_data" "script" {
		  connection {
		    type        = "winrm"
		    host        = %q
		    port        = %s
		    https       = true
		    insecure    = true
		    use_ntlm    = true
		    user        = %q
		    password    = %q
		    script_path = "script.cmd"
		    timeout     = "1m"
		  }
		  provisioner "remote-exec" { inline = ["echo the answer is $((6 * 7)); exit 3"] }
		}`, host, port, winrmserver.User, winrmserver.Password))
	p.ApplyFails("the answer is 42", "exit status: 3")
}

func TestAccPowerShellOverWinRMGates(t *testing.T) {
	t.Parallel()
	lab.Need(t, "pwsh")
	certificate, ready := lab.SelfSigned(t, "127.0.0.1"), filepath.Join(t.TempDir(), "ready")
	server := startWinRM(t, winrmserver.Options{Certificate: new(certificate.TLS())})
	p := tfcli.New(t, fmt.Sprintf(`
		resource "validate_command" "ready" {
		  host         = %q
		  shell        = "powershell"
		  command      = "Write-Host $env:TOKEN\nTest-Path $env:FILE"
		  environment  = { FILE = %q }
		  max_attempts = 1
		  triggers     = { release = 1 }

		  secret_environment = { TOKEN = "t0ken-value" }
		  winrm {
		    user        = %q
		    password    = %q
		    ca_cert_pem = %s
		  }
		}
		resource "terraform_data" "cutover" { depends_on = [validate_command.ready] }`,
		server.Address, ready, winrmserver.User, winrmserver.Password, checktest.Quote(certificate.PEM)))
	if !p.CLI.HasWriteOnly() {
		t.Skip("the password is a write-only argument")
	}
	p.ApplyFails("over WinRM", "line 2 the result is False", "[secret]").WantNot("t0ken-value", "terraform_data.cutover: Creating")
	if err := os.WriteFile(ready, nil, 0o644); err != nil {
		t.Fatal(err)
	}
	p.Apply("terraform_data.cutover: Creation complete")
	if state := checktest.ContentOf(t, filepath.Join(p.Dir, "terraform.tfstate")); strings.Contains(state, "pä55") ||
		strings.Contains(state, "t0ken-value") {
		t.Error("a secret is in the state")
	}
}
