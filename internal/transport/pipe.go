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
		_, _ = io.CopyBuffer(far, struct{ io.Reader }{r}, make([]byte, 16<<10))
		_ = far.Close()
	}()
	go func() {
		_, _ = io.CopyBuffer(struct{ io.Writer }{w}, far, make([]byte, 16<<10))
		_, _ = io.Copy(io.Discard, far) // After a failed write, the reader tells why.
		_ = w.Close()
	}()
	return near
}
