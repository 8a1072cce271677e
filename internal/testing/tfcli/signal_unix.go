//go:build unix

package tfcli

import (
	"os"
	"os/exec"
	"syscall"
)

func ownProcessGroup(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

func interruptGroup(leader *os.Process) error {
	// Once the leader has been waited for, its number may be another's.
	if err := leader.Signal(syscall.Signal(0)); err != nil {
		return err
	}
	return syscall.Kill(-leader.Pid, syscall.SIGINT)
}
