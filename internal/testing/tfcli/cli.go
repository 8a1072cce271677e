// Package tfcli drives the real Terraform or OpenTofu CLI against the provider in this checkout.
//
// A test uses a [Project], which fails the test when the CLI does not do as expected:
//
//	p := tfcli.New(t, `resource "validate_port" "db" { ... }`)
//	p.ApplyFails("connection refused")
//	if !p.State().Tainted("validate_port.db") { ... }
//	p.Apply()
//	p.PlanIsEmpty()
//
// Other programs use the [Workspace] beneath it, which returns errors:
//
//	w, err := tfcli.Open(dir)
//	w.Echo = os.Stdout
//	result, err := w.Run(ctx, "apply", "-auto-approve")
//
// The provider is a development override, so no init is needed, and plan and apply always print a warning that
// says so.
package tfcli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"

	"github.com/hashicorp/go-version"
)

// ErrNoCLI means that neither Terraform nor OpenTofu was found.
var ErrNoCLI = errors.New("neither terraform nor tofu is on PATH, and TF_ACC_TERRAFORM_PATH is not set")

// CLI is an installed Terraform or OpenTofu.
type CLI struct {
	Path     string
	OpenTofu bool
	Version  *version.Version
}

// FindCLI returns the program that TF_ACC_TERRAFORM_PATH names, or else terraform or tofu from PATH.
var FindCLI = sync.OnceValues(func() (CLI, error) {
	if path := os.Getenv("TF_ACC_TERRAFORM_PATH"); path != "" {
		return CLIAt(context.Background(), path)
	}
	for _, name := range []string{"terraform", "tofu"} {
		if path, err := exec.LookPath(name); err == nil {
			return CLIAt(context.Background(), path)
		}
	}
	return CLI{}, ErrNoCLI
})

// CLIAt asks the program at path what it is.
func CLIAt(ctx context.Context, path string) (CLI, error) {
	cmd := exec.CommandContext(ctx, path, "version")
	cmd.Env = append(environment(), "TF_CLI_CONFIG_FILE="+os.DevNull)
	out, err := cmd.Output()
	if err != nil {
		return CLI{}, fmt.Errorf("%s: %w", cmd, err)
	}
	var product, number string
	if _, err := fmt.Sscan(string(out), &product, &number); err != nil {
		return CLI{}, fmt.Errorf("%s printed %q: %w", cmd, out, err)
	}
	parsed, err := version.NewVersion(number)
	return CLI{Path: cmd.Path, OpenTofu: product == "OpenTofu", Version: parsed}, err
}

// AtLeast reports whether the CLI has the given version, such as "1.11", or a later one.
func (c CLI) AtLeast(minimum string) bool {
	return c.Version.Core().GreaterThanOrEqual(version.Must(version.NewVersion(minimum)))
}

// HasWriteOnly reports whether the CLI supports write-only arguments.
func (c CLI) HasWriteOnly() bool { return c.AtLeast("1.11") }

// HasActions reports whether the CLI supports actions.
func (c CLI) HasActions() bool { return !c.OpenTofu && c.AtLeast("1.14") }

// environment is this process's, less the user's own settings for Terraform.
func environment() []string {
	env := []string{}
	for _, entry := range os.Environ() {
		if !strings.HasPrefix(entry, "TF_") {
			env = append(env, entry)
		}
	}
	return append(env, "CHECKPOINT_DISABLE=1", "TF_IN_AUTOMATION=1", "TF_INPUT=0")
}

// HasEphemeral reports whether the CLI supports ephemeral resources.
func (c CLI) HasEphemeral() bool { return c.AtLeast("1.11") || !c.OpenTofu && c.AtLeast("1.10") }
