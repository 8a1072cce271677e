package transport

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/proxy"
)

var proxyPorts = map[string]string{"http": "80", "https": "443", "socks5": "1080", "socks5h": "1080"}

// ParseProxyURL reads a proxy's URL. Errors continue the argument's name.
func ParseProxyURL(text string) (*url.URL, error) {
	parsed, err := url.Parse(text)
	if err != nil || proxyPorts[parsed.Scheme] == "" || parsed.Hostname() == "" {
		return nil, errors.New(`must be a URL such as "socks5://proxy:1080" or "http://proxy:3128"`)
	}
	parsed.Host = net.JoinHostPort(parsed.Hostname(), cmp.Or(parsed.Port(), proxyPorts[parsed.Scheme]))
	return parsed, nil
}

// DialThrough connects from this machine, through a proxy from [ParseProxyURL].
func DialThrough(ctx context.Context, through *url.URL, to Address) (net.Conn, error) {
	if strings.HasPrefix(through.Scheme, "http") {
		return dialConnect(ctx, through, to)
	}
	dialer, err := proxy.FromURL(through, proxy.Direct)
	if err != nil {
		return nil, err
	}
	return dialer.(proxy.ContextDialer).DialContext(ctx, "tcp", to.String()) //nolint:forcetypeassert // The SOCKS dialer is one.
}

// DialProxy connects to an http or https proxy itself.
func DialProxy(ctx context.Context, through *url.URL) (net.Conn, error) {
	if through.Scheme == "https" {
		return new(tls.Dialer).DialContext(ctx, "tcp", through.Host)
	}
	return new(net.Dialer).DialContext(ctx, "tcp", through.Host)
}

func dialConnect(ctx context.Context, through *url.URL, to Address) (net.Conn, error) {
	conn, err := DialProxy(ctx, through)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()

	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: to.String()}, Host: to.String(), Header: http.Header{}}
	if through.User != nil {
		password, _ := through.User.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(through.User.Username()+":"+password)))
	}
	answer := bufio.NewReader(io.LimitReader(conn, 64<<10))
	if err = request.Write(conn); err == nil {
		err = readConnectAnswer(answer, request)
	}
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	greeting, _ := answer.Peek(answer.Buffered()) // The server speaks first.
	return prefixedConn{conn, io.MultiReader(strings.NewReader(string(greeting)), conn)}, nil
}

func readConnectAnswer(answer *bufio.Reader, request *http.Request) error {
	response, err := http.ReadResponse(answer, request) //nolint:bodyclose // The body is the tunnel.
	if err != nil {
		return err
	}
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("it answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return nil
}

// prefixedConn is a connection from which some bytes were read too early.
type prefixedConn struct {
	net.Conn
	reader io.Reader
}

func (c prefixedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }
