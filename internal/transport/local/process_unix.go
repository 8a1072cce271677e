//go:build !windows

package local

import (
	"os"
	"os/exec"
	"syscall"
)

func shellCommand(commandLine string) *exec.Cmd {
	cmd := exec.Command("/bin/sh", "-c", commandLine)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}

func killTree(leader *os.Process) { _ = syscall.Kill(-leader.Pid, syscall.SIGKILL) }
