package http

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection/tlsclient"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

const maxRedirects = 10

// client makes one request and follows its redirects. It sends each on a connection
// of its own, and decides for each where it goes and what it may carry.
type client struct {
	*session
	request request
	sign    func(*http.Request) error // Nil for none.

	plan dialPlan // Of the latest connection.
	wire *wire
}

// fetch makes the request once. Only the gate retries: a retry hidden here would
// mask a service that flaps.
func (c *client) fetch(ctx context.Context, want expectation) (*response, error) {
	ctx, closeConnections := context.WithCancel(ctx)
	defer closeConnections()
	var content io.Reader
	if c.request.body != "" {
		content = strings.NewReader(c.request.body)
	}
	first, err := http.NewRequestWithContext(ctx, c.request.method, c.request.url.String(), content)
	if err != nil {
		return nil, err
	}
	once := retryablehttp.Client{
		HTTPClient:   &http.Client{Transport: c, CheckRedirect: c.checkRedirect},
		CheckRetry:   func(context.Context, *http.Response, error) (bool, error) { return false, nil },
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
	}
	began := time.Now()
	last, err := once.Do(&retryablehttp.Request{Request: first})
	if err != nil {
		return nil, err
	}
	defer func() { _ = last.Body.Close() }()

	answer := &response{status: last.StatusCode, header: last.Header, retryAfter: retryablehttp.DefaultBackoff(0, 0, 0, last)}
	if last.StatusCode/100 == 3 {
		answer.redirect, _ = last.Location() // One that is missing or broken is not shown.
	}
	if answer.body, err = readBody(last, want, c.wire); err != nil {
		answer.bodyErr = transport.Plain(ctx, err)
	}
	answer.took = c.dialTime + time.Since(began)
	return answer, nil
}

func (c *client) checkRedirect(_ *http.Request, via []*http.Request) error {
	switch {
	case !c.request.followRedirects:
		return http.ErrUseLastResponse
	case len(via) > maxRedirects:
		return fmt.Errorf("more than %d redirects", maxRedirects)
	}
	return nil
}

func (c *client) RoundTrip(next *http.Request) (*http.Response, error) {
	hop, err := parseURL((&url.URL{Scheme: next.URL.Scheme, Host: next.URL.Host}).String())
	if err != nil {
		return nil, errors.New("redirected to something that is not an http or https URL")
	}
	if c.plan, err = c.planFor(hop); err != nil {
		return nil, err
	}
	next = next.Clone(next.Context())
	if err := c.setHeaders(next, c.request.sameOrigin(hop)); err != nil {
		return nil, err
	}
	// Cookies belong to the name that the server is told.
	site := &url.URL{Scheme: next.URL.Scheme, Host: next.Host, Path: next.URL.Path}
	c.addCookies(next, site)
	if c.request.webSocket {
		offerWebSocket(next.Header)
	}

	c.wire = new(wire)
	answer, err := c.plan.exchange(next, c.wire)
	if err != nil {
		return nil, err
	}
	if cookies := answer.Cookies(); len(cookies) > 0 {
		c.cookies = append(c.cookies, receivedCookies{site, cookies})
	}
	if c.request.webSocket && answer.StatusCode == http.StatusSwitchingProtocols {
		if err := verifyWebSocket(next.Header, answer.Header); err != nil {
			_ = answer.Body.Close()
			return nil, err
		}
	}
	return answer, nil
}

// setHeaders starts afresh, which drops the Referer: it would carry the query's values.
func (c *client) setHeaders(next *http.Request, sameOrigin bool) error {
	hasBody := next.Body != nil && next.Body != http.NoBody
	next.Header, next.Host = http.Header{"User-Agent": {engine.UserAgent}, "Accept": {"*/*"}}, next.URL.Host
	if contentType := c.request.bodyFormat.contentType(); hasBody && contentType != "" {
		next.Header.Set("Content-Type", contentType)
	}
	maps.Copy(next.Header, c.request.headers.Clone())
	if !sameOrigin {
		if hasBody && c.request.secretBody || c.repeatsCapturedValue(next.URL) {
			return verdict.Advise("redirected to another origin, to which a secret body or a captured value is never sent",
				"If that server should get it, put its address in url.")
		}
		return nil
	}
	maps.Copy(next.Header, c.request.secretHeaders.Clone())
	next.Host = cmp.Or(next.Header.Get("Host"), next.Host)
	if c.sign != nil {
		return c.sign(next)
	}
	return nil
}

func (c *client) repeatsCapturedValue(to *url.URL) bool {
	written := strings.Join(append(spellings(to.RawQuery), to.Host, to.Path), "\n")
	return slices.ContainsFunc(c.request.filledIn, func(value string) bool {
		return len(value) >= minMasked && (strings.Contains(written, value) || strings.Contains(written, queryEscape(value)))
	})
}

func (c *client) addCookies(next *http.Request, site *url.URL) {
	for _, cookie := range c.cookiesFor(site) {
		if _, err := next.Cookie(cookie.Name); err == nil {
			continue // The user's own comes first.
		}
		next.AddCookie(cookie)
		if worthMasking(cookie.Name, cookie.Value) {
			c.conceal(cookie.Value)
		}
	}
}

// planFor says how to reach a URL. The check's own origin is always its target.
func (c *client) planFor(hop location) (plan dialPlan, err error) {
	own := &c.check.request
	plan = dialPlan{from: c.at.Machine, network: "tcp", to: hop.address, version: c.request.version}
	plan.offersVersion2 = plan.version != version1 && !c.request.needsVersion1()
	replaced := c.check.hostReplaced
	switch {
	case own.sameOrigin(hop) && c.check.socket != "":
		plan.network, plan.to = "unix", transport.Address{Host: c.check.socket}
	case own.sameOrigin(hop):
		plan.to = c.at.Address
	case own.sameHost(hop) && own.sameOrigin(c.request.location):
		plan.to.Host = c.at.Address.Host // As from http to https.
	default:
		replaced = false
	}
	if hop.url.Scheme == "https" {
		plan.security, plan.serverName = new(c.securityFor(hop)), hop.address.Host
	}
	if c.at.Machine.Abilities().Local && !replaced && !c.check.onHost {
		plan.proxy, err = environmentProxy(&hop.url)
	}
	return plan, err
}

// securityFor returns the request's own tls block, or else the check's. Its name and
// client certificate are only for the host that it was written for.
func (c *client) securityFor(hop location) tlsclient.Config {
	owner := &c.request
	if owner.tls == nil {
		owner = &c.check.request
	}
	switch {
	case owner.tls == nil:
		return tlsclient.Config{}
	case owner.sameHost(hop):
		return *owner.tls
	}
	security := owner.tls.ForOtherHosts()
	// A step's password does not go unverified because the check's own server does.
	security.Insecure = security.Insecure && c.request.tls != nil
	return security
}
