package transport

import (
	"io"
	"net"
)

// WithDeadlines makes a net.Conn of streams that cannot time out by themselves.
// Closing it closes w.
func WithDeadlines(r io.Reader, w io.WriteCloser) net.Conn {
	near, far := net.Pipe()
	go func() {
		relay(far, r)
		_ = far.Close()
	}()
	go func() {
		relay(w, far)
		_, _ = io.Copy(io.Discard, far) // After a failed write, the reader tells why.
		_ = w.Close()
	}()
	return near
}

// relay copies until either side fails. Its buffer grows only as needed, since a fleet has many quiet connections.
func relay(to io.Writer, from io.Reader) {
	const smallest, largest = 2 << 10, 32 << 10
	for buffer := make([]byte, smallest); ; {
		n, err := from.Read(buffer)
		if n > 0 {
			if _, err := to.Write(buffer[:n]); err != nil {
				return
			}
		}
		if err != nil {
			return
		}
		if n == len(buffer) && n < largest {
			buffer = make([]byte, 2*n)
		}
	}
}
