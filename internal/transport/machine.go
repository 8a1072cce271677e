// Package transport says what a check can do on a machine: dial from it, and run
// commands on it. Its subpackages are the ways to reach one.
package transport

import (
	"context"
	"io"
	"net"
)

// Dialer makes connections from a machine. It is safe for concurrent use.
type Dialer interface {
	// Dial makes a new "tcp", "udp" or "unix" connection, resolving the name on the
	// machine. A socket's path is given as the host. The connection honours
	// deadlines, and is closed when ctx ends. No error proves an address
	// unreachable: Reach does that.
	Dial(ctx context.Context, network string, to Address) (net.Conn, error)
	// Reach finds out whether a TCP port can be reached. A name is reachable if any
	// of its addresses is. Silence counts only if it lasts until ctx ends with
	// verdict.ErrAttemptTimeout, and the machine answers throughout. An error means
	// that it could not be told.
	Reach(ctx context.Context, to Address) (Answer, error)
	Abilities() Abilities
	Pinger
}

// Abilities says what a Dialer can do, and what its answers prove.
type Abilities struct {
	UDP bool
	// Local is set for the machine that runs Terraform. Its files can be read and
	// its names resolved in this process, and no hop can stall on the way.
	Local bool
	// SeesResets is set if io.EOF means that the service closed the connection in
	// good order. Otherwise a reset reads as io.EOF too.
	SeesResets bool
	// ConfirmsDials is set if Dial succeeds only once the port has accepted.
	// Otherwise only bytes from the service show that it is open.
	ConfirmsDials bool
}

// Executor starts programs on a machine. It is safe for concurrent use.
type Executor interface {
	// Start gives a command line to the machine's login shell, whichever that is.
	Start(ctx context.Context, commandLine string) (Session, error)
	Pinger
}

// Pinger shows that a machine still answers.
type Pinger interface {
	// Ping returns nil once the machine has answered something sent after the call.
	Ping(ctx context.Context) error
}

// Session is a running login shell.
type Session struct {
	Stdin          io.Writer
	Stdout, Stderr io.Reader
	EndInput       func() error // Ends standard input alone.
	// Close must end standard input, must not block, and must sooner or later
	// end any read or write that is under way.
	Close func()
}

// Machine is a place to dial from and to run commands on.
type Machine interface {
	Dialer
	Executor
	// Trouble names the first hop on the way that is lost or has gone quiet. It
	// returns nil if all seem well.
	Trouble() error
	// Release gives back the connections that lead to the machine.
	Release()
}
