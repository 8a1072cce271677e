package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/sshserver"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/tfcli"
)

// site is a copy of the example, and the machines that it checks.
type site struct {
	workspace *tfcli.Workspace
	app       *app
	cleanups  []func()
}

func openSite(dir string) (*site, error) {
	workspace, err := tfcli.Open(dir)
	if err != nil {
		return nil, err
	}
	app, err := newApp()
	if err != nil {
		return nil, err
	}
	s := &site{workspace: workspace, app: app, cleanups: []func(){func() { _ = app.server.Close() }}}
	workspace.Setenv("TF_VAR_app", fmt.Sprintf(`{ port = %d, directory = %q }`, app.address.Port(), workspace.Dir))
	if err := errors.Join(s.copyExample(), s.startMachine("bastion"), s.startMachine("server")); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *site) copyExample() error {
	root, err := tfcli.ModuleRoot()
	if err != nil {
		return err
	}
	for _, name := range []string{"main.tf", "variables.tf", "versions.tf"} {
		text, err := os.ReadFile(filepath.Join(root, "examples", "demo", name))
		if err != nil {
			return err
		}
		if err := s.workspace.WriteFile(name, string(text)); err != nil {
			return err
		}
	}
	return nil
}

// startMachine starts an SSH server, and describes it in the example's variable of the same name.
func (s *site) startMachine(name string) error {
	server, err := sshserver.Start()
	if err != nil {
		return err
	}
	s.cleanups = append(s.cleanups, server.Close)
	keyFile := filepath.Join(s.workspace.Dir, name+".key")
	s.workspace.Setenv("TF_VAR_"+name, fmt.Sprintf(`{ host = %q, port = %d, host_key = %q, private_key_file = %q }`,
		server.Host, server.Port, server.HostKey, keyFile))
	return os.WriteFile(keyFile, []byte(server.PrivateKey), 0o600)
}

// deploy installs a release on the server, and starts an apply that shows its progress.
func (s *site) deploy(ctx context.Context, release string, timeout time.Duration) (*tfcli.Process, error) {
	if err := s.workspace.WriteFile("RELEASE", release+"\n"); err != nil {
		return nil, err
	}
	plan, err := s.workspace.Run(ctx, "plan", "-out=plan", "-var=release="+release, "-var=timeout="+timeout.String())
	if err != nil {
		return nil, err
	}
	if plan.ExitCode != 0 {
		return nil, fmt.Errorf("the plan failed:\n%s", plan.Output)
	}

	ctx, interrupt := context.WithCancel(ctx)
	loud := *s.workspace
	loud.Echo = &progress{}
	apply, err := loud.Start(ctx, "apply", "plan")
	s.cleanups = append(s.cleanups, func() {
		interrupt()
		if apply != nil {
			<-apply.Done()
		}
	})
	return apply, err
}

// live returns the release of the last cutover, or "" before the first.
func (s *site) live() string {
	text, _ := os.ReadFile(filepath.Join(s.workspace.Dir, "live"))
	return strings.TrimSpace(string(text))
}

func (s *site) close() {
	for _, cleanup := range slices.Backward(s.cleanups) {
		cleanup()
	}
}

// progress prints an apply's output, indented, less the warning about a provider built here that comes first.
type progress struct {
	partial string
	begun   bool
}

func (p *progress) Write(data []byte) (int, error) {
	lines := strings.Split(p.partial+string(data), "\n")
	p.partial = lines[len(lines)-1]
	for _, line := range lines[:len(lines)-1] {
		if p.begun = p.begun || strings.HasPrefix(line, "validate_") || strings.HasPrefix(line, "Error"); p.begun {
			fmt.Println("   ", line)
		}
	}
	return len(data), nil
}
