package http

import (
	"bufio"
	"bytes"
	"fmt"
	"net"
	"net/http"
	"net/textproto"
	"strings"
	"sync"
	"sync/atomic"
)

// wire is the connection of one request, above any TLS. It notes what Go's client does not tell.
type wire struct {
	net.Conn

	seesResets, secured bool
	ended               atomic.Bool // Below any TLS.

	mu        sync.Mutex
	beginning []byte
	recorded  bool
	failure   error
}

func (w *wire) Read(p []byte) (int, error) {
	n, err := w.Conn.Read(p)
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.recorded && len(w.beginning) < 2*maxHeaderBytes {
		w.beginning = append(w.beginning, p[:n]...)
	}
	if w.failure == nil {
		w.failure = err
	}
	return n, err
}

// readFailure returns the first error of a read, or nil.
func (w *wire) readFailure() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.failure
}

// stopRecording returns what has been read so far.
func (w *wire) stopRecording() []byte {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.recorded = true
	return w.beginning
}

// spokenVersion returns the version in which the server began to speak, or "".
func (w *wire) spokenVersion() string {
	const settingsFrame = 4
	switch heard := w.stopRecording(); {
	case bytes.HasPrefix(heard, []byte("HTTP/1.")):
		return version1
	case len(heard) > 3 && heard[0] == 0 && heard[3] == settingsFrame:
		return version2
	}
	return ""
}

// headerAsSent returns the header of the HTTP/1 response with a status, after any interim ones.
// Go's client takes out some that it acts on, and makes up a Cache-Control from Pragma.
func headerAsSent(heard []byte, status int) (http.Header, error) {
	for reader := textproto.NewReader(bufio.NewReader(bytes.NewReader(heard))); ; {
		line, _ := reader.ReadLine() // At the end, the next read fails too.
		header, err := reader.ReadMIMEHeader()
		if words := strings.Fields(line); err != nil || len(words) > 1 && words[1] == fmt.Sprintf("%03d", status) {
			return http.Header(header), err
		}
	}
}

// watchEnd wraps the connection below any TLS.
func (w *wire) watchEnd(conn net.Conn, seesResets, secured bool) net.Conn {
	w.seesResets, w.secured = seesResets, secured
	return endWatcher{conn, &w.ended}
}

// endedInOrder reports whether an io.EOF was the server's own end, and cannot have been a reset.
// TLS gives io.EOF before the connection below it has ended only for a close_notify.
func (w *wire) endedInOrder() bool { return w.seesResets || w.secured && !w.ended.Load() }

type endWatcher struct {
	net.Conn
	ended *atomic.Bool
}

func (c endWatcher) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if err != nil {
		c.ended.Store(true)
	}
	return n, err
}
