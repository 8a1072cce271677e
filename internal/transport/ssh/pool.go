package ssh

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/local"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh/sshauth"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

const (
	// An idle connection holds a socket on its bastion, and a NAT may forget it.
	idleTimeout = 30 * time.Second
	maxIdle     = 256

	// maxHandshakes at once to one server is well below OpenSSH's MaxStartups of 10.
	maxHandshakes = 4
	// reconnectPause keeps a fleet's retries from becoming a flood on a bastion that is down.
	reconnectPause = 100 * time.Millisecond
	// redialsPerSecond bounds the extra dials through one bastion, for all checks.
	redialsPerSecond = 25
)

// refusalPauses follow refused logins; the last repeats. OpenSSH charges 5s for
// each refusal and bans an address that owes 15s, which these never reach.
var refusalPauses = []time.Duration{2 * time.Second, 3 * time.Second, 5 * time.Second, 5 * time.Second, 5 * time.Second, 5 * time.Second, 10 * time.Second}

// Pool shares SSH connections. It is safe for concurrent use.
type Pool struct {
	ctx     context.Context // Ends when the pool is closed.
	cancel  context.CancelFunc
	running sync.WaitGroup
	keyring sshauth.Keyring

	mu      sync.Mutex // Also guards slots, logins and each connection's users.
	slots   map[slotKey]*slot
	servers map[string]*server // By place.
	idle    int
}

// server is what all logins to one machine have in common.
type server struct {
	firstKey   sshauth.FirstKey
	handshakes *semaphore.Weighted
	redials    *rate.Limiter
}

// slotKey says when two checks may share a connection.
type slotKey struct {
	parent *slot
	hop    Hop
	lane   int // Zero, or which of the further connections that a login may need.
}

// slot holds the current connection for one way of logging in to one machine.
type slot struct {
	slotKey
	pool   *Pool
	place  string
	server *server

	conn      *connection
	login     *login // Under way.
	failure   error  // Of the last login.
	notBefore time.Time
	refusals  int
}

// login is one attempt to fill a slot, which all who wait for the slot share.
type login struct {
	cancel   context.CancelFunc
	waiters  int
	answered atomic.Bool // The server's port has accepted the connection.
	done     chan struct{}
	conn     *connection
	err      error
}

// NewPool returns an empty pool.
func NewPool() *Pool {
	ctx, cancel := context.WithCancel(context.Background())
	return &Pool{ctx: ctx, cancel: cancel, slots: map[slotKey]*slot{}, servers: map[string]*server{}}
}

// Close ends every connection and proxy process.
func (p *Pool) Close() {
	p.mu.Lock()
	p.cancel()
	p.mu.Unlock()
	p.running.Wait()
}

// Connect returns the machine at the end of a route, which the caller must
// release. An error names the hop that failed.
func (p *Pool) Connect(ctx context.Context, route Route) (transport.Machine, error) {
	conn, err := p.connect(ctx, route)
	switch {
	case err != nil:
		return nil, err
	case conn == nil:
		return local.Machine(), nil
	}
	return conn.machine(), nil
}

// connect returns nil for an empty route.
func (p *Pool) connect(ctx context.Context, route Route) (*connection, error) {
	var via *connection
	var parent *slot
	for i, hop := range route {
		parent = p.slot(slotKey{parent: parent, hop: hop}, route[:i+1].Place())
		conn, err := parent.acquire(ctx, via)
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

func (p *Pool) slot(key slotKey, place string) *slot {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.slots[key] == nil {
		p.slots[key] = &slot{slotKey: key, pool: p, place: place, server: p.serverLocked(place)}
	}
	return p.slots[key]
}

func (p *Pool) serverLocked(place string) *server {
	if p.servers[place] == nil {
		p.servers[place] = &server{handshakes: semaphore.NewWeighted(maxHandshakes), redials: rate.NewLimiter(redialsPerSecond, redialsPerSecond)}
	}
	return p.servers[place]
}

// inLane returns the slot for a further connection with the same login.
func (s *slot) inLane(lane int) *slot {
	return s.pool.slot(slotKey{parent: s.parent, hop: s.hop, lane: lane}, s.place)
}

// acquire returns the slot's connection, logging in through via if it has none.
func (s *slot) acquire(ctx context.Context, via *connection) (*connection, error) {
	s.pool.mu.Lock()
	for s.login == nil {
		if conn := s.conn; conn != nil && conn.ctx.Err() == nil {
			conn.retainLocked()
			s.pool.mu.Unlock()
			return conn, nil
		}
		pause, failure := time.Until(s.notBefore), s.failure
		if err := s.pool.ctx.Err(); err != nil {
			s.pool.mu.Unlock()
			return nil, err
		}
		if pause <= 0 {
			s.beginLogin(via)
			break
		}
		s.pool.mu.Unlock()
		if !transport.Sleep(ctx, pause) {
			return nil, failure
		}
		s.pool.mu.Lock()
	}
	login := s.login
	login.waiters++
	s.pool.mu.Unlock()

	select {
	case <-login.done:
		return login.conn, login.err
	case <-ctx.Done():
		s.leave(login)
		return nil, s.stalled(via, login)
	}
}

// beginLogin is called with the pool locked. The login belongs to no one check,
// so it goes on for as long as any waits for it.
func (s *slot) beginLogin(via *connection) {
	ctx, cancel := context.WithCancel(s.pool.ctx)
	l := &login{cancel: cancel, done: make(chan struct{})}
	s.login = l
	if via != nil {
		via.retainLocked()
	}
	s.pool.running.Go(func() {
		defer cancel()
		conn, err := s.logIn(ctx, via, l)
		if err != nil && via != nil {
			via.release()
		}
		s.finishLogin(l, conn, err)
	})
}

func (s *slot) finishLogin(l *login, conn *connection, err error) {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	defer close(l.done)
	l.conn, l.err = conn, err
	if s.login != l { // Everyone left.
		if conn != nil {
			conn.close(context.Canceled)
		}
		return
	}
	s.login = nil
	if err == nil {
		s.conn, conn.users, s.refusals = conn, l.waiters, 0
		return
	}
	pause := reconnectPause
	if advice, ok := errors.AsType[*verdict.Advice](err); ok && errors.Is(err, sshauth.ErrRefused) {
		pause = refusalPauses[min(s.refusals, len(refusalPauses)-1)]
		advice.RetryAfter = pause
		s.refusals++
	}
	s.failure, s.notBefore = err, time.Now().Add(pause)
}

// leave withdraws a waiter, which may have been handed a connection just now.
func (s *slot) leave(l *login) {
	s.pool.mu.Lock()
	l.waiters--
	if s.login == l && l.waiters == 0 {
		s.login = nil
		l.cancel()
	}
	conn := l.conn
	s.pool.mu.Unlock()
	if conn != nil {
		conn.release()
	}
}
