package transport

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"
)

func TestWithDeadlinesCarriesEveryByte(t *testing.T) {
	sent := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(sent)
	conn := WithDeadlines(iotest.DataErrReader(bytes.NewReader(sent)), nopCloser{io.Discard})
	defer conn.Close()
	if got, err := io.ReadAll(conn); err != nil || !bytes.Equal(got, sent) {
		t.Errorf("got %d bytes, %v", len(got), err)
	}
}

func TestSingleConnIsDialledOnceAndReadOnlySoFar(t *testing.T) {
	conn := NewSingleConn(WithDeadlines(rand.NewChaCha8([32]byte{}), nopCloser{io.Discard}))
	defer conn.Close()
	_, first := conn.Dial(t.Context(), "", "")
	if _, second := conn.Dial(t.Context(), "", ""); first != nil || second == nil {
		t.Error(first, second)
	}
	if n, err := io.Copy(io.Discard, conn); n > maxSingleConnBytes || !errors.Is(err, ErrFlood) || !errors.Is(conn.Failure(), ErrFlood) {
		t.Errorf("read %d bytes, %v", n, err)
	}
}

func TestAnHTTPProxyLosesNoneOfTheGreeting(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			if request, err := http.ReadRequest(bufio.NewReader(conn)); err == nil && request.Header.Get("Proxy-Authorization") == "Basic bWU6cHc=" {
				fmt.Fprint(conn, "HTTP/1.1 200 OK\r\n\r\nthis is ", request.Host)
			} else {
				fmt.Fprint(conn, "HTTP/1.1 407 Who\r\n\r\n")
			}
			_ = conn.Close()
		}
	}()
	for user, want := range map[string]string{"me:pw@": "this is [fd00::1]:22", "": "it answered 407"} {
		through, err := ParseProxyURL("http://" + user + listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		var said []byte
		conn, err := DialThrough(t.Context(), through, Address{Host: "fd00::1", Port: 22})
		if err == nil {
			said, err = io.ReadAll(conn)
			_ = conn.Close()
		}
		if !strings.Contains(fmt.Sprint(string(said), err), want) {
			t.Errorf("want %q, got %q, %v", want, said, err)
		}
	}
	if _, err := ParseProxyURL("proxy:3128"); err == nil {
		t.Error("a proxy needs a scheme")
	}
}
