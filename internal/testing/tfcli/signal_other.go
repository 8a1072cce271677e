//go:build !unix

package tfcli

import (
	"errors"
	"os"
	"os/exec"
)

func ownProcessGroup(*exec.Cmd) {}

func interruptGroup(*os.Process) error { return errors.ErrUnsupported }
