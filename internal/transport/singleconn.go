package transport

import (
	"context"
	"errors"
	"net"
	"sync/atomic"
)

// maxSingleConnBytes is the most that a library may read from a SingleConn.
const maxSingleConnBytes = 16 << 20

// ErrFlood is the error of a read past the limit of a [SingleConn] connection.
var ErrFlood = errors.New("the server sent more than the 16 MiB that can be examined")

var errSecondDial = errors.New("the connection ended, and an attempt makes only one")

// SingleConn is a connection for a library that dials by itself. The library gets it
// once, so it cannot hide a failure by connecting again, and reads only so much.
type SingleConn struct {
	net.Conn
	taken, closed atomic.Bool
	received      atomic.Int64
	failure       atomic.Pointer[error]
}

// NewSingleConn wraps a connection.
func NewSingleConn(conn net.Conn) *SingleConn { return &SingleConn{Conn: conn} }

// Dial is the library's dialer. It ignores the network and address.
func (c *SingleConn) Dial(context.Context, string, string) (net.Conn, error) {
	if c.taken.Swap(true) {
		return nil, errSecondDial
	}
	return c, nil
}

func (c *SingleConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if c.received.Add(int64(n)) > maxSingleConnBytes {
		n, err = 0, ErrFlood
	}
	if err != nil && !c.closed.Load() {
		c.failure.CompareAndSwap(nil, &err)
	}
	return n, err
}

// Close closes the connection. Reads that fail afterwards are no [SingleConn.Failure].
func (c *SingleConn) Close() error {
	c.closed.Store(true)
	return c.Conn.Close()
}

// Received returns how many bytes have been read.
func (c *SingleConn) Received() int64 { return c.received.Load() }

// Failure returns the first error of a read, which libraries tend to put into
// words of their own, or nil.
func (c *SingleConn) Failure() error {
	if err := c.failure.Load(); err != nil {
		return *err
	}
	return nil
}
