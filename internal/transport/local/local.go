// Package local is the machine that runs Terraform.
package local

import (
	"context"
	"errors"
	"net"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
)

// Machine returns the machine that runs Terraform.
func Machine() transport.Machine { return machine{transport.NewDialer(network{})} }

type machine struct{ transport.Dialer }

func (machine) Trouble() error { return nil }

func (machine) Release() {}

// Network returns this machine's plain dialling.
func Network() transport.Network { return network{} }

type network struct{}

func (network) Abilities() transport.Abilities {
	return transport.Abilities{UDP: true, Local: true, SeesResets: true, ConfirmsDials: true}
}

func (network) DialOnce(ctx context.Context, network string, to transport.Address) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, to.String())
	if err == nil {
		return conn, nil
	}
	_, inLookup := errors.AsType[*net.DNSError](err)
	if failure, ok := errors.AsType[net.Error](err); !inLookup && (ctx.Err() != nil || ok && failure.Timeout()) {
		return nil, transport.ErrNoAnswer
	}
	return nil, transport.Plain(ctx, err)
}

func (l network) Redial(ctx context.Context, to transport.Address) (net.Conn, error) {
	return l.DialOnce(ctx, "tcp", to)
}

func (network) Redialled(int) {}

func (network) Resolve(ctx context.Context, name string) ([]string, error) {
	hosts, err := net.DefaultResolver.LookupHost(ctx, name)
	if err != nil {
		return nil, transport.Plain(ctx, err)
	}
	return hosts, nil
}

// LacksRoute has nothing to add: a dial from here gives its own reason.
func (network) LacksRoute(context.Context, transport.Address) bool { return false }

func (network) Ping(context.Context) error { return nil }

func (machine) Start(_ context.Context, commandLine string) (transport.Session, error) {
	child, err := StartProcess(commandLine)
	if err != nil {
		return transport.Session{}, err
	}
	return transport.Session{
		Stdin: child.Stdin, Stdout: child.Stdout, Stderr: child.Stderr, EndInput: child.Stdin.Close,
		Close: child.closePipes,
	}, nil
}
