package local

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/shell"
)

// Process is a command line run by this machine's shell, apart from our
// terminal and process group.
type Process struct {
	cmd            *exec.Cmd
	Stdin          io.WriteCloser
	Stdout, Stderr io.ReadCloser
	closePipes     func()
	exited         chan struct{}
}

// StartProcess starts a command line.
func StartProcess(commandLine string) (*Process, error) {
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
	p := &Process{cmd: cmd, Stdin: ours[0], Stdout: ours[1], Stderr: ours[2], closePipes: func() { closeAll(&ours) }, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait()
		close(p.exited)
	}()
	return p, nil
}

const exitGrace = 300 * time.Millisecond

// LackedProgram reports whether a stopped shell had not found a program.
func (p *Process) LackedProgram() bool {
	select {
	case <-p.exited:
		return p.cmd.ProcessState.ExitCode() == shell.NotFound
	case <-time.After(exitGrace):
		return false
	}
}

// Stop gives the process a moment to end by itself, which finished signals,
// and then ends it and its children.
func (p *Process) Stop(finished <-chan struct{}) {
	_ = p.Stdin.Close()
	select {
	case <-finished:
	case <-time.After(exitGrace):
	}
	killTree(p.cmd.Process)
	p.closePipes()
}
