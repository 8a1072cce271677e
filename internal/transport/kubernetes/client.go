package kubernetes

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

const (
	maxRequests = 32 // Under way at once, besides watches and port-forwards.
	maxResponse = 128 << 20
	// maxThrottled bounds the pause that a 429 may ask for.
	maxThrottled = 30 * time.Second
)

// Access is what a run gives a client.
type Access struct {
	// Connect returns the machine from which the API server is dialled.
	Connect func(context.Context) (transport.Machine, error)
	// Direct says that this is the machine that runs Terraform, so that its proxy variables apply.
	Direct  bool
	Conceal func(secrets ...string)
}

// Client talks to one API server for one run. It is safe for concurrent use. Its errors are fit for messages.
type Client struct {
	cluster   Cluster
	access    Access
	lifetime  context.Context
	end       context.CancelFunc
	requests  *semaphore.Weighted
	concealed sync.Map

	mu         sync.Mutex
	endpoint   *endpoint // Nil if the cluster's files must be read again.
	quietUntil time.Time
	clockAhead time.Duration
}

// NewClient returns a client, which does nothing until it is asked to. It must be closed.
func NewClient(cluster Cluster, access Access) *Client {
	c := &Client{cluster: cluster, access: access, requests: semaphore.NewWeighted(maxRequests)}
	c.lifetime, c.end = context.WithCancel(context.Background())
	return c
}

// Close ends all connections, watches and plugins.
func (c *Client) Close() { c.end() }

// Now returns the API server's time, with which the cluster's timestamps are compared.
func (c *Client) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return time.Now().Add(c.clockAhead)
}

type request struct {
	path    string
	query   url.Values
	header  http.Header
	upgrade bool
}

var errNotAPI = verdict.Advise("the answer is not one of a Kubernetes API server", "Check the cluster's address, and any proxy in front of it.")

// getJSON decodes the answer to a request.
func getJSON[T any](ctx context.Context, c *Client, r request) (answer T, err error) {
	body, err := c.get(ctx, r)
	if err == nil && json.Unmarshal(body, &answer) != nil {
		err = errNotAPI
	}
	return answer, err
}

func (c *Client) get(ctx context.Context, r request) ([]byte, error) {
	if c.requests.Acquire(ctx, 1) != nil {
		return nil, errors.New("the API server did not answer in time")
	}
	defer c.requests.Release(1)
	response, err := c.open(ctx, r)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxResponse+1))
	switch {
	case err != nil:
		return nil, connectionError(ctx, err)
	case len(body) > maxResponse:
		return nil, verdict.GiveUp("the API server sent more than the 128 MiB that can be examined", "Select fewer objects.")
	}
	return body, nil
}

// open returns a successful response. It asks again only if the API server turned the request
// away unseen: with 429, or because a plugin's credential has run out.
func (c *Client) open(ctx context.Context, r request) (*http.Response, error) {
	for renewed := false; ; {
		if err := c.awaitTurn(ctx); err != nil {
			return nil, err
		}
		response, used, err := c.send(ctx, r)
		if err != nil {
			return nil, err
		}
		if used != nil && response.StatusCode != http.StatusUnauthorized {
			used.accepted.Store(true)
		}
		if response.StatusCode == http.StatusOK && !r.upgrade || response.StatusCode == http.StatusSwitchingProtocols && r.upgrade {
			return response, nil
		}
		refusal := readRefusal(response)
		switch response.StatusCode {
		case http.StatusTooManyRequests:
			c.throttle(response.Header.Get("Retry-After"))
			continue
		case http.StatusUnauthorized:
			c.forgetEndpoint()
			if used != nil {
				if used.refused.Store(true); used.accepted.Load() && !renewed {
					renewed = true
					continue
				}
			}
		}
		return nil, refusal.advise()
	}
}

func (c *Client) throttle(retryAfter string) {
	seconds, _ := strconv.Atoi(retryAfter)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.quietUntil = time.Now().Add(time.Duration(min(max(seconds, 1), int(maxThrottled.Seconds()))) * time.Second)
}

func (c *Client) awaitTurn(ctx context.Context) error {
	c.mu.Lock()
	until := c.quietUntil
	c.mu.Unlock()
	wait := time.Until(until)
	if deadline, bounded := ctx.Deadline(); wait <= 0 || (!bounded || until.Before(deadline)) && transport.Sleep(ctx, wait) {
		return nil
	}
	return &verdict.Advice{Err: errors.New("the API server has too many requests (429), and asks for a pause"), RetryAfter: time.Until(until)}
}

// send makes a request once. It also returns the plugin's credential, if one was used.
func (c *Client) send(ctx context.Context, r request) (_ *http.Response, used *credential, err error) {
	to, err := c.currentEndpoint()
	if err != nil {
		return nil, nil, err
	}
	address := to.url.JoinPath(r.path)
	address.RawQuery = r.query.Encode()
	method, via := http.MethodGet, to.requests
	if r.upgrade {
		method, via = http.MethodPost, to.upgrades
	}
	var connected atomic.Bool
	traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	message, err := http.NewRequestWithContext(traced, method, address.String(), nil)
	if err != nil {
		return nil, nil, err
	}
	message.Header.Set("Accept", "application/json, */*")
	maps.Copy(message.Header, r.header)
	if to.plugin != nil {
		if used, err = c.cluster.Credentials.get(ctx, c.lifetime, to.plugin); err != nil {
			return nil, nil, err
		}
		if used.token != "" {
			message.Header.Set("Authorization", "Bearer "+used.token)
		}
		if used.certificate != nil {
			c.concealOnce(used.key)
			to.certificate.Store(used.certificate)
		}
	}

	response, err := via.RoundTrip(message)
	switch {
	case err == nil:
		c.setClock(response.Header.Get("Date"))
		return response, used, nil
	case ctx.Err() != nil && !connected.Load():
		err = transport.ErrNoAnswer
	case ctx.Err() != nil:
		return nil, nil, connectionError(ctx, err)
	}
	c.forgetEndpoint()
	return nil, nil, connectionError(ctx, err)
}

// setClock keeps to this machine's clock, which is finer, unless the server's date shows it to be wrong.
func (c *Client) setClock(date string) {
	sent, err := http.ParseTime(date)
	if err != nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if ahead := time.Until(sent); ahead > c.clockAhead || ahead < c.clockAhead-2*time.Second {
		c.clockAhead = ahead
	}
}

func (c *Client) currentEndpoint() (_ *endpoint, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.endpoint == nil {
		c.endpoint, err = c.newEndpoint()
	}
	return c.endpoint, err
}

// forgetEndpoint has the cluster's files read again, since a cluster that is being made may rewrite them.
func (c *Client) forgetEndpoint() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.endpoint != nil {
		c.endpoint.shared.CloseIdleConnections()
		c.endpoint = nil
	}
}

// CheckReady returns nil if the API server says that it is ready. Anybody may ask that.
func (c *Client) CheckReady(ctx context.Context) error {
	body, err := c.get(ctx, request{path: "/readyz"})
	if err == nil && string(body) != "ok" {
		return errNotAPI
	}
	return err
}

// CheckLogin returns nil if the API server answers a question that every user may ask, but no stranger.
func (c *Client) CheckLogin(ctx context.Context) error {
	answer, err := getJSON[struct{ Kind string }](ctx, c, request{path: "/api"})
	if err == nil && answer.Kind != "APIVersions" {
		return errNotAPI
	}
	return err
}

// Log returns the last lines of a container's log, or of its previous run's.
func (c *Client) Log(ctx context.Context, pod *Object, container string, previous bool) (string, error) {
	body, err := c.get(ctx, request{
		path:  Pods.path(pod.Metadata.Namespace, pod.Metadata.Name, "log"),
		query: url.Values{"container": {container}, "previous": {fmt.Sprint(previous)}, "tailLines": {"10"}},
	})
	return string(body), err
}
