package ssh

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/local"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh/sshauth"
)

const (
	// An idle connection holds a socket on its bastion, and a NAT may forget it.
	idleTimeout = 30 * time.Second
	maxIdle     = 256

	// maxHandshakes at once to one server is well below OpenSSH's MaxStartups of 10.
	maxHandshakes = 4
	// redialsPerSecond bounds the extra dials through one bastion, for all checks.
	redialsPerSecond = 25
)

// Pool shares SSH connections. It is safe for concurrent use.
//
// A server is a machine, whoever logs in to it. A slot is one login to a server over one route. These always hold:
//
//   - Checks share a connection only if every hop of their routes is equal, credentials and trust included.
//   - A slot has at most one current connection and one login under way. All who find it empty wait for that login,
//     which is cancelled if the last of them leaves before the server has answered.
//   - A connection counts its users: machines, tunnels, sessions, and logins and connections that pass through it. The
//     pool closes it only when it has none, or has stopped answering. Losing its slot only keeps new users away.
//   - Limits that a server sets for a source address are kept by server, never by slot.
//   - One lock guards all of that. Nothing blocks while it is held.
//   - Close returns once every connection and proxy process has ended.
type Pool struct {
	ctx     context.Context // Ends when the pool is closed.
	cancel  context.CancelFunc
	running sync.WaitGroup
	keyring sshauth.Keyring
	network transport.Network // Dials first hops.
	paused  atomic.Int32      // Handshakes that hold a socket, as an idle connection does.

	mu      sync.Mutex
	slots   map[slotKey]*slot
	servers map[serverKey]*server
	idle    int
}

// serverKey tells machines apart. One address behind two bastions, or two proxies, is two machines.
type serverKey struct {
	behind                 *server
	address                transport.Address
	proxyCommand, proxyURL string
}

// server is what all logins to one machine have in common.
type server struct {
	firstKey   sshauth.FirstKey
	handshakes *semaphore.Weighted
	redials    *rate.Limiter
	refusals   refusals
	silence    silence
}

// NewPool returns an empty pool.
func NewPool() *Pool { return NewPoolOn(local.Network()) }

// NewPoolOn returns an empty pool that dials first hops on a network.
func NewPoolOn(network transport.Network) *Pool {
	ctx, cancel := context.WithCancel(context.Background())
	return &Pool{ctx: ctx, cancel: cancel, network: network, slots: map[slotKey]*slot{}, servers: map[serverKey]*server{}}
}

// Close ends every connection and proxy process.
func (p *Pool) Close() {
	p.mu.Lock()
	p.cancel()
	p.mu.Unlock()
	p.running.Wait()
}

// Attempt says whether a check has tried to reach a host before.
type Attempt bool

// A first attempt takes another check's word that a hop is silent. A retry waits for the hop itself.
const (
	FirstAttempt Attempt = true
	Retry        Attempt = false
)

// Connect returns the machine at the end of a resolved route, which the caller must
// release. An error names the hop that failed.
func (p *Pool) Connect(ctx context.Context, route Route, attempt Attempt) (transport.Machine, error) {
	conn, err := p.connect(ctx, route, attempt)
	switch {
	case err != nil:
		return nil, err
	case conn == nil:
		return local.Machine(), nil
	}
	return conn.machine(), nil
}

// connect returns nil for an empty route.
func (p *Pool) connect(ctx context.Context, route Route, attempt Attempt) (*connection, error) {
	var via *connection
	var parent *slot
	for i, hop := range route {
		parent = p.slot(slotKey{parent: parent, hop: hop}, p.server(route[:i+1]))
		conn, err := parent.acquire(ctx, via, attempt)
		if via != nil {
			via.release()
		}
		if err != nil {
			return nil, err
		}
		via = conn
	}
	return via, nil
}

func (p *Pool) slot(key slotKey, on *server) *slot {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.slots[key] == nil {
		p.slots[key] = &slot{slotKey: key, pool: p, server: on}
	}
	return p.slots[key]
}

// server returns the server at the end of a route.
func (p *Pool) server(route Route) (last *server) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, hop := range route {
		key := serverKey{last, hop.Address, hop.ProxyCommand, hop.ProxyURL}
		if p.servers[key] == nil {
			p.servers[key] = &server{
				handshakes: semaphore.NewWeighted(maxHandshakes), redials: rate.NewLimiter(redialsPerSecond, redialsPerSecond),
			}
		}
		last = p.servers[key]
	}
	return last
}
