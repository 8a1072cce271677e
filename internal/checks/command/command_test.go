package command_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

func TestCommandAssertions(t *testing.T) {
	checktest.ForEachWayToRun(t, func(t *testing.T, where string) {
		t.Helper()
		p := checktest.NewProvider(t, "")
		run := func(command string, lines ...string) checktest.Outcome {
			t.Helper()
			return p.Once(t, "command", where+"command = "+checktest.Quote(command)+"\n"+strings.Join(lines, "\n"))
		}
		run("echo out; echo err >&2", `stdout { equals = "out" }`, `stderr { equals = "err" }`).Holds()
		run("echo out", `stdout { equals = "other" }`).Fails(`stdout want "other" got "out"`)
		run("false\necho reached # private-text").Fails("exit code want 0 got 1").Withholds("reached", "private-text")
		run("echo a\r\necho b\r\n", `stdout { equals = "a\nb" }`).Holds()
		run("exit 3", "exit_codes = [2, 3]").Holds()
		run("true", "exit_codes = [2, 3]").Fails("want 2 or 3 got 0")
		run("cat; echo $A $B", `stdin = "in "`, `environment = { A = "'$(id)" }`, `secret_environment = { B = "b-secret" }`,
			`stdout { equals = "in '$(id) b-secret" }`).Holds()
		run("cat", `stdout { equals = "" }`).Holds()
		run("pwd", `working_dir = "/usr"`, `stdout { equals = "/usr" }`).Holds()
		run(`[ "$PWD" = "$HOME" ]`, `working_dir = "~"`).Holds()
		run("BEGIN { print 6 * 7 }", `interpreter = ["awk"]`, `stdout { equals = "42" }`).Holds()
		run("seq -f line%g 100; exit 1").Fails("... line81 line82", "line100").Withholds("line80")
		run("seq 200000; exit 1").Fails("... 199981", "200000")
		run("head -c 17000000 /dev/zero").Holds()

		// What never ran, or never ended, has no exit code to be wanted.
		run("true", `working_dir = "/missing"`, "exit_codes = [1, 2]").CannotTell("working directory is missing")
		run("true", `interpreter = ["missing"]`, "exit_codes = [127]").CannotTell("missing was not found")
		run("echo so far; sleep 60", `attempt_timeout = "2s"`, "exit_codes = [0, 137, 143]").CannotTell("still running", "so far")
		run("yes", `stdout { not_contains = ["n"] }`).CannotTell("stdout is longer than the 16 MiB")

		o := run("echo $S; head -c 70000 /dev/zero | tr '\\0' x; exit 7", "store_output = true", `secret_environment = { S = "b-secret" }`).
			Withholds("b-secret")
		if stored := o.Observed("stdout"); o.Observed("exit_code") != "7" || len(stored) != 64<<10 || !strings.HasPrefix(stored, "[secret]\nxxx") {
			t.Errorf("exit code %s, and %d bytes: %.20q", o.Observed("exit_code"), len(stored), stored)
		}
	})
}

// wantCommandEnded interrupts a command whose children are hard to end.
func wantCommandEnded(t *testing.T, where string) {
	t.Helper()
	lab.NeedIsolation(t)
	sleeper := filepath.Join(lab.Dir(t), "sleeper")
	if err := os.Symlink(lab.Need(t, "sleep"), sleeper); err != nil {
		t.Fatal(err)
	}
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	wait := checktest.NewProvider(t, "").Start(ctx, t, "command", where+fmt.Sprintf(`environment = { S = %q }
		command = "($S 601 &); setsid $S 602 & (trap '' TERM; $S 603) & timeout 700 $S 604"`, sleeper))
	lab.Eventually(t, "the children start", func() bool { return checktest.ProcessesWith(sleeper) == 5 })
	interrupt()
	wait().DoesNotPass("interrupted")
	lab.Eventually(t, "the children end", func() bool { return checktest.ProcessesWith(sleeper) == 0 })
}

func TestAnInterruptedCommandIsEndedWithItsChildren(t *testing.T) {
	checktest.ForEachWayToRun(t, wantCommandEnded)
}

func TestWhatAFinishedCommandLeftRunningStays(t *testing.T) {
	checktest.ForEachWayToRun(t, func(t *testing.T, where string) {
		t.Helper()
		dir := lab.Dir(t)
		if err := os.Chmod(dir, 0o777); err != nil {
			t.Fatal(err)
		}
		checktest.Once(t, "command", where+fmt.Sprintf(`command = "cd %s; (until [ -e go ]; do sleep 0.3; done; sleep 0.3; touch lived) &"`,
			dir)).Holds()
		if err := os.WriteFile(dir+"/go", nil, 0o644); err != nil {
			t.Fatal(err)
		}
		lab.Eventually(t, "the child goes on", func() bool { _, err := os.Stat(dir + "/lived"); return err == nil })
	})
}

func TestSudo(t *testing.T) {
	t.Parallel()
	sshd := lab.NewMachine(t).StartSSHD()
	const password = `it's "the" $password`
	withPassword := "sudo_password = " + checktest.Quote(password+"\n") + "\n"
	other := lab.NewAccount(t, lab.AccountOptions{})
	for _, c := range []struct {
		name      string
		sudo      lab.Sudo
		config    string
		user, err string
	}{
		{"without a password", lab.SudoWithoutPassword, "sudo = true", "root", ""},
		{"as another user", lab.SudoWithoutPassword, `sudo_user = "` + other.Name + `"`, other.Name, ""},
		{"with a password", lab.SudoWithPassword, withPassword + "sudo = true", "root", ""},
		{"with a password that is not asked for", lab.SudoWithoutPassword, withPassword, "root", ""},
		{"with a wrong password", lab.SudoWithPassword, `sudo_password = "wrong"`, "", "sudo refused the password"},
		{"lacking the password", lab.SudoWithPassword, "sudo = true", "", "Set sudo_password"},
		{"under requiretty", lab.SudoOnlyOnTerminal, "sudo = true", "", "requiretty"},
		{"not allowed", lab.NoSudo, withPassword, "", "does not allow this user"},
		{"as a missing user", lab.SudoWithoutPassword, `sudo_user = "missing"`, "", "unknown user missing"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			where := checktest.OnHost(sshd.As(lab.NewAccount(t, lab.AccountOptions{Password: password, Sudo: c.sudo}).Name)) + c.config + "\n"
			o := checktest.Once(t, "command", where+fmt.Sprintf("command = \"id -un; cat\"\nstdout { equals = %q }\nstderr { equals = \"\" }", c.user))
			if c.err != "" {
				o.CannotTell(c.err)
				return
			}
			o.Holds()
			wantCommandEnded(t, where)
		})
	}
}

func TestLoginShells(t *testing.T) {
	t.Parallel()
	sshd := lab.NewMachine(t).StartSSHD()
	const noise = "printf 'Welcome @'; sh -c 'echo motd >&2'\n"
	for shell, rc := range map[string]string{"bash": ".bashrc", "tcsh": ".cshrc", "fish": ".config/fish/config.fish"} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			account := lab.NewAccount(t, lab.AccountOptions{
				Shell: shell, Files: map[string]string{rc: noise}, Password: "password",
				Sudo: lab.SudoWithPassword,
			})
			for _, sudo := range []string{"", `sudo_password = "password"`} {
				checktest.Once(t, "command", checktest.OnHost(sshd.As(account.Name))+sudo+`
					command = "x='a!b'; echo $x"
					stdout { equals = "a!b" }
					stderr { equals = "" }`).Holds()
			}
		})
	}
}

func TestACommandThatTheServerReplacesCannotBeTold(t *testing.T) {
	t.Parallel()
	sshd := lab.NewMachine(t).StartSSHD()
	nologin := lab.NewAccount(t, lab.AccountOptions{Shell: "nologin"})
	checktest.Once(t, "command", checktest.OnHost(sshd.As(nologin.Name))+`command = "true"`).CannotTell("account is currently not available")
	sshd.Authorize(`command="echo Please login as ubuntu" ` + sshd.Key.Public)
	checktest.Once(t, "command", checktest.OnHost(sshd.Login)+`command = "true"`).CannotTell("Please login as ubuntu", "forced command")
	sshd.Authorize(`command="cat" ` + sshd.Key.Public)
	checktest.Once(t, "command", checktest.OnHost(sshd.Login)+"command = \"private-text\"\nattempt_timeout = \"2s\"").
		CannotTell("forced command").Withholds("private-text")
}

func TestCommandsThatWorkOnlyInATerminalGetAdvice(t *testing.T) {
	t.Parallel()
	run := func(command string, more ...string) checktest.Outcome {
		t.Helper()
		return checktest.Once(t, "command", "local = true\n"+checktest.Setting("command", command)+"\n"+strings.Join(more, "\n"))
	}
	const asDash = `echo "sh: 1: [[: not found" >&2; exit 127` // /bin/sh may be bash.
	run(asDash).Fails("For bash, set interpreter")
	run(asDash, `interpreter = ["sh", "-c"]`).Fails().Withholds("For bash")
	run("no-such-program").Fails("No login profile is read")
	run("/dev/null").Fails("set sudo = true")
	run(`echo "Permission denied (publickey)." >&2; exit 255`).Fails().Withholds("sudo")
	run("false").Fails().Withholds("sudo", "profile", "bash")
}
