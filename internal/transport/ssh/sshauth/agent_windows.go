package sshauth

import (
	"cmp"
	"context"
	"net"

	"github.com/Microsoft/go-winio"
)

// dialAgent reaches the agent of Windows' own OpenSSH, which is a named pipe.
func dialAgent(ctx context.Context, socket string) (net.Conn, error) {
	return winio.DialPipeContext(ctx, cmp.Or(socket, `\\.\pipe\openssh-ssh-agent`))
}
