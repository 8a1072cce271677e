package http

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/textproto"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection/tlsclient"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// dialPlan is how one request reaches its server.
type dialPlan struct {
	from     transport.Dialer
	to       transport.Address
	proxy    *url.URL    // Nil for none.
	security *tls.Config // Nil for none.
}

func environmentProxy(requested *url.URL) (*url.URL, error) {
	proxy, err := httpproxy.FromEnvironment().ProxyFunc()(requested)
	if proxy == nil {
		return nil, err
	}
	return transport.ParseProxyURL(proxy.String())
}

// exchange sends a request on a connection of its own. The response has its
// headers as they were sent: Go's client takes out some that it acts on, and
// makes up a Cache-Control from Pragma.
func (p dialPlan) exchange(ctx context.Context, request *http.Request) (*http.Response, error) {
	heard := &overheardConn{}
	dial := func(context.Context, string, string) (_ net.Conn, err error) {
		if heard.Conn, err = p.connect(ctx); err != nil {
			return nil, err
		}
		return heard, nil
	}
	// Go's own compression would hide Content-Encoding and Content-Length from header blocks.
	client := &http.Transport{DialContext: dial, DialTLSContext: dial, DisableKeepAlives: true, DisableCompression: true, MaxResponseHeaderBytes: 1 << 20}
	if p.handsOver() {
		client.Proxy = http.ProxyURL(p.proxy)
	}
	response, err := client.RoundTrip(request)
	if err != nil {
		return nil, p.explain(ctx, err)
	}
	if response.Header, err = heard.header(response.StatusCode); err != nil {
		_ = response.Body.Close()
		return nil, err
	}
	return response, nil
}

// handsOver reports whether a proxy is given the request itself, and not asked for a tunnel.
func (p dialPlan) handsOver() bool {
	return p.proxy != nil && p.security == nil && strings.HasPrefix(p.proxy.Scheme, "http")
}

// connect returns the connection on which HTTP is spoken. It closes when ctx ends.
func (p dialPlan) connect(ctx context.Context) (_ net.Conn, err error) {
	var conn net.Conn
	switch {
	case p.proxy == nil:
		conn, err = p.from.Dial(ctx, "tcp", p.to)
	case p.handsOver():
		conn, err = transport.DialProxy(ctx, p.proxy)
	default:
		conn, err = transport.DialThrough(ctx, p.proxy, p.to)
	}
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	if p.security == nil {
		return conn, nil
	}
	secured := tls.Client(conn, p.security)
	return secured, secured.HandshakeContext(ctx)
}

func (p dialPlan) explain(ctx context.Context, err error) error {
	if _, isTLS := tlsclient.Failure(err); isTLS || p.proxy == nil {
		return err
	}
	return &verdict.Advice{
		Err:  fmt.Errorf("through proxy %s: %w", p.proxy.Host, transport.Plain(ctx, err)),
		Hint: "The proxy comes from HTTPS_PROXY or HTTP_PROXY. NO_PROXY exempts a host.",
	}
}

// overheardConn keeps what is read from it until header is called.
type overheardConn struct {
	net.Conn
	beginning bytes.Buffer
	done      bool
}

func (c *overheardConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if !c.done {
		c.beginning.Write(p[:n])
	}
	return n, err
}

// header returns that of the response with a status, after any interim ones.
func (c *overheardConn) header(status int) (http.Header, error) {
	c.done = true
	for reader := textproto.NewReader(bufio.NewReader(&c.beginning)); ; {
		line, _ := reader.ReadLine() // At the end, the next read fails too.
		header, err := reader.ReadMIMEHeader()
		if words := strings.Fields(line); err != nil || len(words) > 1 && words[1] == fmt.Sprintf("%03d", status) {
			return http.Header(header), err
		}
	}
}
