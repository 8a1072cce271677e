// Package kubeserver is a Kubernetes API server for tests that need no root. It serves the objects
// that it is given, and runs no controller.
package kubeserver

import (
	"crypto/rand"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

// Server listens on loopback until its test ends.
type Server struct {
	URL       string
	Authority *lab.Authority // It signed the server's certificate. A client with one of its certificates needs no token.
	Token     string

	t         testing.TB
	mu        sync.Mutex
	resources []resource
	objects   map[string]*unstructured.Unstructured
	history   []change
	changed   chan struct{}
	requests  []string
	intercept func(http.ResponseWriter, *http.Request) bool
}

// Start starts a server that has the namespace "default", and the objects of YAML or JSON documents.
func Start(t testing.TB, documents ...string) *Server {
	t.Helper()
	s := &Server{
		Authority: lab.NewAuthority(t, "cluster"), Token: rand.Text(),
		t: t, resources: builtInResources(), objects: map[string]*unstructured.Unstructured{}, changed: make(chan struct{}),
	}
	server := httptest.NewUnstartedServer(http.HandlerFunc(s.serve))
	server.EnableHTTP2, server.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	certificate := s.Authority.Issue("127.0.0.1", "kubernetes.test").TLS()
	server.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}, ClientAuth: tls.RequestClientCert}
	server.StartTLS()
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.URL = server.URL
	s.Put(append(documents, "{apiVersion: v1, kind: Namespace, metadata: {name: default}, status: {phase: Active}}")...)
	return s
}

// ClusterBlock returns a cluster block that holds the given lines, or else the token.
func (s *Server) ClusterBlock(credentials ...string) string {
	return lab.ClusterBlock(s.URL, s.Authority, s.Token, credentials...)
}

// Intercept has each request shown first to a function, which returns true if it has answered.
func (s *Server) Intercept(handle func(http.ResponseWriter, *http.Request) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.intercept = handle
}

// Requests returns the path and query of each request so far that holds the text.
func (s *Server) Requests(text string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.requests), func(request string) bool { return !strings.Contains(request, text) })
}

// Refuse answers as an API server does when a request fails. It returns true, for [Server.Intercept].
func Refuse(w http.ResponseWriter, code int, message string) bool {
	w.WriteHeader(code)
	reply(w, fields{"kind": "Status", "status": "Failure", "code": code, "message": message})
	return true
}

// fields is a JSON object.
type fields = map[string]any

func reply(w io.Writer, answer fields) { _ = json.NewEncoder(w).Encode(answer) }

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.requests = append(s.requests, r.URL.RequestURI())
	intercept, resources := s.intercept, slices.Clone(s.resources)
	s.mu.Unlock()
	certified := len(r.TLS.PeerCertificates) > 0 && r.TLS.PeerCertificates[0].CheckSignatureFrom(s.Authority.Certificate.Certificate) == nil
	switch {
	case intercept != nil && intercept(w, r):
	case r.Method != http.MethodGet:
		s.t.Errorf("the API server was sent %s %s", r.Method, r.URL)
	case !certified && r.Header.Get("Authorization") != "Bearer "+s.Token:
		Refuse(w, http.StatusUnauthorized, "Unauthorized")
	case r.URL.Path == "/readyz":
		fmt.Fprint(w, "ok")
	case serveDiscovery(w, r, resources):
	default:
		q, err := parseQuery(r, resources)
		switch {
		case err != nil:
			Refuse(w, http.StatusNotFound, err.Error())
		case r.FormValue("watch") == "true":
			s.watch(w, r, q)
		default:
			s.list(w, r, q)
		}
	}
}

func (s *Server) list(w http.ResponseWriter, r *http.Request, q query) {
	items, version := s.selected(q)
	if q.name != "" {
		if len(items) == 0 {
			w.WriteHeader(http.StatusNotFound)
			items = []fields{{"kind": "Status", "details": fields{"name": q.name}}}
		}
		reply(w, items[0])
		return
	}
	metadata := fields{"resourceVersion": strconv.Itoa(version)}
	from, _ := strconv.Atoi(r.FormValue("continue"))
	items = items[min(from, len(items)):]
	if limit, _ := strconv.Atoi(r.FormValue("limit")); 0 < limit && limit < len(items) {
		items, metadata["continue"] = items[:limit], strconv.Itoa(from+limit)
	}
	reply(w, fields{"kind": q.kind + "List", "metadata": metadata, "items": items})
}

func (s *Server) watch(w http.ResponseWriter, r *http.Request, q query) {
	for next, _ := strconv.Atoi(r.FormValue("resourceVersion")); ; {
		s.mu.Lock()
		news, changed := s.history[next:], s.changed
		s.mu.Unlock()
		for _, c := range news {
			if next++; q.selects(c.object) {
				reply(w, fields{"type": c.event, "object": c.object.Object})
			}
		}
		_ = http.NewResponseController(w).Flush()
		select {
		case <-changed:
		case <-r.Context().Done():
			return
		}
	}
}
