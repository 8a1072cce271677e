package checktest

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// ServeHTTP serves on loopback until the test ends.
func ServeHTTP(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

// ServeRaw handles each connection, and then closes it.
func ServeRaw(listener net.Listener, handle func(net.Conn)) string {
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				handle(conn)
			}()
		}
	}()
	return listener.Addr().String()
}

// Stall accepts and never speaks.
func Stall(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) }

// Flood sends a beginning, and then a piece over and over.
func Flood(conn net.Conn, beginning, piece string) {
	go Stall(conn)
	block := strings.Repeat(piece, 1+(64<<10)/len(piece))
	for _, err := io.WriteString(conn, beginning); err == nil; {
		_, err = io.WriteString(conn, block)
	}
}
