package http_test

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

func TestSampleCountsAndPercentiles(t *testing.T) {
	t.Parallel()
	sample := func(inside ...string) checktest.Outcome {
		t.Helper()
		var requests atomic.Int32
		server := checktest.ServeHTTP(t, func(w http.ResponseWriter, _ *http.Request) {
			switch requests.Add(1) {
			case 1, 2:
				http.Error(w, "overloaded", http.StatusServiceUnavailable)
			case 3:
				panic(http.ErrAbortHandler)
			case 4:
				fmt.Fprint(w, "error")
			default:
				time.Sleep(20 * time.Millisecond)
			}
		})
		o := checktest.Once(t, "http", at(server.URL)+lines(noError)+block("sample", append(inside, "requests = 80")...))
		if requests.Load() != 80 {
			t.Errorf("%d requests", requests.Load())
		}
		return o
	}
	sample("min_passing = 76", `p95 = "9s"`).Holds()
	sample().Fails("want 80 of 80 to pass got 76 of 80 (p50", "p99 failed)", "2 requests: status want 2xx got 503",
		"1 request: connection could not tell", `1 request: body want no "error"`, "overloaded")
	sample("min_passing = 77").Fails("want 77 of 80")
	sample("min_passing = 76", `p50 = "10ms"`).Fails("sample p50 want at most 10ms", "passed 76 of 80")
	sample("min_passing = 76", `p99 = "9s"`).Fails("sample p99 want at most 9s got too many failed requests", "2 requests: status")
}

func TestSampleLogsInOnceAndSpreadsOverConnections(t *testing.T) {
	t.Parallel()
	for name, provider := range map[string]string{"direct": "", "bastion": lab.Workstation(t).StartSSHD().BastionBlock()} {
		var mu sync.Mutex
		var logins, active, peak, connections int
		count := func(change func()) { mu.Lock(); defer mu.Unlock(); change() }
		url := serveOn(t, lab.Workstation(t).Listen(0), &http.Server{
			ConnState: func(_ net.Conn, state http.ConnState) {
				if state == http.StateActive {
					count(func() { connections++ })
				}
			},
			Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/login" {
					count(func() { logins++ })
					http.SetCookie(w, &http.Cookie{Name: "session", Value: "1"})
					return
				}
				count(func() { active++; peak = max(peak, active) })
				time.Sleep(5 * time.Millisecond)
				count(func() { active-- })
				http.SetCookie(w, &http.Cookie{Name: "backend", Value: "1"})
				fmt.Fprint(w, r.Header.Get("Cookie"))
			}),
		})
		checktest.NewProvider(t, provider).Once(t, "http", at(url)+block("step", at(url+"/login"))+
			lines(`body { equals = "session=1" }`)+block("sample", "requests = 50", "concurrency = 4")).Holds()
		count(func() {
			if logins != 1 || connections != 51 || peak > 4 || peak < 2 {
				t.Errorf("%s: %d logins, %d connections, %d at once", name, logins, connections, peak)
			}
		})
	}
}

func TestSampleThroughABastionOfAServerThatTakesOneConnectionAtATime(t *testing.T) {
	t.Parallel()
	listener := lab.Workstation(t).Listen(0)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_, _ = http.ReadRequest(bufio.NewReader(conn))
			fmt.Fprint(conn, "HTTP/1.1 204 No Content\r\n\r\n")
			_ = conn.Close()
		}
	}()
	p := checktest.NewProvider(t, lab.Workstation(t).StartSSHD().BastionBlock())
	p.Once(t, "http", at("http://"+listener.Addr().String())+block("sample", "requests = 100")).Holds()
	_ = listener.Close()
	p.Once(t, "http", at("http://"+listener.Addr().String())+block("sample", "requests = 30")).Fails("30 requests: connection connection refused")
}

func TestSampleSendsAWrongPasswordOnce(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	server := checktest.ServeHTTP(t, func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.WriteHeader(http.StatusUnauthorized)
	})
	o := checktest.Once(t, "http", at(server.URL)+block("sample", "requests = 40")+block("basic_auth", `username = "u"`)).Fails("got 401")
	if requests.Load() != 1 || !o.Hosts[0].Latest.Denied {
		t.Errorf("%d requests, %+v", requests.Load(), o.Hosts[0].Latest)
	}
}
