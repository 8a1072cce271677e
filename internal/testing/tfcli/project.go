package tfcli

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// Project is a [Workspace] that belongs to a test, and fails it on any surprise. Each want is text that the output
// must contain, whatever the white space.
type Project struct {
	*Workspace

	t testing.TB
}

// New returns a project in a temporary directory, with config as its main.tf. Without a CLI the test is skipped,
// or fails in CI.
func New(t testing.TB, config string) *Project {
	t.Helper()
	return newProject(t, config, BuildProvider)
}

func newProject(t testing.TB, config string, buildProvider func() (string, error)) *Project {
	t.Helper()
	p := &Project{t: t}
	cli, err := FindCLI()
	if errors.Is(err, ErrNoCLI) {
		p.unavailable(err.Error())
	}
	p.must(err)
	provider, err := buildProvider()
	p.must(err)
	p.Workspace, err = open(t.TempDir(), cli, provider)
	p.must(err)
	p.Configure(config)
	return p
}

// UseOldestCLI switches to the oldest supported Terraform, which TF_OLDEST_PATH names. Without it the test is
// skipped, or fails in CI.
func (p *Project) UseOldestCLI() {
	p.t.Helper()
	path := os.Getenv("TF_OLDEST_PATH")
	if path == "" {
		p.unavailable("TF_OLDEST_PATH is not set")
	}
	var err error
	p.CLI, err = CLIAt(p.t.Context(), path)
	p.must(err)
}

var (
	providerBlock = regexp.MustCompile(`provider "validate" \{`)
	checkResource = regexp.MustCompile(`resource "validate_`)
)

// Configure replaces main.tf. If that has checks as resources, a file beside it gives the provider
// recheck = "on_change", so that tests of other things need no triggers.
func (p *Project) Configure(config string) {
	p.t.Helper()
	p.ConfigureExactly(config)
	const setting = `provider "validate" { recheck = "on_change" }`
	switch {
	case !checkResource.MatchString(config):
	case providerBlock.MatchString(config):
		p.WriteFile("recheck_override.tf", setting)
	default:
		p.WriteFile("recheck.tf", setting)
	}
}

// ConfigureExactly replaces main.tf, and adds no setting.
func (p *Project) ConfigureExactly(config string) {
	p.t.Helper()
	p.must(errors.Join(os.RemoveAll(filepath.Join(p.Dir, "recheck.tf")), os.RemoveAll(filepath.Join(p.Dir, "recheck_override.tf"))))
	p.must(p.Workspace.Configure(config))
}

// WriteFile writes a file below the project, and any directories above it.
func (p *Project) WriteFile(name, content string) {
	p.t.Helper()
	p.must(p.Workspace.WriteFile(name, content))
}

// Run runs the CLI, and accepts any exit code.
func (p *Project) Run(args ...string) Outcome {
	p.t.Helper()
	return p.Start(args...).Wait()
}

// Init installs modules.
func (p *Project) Init() {
	p.t.Helper()
	p.Run("init").Want(0)
}

// Apply applies, which must succeed.
func (p *Project) Apply(want ...string) Outcome {
	p.t.Helper()
	return p.StartApply().Wait().Want(0, want...)
}

// ApplyFails applies, which must fail.
func (p *Project) ApplyFails(want ...string) Outcome {
	p.t.Helper()
	return p.StartApply().Wait().Want(1, want...)
}

// PlanIsEmpty plans, which must find nothing to change.
func (p *Project) PlanIsEmpty(want ...string) Outcome {
	p.t.Helper()
	return p.plan().Want(0, want...)
}

// PlanHasChanges plans, which must find something to change.
func (p *Project) PlanHasChanges(want ...string) Outcome {
	p.t.Helper()
	return p.plan().Want(2, want...)
}

// PlanFails plans, which must fail.
func (p *Project) PlanFails(want ...string) Outcome {
	p.t.Helper()
	return p.plan().Want(1, want...)
}

// Destroy destroys, which must succeed.
func (p *Project) Destroy(want ...string) Outcome {
	p.t.Helper()
	return p.Run("destroy", "-auto-approve").Want(0, want...)
}

// State reads the state.
func (p *Project) State() State {
	p.t.Helper()
	state, err := p.Workspace.State(p.t.Context())
	p.must(err)
	return state
}

// Start starts the CLI. If it still runs when the test ends, it is interrupted.
func (p *Project) Start(args ...string) *Running {
	p.t.Helper()
	process, err := p.Workspace.Start(p.t.Context(), args...)
	p.must(err)
	p.t.Cleanup(func() { <-process.Done() })
	return &Running{Process: process, project: p}
}

// StartApply starts an apply, with extra arguments such as -target.
func (p *Project) StartApply(args ...string) *Running {
	p.t.Helper()
	return p.Start(append([]string{"apply", "-auto-approve"}, args...)...)
}

func (p *Project) plan() Outcome {
	p.t.Helper()
	return p.Run("plan", "-detailed-exitcode")
}

func (p *Project) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p *Project) unavailable(reason string) {
	p.t.Helper()
	if os.Getenv("CI") == "true" {
		p.t.Fatal(reason)
	}
	p.t.Skip(reason)
}

// Running is a [Process] that belongs to a test.
type Running struct {
	*Process

	project *Project
}

// WaitFor waits until the output contains text.
func (r *Running) WaitFor(text string) {
	r.project.t.Helper()
	r.project.must(r.Process.WaitFor(text))
}

// Interrupt does what Ctrl-C does.
func (r *Running) Interrupt() {
	r.project.t.Helper()
	r.project.must(r.Process.Interrupt())
}

// Wait waits for the end, and accepts any exit code. A crash of the provider fails the test.
func (r *Running) Wait() Outcome {
	t := r.project.t
	t.Helper()
	result, err := r.Process.Wait()
	outcome := Outcome{Result: result, t: t, command: strings.Join(r.cmd.Args, " ")}
	if err != nil {
		t.Fatalf("%s: %v\n%s", outcome.command, err, result.Output)
	}
	return outcome.WantNot("Stack trace from the terraform-provider-validate")
}

// Outcome is a [Result] that a test can make claims about.
type Outcome struct {
	Result

	t       testing.TB
	command string
}

// Want ends the test unless the run had this exit code and printed each text.
func (o Outcome) Want(exitCode int, texts ...string) Outcome {
	o.t.Helper()
	if o.ExitCode != exitCode {
		o.t.Fatalf("%s exited with %d, want %d:\n%s", o.command, o.ExitCode, exitCode, o.Output)
	}
	for _, text := range texts {
		if !o.Contains(text) {
			o.t.Fatalf("%s did not print %q:\n%s", o.command, text, o.Output)
		}
	}
	return o
}

// WantNot ends the test if the run printed any of the texts.
func (o Outcome) WantNot(texts ...string) Outcome {
	o.t.Helper()
	for _, text := range texts {
		if o.Contains(text) {
			o.t.Fatalf("%s printed %q:\n%s", o.command, text, o.Output)
		}
	}
	return o
}
