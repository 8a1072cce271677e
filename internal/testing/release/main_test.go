//go:build release

// Package release tests the ways in which the provider reaches its users: a registry, "make install", and the
// platforms that it is built for. "make test-release" runs it, with a release's build flags.
package release

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/tfcli"
)

const (
	projectName  = "terraform-provider-validate"
	providerPath = "terraformprovidervalidate/validate"
	checkout     = "../../.."
)

var clis = []string{"terraform", "tofu"}

func TestMain(m *testing.M) { lab.Main(m) }

// freshClone copies what a commit of the working tree would hold.
func freshClone(t *testing.T) string {
	t.Helper()
	clone := t.TempDir()
	// The checkout may belong to another user, as it does in a container.
	files := run(t, checkout, nil, "git", "-c", "safe.directory=*", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	for name := range strings.SplitSeq(strings.TrimSuffix(files, "\x00"), "\x00") {
		info, err := os.Stat(filepath.Join(checkout, name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		must(t, err)
		path := filepath.Join(clone, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, read(t, checkout, name), info.Mode()))
	}
	return clone
}

// project is a user's directory, with no development override.
type project struct {
	*tfcli.Workspace

	t *testing.T
}

func newProject(t *testing.T, cli, source string, env []string) project {
	t.Helper()
	program, err := tfcli.CLIAt(t.Context(), lab.Need(t, cli))
	must(t, err)
	p := project{&tfcli.Workspace{CLI: program, Dir: t.TempDir()}, t}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		p.Setenv(name, value)
	}
	must(t, p.WriteFile("main.tf", `
		terraform {
		  required_providers {
		    validate = { source = "`+source+`", version = "~> 0.1" }
		  }
		}
		resource "validate_command" "hello" {
		  local   = true
		  command = "echo hello"
		  recheck = "always"
		  stdout { equals = "hello" }
		}
		output "passed" { value = validate_command.hello.passed }`))
	return p
}

// want runs the CLI, which must exit with this code and print the text.
func (p project) want(exitCode int, text string, args ...string) {
	p.t.Helper()
	result, err := p.Run(p.t.Context(), args...)
	must(p.t, err)
	if result.ExitCode != exitCode || !result.Contains(text) {
		p.t.Fatalf("%s %s exited with %d, want %d and %q:\n%s", p.CLI.Path, args, result.ExitCode, exitCode, text, result.Output)
	}
}

func (p project) applies() {
	p.t.Helper()
	p.want(0, "passed = true", "apply", "-auto-approve")
}

// newHome returns the environment of a user who has no settings, but does have our Go caches.
func newHome(t *testing.T) []string {
	t.Helper()
	env := []string{"HOME=" + t.TempDir(), "XDG_CONFIG_HOME=", "XDG_DATA_HOME="}
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOENV"} {
		env = append(env, name+"="+run(t, ".", nil, "go", "env", name))
	}
	return env
}

// run runs a program, which must succeed, and returns its standard output.
func run(t *testing.T, dir string, env []string, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command(lab.Need(t, program), args...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), env...), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func read(t *testing.T, dir, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(dir, name))
	must(t, err)
	return content
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
