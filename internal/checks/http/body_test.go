package http_test

import (
	"bytes"
	"compress/gzip"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

func lines(all ...string) string { return strings.Join(all, "\n") + "\n" }

func block(name string, inside ...string) string { return name + " {\n" + lines(inside...) + "}\n" }

func at(url string) string { return checktest.Setting("url", url) + "\n" }

func jsonBody(path string, assertions ...string) string {
	return block("body", block("json", append(assertions, checktest.Setting("path", path))...))
}

const noError = `body { not_contains = ["error"] }`

func TestABodyWithNoLengthThroughABastion(t *testing.T) {
	t.Parallel()
	workstation, root := lab.Workstation(t), lab.NewAuthority(t, "Root")
	bastion := checktest.NewProvider(t, workstation.StartSSHD().BastionBlock())
	certificate := root.Issue("127.0.0.1").TLS()
	serve := func(scheme, response string, reset bool) string {
		return at(scheme + "://" + checktest.ServeRaw(workstation.Listen(0), func(raw net.Conn) {
			conn := raw
			if scheme == "https" {
				conn = tls.Server(raw, &tls.Config{Certificates: []tls.Certificate{certificate}})
			}
			_, _ = conn.Read(make([]byte, 4096))
			fmt.Fprint(conn, "HTTP/1.1 200 OK\r\n"+response)
			if !reset {
				_ = conn.Close()
				return
			}
			time.Sleep(time.Second) // A reset discards what has not been read.
			if tcp, ok := raw.(*net.TCPConn); ok {
				_ = tcp.SetLinger(0)
			}
		}))
	}
	const doubt = "may have been cut off"
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	fmt.Fprint(packer, "all is well")
	packer.Close()

	cut := serve("http", "\r\nall is well", true)
	checktest.Once(t, "http", cut+noError).CannotTell()
	bastion.Once(t, "http", cut+noError).CannotTell(doubt, "Content-Length")
	bastion.Once(t, "http", serve("https", "\r\nall is well", true)+root.TLSBlock()+noError).CannotTell(doubt)

	whole := serve("http", "\r\nall is well", false)
	checktest.Once(t, "http", whole+noError).Holds()
	bastion.Once(t, "http", whole+`body { equals = "all is well" }`).CannotTell(doubt)
	bastion.Once(t, "http", whole+`max_response_time = "1m"`).CannotTell(doubt)
	bastion.Once(t, "http", whole+`body { contains = ["well"] }`).Holds()
	bastion.Once(t, "http", whole+`body { not_contains = ["well"] }`).Fails()
	bastion.Once(t, "http", whole).Holds()
	bastion.Once(t, "http", serve("https", "\r\nall is well", false)+root.TLSBlock()+noError).Holds()
	bastion.Once(t, "http", serve("http", "Content-Encoding: gzip\r\n\r\n"+packed.String(), false)+noError).Holds()
	bastion.Once(t, "http", serve("http", "Content-Encoding: gzip\r\n\r\n"+packed.String()[:packed.Len()-4], false)+noError).CannotTell()
	bastion.Once(t, "http", serve("http", "Content-Type: application/json\r\n\r\n{}", false)+noError).Holds()
	bastion.Once(t, "http", serve("http", "Content-Type: application/json\r\n\r\n{", false)+noError).CannotTell(doubt)
	bastion.Once(t, "http", serve("http", "Content-Type: application/x-ndjson\r\n\r\n{}\n", false)+noError).CannotTell(doubt)
	bastion.Once(t, "http", serve("http", "\r\n{}", false)+jsonBody("$.error", "exists = false")).Holds()
}

func TestABodyIsDecodedByWhatItDeclares(t *testing.T) {
	t.Parallel()
	const latin1, absent = "nicht verf\xfcgbar", `body { not_contains = ["verfügbar"] }`
	serve := func(contentType, body string) string {
		return at(checktest.ServeHTTP(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", contentType)
			fmt.Fprint(w, body)
		}).URL)
	}
	utf16 := "v\x00e\x00r\x00f\x00\xfc\x00g\x00b\x00a\x00r\x00"
	for _, page := range [][2]string{
		{"text/html; charset=ISO-8859-1", latin1},
		{`text/plain;Charset="windows-1252"`, latin1},
		{"text/html", `<meta charset="iso-8859-1">` + latin1},
		{"text/html", `<META http-equiv="Content-Type" content="text/html; charset=ISO-8859-15">` + latin1},
		{"application/xml", `<?xml version="1.0" encoding="ISO-8859-1"?>` + latin1},
		{"application/xml", `<?xml version="1.0" encoding="utf-16"?>verfügbar`},
		{"text/plain", "\xff\xfe" + utf16},
		{"text/plain; charset=utf-16le", utf16},
		{"text/plain; charset=iso-8859-1", "\xef\xbb\xbfverfügbar"},
		{"text/plain", "verfügbar"},
	} {
		url := serve(page[0], page[1])
		checktest.Once(t, "http", url+absent).Fails(`want no "verfügbar"`)
		checktest.Once(t, "http", url+`body { contains = ["verfügbar"] }`).Holds()
	}
	checktest.Once(t, "http", serve("text/plain; charset=Shift_JIS", "\x93\xfa\x96\x7b")+`body { equals = "日本" }`).Holds()
	checktest.Once(t, "http", serve("text/plain; charset=iso-8859-1", "gr\xfcn")+absent).Holds()
	checktest.Once(t, "http", serve("image/png; charset=binary", "\x89PNG\xff")+`body { contains = ["PNG"] }`).Holds()
	checktest.Once(t, "http", serve("text/plain; charset=ebcdic", "x")).Holds()

	checktest.Once(t, "http", serve("text/plain; charset=ebcdic", "x")+noError).CannotTell(`charset "ebcdic"`)
	checktest.Once(t, "http", serve("text/plain; charset=iso-2022-kr", "error")+noError).CannotTell("cannot be read")
	checktest.Once(t, "http", serve("text/plain; charset=Shift_JIS", "\x93")+noError).CannotTell("not valid")
	checktest.Once(t, "http", serve("text/plain", latin1)+absent).CannotTell("not UTF-8")
	checktest.Once(t, "http", serve("text/plain; charset=iso-8859-1", "verfügbar")+absent).CannotTell("read as UTF-8")
}

func TestStreamsAndLargeFiles(t *testing.T) {
	t.Parallel()
	server := checktest.ServeHTTP(t, func(w http.ResponseWriter, r *http.Request) {
		send := func(text string) bool {
			_, err := io.WriteString(w, text)
			return err == nil && http.NewResponseController(w).Flush() == nil
		}
		switch r.URL.Path {
		case "/file":
			for i := 0; i < 30 && send(strings.Repeat("x", 1<<20)); {
				i++
			}
			return
		case "/events":
			w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
			send("data: ready\n\n")
		case "/log":
			for send("line\n") {
				time.Sleep(100 * time.Millisecond)
			}
		case "/hung":
			send("<html>")
		}
		<-r.Context().Done()
	})
	get := func(path string, more ...string) checktest.Outcome {
		t.Helper()
		return checktest.Once(t, "http", at(server.URL+path)+lines(more...))
	}
	const brief = `attempt_timeout = "1500ms"`
	get("/file").Holds()
	get("/file", `max_response_time = "2m"`, checktest.Unhurried).Holds()
	get("/events").Holds()
	get("/events", `body { matches = ["^data: ready$"] }`).Holds()
	get("/events", noError, brief).CannotTell("no complete answer")
	get("/log").Holds()
	get("/hung", brief).CannotTell("no complete answer")
}

func TestRetriesDoNotFishForABackendWithoutTheError(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	var mended atomic.Bool
	server := checktest.ServeHTTP(t, func(w http.ResponseWriter, _ *http.Request) {
		if n := requests.Add(1); n%2 == 1 && (!mended.Load() || n == 1) {
			fmt.Fprint(w, "error")
		}
	})
	checktest.Run(t, "http", at(server.URL)+lines(noError, "max_attempts = 4")).Fails(`want no "error"`)
	requests.Store(0)
	mended.Store(true)
	checktest.Run(t, "http", at(server.URL)+noError).Holds()
}
