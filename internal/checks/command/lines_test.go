package command_test

import (
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
)

func TestAssertionsThatAShellWouldPassOverAreRefused(t *testing.T) {
	t.Parallel()
	local := func(command string) string { return "local = true\n" + checktest.Setting("command", command) + "\n" }
	for _, line := range []string{"! true", "! echo a | grep a", "test -e /none && test -e /", "false && [ -e / ]", "false && ! false", "false && echo a | grep a"} {
		script := "true\r\n" + line + "\r\ntrue\r\n"
		checktest.Rejects(t, "command", local(script), "would go on if line 2 failed")
		checktest.Rejects(t, "command", local(script)+`interpreter = ["/bin/bash", "-ec"]`, "line 2")
		checktest.Rejects(t, "suite", local(script)+`directory = "."`, "line 2")
		checktest.Once(t, "command", local(line+" || exit 1\ntrue")).Fails("got 1")
		checktest.Once(t, "command", local("true\n"+line+"\n# The end.\n")).Fails("got 1")
	}
	for _, script := range []string{
		"[ -e /none ] && echo optional\ntrue", "if\n! true\nthen false; fi\ntrue", "cat <<E\n! text\nE\ntrue", "test \\\n! -e /none\ntrue", "! true\n[ $? = 1 ]",
	} {
		checktest.Once(t, "command", local(script)).Holds()
	}
	checktest.Once(t, "command", local("! true\ntrue")+`interpreter = ["echo"]`).Holds()
}
