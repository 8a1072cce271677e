package main

import (
	"encoding/json"
	"net"
	"net/http"
	"net/netip"
	"sync/atomic"
)

const healthy = "ok"

// app is a web service whose port stays closed until it is told to listen.
type app struct {
	address netip.AddrPort
	status  atomic.Pointer[string]
	next    atomic.Pointer[string] // The status after the next answer, if it is to change.
	server  http.Server
}

func newApp() (*app, error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	a := &app{address: netip.MustParseAddrPort(free.Addr().String())}
	a.server.Handler = a
	return a, free.Close()
}

func (a *app) listen() error {
	listener, err := net.Listen("tcp", a.address.String())
	if err != nil {
		return err
	}
	go func() { _ = a.server.Serve(listener) }()
	return nil
}

// report sets the status that the service gives from now on.
func (a *app) report(status string) { a.status.Store(&status) }

func (a *app) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	status := *a.status.Load()
	if next := a.next.Swap(nil); next != nil {
		a.status.Store(next)
	}
	if status != healthy {
		w.WriteHeader(http.StatusServiceUnavailable)
	}
	_ = json.NewEncoder(w).Encode(map[string]string{"status": status})
}
