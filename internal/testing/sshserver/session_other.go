//go:build !unix

package sshserver

import "os/exec"

func ownSession(*exec.Cmd) {}
