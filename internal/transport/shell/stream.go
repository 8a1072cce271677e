package shell

import (
	"bufio"
	"bytes"
	"io"
	"strings"
	"sync"
)

// stream is one output of a session, divided by a marker.
type stream struct {
	reader *bufio.Reader
	marker []byte
}

func newStream(r io.Reader, m marker) *stream {
	return &stream{reader: bufio.NewReaderSize(r, 4<<10), marker: []byte(m)}
}

// next copies to w, as it arrives, all that precedes the next marker, and
// returns the word that follows it.
func (s *stream) next(w io.Writer) (string, error) {
	for need := 1; ; {
		_, readErr := s.reader.Peek(need)
		data, _ := s.reader.Peek(s.reader.Buffered())
		end, found := s.find(data)
		if readErr != nil {
			end = len(data)
		}
		if _, err := w.Write(data[:end]); err != nil {
			return "", err
		}
		if readErr != nil {
			return "", readErr
		}
		if found {
			_, _ = s.reader.Discard(end + len(s.marker))
			return s.word()
		}
		need = len(data) - end + 1
		_, _ = s.reader.Discard(end)
	}
}

// find returns where the marker begins in data, or might once more has come.
func (s *stream) find(data []byte) (index int, whole bool) {
	if i := bytes.Index(data, s.marker); i >= 0 {
		return i, true
	}
	if i := bytes.LastIndexByte(data, s.marker[0]); i >= 0 && bytes.HasPrefix(s.marker, data[i:]) {
		return i, false
	}
	return len(data), false
}

// word reads up to a line end, or to the semicolon that ends sudo's prompt.
func (s *stream) word() (string, error) {
	var word strings.Builder
	for word.Len() < 32 {
		c, err := s.reader.ReadByte()
		if err != nil {
			return "", err
		}
		if c == '\n' || c == ';' {
			break
		}
		word.WriteByte(c)
	}
	return word.String(), nil
}

// valve lets a run return while a read from a dead host is still blocked:
// once it is shut, nothing more reaches the caller's writers.
type valve struct {
	mu     sync.Mutex
	closed bool
}

func (v *valve) shut() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.closed = true
}

func (v *valve) do(action func()) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if !v.closed {
		action()
	}
}

func (v *valve) guard(w io.Writer) io.Writer {
	if w == nil {
		return io.Discard
	}
	return guardedWriter{v, w}
}

type guardedWriter struct {
	valve *valve
	to    io.Writer
}

func (g guardedWriter) Write(p []byte) (int, error) {
	g.valve.mu.Lock()
	defer g.valve.mu.Unlock()
	if g.valve.closed {
		return 0, io.ErrClosedPipe
	}
	n, err := g.to.Write(p)
	if err != nil {
		err = refusedOutputError{err}
	}
	return n, err
}

// refusedOutputError is an error from the caller's writer, not from the host.
type refusedOutputError struct{ error }
