package command_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/winrmserver"
)

// These tests also run on Windows, against its own PowerShell, OpenSSH and WinRM: see windows.yml.

const onWindows = runtime.GOOS == "windows"

// inPowerShell returns the arguments that run a script, in which SHELL stands for a program that runs a command line.
func inPowerShell(script string, lines ...string) string {
	program := "sh -c"
	if onWindows {
		program = "cmd /c"
	}
	return fmt.Sprintf("\nshell = \"powershell\"\ntimeout = \"3m\"\nmax_attempts = 1\n%s\n%s\n",
		checktest.Setting("command", strings.ReplaceAll(script, "SHELL", program)), strings.Join(lines, "\n"))
}

func needPowerShell(t *testing.T) (dir string) {
	t.Helper()
	if onWindows {
		return ""
	}
	return filepath.Dir(lab.Need(t, "pwsh"))
}

func winrmBlock(host, user, password string, lines ...string) string {
	return fmt.Sprintf("host = %q\nwinrm {\n%s\n%s\n%s\n}\n",
		host, checktest.Setting("user", user), checktest.Setting("password", password), strings.Join(lines, "\n"))
}

func loopback(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	return listener
}

func standInWinRM(t *testing.T, options winrmserver.Options) (*winrmserver.Server, string) {
	t.Helper()
	server := winrmserver.Start(t, loopback(t), options)
	return server, winrmBlock(server.Address, winrmserver.User, winrmserver.Password, "https = false")
}

func forEachWayToPowerShell(t *testing.T, test func(t *testing.T, where string)) {
	t.Helper()
	t.Parallel()
	dir := needPowerShell(t)
	ways := map[string]func(*testing.T) string{"local": func(*testing.T) string { return "local = true" }}
	if user, password := os.Getenv("VALIDATE_WINDOWS_USER"), os.Getenv("VALIDATE_WINDOWS_PASSWORD"); onWindows && user != "" {
		for name, where := range map[string]string{
			"OpenSSH": fmt.Sprintf("host = \"127.0.0.1\"\nssh {\nuser = %q\n%s\n%s\n}", user, checktest.Setting("password", password),
				checktest.AnyHostKey),
			"WinRM": winrmBlock("127.0.0.1", user, password, "https = false"),
			"HTTPS": winrmBlock("127.0.0.1", user, password, "insecure = true"),
			"Basic": winrmBlock("127.0.0.1", user, password, "insecure = true", `auth = "basic"`),
		} {
			ways[name] = func(*testing.T) string { return where }
		}
	} else if !onWindows {
		ways["OpenSSH"] = func(t *testing.T) string {
			t.Helper()
			return checktest.OnHost(lab.Workstation(t).StartSSHD("SetEnv PATH=" + dir + ":/usr/bin:/bin").Login)
		}
		ways["WinRM"] = func(t *testing.T) string {
			t.Helper()
			_, where := standInWinRM(t, winrmserver.Options{})
			return where
		}
	}
	for name, where := range ways {
		t.Run(name, func(t *testing.T) { test(t, where(t)) })
	}
}

func TestPowerShellKeepsTextAsText(t *testing.T) {
	forEachWayToPowerShell(t, func(t *testing.T, where string) {
		t.Helper()
		const odd = `"é✓😀' $(exit 9) %PATH% & ^ ` + "`"
		script := "# " + strings.Repeat("long ", 40_000) + "\r\n" + `
			Write-Progress -Activity hidden
			$env:PLAIN; $env:SECRET
			$text = [Console]::In.ReadToEnd(); $text.Length; $text.Substring(0, 2)
			Write-Host 'é✓'
			(Get-Location).Path -eq $HOME
			[Console]::Error.WriteLine('ü')
			exit 3`
		checktest.Once(t, "command", where+inPowerShell(script, `working_dir = "~"`, "exit_codes = [3]",
			checktest.Setting("stdin", "ß\n"+strings.Repeat("x", 300_000)),
			"environment = {"+checktest.Setting("PLAIN", odd)+"}", `secret_environment = { SECRET = "s3cret-value" }`,
			"stdout {"+checktest.Setting("equals", odd+"\ns3cret-value\n300002\nß\n\né✓\nTrue")+"}", `stderr { equals = "ü" }`)).Holds()
	})
}

func TestPowerShellEndsAnInterruptedScriptWithItsChildren(t *testing.T) {
	forEachWayToPowerShell(t, func(t *testing.T, where string) {
		t.Helper()
		// The child holds a connection to the test for as long as it lives.
		listener := loopback(t)
		defer listener.Close()
		_, port, _ := net.SplitHostPort(listener.Addr().String())
		child := "$c = [Net.Sockets.TcpClient]::new('127.0.0.1', " + port + "); $c.GetStream().ReadByte()"
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		wait := checktest.NewProvider(t, "").Start(ctx, t, "command", where+inPowerShell(
			"& (Get-Process -Id $PID).Path -NoProfile -Command $env:CHILD", "environment = {"+checktest.Setting("CHILD", child)+"}"))
		defer time.AfterFunc(3*time.Minute, func() { _ = listener.Close() }).Stop()
		conn, err := listener.Accept()
		if err != nil {
			t.Fatal(wait().Message())
		}
		defer conn.Close()
		interrupt()
		wait().DoesNotPass("interrupted")
		_ = conn.SetReadDeadline(time.Now().Add(time.Minute))
		if _, err := conn.Read(make([]byte, 1)); os.IsTimeout(err) {
			t.Error("the child is still running")
		}
	})
}

func runPowerShell(t *testing.T, script string, lines ...string) checktest.Outcome {
	t.Helper()
	return checktest.Once(t, "command", "local = true"+inPowerShell(script, lines...))
}

func TestPowerShellLosesNoFailure(t *testing.T) {
	t.Parallel()
	needPowerShell(t)
	lines := []string{
		`SHELL 'exit 3'`,
		`$out = SHELL 'exit 3'`,
		`SHELL 'exit 3' | Out-Null`,
		`"text $(SHELL 'exit 3')"`,
		`SHELL 'exit 3' | SHELL 'exit 0'; if ($LASTEXITCODE) { exit 9 }`,
		`if (SHELL 'exit 3') { exit 9 }`,
		`foreach ($n in 3, 0) { SHELL "exit $n" }; if ($LASTEXITCODE) { exit 9 }`,
		`function check { SHELL 'exit 3'; 'on' }; check`,
		`try { SHELL 'exit 3' } catch { exit 9 }`,
		`SHELL 'exit 3'; Write-Host $LASTEXITCODE; $next = 1`,
		`Invoke-Expression "SHELL 'exit 3'"`,
		`& $env:FILE`,
	}
	file := filepath.Join(t.TempDir(), "check.ps1")
	if err := os.WriteFile(file, []byte("exit 3"), 0o644); err != nil {
		t.Fatal(err)
	}
	o := runPowerShell(t, strings.Join(lines, "\n")+"\nTest-Path /missing\n$false, $true\nSHELL 'exit 0' # private-text",
		"environment = {"+checktest.Setting("FILE", file)+"}").Withholds("private-text", "exit code want")
	for i := range lines {
		o.Fails(fmt.Sprintf("line %d a program failed with exit code 3", i+1))
	}
	o.Fails(fmt.Sprintf("line %d the result is False", len(lines)+1), fmt.Sprintf("line %d the result is False", len(lines)+2))

	runPowerShell(t, "'began'\nGet-Item /missing # private-text\n'reached'", "exit_codes = [0, 1]").
		Fails("line 2 it ended with an error", "began", "missing").Withholds("reached", "private-text", "CLIXML", "\\x1b")
	runPowerShell(t, "no-such-program\n'reached'").Fails("line 1", "no-such-program").Withholds("reached")
	runPowerShell(t, "1, 2 | ForEach-Object { continue }\nthrow").Fails("skipped the rest of the script")
	runPowerShell(t, "'began'\nif ($true) { SHELL 'exit 4' }").Fails("exit code want 0 got 4")
}

func TestPowerShellLetsAScriptDealWithFailure(t *testing.T) {
	t.Parallel()
	needPowerShell(t)
	runPowerShell(t, `param()
		Set-StrictMode -Version Latest
		SHELL 'exit 3'
		if ($LASTEXITCODE -ne 3) { throw }
		SHELL 'exit 3'
		if ($?) { throw }
		function probe { SHELL 'exit 3' }
		function want($code) { if ($LASTEXITCODE -ne $code) { throw } }
		probe; want 3
		$n = 2; do { $n--; SHELL "exit $n"; Start-Sleep 0 } until ($LASTEXITCODE -eq 0)
		try { Get-Item /missing } catch { 'caught' }
		Get-Item /missing -ErrorAction SilentlyContinue
		if (Test-Path /missing) { throw }
		-not (Test-Path /missing)
		SHELL 'echo warning 1>&2'
		$input | ForEach-Object { "got $_" }
		[pscustomobject]@{ Name = 'a' * 300 }
		exit 0`, `stdin = "one\ntwo"`, `stdout { contains = ["caught\nTrue\ngot one\ngot two\n", "`+strings.Repeat("a", 300)+`"] }`,
		`stderr { contains = ["warning"] }`).Holds()
	runPowerShell(t, "Test-Path /missing", `stdout { equals = "False" }`).Holds()
}

func TestPowerShellThatNeverRanOrFinishedCannotBeTold(t *testing.T) {
	t.Parallel()
	needPowerShell(t)
	runPowerShell(t, "'began'; [Environment]::Exit(0)").CannotTell("ended before the command did", "began")
	runPowerShell(t, "$true", `working_dir = "/missing"`).CannotTell("working directory is missing")
	checktest.Run(t, "command", "local = true"+strings.Replace(inPowerShell("$true\nif (", "exit_codes = [1]"), "max_attempts = 1", "", 1)).
		CannotTell("command at line 2", "does not understand it", "1 attempt")
}

func TestPowerShellInACommandBlock(t *testing.T) {
	t.Parallel()
	needPowerShell(t)
	checktest.Once(t, "host", "local = true\ncommand {\nshell = \"PowerShell\"\ncommand = \"1 -eq 2\"\n}").
		Fails("command 1 line 1 the result is False")
}

func TestPowerShellArguments(t *testing.T) {
	t.Parallel()
	winrm := func(lines ...string) string { return winrmBlock("db", "a", "b", lines...) + inPowerShell("$true") }
	for config, want := range map[string]string{
		"local = true" + inPowerShell("$true", "sudo = true"):               "sudo cannot be used",
		"local = true" + inPowerShell("$true", `interpreter = ["pwsh"]`):    "interpreter cannot be used",
		locally("true", "exit_codes = [3010]"):                              "from 0 to 255",
		winrmBlock("db", "a", "b") + `command = "true"`:                     `must be "powershell" with a winrm block`,
		winrm("https = false", `auth = "basic"`):                            "unencrypted",
		winrm(`ca_cert_pem = "ca.pem"`):                                     "read it with file()",
		winrm() + "ssh {}":                                                  "ssh cannot be used with a winrm block",
		strings.Replace(winrm(), `host = "db"`, "local = true", 1):          "winrm cannot be used with local",
		strings.Replace(winrm(), checktest.Setting("password", "b"), "", 1): "password is required",
	} {
		checktest.Rejects(t, "command", config, want)
	}
}

// Away from Windows, this shows only that they are valid PowerShell, and fail where their cmdlets are missing.
func TestPowerShellRecipes(t *testing.T) {
	t.Parallel()
	needPowerShell(t)
	example := strings.ReplaceAll(checktest.ContentOf(t, "../../../examples/windows/main.tf"), "\r", "")
	recipes := regexp.MustCompile(`(?s)<<-EOT\n(.*?)EOT`).FindAllStringSubmatch(example, -1)
	if len(recipes) < 2 {
		t.Fatal("the recipes were not found")
	}
	for _, recipe := range recipes {
		o := runPowerShell(t, recipe[1], `environment = { SERVICE = "EventLog", PORT = 135 }`)
		if onWindows {
			o.Holds()
		} else {
			o.Fails("it ended with an error")
		}
	}
}
