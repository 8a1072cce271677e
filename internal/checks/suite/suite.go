// Package suite is validate_suite.
package suite

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/command"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/command/shellscript"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/suite/bundle"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/inventory"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/shell"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh"
)

// Kind is validate_suite.
var Kind = engine.Kind{
	Name: "suite",
	Doc: "Copies a directory of tests, such as serverspec, testinfra or Ansible, to a host or to a temporary directory on this machine, " +
		"and runs them there until they pass. To run them on a bastion, set `host` to its address: the `bastion` block then says how to log in.",
	Observed: []*args.Field{
		{Name: "exit_code", Type: args.Number, Doc: "The command's exit code."},
		{Name: "tests_passed", Type: args.Number, Doc: "How many tests passed, according to `junit_file`."},
		{Name: "tests_failed", Type: args.Number, Doc: "How many tests failed or had an error, according to `junit_file`."},
		{Name: "tests_skipped", Type: args.Number, Doc: "How many tests were skipped, according to `junit_file`."},
		engine.Output("stdout", "The command's standard output."),
		engine.Output("stderr", "The command's standard error."),
	},
	Read: read,
}

func read(s engine.Config) engine.Spec {
	hosts, onward := s.ReadOnwardTargets()
	suite := readSuite(s, hosts.List, onward)
	return engine.Spec{
		Label: hosts.Label("suite"), Targets: hosts, LongAttempts: true, NewProbe: suite.newProbe,
		Inputs: &engine.Inputs{Argument: "directory", Digest: suite.files.digest},
	}
}

// The variables that tell a suite about its targets.
const (
	sshConfigVariable = "VALIDATE_SSH_CONFIG"
	inventoryVariable = "VALIDATE_INVENTORY"
	targetsVariable   = "VALIDATE_TARGETS"
)

var targetVariable = regexp.MustCompile(`\b(` + sshConfigVariable + `|` + inventoryVariable + `|` + targetsVariable + `)\b`)

type suite struct {
	files        suiteFiles
	script       *shellscript.Script
	environment  map[string]string
	reports      reportPattern // Empty without junit_file.
	sudo         shell.Sudo
	forwardAgent bool
	targets      []inventory.TargetBlock
	onward       connection.Onward
	// listed returns the files, which all hosts of a run share.
	listed func() (*bundle.Bundle, error)
}

func readSuite(s engine.Config, hosts []connection.Target, onward connection.Onward) *suite {
	c := &suite{onward: onward, sudo: connection.ReadSudo(s.Block)}
	var text string
	text, c.script = command.ReadScript(s.Block, "The command or script that runs the tests. `/bin/sh -e` runs it in the copy of `directory`. "+
		"It must exit with 0, and a failure that it does not handle, such as that of `pytest` in `pytest | tee log`, fails the check.")
	c.environment = command.ReadEnvironment(s.Block)
	c.reports = args.Parse(s.Word("junit_file", "The path, within `directory`, of the JUnit XML report that the command writes. "+
		"Use `*` and `?` to match several. The check then passes only if each report has a test that ran and none that failed. "+
		"Matching files are never sent, and are removed before each attempt. Without it, the exit code alone decides."), parseReportPattern).Value
	c.files = readSuiteFiles(s, c.reports, func() []ssh.Hop { return c.logins(hosts) })
	c.listed = sync.OnceValues(c.files.list)

	agent := s.Bool("forward_agent", "Gives the command an SSH agent, so that it can log in to the targets with the keys of the `ssh` block. "+
		"The keys stay in the provider's memory, but while the command runs, root on its host can use the agent too.").Default(false)
	if c.forwardAgent = agent.Value; agent.Value && !slices.Contains([]string{"", "root", "#0"}, c.sudo.User) {
		agent.Reject("cannot be used with a sudo_user other than root, who could not open the agent's socket. Log in as that user.")
	}

	targets := inventory.ReadTargets(s.Block, fmt.Sprintf("A machine for the tests to examine. The command finds the targets in three variables: "+
		"`%s` is the path of an OpenSSH configuration, `%s` is the path of an Ansible inventory, and `%s` lists their names. "+
		"The `ssh` block says how to log in to them.", sshConfigVariable, inventoryVariable, targetsVariable))
	c.targets = targets.Value
	if used := targetVariable.FindString(text); used != "" && targets.Absent() {
		targets.RejectAtApply("has no blocks, but command uses " + used + ", so there is nothing to check. To skip the check, use count or for_each.")
	}
	targets.Check(func([]inventory.TargetBlock) error {
		if _, err := command.AsArgument(targetsVariable + "=" + c.targetNames()); err != nil {
			return errors.New("has names that together are over the 128 KiB that " + targetsVariable + " can hold. Split them among several checks")
		}
		return nil
	})
	for name := range c.environment {
		if targetVariable.MatchString(name) || name == agentVariable && c.forwardAgent {
			s.Reject(name + " is set by the check, so neither environment nor secret_environment may hold it.")
		}
	}
	return c
}

// logins returns every login of the check, also those that config_file gives.
func (c *suite) logins(hosts []connection.Target) []ssh.Hop {
	all := inventory.Routed(c.onward, c.targets)
	for _, host := range hosts {
		all = append(all, inventory.Target{Route: c.onward.To(host)})
	}
	return append(c.onward.Hops(), inventory.Logins(context.Background(), new(ssh.Resolver), nil, all)...)
}

func (c *suite) targetNames() string {
	names := make([]string, len(c.targets))
	for i, target := range c.targets {
		names[i] = target.Name()
	}
	return strings.Join(names, " ")
}
