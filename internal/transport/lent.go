package transport

import (
	"context"
	"errors"
	"net"
	"sync/atomic"
)

// maxLentBytes is the most that a library may read from a lent connection.
const maxLentBytes = 16 << 20

// ErrFlood is the error of a read past the limit of a [Lent] connection.
var ErrFlood = errors.New("the server sent more than the 16 MiB that can be examined")

var errLentOnce = errors.New("the connection ended, and an attempt makes only one")

// Lent is a connection for a library that dials by itself. The library gets it
// once, so it cannot hide a failure by connecting again, and reads only so much.
type Lent struct {
	net.Conn
	taken, closed atomic.Bool
	received      atomic.Int64
	failure       atomic.Pointer[error]
}

// Lend wraps a connection.
func Lend(conn net.Conn) *Lent { return &Lent{Conn: conn} }

// Dial is the library's dialer. It ignores the network and address.
func (l *Lent) Dial(context.Context, string, string) (net.Conn, error) {
	if l.taken.Swap(true) {
		return nil, errLentOnce
	}
	return l, nil
}

func (l *Lent) Read(p []byte) (int, error) {
	n, err := l.Conn.Read(p)
	if l.received.Add(int64(n)) > maxLentBytes {
		n, err = 0, ErrFlood
	}
	if err != nil && !l.closed.Load() {
		l.failure.CompareAndSwap(nil, &err)
	}
	return n, err
}

// Close closes the connection. Reads that fail afterwards are no [Lent.Failure].
func (l *Lent) Close() error {
	l.closed.Store(true)
	return l.Conn.Close()
}

// Received returns how many bytes have been read.
func (l *Lent) Received() int64 { return l.received.Load() }

// Failure returns the first error of a read, which libraries tend to put into
// words of their own, or nil.
func (l *Lent) Failure() error {
	if err := l.failure.Load(); err != nil {
		return *err
	}
	return nil
}
