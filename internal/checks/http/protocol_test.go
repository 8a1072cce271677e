package http_test

import (
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"path/filepath"
	"sync/atomic"
	"testing"

	"golang.org/x/net/websocket"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

func serveOn(t *testing.T, listener net.Listener, server *http.Server) string {
	t.Helper()
	server.ErrorLog = log.New(io.Discard, "", 0)
	t.Cleanup(func() { _ = server.Close() })
	if server.TLSConfig == nil {
		go func() { _ = server.Serve(listener) }()
		return "http://" + listener.Addr().String()
	}
	go func() { _ = server.ServeTLS(listener, "", "") }()
	return "https://" + listener.Addr().String()
}

func TestHTTPVersions(t *testing.T) {
	t.Parallel()
	root := lab.NewAuthority(t, "Root")
	certificates := []tls.Certificate{root.Issue("127.0.0.1").TLS()}
	var aborted atomic.Int32
	serve := func(secure *tls.Config, one, two bool) string {
		protocols := new(http.Protocols)
		protocols.SetHTTP1(one)
		protocols.SetHTTP2(two)
		protocols.SetUnencryptedHTTP2(two)
		return serveOn(t, lab.Workstation(t).Listen(0), &http.Server{
			TLSConfig: secure, Protocols: protocols,
			Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				fmt.Fprint(w, r.Proto, " ", r.TLS != nil, r.PostFormValue("sent"))
				if r.URL.Path == "/abort" {
					aborted.Add(1)
					_ = http.NewResponseController(w).Flush()
					panic(http.ErrAbortHandler)
				}
			}),
		})
	}
	secure := func(one, two bool) string { return serve(&tls.Config{Certificates: certificates}, one, two) }
	get := func(url, version, want string) checktest.Outcome {
		t.Helper()
		config := at(url) + root.TLSBlock() + block("body", checktest.Setting("equals", want))
		if version != "" {
			config += checktest.Setting("http_version", version)
		}
		return checktest.Once(t, "http", config)
	}
	both := secure(true, true)
	get(both, "", "HTTP/2.0 true").Holds()
	post := lines(`method = "POST"`, `request_body = "sent=!"`, `body { equals = "HTTP/2.0 true!" }`)
	checktest.Once(t, "http", at(both)+post+root.TLSBlock()).Holds()
	get(both, "2", "HTTP/2.0 true").Holds()
	get(both, "1.1", "HTTP/1.1 true").Holds()
	get(secure(true, false), "", "HTTP/1.1 true").Holds()
	get(secure(true, false), "2", "").Fails("HTTP version want 2 got 1.1")
	get(secure(false, true), "", "HTTP/2.0 true").Holds()
	get(secure(false, true), "1.1", "HTTP/1.1 true").DoesNotPass()
	get(serve(nil, true, true), "", "HTTP/1.1 false").Holds()
	get(serve(nil, false, true), "2", "HTTP/2.0 false").Holds()
	get("http://"+serveCanned(t, "\x00\x00\x00\x04\x00\x00\x00\x00\x00"), "", "").CannotTell(`Set http_version = "2"`)
	get("http://"+serveCanned(t, "HTTP/1.0 200 OK\r\n\r\n"), "1.1", "").Fails("want 1.1 got 1.0")
	get(serve(&tls.Config{Certificates: certificates, ClientAuth: tls.RequireAnyClientCert}, true, true), "", "").DoesNotPass()

	get(both+"/abort", "", "HTTP/2.0 true").CannotTell()
	if aborted.Load() != 1 {
		t.Errorf("one attempt made %d requests", aborted.Load())
	}
}

func TestWebSocketUpgrade(t *testing.T) {
	t.Parallel()
	root := lab.NewAuthority(t, "Root")
	mux := http.NewServeMux()
	mux.Handle("/ws", websocket.Server{Handler: func(conn *websocket.Conn) { _, _ = io.Copy(conn, conn) }})
	const upgrade = "status_codes = [101]\n"
	for _, secure := range []*tls.Config{nil, {Certificates: []tls.Certificate{root.Issue("127.0.0.1").TLS()}}} {
		url := serveOn(t, lab.Workstation(t).Listen(0), &http.Server{Handler: mux, TLSConfig: secure})
		checktest.Once(t, "http", at(url+"/ws")+upgrade+root.TLSBlock()).Holds()
		checktest.Once(t, "http", at(url+"/ws")+upgrade+root.TLSBlock()+`headers = { Connection = "Upgrade", Upgrade = "websocket" }`).Holds()
		checktest.Once(t, "http", at(url+"/other")+upgrade+root.TLSBlock()).Fails("want 101 got 404")
	}
	forged := serveCanned(t, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Accept: x\r\n\r\n")
	checktest.Once(t, "http", at("http://"+forged)+upgrade).Fails("not with a valid handshake")
}

func TestAnAppOnAUnixSocket(t *testing.T) {
	t.Parallel()
	for _, where := range []string{"local = true\n", checktest.OnHost(lab.Workstation(t).StartSSHD().Login)} {
		socket := filepath.Join(lab.Dir(t), "app.sock")
		listener, err := net.Listen("unix", socket)
		if err != nil {
			t.Fatal(err)
		}
		serveOn(t, listener, &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/old" {
				http.Redirect(w, r, "/new", http.StatusFound)
			}
			fmt.Fprint(w, r.Host, r.URL.Path)
		})})
		get := func(socket, want string) checktest.Outcome {
			return checktest.Once(t, "host", where+block("http", at("http://app.test/old"), checktest.Setting("unix_socket", socket),
				"follow_redirects = true", block("body", checktest.Setting("equals", want))))
		}
		get(socket, "app.test/new").Holds()
		get(socket, "other").Fails("http http://app.test/old at " + socket + " body")
		get(socket+".missing", "").CannotTell("no such socket")
	}
}
