//go:build unix

package command_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/shell"
)

func TestPowerShellAsTheLoginShell(t *testing.T) {
	t.Parallel()
	dir := needPowerShell(t)
	sshd := lab.Workstation(t).StartSSHD("SetEnv PATH="+dir+":/usr/bin:/bin", `ForceCommand pwsh -NoProfile -c "$SSH_ORIGINAL_COMMAND"`)
	checktest.Once(t, "command", checktest.OnHost(sshd.Login)+inPowerShell("$input", `stdin = "é"`, `stdout { equals = "é" }`,
		`stderr { equals = "" }`)).Holds()
}

// Wine's own powershell does nothing, and exits with 0.
func TestCmdAsTheLoginShell(t *testing.T) {
	t.Parallel()
	lab.NeedIsolation(t)
	wine, dir := lab.Need(t, "wine"), lab.Dir(t)
	environment := []string{"WINEPREFIX=" + dir + "/prefix", "WINEDEBUG=-all", "WINEDLLOVERRIDES=mscoree,mshtml="}
	t.Cleanup(func() { _ = exec.Command("env", append(environment, "wineserver", "-k")...).Run() })
	lab.Workstation(t).Run("env", append(environment, "sh", "-c", wine+" cmd /c exit >/dev/null 2>&1")...) // It makes the prefix.
	sshd := lab.Workstation(t).StartSSHD(
		fmt.Sprintf(`ForceCommand cd %s; env %s %s cmd /c "$SSH_ORIGINAL_COMMAND"`, dir, strings.Join(environment, " "), wine))
	p, where := checktest.NewProvider(t, ""), checktest.OnHost(sshd.Login)

	p.Run(t, "host", where+"attempt_timeout = \"2m\"\nmax_attempts = 2\nfile { path = \"/etc/hosts\" }").
		CannotTell("this is Windows", "Linux-only", "1 attempt")
	p.Run(t, "command", where+"command = \"true\"\nsudo = true\nmax_attempts = 2").CannotTell(`shell = "powershell"`, "1 attempt")
	p.Once(t, "command", where+inPowerShell("$true")).CannotTell("before the command began")

	if err := os.WriteFile(dir+"/powershell.bat", []byte("@echo %* >arguments\r\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	p.Once(t, "command", where+inPowerShell("$true")).CannotTell()
	if got := "powershell " + strings.TrimSpace(checktest.ContentOf(t, dir+"/arguments")); got != shell.PowerShellCommandLine("powershell") {
		t.Errorf("cmd.exe passed on %s", got)
	}
}
