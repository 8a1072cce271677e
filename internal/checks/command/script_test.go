package command_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

func locally(command string, lines ...string) string {
	return "local = true\n" + checktest.Setting("command", command) + "\n" + strings.Join(lines, "\n") + "\n"
}

func TestFailuresThatAShellLosesFailEveryKindOfScript(t *testing.T) {
	checktest.ForEachWayToRun(t, func(t *testing.T, where string) {
		t.Helper()
		p, dir := checktest.NewProvider(t, ""), lab.Dir(t)
		if err := os.WriteFile(dir+"/test", nil, 0o644); err != nil {
			t.Fatal(err)
		}
		for line, want := range map[string]string{
			"sh -c 'exit 22' | tee /dev/null":        "a command before | failed with exit code 22",
			"cd /nosuch && ./smoke.sh":               "a command before && failed",
			"for u in root nosuch; do ! id $u; done": "the command after ! succeeded",
			"export V=$(cat /nosuch)":                "a command in $(...) failed with exit code 1",
			"! grep -q secret /nosuch":               `could not tell: exit code 2 is an error, not a "no"`,
		} {
			command := checktest.Setting("command", "\uFEFFtrue # private-text\r\n"+line+"\r\ntrue\r\n") + "\n"
			p.Once(t, "command", where+command).DoesNotPass("line 2 "+want).Withholds("private-text", "_validate", "begin")
			p.Once(t, "suite", where+command+checktest.Setting("directory", dir)).DoesNotPass("line 2 " + want)
			p.Once(t, "host", where+"command {\n"+command+"}").DoesNotPass("command 1 line 2 " + want)
		}
	})
}

func TestAFailureNamesItsLine(t *testing.T) {
	t.Parallel()
	checktest.Once(t, "command", locally("true\n\nfalse\ntrue")).Fails("exit code want 0 got 1 at line 3")
	checktest.Once(t, "command", locally("true\nif true; then\nexit 3\nfi")).Fails("got 3 in lines 2 to 4")
	checktest.Once(t, "command", locally("false | cat\nsleep 600", `attempt_timeout = "3s"`)).
		Fails("command at line 2 could not tell", "still running", "line 1 a command before |")
	checktest.Once(t, "command", locally("cat /nosuch | grep x", "exit_codes = [1]")).Fails("line 1")
	checktest.Once(t, "command", locally("seq 3 | grep x", "exit_codes = [1]", `stderr { equals = "" }`)).Holds()
}

func TestCurlIsJudgedByItsOwnFailureAndNotItsReaders(t *testing.T) {
	t.Parallel()
	curl := lab.Need(t, "curl") + " -q --noproxy '*' -fs "
	server := checktest.ServeHTTP(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/down":
			w.WriteHeader(http.StatusServiceUnavailable)
		case "/cut":
			w.Header().Set("Content-Length", "100")
			fmt.Fprintln(w, "ready")
		default:
			fmt.Fprint(w, strings.Repeat("ready\n", 1<<20))
		}
	})
	checktest.Once(t, "command", locally(curl+server.URL+"/long | grep -q ready")).Holds()
	checktest.Once(t, "command", locally(curl+server.URL+"/cut | grep -q ready")).Fails("exit code 18")
	checktest.Once(t, "command", locally(curl+server.URL+"/down | tee /dev/null")).Fails("exit code 22")
}

func TestAnInterpreterRunsTheScriptAsWritten(t *testing.T) {
	t.Parallel()
	checktest.Once(t, "command", locally("false | cat\n! true\ntrue", `interpreter = ["sh", "-ec"]`)).Holds()
	for _, c := range []struct {
		interpreter, command string
		warns                bool
	}{
		{`"bash", "-c"`, "true", true},
		{`"/usr/bin/env", "bash", "--norc", "-o", "pipefail", "-c"`, "set -u\ntrue", true},
		{`"busybox", "sh", "-c"`, "true", true},
		{`"bash", "-euc"`, "true", false},
		{`"bash", "-o", "errexit", "-c"`, "true", false},
		{`"bash", "-c"`, "set -o pipefail -eu\ntrue", false},
		{`"python3", "-c"`, "print(", false},
	} {
		_, reading := checktest.NewProvider(t, "").Read(t, "command", locally(c.command, "interpreter = ["+c.interpreter+"]"))
		if len(reading.Problems) > 0 || (len(reading.Warnings) > 0) != c.warns {
			t.Errorf("%+v: %+v %+v", c, reading.Problems, reading.Warnings)
		}
	}
}

func TestASyntaxErrorIsNotRetried(t *testing.T) {
	t.Parallel()
	checktest.Rejects(t, "command", locally("true\nif true; then"), "syntax error at line 2: ")
	checktest.Rejects(t, "suite", locally("echo 'a", `directory = "."`), "syntax error at line 1")
	checktest.Rejects(t, "command", locally(strings.Repeat("a | b\n", 2000)), "is too long")
	checktest.Run(t, "command", locally("true\nif true; then", `interpreter = ["sh", "-ec"]`, "exit_codes = [2]")).
		CannotTell("the shell does not understand it", "1 attempt")
	checktest.Run(t, "command", locally("fi", `interpreter = ["/usr/bin/env", "sh", "-eo", "nounset", "-c"]`)).CannotTell("1 attempt")
	checktest.Run(t, "command", locally("sh -c 'if'", "max_attempts = 2", `interval = "1ms"`)).Fails("2 attempts")
	if target, _ := os.Readlink("/bin/sh"); target != "dash" {
		t.Skip("/bin/sh is not dash")
	}
	for _, script := range []string{"true\ncat <<<text", "a=(1 2)", "set -o pipefail", "source /dev/null", "echo ${HOME/a/b}"} {
		checktest.Run(t, "command", locally(script, `timeout = "1m"`)).CannotTell("the shell does not understand it", "For bash", "1 attempt")
	}
	checktest.Run(t, "command", locally("if [[ -e / ]]; then exit 1; fi")).CannotTell("line 1", "does not know [[", "For bash", "1 attempt")
	checktest.Once(t, "command", locally("if [ a == a ]; then exit 1; fi")).Fails("got 1")
}

func TestCredentialsInEnvironmentAreMasked(t *testing.T) {
	t.Parallel()
	checktest.Once(t, "command", locally("echo $API_TOKEN $RELEASE; false", `environment = { API_TOKEN = "t0k3n-1234", RELEASE = "v1.2.3-rc1" }`)).
		Fails("[secret] v1.2.3-rc1").Withholds("t0k3n")
}
