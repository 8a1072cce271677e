package kubernetes

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
)

// reopenInterval spares the API server while a port stays closed, since each refusal costs a tunnel.
const reopenInterval = 500 * time.Millisecond

type podState struct {
	object  *Object
	pod     *Pod
	service *Service // Nil if the pod was selected by its labels.
}

// port returns the pod's own port for one that a check dials.
func (s *podState) port(dialled int) (int, error) {
	if s.service == nil {
		return dialled, nil
	}
	target, err := s.service.targetPort(dialled)
	if err != nil || target.Type == intstr.Int {
		return int(target.IntVal), err
	}
	if port := s.pod.namedPort(target.StrVal); port != 0 {
		return port, nil
	}
	return 0, fmt.Errorf("the pod has no port named %q, which is the Service's targetPort", target.StrVal)
}

// forwarder keeps a tunnel to one pod from attempt to attempt.
type forwarder struct {
	client  *Client
	host    string
	state   atomic.Pointer[podState]
	current atomic.Pointer[tunnel]

	opening  *semaphore.Weighted
	lastOpen time.Time
}

func newForwarder(client *Client, host string) *forwarder {
	return &forwarder{client: client, host: host, opening: semaphore.NewWeighted(1)}
}

func (f *forwarder) tunnel(ctx context.Context) (*tunnel, error) {
	errLate := errors.New("no port-forward was opened in time")
	if f.opening.Acquire(ctx, 1) != nil {
		return nil, errLate
	}
	defer f.opening.Release(1)
	if current := f.current.Load(); current != nil && current.usable() {
		return current, nil
	}
	if !transport.Sleep(ctx, reopenInterval-time.Since(f.lastOpen)) {
		return nil, errLate
	}
	f.lastOpen = time.Now()
	opened, err := f.client.openTunnel(ctx, f.state.Load().object)
	if err == nil {
		f.current.Store(opened)
	}
	return opened, err
}

func (f *forwarder) close() {
	if current := f.current.Load(); current != nil {
		current.retire()
	}
}

func (f *forwarder) dial(ctx context.Context, port int) (*forwarded, error) {
	port, err := f.state.Load().port(port)
	if err != nil {
		return nil, err
	}
	through, err := f.tunnel(ctx)
	if err != nil {
		return nil, err
	}
	return through.dial(ctx, port)
}

// podMachine dials one pod by port-forward. Other hosts, such as that of a redirect, are dialled as they are without pods.
type podMachine struct {
	transport.Machine
	forwarder *forwarder
}

func (podMachine) Abilities() transport.Abilities { return transport.Abilities{} }

func (m podMachine) Dial(ctx context.Context, network string, to transport.Address) (net.Conn, error) {
	if to.Host != m.forwarder.host {
		return m.Machine.Dial(ctx, network, to)
	}
	if network != "tcp" {
		return nil, errors.New("a port-forward carries only TCP")
	}
	streams, err := m.forwarder.dial(ctx, to.Port)
	if err != nil {
		return nil, err
	}
	conn := forwardedConn{transport.WithDeadlines(streams, streams), streams}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	return conn, nil
}

// Reach proves only that a port is open. One that is closed on the pod's loopback may be open on its address.
func (m podMachine) Reach(ctx context.Context, to transport.Address) (transport.Answer, error) {
	streams, err := m.forwarder.dial(ctx, to.Port)
	if err != nil {
		return "", err
	}
	defer streams.Close()
	if err := streams.confirm(ctx); err != nil {
		return "", err
	}
	return transport.Accepted, nil
}

func (m podMachine) Ping(ctx context.Context) error { return m.forwarder.current.Load().ping(ctx) }
