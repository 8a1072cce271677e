//go:build unix

package sshserver

import (
	"os/exec"
	"syscall"
)

// ownSession keeps a command that signals its process group from reaching the server.
func ownSession(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
