package transport

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"os"
	"slices"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// Network is a machine's plain dialling, of which [NewDialer] makes a [Dialer].
type Network interface {
	// DialOnce makes one connection. Only the dial is bound to ctx. Where they fit,
	// its errors are [ErrRefused] and the others of its group.
	DialOnce(ctx context.Context, network string, to Address) (net.Conn, error)
	// Redial is DialOnce for a TCP address that has left earlier dials unanswered.
	Redial(ctx context.Context, to Address) (net.Conn, error)
	// Redialled is told how many redials were made, once no more are needed.
	Redialled(count int)
	Resolve(ctx context.Context, name string) ([]string, error)
	// LacksRoute is asked after a dial that ended with [ErrUnexplained].
	LacksRoute(ctx context.Context, to Address) bool
	Abilities() Abilities
	Pinger
}

type dialer struct{ Network }

// NewDialer returns a Dialer that notices at once when a firewall opens.
func NewDialer(network Network) Dialer { return dialer{network} }

func (d dialer) Dial(ctx context.Context, network string, to Address) (net.Conn, error) {
	conn, err := DialEagerly(ctx, d.Network, network, to)
	if err != nil && network == "unix" {
		return nil, socketFailure(err)
	}
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	return conn, nil
}

// socketFailure explains why a Unix socket could not be dialled.
func socketFailure(err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return verdict.Advise("there is no such socket", "Check the path, and that the service has started.")
	case errors.Is(err, fs.ErrPermission):
		return verdict.Advise("permission to use the socket was denied",
			"The user who logs in must be able to enter its directory and write to it. sudo does not apply to a connection.")
	case errors.Is(err, ErrRefused):
		return &verdict.Advice{Err: ErrRefused, Hint: "The path exists, but nothing listens on it. Check that the service is running."}
	}
	return err
}

// ReadUntilPause reads from a connection that was dialled from a machine, and gives
// os.ErrDeadlineExceeded only if it was the service that paused, not a hop on the
// way. It may move the read deadline.
func ReadUntilPause(ctx context.Context, from Dialer, conn net.Conn, p []byte) (int, error) {
	n, err := conn.Read(p)
	if from.Abilities().Local || !errors.Is(err, os.ErrDeadlineExceeded) {
		return n, err
	}
	if err := from.Ping(ctx); err != nil {
		return 0, err
	}
	_ = conn.SetReadDeadline(time.Now().Add(settleTime)) // If it is closed, the read says so.
	return conn.Read(p)
}

// addressesOf returns each address of a name.
func addressesOf(ctx context.Context, from Network, name Address) ([]Address, error) {
	hosts, err := from.Resolve(ctx, name.Host)
	if err != nil {
		return nil, err
	}
	var addresses []Address
	for _, host := range hosts {
		if address := (Address{Host: host, Port: name.Port}); !slices.Contains(addresses, address) {
			addresses = append(addresses, address)
		}
	}
	if len(addresses) == 0 {
		return nil, ErrNoSuchName
	}
	return addresses, nil
}
