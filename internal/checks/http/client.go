package http

import (
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection/tlsclient"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/match"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/shell"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

const maxRedirects = 10

// send makes the request once. Only the gate retries: a retry hidden here would
// mask a service that flaps.
func (r httpRequest) send(ctx context.Context, at engine.Site) (*http.Response, error) {
	var body io.Reader
	if r.body != "" {
		body = strings.NewReader(r.body)
	}
	request, err := http.NewRequestWithContext(ctx, r.method, r.url.String(), body)
	if err != nil {
		return nil, err
	}
	client := retryablehttp.Client{
		HTTPClient:   &http.Client{Transport: httpExchange{r, ctx, at}, CheckRedirect: r.checkRedirect},
		CheckRetry:   func(context.Context, *http.Response, error) (bool, error) { return false, nil },
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
	}
	return client.Do(&retryablehttp.Request{Request: request})
}

func (r httpRequest) checkRedirect(_ *http.Request, via []*http.Request) error {
	switch {
	case !r.followRedirects:
		return http.ErrUseLastResponse
	case len(via) > maxRedirects:
		return fmt.Errorf("more than %d redirects", maxRedirects)
	}
	return nil
}

// httpExchange sends each request of an attempt on a connection of its own, and
// decides for each what it may carry. It speaks HTTP/1.1, since Go's HTTP/2
// client retries by itself.
type httpExchange struct {
	httpRequest
	attempt context.Context
	at      engine.Site
}

func (e httpExchange) RoundTrip(request *http.Request) (*http.Response, error) {
	hop, err := parseURL((&url.URL{Scheme: request.URL.Scheme, Host: request.URL.Host}).String())
	if err != nil {
		return nil, errors.New("redirected to something that is not an http or https URL")
	}
	// A server that is sent a Host header redirects to that name, and means itself.
	virtual, _ := transport.ParseAddress(e.headers.Get("Host"))
	sameHost := hop.address.Host == e.address.Host || hop.address.Host == virtual.Host
	sameOrigin := sameHost && hop.url.Scheme == e.url.Scheme && hop.address.Port == e.address.Port

	request = request.Clone(request.Context())
	// Starting afresh drops the Referer, which would carry the query's values.
	request.Header = http.Header{"User-Agent": {engine.UserAgent}}
	maps.Copy(request.Header, e.headers)
	security, to := tlsclient.Config{Roots: e.tls.Roots, Insecure: e.tls.Insecure}, hop.address
	request.Host = request.URL.Host
	if sameHost {
		security, to.Host = e.tls, e.at.Address.Host
	}
	if sameOrigin {
		maps.Copy(request.Header, e.secretHeaders)
		request.Host, to = cmp.Or(request.Header.Get("Host"), request.Host), e.at.Address
	}

	plan := dialPlan{from: e.at.Machine, to: to}
	if hop.url.Scheme == "https" {
		plan.security = security.For(hop.address.Host)
	}
	if e.useProxy {
		if plan.proxy, err = environmentProxy(request.URL); err != nil {
			return nil, errors.New("the proxy that the environment names is not a valid URL")
		}
	}
	return plan.exchange(e.attempt, request)
}

// readBody reads the whole body, since a response that breaks off is no pass.
// It keeps all of one that is examined, and of any other enough to store.
func readBody(response *http.Response, matcher *match.Matcher) (string, error) {
	var body io.Reader = response.Body
	switch encoding := strings.ToLower(strings.Join(response.Header.Values("Content-Encoding"), ", ")); {
	case encoding == "" || encoding == "identity" || response.Body == http.NoBody:
	case encoding == "gzip":
		unpacked, err := gzip.NewReader(body)
		if err != nil {
			return "", fmt.Errorf("not the gzip that it claims to be: %w", err)
		}
		body = unpacked
	case !matcher.Empty():
		return "", verdict.Advise("compressed with something other than gzip", "Leave Accept-Encoding out of headers.")
	}
	text := &shell.Capture{Limit: match.MaxText}
	if matcher.Empty() {
		text.Limit = 2 * engine.MaxStored
	}
	size, err := io.Copy(text, io.LimitReader(body, match.MaxText+1))
	if size > match.MaxText {
		return "", &verdict.Advice{Err: match.ErrTooLong, Hint: `For a large file, use method = "HEAD" or a Range header.`}
	}
	return text.Text(), err
}

// retryAfter returns the pause that a 429 or 503 response asks for.
func retryAfter(response *http.Response) time.Duration {
	return retryablehttp.DefaultBackoff(0, 0, 0, response)
}
