package kubernetes

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/moby/spdystream"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

var errTunnelLost = errors.New("the port-forward was cut off")

// tunnel is one port-forward to a pod, which carries any number of connections.
//
// Each is a pair of streams. The node accepts them before it dials, and says nothing of a
// dial that succeeds. When the connection is over, it gives any error on the second stream.
type tunnel struct {
	wire   io.Closer
	spdy   *spdystream.Connection
	pinger sync.Mutex // The library's pings must not overlap.

	mu      sync.Mutex
	opened  int
	open    int
	retired bool
}

// upgraded is enough of a net.Conn for spdystream, which sets no deadlines and asks for no addresses.
type upgraded struct {
	net.Conn
	body io.ReadWriteCloser
}

func (u upgraded) Read(p []byte) (int, error)  { return u.body.Read(p) }
func (u upgraded) Write(p []byte) (int, error) { return u.body.Write(p) }
func (u upgraded) Close() error                { return u.body.Close() }

func (c *Client) openTunnel(ctx context.Context, pod *Object) (*tunnel, error) {
	response, err := c.open(ctx, request{
		path: Pods.path(pod.Metadata.Namespace, pod.Metadata.Name, "portforward"), upgrade: true,
		header: http.Header{"Connection": {"Upgrade"}, "Upgrade": {"SPDY/3.1"}, "X-Stream-Protocol-Version": {"portforward.k8s.io"}},
	})
	if err != nil {
		return nil, err
	}
	body, ok := response.Body.(io.ReadWriteCloser)
	if !ok {
		return nil, errors.Join(errNotAPI, response.Body.Close())
	}
	spdy, err := spdystream.NewConnection(upgraded{body: body}, false)
	if err != nil {
		return nil, errors.Join(err, body.Close())
	}
	go func() {
		spdy.Serve(spdystream.NoOpStreamHandler)
		_ = body.Close()
	}()
	return &tunnel{wire: body, spdy: spdy}, nil
}

// usable reports whether the tunnel can take another connection.
func (t *tunnel) usable() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	select {
	case <-t.spdy.CloseChan():
		return false
	default:
		return !t.retired
	}
}

// retire closes the tunnel once its connections have ended.
func (t *tunnel) retire() { t.count(0, true) }

// count notes that connections began or ended, and returns a number that no earlier call did.
func (t *tunnel) count(change int, retire bool) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.opened++
	t.open += change
	if t.retired = t.retired || retire; t.retired && t.open == 0 {
		go t.wire.Close() // TLS would wait to say goodbye on a connection that has stalled.
	}
	return t.opened
}

// within returns the result of a call to spdystream, which takes no context.
func (t *tunnel) within(ctx context.Context, call func() error) error {
	result := make(chan error, 1)
	go func() { result <- call() }()
	select {
	case err := <-result:
		if err == nil {
			return nil
		}
	case <-t.spdy.CloseChan():
	case <-ctx.Done():
		t.retire()
		return errors.New("the port-forward does not answer")
	}
	t.retire()
	return errTunnelLost
}

func (t *tunnel) ping(ctx context.Context) error {
	return t.within(ctx, func() error {
		t.pinger.Lock()
		defer t.pinger.Unlock()
		_, err := t.spdy.Ping()
		return err
	})
}

// forwarded is one connection to a port of the pod.
type forwarded struct {
	tunnel       *tunnel
	data, errors *spdystream.Stream
	answered     atomic.Bool // The port has sent something.
	closed       atomic.Bool

	ended chan struct{}
	err   error // Once ended is closed: nil if the port had accepted the connection.
}

func (t *tunnel) dial(ctx context.Context, port int) (*forwarded, error) {
	f := &forwarded{tunnel: t, ended: make(chan struct{})}
	id := strconv.Itoa(t.count(1, false))
	create := func(streamType string) (*spdystream.Stream, error) {
		return t.spdy.CreateStream(http.Header{"Streamtype": {streamType}, "Port": {strconv.Itoa(port)}, "Requestid": {id}}, nil, false)
	}
	err := t.within(ctx, func() (err error) {
		if f.errors, err = create("error"); err != nil {
			return err
		}
		if f.data, err = create("data"); err != nil {
			return err
		}
		return errors.Join(f.errors.WaitTimeout(dialTimeout), f.data.WaitTimeout(time.Second))
	})
	if err != nil {
		t.count(-1, true)
		return nil, err
	}
	go f.awaitEnd(ctx)
	return f, nil
}

func (f *forwarded) awaitEnd(ctx context.Context) {
	defer close(f.ended)
	message, _ := io.ReadAll(io.LimitReader(f.errors, 16<<10))
	said := strings.ToLower(string(message))
	switch {
	case said == "" && f.closed.Load():
		f.err = net.ErrClosed
		return
	case said == "":
		f.err = f.tunnel.ping(ctx) // A lost tunnel ends its streams in just the same way.
		return
	case strings.Contains(said, "connection refused"):
		f.err = &verdict.Advice{Err: transport.ErrRefused, Hint: "A port-forward dials localhost in the pod, so the server must listen there too."}
	case strings.Contains(said, "connection reset by peer"), strings.Contains(said, "broken pipe"):
	default:
		f.err = errors.New("the node could not forward the port: " + QuoteMessage(string(message)))
	}
	f.tunnel.retire() // Bytes that the node never took would block the tunnel for good.
}

// Read gives io.EOF only once f.err is set.
func (f *forwarded) Read(p []byte) (int, error) {
	n, err := f.data.Read(p)
	if err != nil {
		<-f.ended
		return n, err
	}
	f.answered.Store(true)
	return n, nil
}

func (f *forwarded) Write(p []byte) (int, error) { return f.data.Write(p) }

func (f *forwarded) Close() error {
	if !f.closed.Swap(true) {
		go func() { _ = errors.Join(f.data.Reset(), f.errors.Reset()) }()
		f.tunnel.count(-1, !f.answered.Load())
	}
	return nil
}

// confirm returns nil if the port accepted the connection. It hangs up, so that the node has to tell.
func (f *forwarded) confirm(ctx context.Context) error {
	read := make(chan error, 1)
	go func() {
		_ = f.data.Close() // If the stream is already over, the read tells how.
		_, err := f.Read(make([]byte, 1))
		if err != nil {
			err = f.err
		}
		read <- err
	}()
	select {
	case err := <-read:
		f.answered.Store(err == nil)
		return err
	case <-ctx.Done():
		return transport.ErrNoAnswer
	}
}

// forwardedConn adds deadlines, and gives the node's error in place of the end of the stream.
type forwardedConn struct {
	net.Conn
	streams *forwarded
}

func (c forwardedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	return n, c.explain(err)
}

func (c forwardedConn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	return n, c.explain(err)
}

func (c forwardedConn) explain(err error) error {
	select {
	case <-c.streams.ended:
		if err != nil && c.streams.err != nil {
			return c.streams.err
		}
	default:
	}
	return err
}
