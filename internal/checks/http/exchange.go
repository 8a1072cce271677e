package http

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection/tlsclient"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

const maxHeaderBytes = 1 << 20

// dialPlan is how one request reaches its server.
type dialPlan struct {
	from           transport.Dialer
	network        string
	to             transport.Address
	proxy          *url.URL          // Nil for none.
	security       *tlsclient.Config // Nil for none.
	serverName     string
	version        string // The one that must be used, if any.
	offersVersion2 bool
}

func environmentProxy(requested *url.URL) (*url.URL, error) {
	proxy, err := httpproxy.FromEnvironment().ProxyFunc()(requested)
	if proxy != nil {
		proxy, err = transport.ParseProxyURL(proxy.String())
	}
	if err != nil {
		return nil, verdict.GiveUp("the proxy that the environment names is not a valid URL", proxyHint)
	}
	return proxy, nil
}

const proxyHint = "The proxy comes from HTTPS_PROXY or HTTP_PROXY. NO_PROXY exempts a host."

func (p dialPlan) logsInToProxy() bool { return p.proxy != nil && p.proxy.User != nil }

// exchange sends a request on a connection of its own, which closes when the
// request's context ends.
func (p dialPlan) exchange(request *http.Request, w *wire) (*http.Response, error) {
	ctx := request.Context()
	conn, version, err := p.connect(ctx, w)
	switch {
	case err != nil:
		return nil, p.explain(ctx, err)
	case p.version == version2 && version != version2:
		return nil, p.wrongVersion(version)
	}
	w.Conn = conn
	response, err := p.roundTrip(request, w, version)
	if err != nil {
		if spoken := w.spokenVersion(); spoken != "" && spoken != version {
			return nil, p.wrongVersion(spoken)
		}
		// With TLS 1.3, a client certificate is refused only now, and HTTP/2 words that in its own way.
		if alert := w.readFailure(); alert != nil && tlsclient.IsFailure(alert) {
			err = alert
		}
		return nil, p.explain(ctx, err)
	}
	heard := w.stopRecording()
	switch {
	case version == version2:
	case p.version == version1 && response.ProtoMinor != 1:
		err = p.wrongVersion(strings.TrimPrefix(response.Proto, "HTTP/"))
	default:
		response.Header, err = headerAsSent(heard, response.StatusCode)
	}
	if err != nil {
		_ = response.Body.Close()
		return nil, err
	}
	return response, nil
}

// roundTrip speaks on a connection that is ready. It does without Go's pool, which retries by itself.
func (p dialPlan) roundTrip(request *http.Request, conn net.Conn, version string) (*http.Response, error) {
	client := &http.Transport{
		DialContext:       func(context.Context, string, string) (net.Conn, error) { return conn, nil },
		DisableKeepAlives: true, MaxResponseHeaderBytes: maxHeaderBytes, Protocols: new(http.Protocols),
		DisableCompression: true, // It would hide Content-Encoding and Content-Length from header blocks.
	}
	client.Protocols.SetHTTP1(version == version1)
	client.Protocols.SetUnencryptedHTTP2(version == version2)
	if p.handsOver() {
		client.Proxy = http.ProxyURL(&url.URL{Scheme: "http", User: p.proxy.User, Host: p.proxy.Host})
	}
	speaker, err := client.NewClientConn(request.Context(), "http", "connected:80")
	if err != nil {
		return nil, err
	}
	context.AfterFunc(request.Context(), func() { _ = speaker.Close() })
	return speaker.RoundTrip(request)
}

func (p dialPlan) wrongVersion(spoken string) error {
	if p.version == "" {
		return verdict.GiveUp("the port speaks only HTTP/2", `Set http_version = "2".`)
	}
	return &protocolError{verdict.Judge("HTTP version", false, p.version, spoken)}
}

// handsOver reports whether a proxy is given the request itself, and not asked for a tunnel.
func (p dialPlan) handsOver() bool {
	return p.proxy != nil && p.security == nil && p.version != version2 && strings.HasPrefix(p.proxy.Scheme, "http")
}

// connect returns the connection on which HTTP is spoken, and the version. It closes when ctx ends.
func (p dialPlan) connect(ctx context.Context, w *wire) (_ net.Conn, version string, err error) {
	var conn net.Conn
	switch {
	case p.proxy == nil:
		conn, err = p.from.Dial(ctx, p.network, p.to)
	case p.handsOver():
		conn, err = transport.DialProxy(ctx, p.proxy)
	default:
		conn, err = transport.DialThrough(ctx, p.proxy, p.to)
	}
	if err != nil {
		return nil, "", err
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	// A proxy, like a bastion, may pass a reset on as an orderly end.
	watched := w.watchEnd(conn, p.proxy == nil && p.from.Abilities().SeesResets, p.security != nil)
	switch {
	case p.security != nil:
		return p.secure(ctx, watched)
	case p.version == version2:
		return watched, version2, nil
	}
	return watched, version1, nil
}

func (p dialPlan) secure(ctx context.Context, conn net.Conn) (_ net.Conn, version string, err error) {
	config := p.security.For(p.serverName)
	config.NextProtos = []string{"http/1.1"}
	if p.offersVersion2 {
		config.NextProtos = []string{"h2", "http/1.1"}
	}
	secured := tls.Client(conn, config)
	if err := secured.HandshakeContext(ctx); err != nil {
		return nil, "", p.security.Explain(p.serverName, err)
	}
	if secured.ConnectionState().NegotiatedProtocol == "h2" {
		return secured, version2, nil
	}
	return secured, version1, nil
}

func (p dialPlan) explain(ctx context.Context, err error) error {
	if p.proxy == nil || tlsclient.IsFailure(err) {
		return err
	}
	return &verdict.Advice{
		Err:    fmt.Errorf("through proxy %s: %w", p.proxy.Host, transport.Plain(ctx, err)),
		Hint:   proxyHint,
		Denied: p.logsInToProxy() && (strings.Contains(err.Error(), "answered 407") || strings.Contains(err.Error(), "authentication failed")),
	}
}
