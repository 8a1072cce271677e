// Package winrm runs commands on Windows through its remote shell protocol, MS-WSMV.
package winrm

import (
	"context"
	"errors"
	"net"
	"sync"
	"sync/atomic"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
)

// Login is an account, and how to prove it.
type Login struct {
	User, Password string
	Basic          bool // In place of NTLM, which also encrypts the messages.
}

// Endpoint is a WinRM listener.
type Endpoint struct {
	Address transport.Address
	Login   Login
	// StartTLS secures a new connection. It is nil for HTTP.
	StartTLS func(context.Context, net.Conn) (net.Conn, error)
}

// Machine returns a host that is dialled from another machine, and takes over the hold on that.
// It logs in for each command, and can do nothing but run them.
func Machine(from transport.Machine, endpoint Endpoint) transport.Machine {
	return &machine{from: from, endpoint: endpoint}
}

type machine struct {
	from     transport.Machine
	endpoint Endpoint
	sessions sync.WaitGroup
	broken   atomic.Pointer[error] // Why a session ended early.
}

var errOnlyCommands = errors.New("WinRM can only run commands")

func (*machine) Dial(context.Context, string, transport.Address) (net.Conn, error) {
	return nil, errOnlyCommands
}

func (*machine) Reach(context.Context, transport.Address) (transport.Answer, error) {
	return "", errOnlyCommands
}

func (*machine) Abilities() transport.Abilities { return transport.Abilities{} }

// Ping lets a dead bastion be noticed. WinRM itself has no connection that could be asked.
func (m *machine) Ping(ctx context.Context) error {
	return errors.Join(m.from.Ping(ctx), errOnlyCommands)
}

func (m *machine) Trouble() error {
	if err := m.from.Trouble(); err != nil {
		return err
	}
	if err := m.broken.Load(); err != nil {
		return *err
	}
	return nil
}

// Release waits until the host has been told to end its shells, which would otherwise stay for hours.
func (m *machine) Release() {
	m.sessions.Wait()
	m.from.Release()
}
