package ssh

import (
	"bytes"
	"context"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
)

const (
	pingEvery  = 2 * time.Second // While in use and otherwise silent.
	quietAfter = time.Second     // A ping unanswered for this long gets the hop blamed for a failure.
	// deadAfter allows for OpenSSH, which stands still while it looks up a name.
	deadAfter = 15 * time.Second
)

var (
	errLost  = errors.New("the connection was lost")
	errQuiet = errors.New("the machine stopped answering")
)

// connection is a standing SSH connection, and the site at its far end.
type connection struct {
	slot     *slot
	parent   *connection // What it is tunnelled through, or nil.
	client   *ssh.Client
	wire     *watchedConn
	firstKey string

	ctx   context.Context // Ends when the connection does.
	close context.CancelCauseFunc

	// Guarded by the pool's lock. A user is a Machine, a tunnel, a session or a
	// connection that goes through this one.
	users     int
	idleTimer *time.Timer

	pingWanted chan struct{}
	pingMu     sync.Mutex
	nextPing   chan struct{} // Closed when a ping that is not sent yet is answered.

	abandonedDials           atomic.Int32
	sessions                 sessionCount
	carriedLogin, hadSession atomic.Bool
}

func (s *slot) newConnection(client *ssh.Client, wire *watchedConn, parent *connection, firstKey string) *connection {
	c := &connection{
		slot: s, parent: parent, client: client, wire: wire, firstKey: firstKey,
		pingWanted: make(chan struct{}, 1), nextPing: make(chan struct{}),
	}
	c.sessions.limit = c.firstSessionLimit()
	c.ctx, c.close = context.WithCancelCause(s.pool.ctx)
	s.pool.running.Go(c.watch)
	s.pool.running.Go(c.sendPings)
	s.pool.running.Go(func() {
		_ = client.Wait()
		c.close(errLost)
	})
	return c
}

// serverIs reports whether the server's greeting names a program.
func (c *connection) serverIs(program string) bool {
	return bytes.HasPrefix(c.client.ServerVersion(), []byte("SSH-2.0-"+program))
}

func (c *connection) retain() {
	c.slot.pool.mu.Lock()
	defer c.slot.pool.mu.Unlock()
	c.retainLocked()
}

func (c *connection) retainLocked() {
	c.users++
	c.endIdleLocked()
}

func (c *connection) endIdleLocked() {
	if c.idleTimer != nil {
		c.idleTimer.Stop()
		c.idleTimer = nil
		c.slot.pool.idle--
	}
}

func (c *connection) release() {
	c.slot.pool.mu.Lock()
	defer c.slot.pool.mu.Unlock()
	c.releaseLocked()
}

func (c *connection) releaseLocked() {
	pool := c.slot.pool
	if c.users--; c.users > 0 || c.ctx.Err() != nil {
		return
	}
	if c.slot.conn != c || pool.idle >= maxIdle {
		c.close(errLost)
		return
	}
	pool.idle++
	c.idleTimer = time.AfterFunc(idleTimeout, func() {
		pool.mu.Lock()
		defer pool.mu.Unlock()
		if c.users == 0 {
			c.close(errLost)
		}
	})
}

// retire has new users log in afresh. The connection closes when its last user has left.
func (c *connection) retire() {
	c.slot.pool.mu.Lock()
	defer c.slot.pool.mu.Unlock()
	c.retireLocked()
}

func (c *connection) retireLocked() {
	if c.slot.conn == c {
		c.slot.conn = nil
	}
	if c.users == 0 {
		c.close(errLost)
	}
}

// watch pings the machine while the connection is in use, ends the connection
// if it stays silent, and cleans up after it.
func (c *connection) watch() {
	pool := c.slot.pool
	for transport.Sleep(c.ctx, pingEvery) {
		pool.mu.Lock()
		inUse := c.users > 0
		pool.mu.Unlock()
		if c.wire.unanswered() > deadAfter {
			c.close(errQuiet)
		} else if inUse {
			c.wire.expectAnswer() // Also if an earlier ping is still out.
			c.requestPing()
		}
	}
	_ = c.client.Close()
	pool.mu.Lock()
	c.endIdleLocked()
	if c.slot.conn == c {
		c.slot.conn = nil
	}
	pool.mu.Unlock()
	if c.parent != nil {
		c.parent.release()
	}
}

// sendPings lets one ping serve all who asked before it was sent. SSH allows
// only one at a time.
func (c *connection) sendPings() {
	for {
		select {
		case <-c.ctx.Done():
			return
		case <-c.pingWanted:
		}
		c.pingMu.Lock()
		answered := c.nextPing
		c.nextPing = make(chan struct{})
		c.pingMu.Unlock()

		c.wire.expectAnswer()
		if _, _, err := c.client.SendRequest("keepalive@openssh.com", true, nil); err != nil {
			c.close(errLost)
			return
		}
		close(answered)
	}
}

func (c *connection) requestPing() <-chan struct{} {
	c.pingMu.Lock()
	defer c.pingMu.Unlock()
	select {
	case c.pingWanted <- struct{}{}:
	default:
	}
	return c.nextPing
}

func (c *connection) Ping(ctx context.Context) error {
	select {
	case <-c.requestPing():
		return nil
	case <-c.ctx.Done():
	case <-ctx.Done():
	}
	if err := c.trouble(); err != nil {
		return err
	}
	return c.slot.hop.blame(errQuiet)
}

// lost ends a connection that has just failed, and says which hop is to blame.
func (c *connection) lost() error {
	c.close(errLost)
	return c.trouble()
}

// trouble may be called on nil, which stands for this machine.
func (c *connection) trouble() error {
	if c == nil {
		return nil
	}
	if err := c.parent.trouble(); err != nil {
		return err
	}
	if c.ctx.Err() != nil {
		return c.slot.hop.blame(context.Cause(c.ctx))
	}
	if c.wire.unanswered() > quietAfter {
		return c.slot.hop.blame(errQuiet)
	}
	return nil
}

// watchedConn notes signs of life from an SSH server. Any bytes count, since a
// ping's answer can be stuck behind a long output on a slow link.
type watchedConn struct {
	net.Conn
	waitingSince atomic.Pointer[time.Time]
	greeted      atomic.Bool
	opening      []byte // The last bytes read before the greeting.
}

func (w *watchedConn) Read(p []byte) (int, error) {
	n, err := w.Conn.Read(p)
	if n > 0 {
		w.waitingSince.Store(nil)
		acknowledge(w.Conn)
	}
	if !w.greeted.Load() {
		w.opening = append(w.opening[max(0, len(w.opening)-3):], p[:n]...)
		w.greeted.Store(bytes.Contains(w.opening, []byte("SSH-")))
	}
	return n, err
}

func (w *watchedConn) expectAnswer() { w.waitingSince.CompareAndSwap(nil, new(time.Now())) }

func (w *watchedConn) unanswered() time.Duration {
	if since := w.waitingSince.Load(); since != nil {
		return time.Since(*since)
	}
	return 0
}
