package provider

import (
	"os"
	"runtime"
	"time"
)

// AwaitTerraformExit returns once the process that started this one has ended.
func AwaitTerraformExit() {
	parent := os.Getppid()
	// Windows keeps the id of a parent that has ended, but lets any process be waited for.
	if runtime.GOOS == "windows" {
		if process, err := os.FindProcess(parent); err == nil {
			if _, err := process.Wait(); err == nil {
				return
			}
		}
	}
	for os.Getppid() == parent {
		time.Sleep(250 * time.Millisecond)
	}
}
