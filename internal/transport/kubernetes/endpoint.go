package kubernetes

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

const (
	userAgent   = "terraform-provider-validate"
	dialTimeout = 30 * time.Second
	// pingAfter is the silence after which a connection is asked whether it is alive.
	pingAfter = 3 * time.Second
)

// endpoint is the API server as the cluster's files described it at one time.
type endpoint struct {
	url         *url.URL
	plugin      *rest.Config // Nil unless credentials come from its ExecProvider.
	certificate atomic.Pointer[tls.Certificate]
	shared      *http.Transport
	requests    http.RoundTripper
	upgrades    http.RoundTripper // Only HTTP/1.1 can switch protocols.
}

func (c *Client) newEndpoint() (*endpoint, error) {
	config, err := c.cluster.load()
	if err != nil {
		return nil, err
	}
	e := &endpoint{}
	if config.BearerToken+config.BearerTokenFile+config.KeyFile+string(config.KeyData) == "" && config.ExecProvider != nil {
		e.plugin = rest.CopyConfig(config)
	}
	config.ExecProvider, config.UserAgent = nil, userAgent
	c.concealOnce(config.Password)
	c.concealOnce(string(config.KeyData))

	if e.url, _, err = rest.DefaultServerUrlFor(config); err != nil {
		return nil, verdict.GiveUp("the API server's address is not a valid URL", "")
	}
	if e.url.Scheme != "https" && (e.plugin != nil || config.BearerToken+config.BearerTokenFile+config.Password != "") {
		return nil, verdict.GiveUp("the API server's address is not https, so credentials would be sent unencrypted", "")
	}
	security, err := rest.TLSConfigFor(config)
	if err != nil {
		return nil, verdict.GiveUp("the cluster's certificates cannot be used: "+err.Error(), "")
	}
	if security == nil {
		security = &tls.Config{}
	}
	if e.plugin != nil {
		e.certificate.Store(&tls.Certificate{})
		security.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return e.certificate.Load(), nil }
	}
	if config.Proxy == nil && c.access.Direct {
		config.Proxy = http.ProxyFromEnvironment
	}
	upgrading := &http.Transport{DialContext: c.dial, Proxy: config.Proxy, TLSClientConfig: security.Clone(), TLSHandshakeTimeout: dialTimeout}
	e.shared = &http.Transport{
		DialContext: c.dial, Proxy: config.Proxy, TLSClientConfig: security, TLSHandshakeTimeout: dialTimeout, MaxIdleConnsPerHost: maxRequests,
		IdleConnTimeout: time.Minute, ForceAttemptHTTP2: true, HTTP2: &http.HTTP2Config{SendPingTimeout: pingAfter, PingTimeout: 2 * pingAfter},
	}
	if e.requests, err = rest.HTTPWrappersForConfig(config, concealing{e.shared, c}); err != nil {
		return nil, verdict.GiveUp("the cluster's credentials cannot be used: "+err.Error(), "")
	}
	e.upgrades, err = rest.HTTPWrappersForConfig(config, concealing{upgrading, c})
	return e, err
}

// concealing has every token masked before it is first sent, whether it came from a plugin or from a file that changes.
type concealing struct {
	next   http.RoundTripper
	client *Client
}

func (c concealing) RoundTrip(request *http.Request) (*http.Response, error) {
	_, secret, _ := strings.Cut(request.Header.Get("Authorization"), " ")
	c.client.concealOnce(secret)
	return c.next.RoundTrip(request)
}

func (c *Client) concealOnce(secret string) {
	if _, known := c.concealed.Load(secret); !known && secret != "" {
		c.access.Conceal(secret)
		c.concealed.Store(secret, true)
	}
}

// dial makes a connection that outlives the request that asked for it, but not the client.
func (c *Client) dial(_ context.Context, _, address string) (net.Conn, error) {
	to, err := transport.ParseAddress(address)
	if err != nil {
		return nil, verdict.GiveUp("the API server's address "+err.Error(), "")
	}
	ctx, cancel := context.WithCancel(c.lifetime)
	defer time.AfterFunc(dialTimeout, cancel).Stop()
	from, err := c.access.Connect(ctx)
	if err != nil {
		cancel()
		return nil, err
	}
	context.AfterFunc(ctx, from.Release)
	conn, err := from.Dial(ctx, "tcp", to)
	if err != nil {
		cancel()
		return nil, err
	}
	return releasingConn{conn, cancel}, nil
}

// releasingConn lets go of the bastions when it is closed.
type releasingConn struct {
	net.Conn
	release context.CancelFunc
}

func (c releasingConn) Close() error {
	defer c.release()
	return c.Conn.Close()
}
