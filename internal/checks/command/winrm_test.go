//go:build unix

package command_test

import (
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/winrmserver"
)

func TestWinRMThroughABastion(t *testing.T) {
	t.Parallel()
	needPowerShell(t)
	bastion := lab.NewMachine(t)
	private, authority := bastion.NewMachine(), lab.NewAuthority(t, "Root")
	server := winrmserver.Start(t, private.Listen(5986), winrmserver.Options{
		Certificate: new(authority.Issue("win.example").TLS()), MaxWait: 200 * time.Millisecond,
	})
	p := checktest.NewProvider(t, bastion.StartSSHD().BastionBlock())
	run := func(script string, lines ...string) checktest.Outcome {
		t.Helper()
		return p.Once(t, "command", winrmBlock(private.IP.String(), `WIN\`+winrmserver.User, winrmserver.Password, lines...)+
			inPowerShell(script, `secret_environment = { TOKEN = "t0ken-value" }`))
	}
	trust := checktest.Setting("ca_cert_pem", authority.PEM)
	run("$true").CannotTell("over WinRM through bastion", "TLS failed", "ca_cert_pem")
	run("$true", trust).CannotTell("TLS failed", "server_name")
	run("Start-Sleep 1; 'y' * 400000; $env:TOKEN; 'the end'; exit 1 # private-text", trust, `server_name = "win.example"`).
		Fails("got 1", "[secret] the end")
	if lines := server.CommandLines(); server.Timeouts.Load() == 0 || server.Shells() > 0 || strings.Contains(lines, "private-text") {
		t.Errorf("%d timeouts, %d shells left, and the command lines %s", server.Timeouts.Load(), server.Shells(), lines)
	}
}

// noPowerShell makes a login quick: the session ends as soon as it has begun.
func noPowerShell(string) *exec.Cmd { return exec.Command("echo", "logged in") }

func TestWinRMLogins(t *testing.T) {
	t.Parallel()
	certificate := new(lab.SelfSigned(t, "127.0.0.1").TLS())
	for _, auth := range []string{`auth = "ntlm"`, `auth = "basic"`} {
		server := winrmserver.Start(t, loopback(t), winrmserver.Options{Certificate: certificate, AllowBasic: true, Command: noPowerShell})
		config := func(password string) string {
			return winrmBlock(server.Address, winrmserver.User, password, auth, "insecure = true") + "shell = \"powershell\"\ncommand = \"$true\"\n"
		}
		checktest.Once(t, "command", config(winrmserver.Password)).CannotTell("before the command began", "logged in")
		for range 6 {
			checktest.Once(t, "command", config("wrong")).CannotTell("refused the user or the password")
		}
		if refusals := server.Refusals.Load(); refusals > 2 {
			t.Errorf("%s: a wrong password was sent %d times", auth, refusals)
		}
	}
}

func TestWinRMFaults(t *testing.T) {
	t.Parallel()
	output := func(text string) string {
		return fmt.Sprintf(`<rsp:ReceiveResponse><rsp:Stream Name="stdout">%s</rsp:Stream></rsp:ReceiveResponse>`, text)
	}
	for _, c := range []struct{ action, answer, want string }{
		{"Create", winrmserver.Fault("QuotaLimit", "This user is allowed a maximum number of 5 concurrent shells."), "5 concurrent shells"},
		{"Create", winrmserver.Fault("AccessDenied", "Access is denied."), "must be an administrator"},
		{"Create", "", "opened no shell"},
		{"Command", "<a", "not a SOAP envelope"},
		{"Send", winrmserver.Fault("EncodingLimit", "Too large."), "Too large"},
		{"Receive", winrmserver.Fault("InvalidSelectors", "The shell was not found."), "shell was not found"},
		{"Receive", output("!"), "damaged output"},
		{"Receive", output(strings.Repeat("AAAA", 1<<20)), "larger than was asked for"},
	} {
		t.Run(c.want, func(t *testing.T) {
			t.Parallel()
			server, where := standInWinRM(t, winrmserver.Options{
				Command: func(string) *exec.Cmd { return exec.Command("sh", "-c", "echo; exec cat >/dev/null") },
				Tamper: func(action, answer string) string {
					if action == c.action {
						return c.answer
					}
					return answer
				},
			})
			checktest.Once(t, "command", where+inPowerShell("$true")).CannotTell(c.want)
			if c.action != "Create" && server.Shells() > 0 {
				t.Error("a shell was left open")
			}
		})
	}
	other := checktest.ServeHTTP(t, http.NotFound).Listener.Addr().String()
	checktest.Once(t, "command", winrmBlock(other, "a", "b", "https = false")+inPowerShell("$true")).CannotTell("HTTP status 404")
	checktest.Once(t, "command", winrmBlock(other, "a", "b")+inPowerShell("$true")).CannotTell("does not speak TLS", "https = false")
	silent := loopback(t)
	defer silent.Close()
	checktest.Once(t, "command", winrmBlock(checktest.ServeRaw(silent, checktest.Stall), "a", "b", "https = false")+
		inPowerShell("$true", `attempt_timeout = "1s"`)).CannotTell("when time ran out")
}
