package tfcli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"
	"time"
)

// Result is what a run of the CLI came to.
type Result struct {
	ExitCode int
	Output   string // standard output and error together
	Stdout   string
	CPU      time.Duration // the CLI's and its providers'
}

// Flat returns the output with each run of white space as one space, which undoes the CLI's wrapping of lines.
func (r Result) Flat() string { return flatten(r.Output) }

// Contains reports whether the output contains text, whatever the white space in either.
func (r Result) Contains(text string) bool { return strings.Contains(r.Flat(), flatten(text)) }

func flatten(text string) string { return strings.Join(strings.Fields(text), " ") }

// Process is a run of the CLI that is under way.
type Process struct {
	cmd            *exec.Cmd
	output, stdout transcript
	done           chan struct{}
	err            error
}

// Run runs the CLI to its end. An exit code other than 0 is no error; a data race in the provider is.
func (w *Workspace) Run(ctx context.Context, args ...string) (Result, error) {
	p, err := w.Start(ctx, args...)
	if err != nil {
		return Result{}, err
	}
	return p.Wait()
}

// Start starts the CLI, without colour or prompts. When ctx ends it is interrupted, and ten seconds later killed.
func (w *Workspace) Start(ctx context.Context, args ...string) (*Process, error) {
	cmd := exec.CommandContext(ctx, w.CLI.Path, args...)
	p := &Process{cmd: cmd, done: make(chan struct{})}
	p.output.echo = w.Echo
	cmd.Dir, cmd.Env = w.Dir, append(w.Environ(), "TF_CLI_ARGS=-no-color")
	cmd.Stdout, cmd.Stderr = io.MultiWriter(&p.output, &p.stdout), &p.output
	cmd.Cancel, cmd.WaitDelay = p.Interrupt, 10*time.Second
	ownProcessGroup(cmd)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		defer close(p.done)
		err := cmd.Wait()
		if _, exited := errors.AsType[*exec.ExitError](err); exited {
			err = ctx.Err()
		}
		p.err = errors.Join(err, w.takeRaceReports())
	}()
	return p, nil
}

// Interrupt does what Ctrl-C does in a terminal: it signals the CLI and all its children.
func (p *Process) Interrupt() error { return interruptGroup(p.cmd.Process) }

// Kill ends the CLI alone, with no chance to clean up.
func (p *Process) Kill() error { return p.cmd.Process.Kill() }

// WaitFor waits until the output contains text, whatever the white space. It fails if the CLI ends without it.
func (p *Process) WaitFor(text string) error {
	for ended := false; !(Result{Output: p.output.String()}).Contains(text); {
		if ended {
			return fmt.Errorf("the CLI ended without printing %q:\n%s", text, p.output.String())
		}
		select {
		case <-p.done:
			ended = true
		case <-time.After(10 * time.Millisecond):
		}
	}
	return nil
}

// Done is closed when the CLI has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait waits for the end, and returns as [Workspace.Run] does.
func (p *Process) Wait() (Result, error) {
	<-p.done
	state := p.cmd.ProcessState
	return Result{ExitCode: state.ExitCode(), Output: p.output.String(), Stdout: p.stdout.String(), CPU: state.UserTime() + state.SystemTime()}, p.err
}

// transcript is output that can be read while it is written.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
	echo io.Writer
}

func (t *transcript) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text.Write(data)
	if t.echo != nil {
		return t.echo.Write(data)
	}
	return len(data), nil
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}
