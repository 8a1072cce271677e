package sshauth

import (
	"cmp"
	"context"
	"net"
	"os"

	"github.com/Microsoft/go-winio"
)

// dialAgent reaches the agent of Windows' own OpenSSH, which is a named pipe.
func dialAgent(ctx context.Context) (net.Conn, error) {
	return winio.DialPipeContext(ctx, cmp.Or(os.Getenv("SSH_AUTH_SOCK"), `\\.\pipe\openssh-ssh-agent`))
}
