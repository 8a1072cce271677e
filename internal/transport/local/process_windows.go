package local

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

func shellCommand(commandLine string) *exec.Cmd {
	cmd := exec.Command("cmd.exe")
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd.exe /d /s /c "` + commandLine + `"`, CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
	return cmd
}

func killTree(leader *os.Process) {
	_ = leader.WithHandle(func(uintptr) { // Not called once the process is gone and its id is free.
		_ = exec.Command("taskkill", "/t", "/f", "/pid", strconv.Itoa(leader.Pid)).Run()
	})
}
