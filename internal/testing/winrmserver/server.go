// Package winrmserver stands in for Windows's WinRM service in tests. It follows MS-WSMV for remote shells,
// with the defaults of Windows, and MS-NLMP for NTLMv2 and its encryption. It runs commands with /bin/sh.
package winrmserver

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"io"
	"log"
	"net"
	"net/http"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// The account that the server knows.
const (
	User     = "Administrator"
	Password = "pä55 <word>&"
)

// Options change a server. The zero value is Windows's default listener for HTTP.
type Options struct {
	Certificate      *tls.Certificate // For HTTPS.
	AllowBasic       bool
	AllowUnencrypted bool
	// MaxWait shortens the time for which a Receive waits for output.
	MaxWait time.Duration
	// Command, if set, stands in for cmd.exe.
	Command func(line string) *exec.Cmd
	// Tamper, if set, may replace the answer to an action such as "Receive".
	Tamper func(action, answer string) string
}

// Server is a running server.
type Server struct {
	Address string
	// Refusals counts wrong passwords, and Timeouts the Receives that ended in the fault for that.
	Refusals, Timeouts atomic.Int32

	options Options
	mu      sync.Mutex
	shells  map[string]*shell
	lines   []string
}

type connectionKey struct{}

// Start serves until the test ends.
func Start(t testing.TB, listener net.Listener, options Options) *Server {
	t.Helper()
	s := &Server{Address: listener.Addr().String(), options: options, shells: map[string]*shell{}}
	if options.Certificate != nil {
		listener = tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{*options.Certificate}})
	}
	server := &http.Server{
		Handler: s, ErrorLog: log.New(io.Discard, "", 0),
		ConnContext: func(ctx context.Context, _ net.Conn) context.Context {
			return context.WithValue(ctx, connectionKey{}, &ntlm{})
		},
	}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() {
		_ = server.Close()
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, shell := range s.shells {
			shell.terminate()
		}
	})
	return s
}

// Shells returns how many shells are open.
func (s *Server) Shells() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.shells)
}

// CommandLines returns all that the server was asked to run.
func (s *Server) CommandLines() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Join(s.lines, "\n")
}

const soapType = "application/soap+xml;charset=UTF-8"

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	login, _ := r.Context().Value(connectionKey{}).(*ntlm)
	body, err := io.ReadAll(r.Body)
	switch {
	case err != nil || r.URL.Path != "/wsman" || r.Method != http.MethodPost:
		w.WriteHeader(http.StatusNotFound)
		return
	case !s.authenticate(w, r, login):
		w.WriteHeader(http.StatusUnauthorized)
		return
	case len(body) == 0:
		return
	}
	sealed := r.Header.Get("Content-Type") == sealedType
	if sealed {
		body, err = login.unseal(body)
	}
	if err != nil || !sealed && !strings.HasPrefix(r.Header.Get("Content-Type"), "application/soap+xml") {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	if !sealed && r.TLS == nil && !s.options.AllowUnencrypted {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	status, answer := s.answer(r.Context(), body)
	if w.Header().Set("Content-Type", soapType); sealed {
		w.Header().Set("Content-Type", sealedType)
		answer = login.seal(answer)
	}
	w.WriteHeader(status)
	_, _ = io.WriteString(w, answer)
}

func (s *Server) authenticate(w http.ResponseWriter, r *http.Request, login *ntlm) bool {
	scheme, encoded, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	token, _ := base64.StdEncoding.DecodeString(encoded)
	accepted := login.accepted
	switch {
	case scheme == "Basic" && s.options.AllowBasic:
		if accepted = string(token) == User+":"+Password; !accepted {
			s.Refusals.Add(1)
		}
	case scheme == "Negotiate" && isMessage(token, negotiateMessage):
		w.Header().Set("WWW-Authenticate", "Negotiate "+base64.StdEncoding.EncodeToString(login.challenge(token)))
		return false
	case scheme == "Negotiate" && isMessage(token, authenticateMessage):
		if accepted = login.verify(token); !accepted {
			s.Refusals.Add(1)
		}
	}
	if !accepted {
		w.Header().Set("WWW-Authenticate", "Negotiate")
	}
	return accepted
}
