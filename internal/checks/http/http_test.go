package http_test

import (
	"bufio"
	"compress/gzip"
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

func TestHTTPAssertions(t *testing.T) {
	t.Parallel()
	server := checktest.ServeHTTP(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header()["Vary"] = []string{"Origin", "Accept"}
		switch r.URL.Path {
		case "/down":
			w.WriteHeader(http.StatusServiceUnavailable)
		case "/moved":
			http.Redirect(w, r, "/login?next=private", http.StatusFound)
			return
		case "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
			return
		case "/slow":
			time.Sleep(100 * time.Millisecond)
		case "/echo":
			body, _ := io.ReadAll(r.Body)
			fmt.Fprintf(w, "%s %s %s %d %s", r.Method, r.Host, r.Header.Get("X-Test"), r.ContentLength, body)
			return
		case "/packed":
			w.Header().Set("Content-Encoding", "gzip")
			packer := gzip.NewWriter(w)
			fmt.Fprint(packer, strings.Repeat("fatal error ", 50))
			packer.Close()
			return
		case "/brotli":
			w.Header().Set("Content-Encoding", "br")
		case "/short":
			w.Header().Set("Content-Length", "1000")
		case "/endless":
			for err := error(nil); err == nil; {
				_, err = w.Write(make([]byte, 1<<20))
			}
		}
		fmt.Fprint(w, `{"status":"ok","token":"unselected"}`)
	})
	for strings.Contains(server.URL, "503") { // The port would look like a status that must be withheld.
		server = checktest.ServeHTTP(t, server.Config.Handler.ServeHTTP)
	}
	get := func(path string, lines ...string) checktest.Outcome {
		t.Helper()
		return checktest.Once(t, "http", fmt.Sprintf("url = %q\n%s", server.URL+path, strings.Join(lines, "\n")))
	}
	const statusOK = "body {\njson {\npath = \"$.status\"\nequals = \"ok\"\n}\n}"
	const noError = `body { not_contains = ["error"] }`

	if o := get("/", statusOK).Holds(); o.Observed("status_code") != "200" || o.Observed("body") != "null" {
		t.Errorf("observed %v", o.Hosts[0].Latest.Observed)
	}
	if o := get("/", "store_output = true"); !strings.Contains(o.Observed("body"), "unselected") {
		t.Errorf("body is %s", o.Observed("body"))
	}
	get("/down", statusOK).Fails("status want 2xx got 503", "unselected")
	get("/down", "status_codes = [503]", strings.Replace(statusOK, "ok", "up", 1)).Fails(`got "ok"`).Withholds("unselected")
	get("/down").Fails("body:", "unselected")
	get("/down", "sensitive = true", `body { equals = "wanted" }`).Fails("status does not hold").Withholds("503", "wanted", "unselected")
	get("/down", "status_codes = [401, 503]").Holds()
	get("/", "status_codes = [401, 503]").Fails("want 401 or 503 got 200")
	get("/down?key=private&bare-token").Fails("/down?key=...&...").Withholds("private", "bare-token")

	get("/moved").Fails("got 302 to", "/login?next=...", "follow_redirects")
	get("/moved", "follow_redirects = true", statusOK).Holds()
	get("/loop", "follow_redirects = true").CannotTell("more than 10 redirects")

	get("/", "header {\nname = \"vary\"\nequals = \"Origin, Accept\"\n}").Holds()
	get("/", `header { name = "X-Missing" }`).Fails("header X-Missing want one got none")
	get("/", "header {\nname = \"X-Missing\"\nnot_contains = [\"x\"]\n}").Fails("got none")
	get("/", "header {\nname = \"X-Missing\"\nexists = false\n}").Holds()
	get("/", "header {\nname = \"Vary\"\nexists = false\n}").Fails("want none got one")

	get("/echo", `method = "post"`, `headers = { host = "app.example", X-Test = "a b\n" }`, `request_body = "hi"`,
		`body { equals = "POST app.example a b 2 hi" }`).Holds()
	get("/slow", `max_response_time = "20ms"`).Fails("response time want at most 20ms")
	get("/slow", `max_response_time = "1m"`).Holds()
	get("/slow", `attempt_timeout = "20ms"`).CannotTell()

	get("/packed", noError).Fails(`want no "error"`)
	get("/packed", `method = "HEAD"`).Holds()
	get("/brotli", noError).CannotTell("compressed")
	get("/short", noError).CannotTell("closed the connection early")
	get("/short").CannotTell("closed the connection early")
	get("/endless", noError, checktest.Unhurried).CannotTell("16 MiB")
}

func TestHTTPMakesOneRequestAnAttemptOnANewConnection(t *testing.T) {
	t.Parallel()
	var connections atomic.Int32
	address := checktest.ServeRaw(lab.Workstation(t).Listen(0), func(conn net.Conn) {
		_, _ = conn.Read(make([]byte, 4096))
		if connections.Add(1) != 3 { // The third is dropped, which a client might retry in silence.
			fmt.Fprint(conn, "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")
		}
	})
	o := checktest.Run(t, "http", fmt.Sprintf("url = \"http://%s\"\nconsecutive_passes = 3\ninterval = \"1ms\"", address)).Holds()
	if o.Hosts[0].Attempts != 6 || connections.Load() != 6 {
		t.Errorf("%d attempts, %d connections", o.Hosts[0].Attempts, connections.Load())
	}
}

func TestHTTPWaitsAsLongAsRetryAfterAsks(t *testing.T) {
	t.Parallel()
	var first atomic.Pointer[time.Time]
	server := checktest.ServeHTTP(t, func(w http.ResponseWriter, _ *http.Request) {
		if first.CompareAndSwap(nil, new(time.Now())) || time.Since(*first.Load()) < time.Second {
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		}
	})
	if o := checktest.Run(t, "http", fmt.Sprintf("url = %q", server.URL)).Holds(); o.Hosts[0].Attempts != 2 {
		t.Errorf("%d attempts", o.Hosts[0].Attempts)
	}
}

func TestHTTPHostsAreDialledInPlaceOfTheURLsHost(t *testing.T) {
	t.Parallel()
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/moved" {
			http.Redirect(w, r, "https://example.com/", http.StatusFound)
			return
		}
		fmt.Fprint(w, r.Host, " ", r.TLS.ServerName)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	root := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	trust := "tls { ca_cert_pem = " + checktest.Quote("  "+strings.ReplaceAll(root, "\n", "\r\n  ")) + " }"
	get := func(url string, lines ...string) checktest.Outcome {
		t.Helper()
		return checktest.Once(t, "http", fmt.Sprintf("url = %q\nhost = %q\n%s", url, server.Listener.Addr(), strings.Join(lines, "\n")))
	}
	get("https://example.com/moved", trust, "follow_redirects = true", `body { equals = "example.com example.com" }`).Holds()
	get("https://example.com/").Fails("tls")
	get("https://other.test/", trust).Fails("other.test")
	get("https://other.test/", "tls { insecure = true }").Holds()
	get("https://app.тест:8443/", "tls { insecure = true }", `body { equals = "app.xn--e1aybc:8443 app.xn--e1aybc" }`).Holds()
}

func TestHTTPSecretsStayWithTheirOrigin(t *testing.T) {
	t.Parallel()
	show := func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		fmt.Fprint(w, len(r.Header.Get("X-Key")), len(password), len(r.Referer()))
	}
	other := checktest.ServeHTTP(t, show) // The same host, on another port.
	origin := checktest.ServeHTTP(t, func(w http.ResponseWriter, r *http.Request) {
		if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, to, http.StatusTemporaryRedirect)
		} else {
			show(w, r)
		}
	})
	for to, want := range map[string]string{origin.URL: "7 8 0", other.URL: "0 0 0"} {
		checktest.Once(t, "http", fmt.Sprintf(`
			url = "%s/?to=%s"
			follow_redirects = true
			secret_headers = { X-Key = "key-one" }
			basic_auth {
				username = "u"
				password = "password"
			}
			body { equals = %q }`, origin.URL, to, want)).Holds()
	}
}

func TestHTTPFleet(t *testing.T) {
	t.Parallel()
	var hosts []string
	for _, status := range []int{200, 503, 200, 503} {
		hosts = append(hosts, checktest.ServeHTTP(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }).Listener.Addr().String())
	}
	config := "url = \"http://app.test\"\nhosts = " + checktest.QuoteAll(append(hosts, hosts[0], " "+hosts[2])...)
	checktest.Once(t, "http", config).Fails(hosts[1]+", "+hosts[3]+" (2 of 4 hosts), with no bastion", "2 of 4 hosts passed, and all must")
	checktest.Once(t, "http", config+"\nmin_passing = 3").Fails("and 3 must")
	checktest.Run(t, "http", config+"\nmin_passing = 2").Holds()
}

func TestAHostsOutputCannotSteerTheTerminal(t *testing.T) {
	t.Parallel()
	server := checktest.ServeHTTP(t, func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "\x1b[2J\x00\xff\rok"+strings.Repeat("é", 400)+"the end", http.StatusBadGateway)
	})
	checktest.Once(t, "http", fmt.Sprintf("url = %q", server.URL)).Fails(`\x1b[2J\x00\xff\rok`, "éé...").Withholds("\x1b", "the end")
}

// serveCanned answers every request with the same bytes.
func serveCanned(t *testing.T, response string) string {
	t.Helper()
	return checktest.ServeRaw(lab.Workstation(t).Listen(0), func(conn net.Conn) {
		_, _ = conn.Read(make([]byte, 4096))
		fmt.Fprint(conn, response)
	})
}

// Go's client adds Cache-Control beside Pragma, and takes out the headers that it acts on.
func TestHTTPHeadersAreJudgedAsTheyWereSent(t *testing.T) {
	t.Parallel()
	address := serveCanned(t, "HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n"+
		"HTTP/1.1 200 OK\r\nPragma: no-cache\r\nConnection: close\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n0\r\n\r\n")
	header := func(name, assertion string) checktest.Outcome {
		t.Helper()
		return checktest.Once(t, "http", at("http://"+address)+lines(`body { equals = "ok" }`)+
			block("header", checktest.Setting("name", name), assertion))
	}
	header("Cache-Control", `contains = ["no-cache"]`).Fails("want one got none")
	header("Connection", "exists = false").Fails("want none got one")
	header("Transfer-Encoding", "exists = false").Fails("want none got one")
	header("Transfer-Encoding", `equals = "chunked"`).Holds()
	header("Link", "exists = false").Holds()
}

func TestASensitiveCheckWithholdsWhatAnErrorQuotes(t *testing.T) {
	t.Parallel()
	for _, response := range []string{"private\r\n\r\n", "HTTP/1.1 200 OK\r\nprivate\r\n\r\n", "HTTP/1.1 302 Found\r\nLocation: /%private\r\n\r\n"} {
		config := fmt.Sprintf("url = \"http://%s\"\nfollow_redirects = true\n", serveCanned(t, response))
		checktest.Once(t, "http", config).CannotTell("private")
		checktest.Once(t, "http", config+"sensitive = true").CannotTell().Withholds("private")
	}
}

func TestHTTPThroughTheEnvironmentsProxy(t *testing.T) {
	root := lab.NewAuthority(t, "Root")
	origin := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "origin") }))
	origin.TLS = &tls.Config{Certificates: []tls.Certificate{root.Issue("app.test").TLS()}}
	origin.Config.ErrorLog = log.New(io.Discard, "", 0)
	origin.StartTLS()
	t.Cleanup(origin.Close)
	proxy := checktest.ServeRaw(lab.Workstation(t).Listen(0), func(conn net.Conn) {
		request, err := http.ReadRequest(bufio.NewReader(conn))
		switch {
		case err != nil || request.Header.Get("Proxy-Authorization") != "Basic dTpw" || !strings.HasPrefix(request.Host, "app.test"):
			fmt.Fprint(conn, "HTTP/1.1 403 Forbidden\r\n\r\n")
		case request.Method != http.MethodConnect:
			fmt.Fprint(conn, "HTTP/1.1 200 OK\r\nContent-Length: ", len(request.RequestURI), "\r\n\r\n", request.RequestURI)
		default:
			if far, err := net.Dial("tcp", origin.Listener.Addr().String()); err == nil {
				defer far.Close()
				fmt.Fprint(conn, "HTTP/1.1 200 OK\r\nVia: proxy\r\n\r\n")
				go func() { _, _ = io.Copy(far, conn) }()
				_, _ = io.Copy(conn, far)
			}
		}
	})
	t.Setenv("HTTP_PROXY", "u:p@"+proxy)
	t.Setenv("HTTPS_PROXY", "http://u:p@"+proxy)
	const secure, noVia = "url = \"https://app.test\"\n", "header {\nname = \"Via\"\nexists = false\n}\nbody { equals = \"origin\" }\n"
	checktest.Once(t, "http", "url = \"http://app.test/a\"\nbody { equals = \"http://app.test/a\" }").Holds()
	checktest.Once(t, "http", secure+noVia+root.TLSBlock()).Holds()
	checktest.Once(t, "http", secure).Fails("certificate chain", "is not a trusted root")
	checktest.Once(t, "http", "url = \"https://other.test\"\nstatus_codes = [403]").CannotTell("through proxy "+proxy, "403", "NO_PROXY")
	checktest.Once(t, "http", fmt.Sprintf("url = \"https://other.test\"\nhost = %q\ntls { insecure = true }", origin.Listener.Addr())).Holds()
}

func TestWrongProtocolIsNamed(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	checktest.Once(t, "http", checktest.Setting("url", "https://"+server.Listener.Addr().String())).
		CannotTell("speaks plain HTTP", "Use http:// in url")
}
