//go:build !windows

package sshauth

import (
	"context"
	"errors"
	"net"
)

func dialAgent(ctx context.Context, socket string) (net.Conn, error) {
	if socket == "" {
		return nil, errors.New("SSH_AUTH_SOCK is not set")
	}
	return new(net.Dialer).DialContext(ctx, "unix", socket)
}
