package tfcli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

const providerSource = "terraformprovidervalidate/validate"

// RequiredProviders is the block that each module needs in order to use the provider.
const RequiredProviders = `terraform {
  required_providers {
    validate = { source = "` + providerSource + `" }
  }
}
`

// Workspace is a root module in which the CLI finds the provider without a registry.
type Workspace struct {
	CLI CLI
	Dir string
	// Mirror is the only source of providers for init. Others can be added, as HOST/NAMESPACE/TYPE/VERSION/OS_ARCH.
	Mirror string
	// Echo, if set, gets the CLI's output as it comes.
	Echo io.Writer

	env      []string
	settings string // the directory of the CLI's configuration and of race reports
}

// Open builds the provider, and prepares dir for it and for the CLI that [FindCLI] finds.
func Open(dir string) (*Workspace, error) {
	cli, err := FindCLI()
	if err != nil {
		return nil, err
	}
	provider, err := BuildProvider()
	if err != nil {
		return nil, err
	}
	return open(dir, cli, provider)
}

func open(dir string, cli CLI, provider string) (*Workspace, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	settings := filepath.Join(dir, ".tfcli")
	w := &Workspace{CLI: cli, Dir: dir, Mirror: filepath.Join(settings, "mirror"), settings: settings}
	var overrides strings.Builder
	for _, registry := range []string{"registry.terraform.io", "registry.opentofu.org"} {
		fmt.Fprintf(&overrides, "    %q = %q\n", registry+"/"+providerSource, filepath.Dir(provider))
		// Init looks for a release even of an overridden provider. It is never run, so it may be empty.
		release := filepath.Join(w.Mirror, registry, providerSource, "0.1.0", runtime.GOOS+"_"+runtime.GOARCH)
		if err := writeFile(filepath.Join(release, filepath.Base(provider)), ""); err != nil {
			return nil, err
		}
	}
	config := filepath.Join(settings, "cli.tfrc")
	w.Setenv("TF_CLI_CONFIG_FILE", config)
	// By default the race detector writes to a stream that the CLI hides, and delays each exit by a second.
	w.Setenv("GORACE", fmt.Sprintf("atexit_sleep_ms=0 log_path=%q", filepath.Join(settings, "race")))
	return w, writeFile(config, fmt.Sprintf(
		"provider_installation {\n  dev_overrides {\n%s  }\n  filesystem_mirror {\n    path = %q\n  }\n}\n", &overrides, w.Mirror))
}

// Configure writes main.tf. [RequiredProviders] goes into versions.tf, so that line numbers stay as given.
func (w *Workspace) Configure(config string) error {
	return errors.Join(w.WriteFile("versions.tf", RequiredProviders), w.WriteFile("main.tf", config))
}

// WriteFile writes a file below the workspace, and any directories above it.
func (w *Workspace) WriteFile(name, content string) error {
	return writeFile(filepath.Join(w.Dir, name), content)
}

// Setenv sets a variable for later runs. They inherit all of this process's variables but those named TF_*.
func (w *Workspace) Setenv(name, value string) { w.env = append(w.env, name+"="+value) }

// Environ returns the CLI's environment, for a program that runs the CLI itself, such as Terragrunt.
func (w *Workspace) Environ() []string { return append(environment(), w.env...) }

// takeRaceReports returns what the provider's race detector has found since the last call.
func (w *Workspace) takeRaceReports() error {
	reports, err := filepath.Glob(filepath.Join(w.settings, "race.*"))
	errs := []error{err}
	for _, path := range reports {
		report, err := os.ReadFile(path)
		errs = append(errs, fmt.Errorf("the provider has a data race:\n%s", report), err, os.Remove(path))
	}
	return errors.Join(errs...)
}

func writeFile(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o644)
}
