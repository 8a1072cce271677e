package command_test

import (
	"os"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/command"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/local"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/shell"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// attempts returns a function that makes the next attempt of one run, in which "nc" runs the given code.
func attempts(t *testing.T, script, more string) func(nc string) verdict.Attempt {
	t.Helper()
	dir := t.TempDir()
	config := checktest.Setting("command", script) + "\n" + more + "\nenvironment = { " + checktest.Setting("PATH", dir+":/usr/bin:/bin") + " }"
	check, _ := args.Read(checktest.Parse(t, args.Describe(command.Read), config), command.Read)
	var history command.History
	return func(nc string) verdict.Attempt {
		if err := os.WriteFile(dir+"/nc", []byte("#!/bin/sh\n"+nc), 0o755); err != nil {
			t.Fatal(err)
		}
		return check.Run(t.Context(), local.Machine(), shell.Sudo{}, &history)
	}
}

// These tests run alone, since a file that is being written cannot be run while another test forks.
func TestAClientThatGotThroughMustKeepFailing(t *testing.T) {
	for script, more := range map[string]string{
		"! nc -z db 5432": "", "! timeout 5 nc -z db 5432\ntrue": "", "nc -z db 5432 && exit 1\ntrue": "", "nc -z db 5432": "exit_codes = [1]",
	} {
		attempt := attempts(t, script, more)
		if first := attempt("exit 1"); !first.Passed() || first.Pause != 0 {
			t.Errorf("%s, closed at first sight: %+v", script, first)
		}
		if open := attempt("exit 0"); open.Passed() || open.Pause == 0 {
			t.Errorf("%s, open: %+v", script, open)
		}
		if lucky := attempt("exit 1"); lucky.Passed() {
			t.Errorf("%s, closed for a moment: %+v", script, lucky)
		}
	}
	attempt := attempts(t, "nc -z db 5432", "")
	if attempt("exit 1"); !new(attempt("exit 0")).Passed() {
		t.Error("a client that must succeed was held back")
	}
}

func TestARefusedLoginSlowsTheRetries(t *testing.T) {
	attempt := attempts(t, "nc", "")
	if !attempt(`echo 'FATAL: password authentication failed for user "app"' >&2; exit 2`).Denied || attempt("echo refused >&2; exit 2").Denied {
		t.Error("only the first is a refused login")
	}
}
