//go:build !windows

package transport

import (
	"os"
	"os/exec"
	"syscall"
)

// ErrNoLocalShell says why commands cannot run on this machine. It is nil where they can.
var ErrNoLocalShell error

var (
	refusedErrnos = []error{syscall.ECONNREFUSED}
	resetErrnos   = []error{syscall.ECONNRESET}
	noRouteErrnos = []error{syscall.EHOSTUNREACH, syscall.ENETUNREACH}
)

func shellCommand(commandLine string) *exec.Cmd {
	cmd := exec.Command("/bin/sh", "-c", commandLine)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}

func killTree(leader *os.Process) { _ = syscall.Kill(-leader.Pid, syscall.SIGKILL) }
