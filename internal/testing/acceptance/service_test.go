package acceptance

import (
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

// switchable is a web service on loopback whose health a test sets.
type switchable struct {
	url      string
	status   atomic.Int32
	requests atomic.Int32
}

func newSwitchable(t *testing.T, status int32) *switchable {
	t.Helper()
	s, listener := &switchable{}, lab.Workstation(t).Listen(0)
	s.url = fmt.Sprintf("http://%s/health", listener.Addr())
	s.status.Store(status)
	serveHandler(listener, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(int(s.status.Load()))
		s.requests.Add(1)
	})
	return s
}

// serveHandler serves until the listener is closed, as the lab's are when their test ends.
func serveHandler(listener net.Listener, handler http.HandlerFunc) {
	go func() { _ = http.Serve(listener, handler) }()
}
