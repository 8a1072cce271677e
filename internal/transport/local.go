package transport

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/shell"
)

// localSite is the machine that runs Terraform.
type localSite struct{}

func (localSite) dial(ctx context.Context, network string, to Address) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, to.String())
	if err == nil {
		return conn, nil
	}
	_, inLookup := errors.AsType[*net.DNSError](err)
	if failure, ok := errors.AsType[net.Error](err); !inLookup && (ctx.Err() != nil || ok && failure.Timeout()) {
		return nil, errNoAnswer
	}
	return nil, Plain(ctx, err)
}

func (l localSite) redial(ctx context.Context, to Address) (net.Conn, error) {
	return l.dial(ctx, "tcp", to)
}

func (localSite) redialled(int) {}

func (localSite) resolve(ctx context.Context, name string) ([]string, error) {
	hosts, err := net.DefaultResolver.LookupHost(ctx, name)
	if err != nil {
		return nil, Plain(ctx, err)
	}
	return hosts, nil
}

// lacksRoute has nothing to add: a dial from here gives its own reason.
func (localSite) lacksRoute(context.Context, Address) bool { return false }

func (localSite) ping(context.Context) error { return nil }

func (localSite) start(_ context.Context, commandLine string) (shell.Session, error) {
	if ErrNoLocalShell != nil {
		return shell.Session{}, ErrNoLocalShell
	}
	child, err := startProcess(commandLine)
	if err != nil {
		return shell.Session{}, err
	}
	return shell.Session{Stdin: child.stdin, Stdout: child.stdout, Stderr: child.stderr, EndInput: child.stdin.Close, Close: child.closePipes}, nil
}

// process is a command line run by this machine's shell, apart from our
// terminal and process group.
type process struct {
	cmd            *exec.Cmd
	stdin          io.WriteCloser
	stdout, stderr io.ReadCloser
	closePipes     func()
	exited         chan struct{}
}

func startProcess(commandLine string) (*process, error) {
	// These pipes are not exec's own, which Wait would close with output unread.
	var ours, theirs [3]*os.File
	closeAll := func(files *[3]*os.File) {
		for _, file := range files {
			_ = file.Close()
		}
	}
	defer closeAll(&theirs)
	var errs [3]error
	theirs[0], ours[0], errs[0] = os.Pipe()
	ours[1], theirs[1], errs[1] = os.Pipe()
	ours[2], theirs[2], errs[2] = os.Pipe()

	cmd := shellCommand(commandLine)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs[0], theirs[1], theirs[2]
	err := errors.Join(errs[:]...)
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		closeAll(&ours)
		return nil, fmt.Errorf("could not start a shell: %w", err)
	}
	p := &process{cmd: cmd, stdin: ours[0], stdout: ours[1], stderr: ours[2], closePipes: func() { closeAll(&ours) }, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait()
		close(p.exited)
	}()
	return p, nil
}

const exitGrace = 300 * time.Millisecond

// lackedProgram reports whether a stopped shell had not found a program.
func (p *process) lackedProgram() bool {
	select {
	case <-p.exited:
		return p.cmd.ProcessState.ExitCode() == shell.NotFound
	case <-time.After(exitGrace):
		return false
	}
}

// stop gives the process a moment to end by itself, which finished signals,
// and then ends it and its children.
func (p *process) stop(finished <-chan struct{}) {
	_ = p.stdin.Close()
	select {
	case <-finished:
	case <-time.After(exitGrace):
	}
	killTree(p.cmd.Process)
	p.closePipes()
}
