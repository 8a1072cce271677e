package ssh

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh/sshauth"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

const (
	// reconnectPause keeps a fleet's retries from becoming a flood on a bastion that is down.
	reconnectPause = 100 * time.Millisecond
	// maxPause is the longest that an attempt waits for its turn to log in. Past it, the last failure stands.
	maxPause = 5 * time.Second

	// A host that keeps failing gets a fresh login after one renewalStep, then two, and from then on three.
	// That is well within the six connections in 30s that "ufw limit" allows.
	renewalStep     = 10 * time.Second
	maxRenewalSteps = 3
)

// purpose is what a connection is for. One login may need several connections.
type purpose string

const (
	forChecks   purpose = ""
	forSessions purpose = "further sessions" // Those past the server's limit for one connection.
	forRedials  purpose = "redials"          // It carries nothing else, so it can be closed at any time.
	forAgent    purpose = "agent forwarding"
)

// slotKey says when two checks may share a connection.
type slotKey struct {
	parent  *slot
	hop     Hop
	purpose purpose
	number  int // Tells those forSessions apart, from 1.
}

// slot holds the current connection for one login to one machine.
type slot struct {
	slotKey
	pool   *Pool
	server *server

	conn      *connection
	login     *login // Under way.
	failure   error  // Of the last login.
	notBefore time.Time

	paused   *handshake // Its keys were refused, and may be offered again at resumeAt.
	resumeAt time.Time

	renewals int
	renewAt  time.Time
}

// login is one attempt to fill a slot, which all who wait for the slot share.
type login struct {
	began    time.Time
	deadline time.Time  // Of the check that began it, or zero.
	resumes  *handshake // If set, it takes the place of a new connection.
	isRetry  bool       // It is a new connection for credentials that were refused.
	cancel   context.CancelFunc
	waiters  int
	wire     atomic.Pointer[watchedConn] // Set once the server's port has accepted the connection.
	heldBack atomic.Bool                 // It is waiting because of other logins that were refused.
	done     chan struct{}
	conn     *connection
	err      error
}

func (l *login) greeted() bool {
	wire := l.wire.Load()
	return wire != nil && wire.greeted.Load()
}

// sibling returns the slot for a further connection with the same login.
func (s *slot) sibling(use purpose, number int) *slot {
	return s.pool.slot(slotKey{s.parent, s.hop, use, number}, s.server)
}

// acquire returns the slot's connection, logging in through via if it has none.
func (s *slot) acquire(ctx context.Context, via *connection, attempt Attempt) (*connection, error) {
	for {
		conn, l, pause, err := s.join(ctx, via, attempt)
		switch {
		case l != nil:
			return s.await(ctx, via, l, attempt)
		case pause <= 0:
			return conn, err
		case pause > maxPause, s.purpose != forChecks && pause > reconnectPause, !transport.Sleep(ctx, pause):
			return nil, retryAfter(err, pause)
		}
	}
}

// join returns the current connection, or a login to wait for, or the last failure and how long until the next login.
func (s *slot) join(ctx context.Context, via *connection, attempt Attempt) (*connection, *login, time.Duration, error) {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	if err := s.pool.ctx.Err(); err != nil {
		return nil, nil, 0, err
	}
	if s.conn != nil && s.conn.ctx.Err() == nil {
		s.conn.retainLocked()
		return s.conn, nil, 0, nil
	}
	if silent := &s.server.silence; attempt == FirstAttempt && silent.within(silenceCertain) {
		return nil, nil, 0, s.hop.blame(silent.err)
	}
	if s.login == nil {
		deadline, _ := ctx.Deadline()
		due, failure := s.nextLoginLocked(deadline)
		if pause := time.Until(due); pause > 0 {
			return nil, nil, pause, failure
		}
		s.beginLoginLocked(ctx, via, deadline)
	}
	s.login.waiters++
	return nil, s.login, 0, nil
}

// nextLoginLocked returns when the slot may log in again, and the failure that stands until then.
func (s *slot) nextLoginLocked(deadline time.Time) (time.Time, error) {
	turn, refusal := s.server.refusals.turn(s.hop.account(), deadline)
	if s.paused != nil && s.resumeAt.Before(turn) {
		turn = s.resumeAt
	}
	if turn.After(s.notBefore) {
		return turn, s.hop.blame(refusal)
	}
	return s.notBefore, s.failure
}

// retryAfter asks the gate to pause, so that a host which waits for its turn holds up no other.
func retryAfter(err error, pause time.Duration) error {
	advice, ok := errors.AsType[*verdict.Advice](err)
	if !ok || !errors.Is(err, sshauth.ErrRefused) {
		return err
	}
	return &verdict.Advice{Err: err, Hint: advice.Hint, RetryAfter: min(pause, maxPause)}
}

// await waits for a login that the caller has joined.
func (s *slot) await(ctx context.Context, via *connection, l *login, attempt Attempt) (*connection, error) {
	var confirmed <-chan time.Time
	s.pool.mu.Lock()
	if attempt == FirstAttempt && s.server.silence.within(silenceLikely) {
		confirmed = time.After(silenceConfirmation)
	}
	s.pool.mu.Unlock()
	for {
		select {
		case <-l.done:
			return l.conn, l.err
		case <-confirmed:
			if l.greeted() {
				continue
			}
		case <-ctx.Done():
		}
		err := s.stalled(via, l)
		s.leave(l)
		return nil, err
	}
}

// beginLoginLocked starts a login that belongs to no one check. It takes from ctx only the logger.
func (s *slot) beginLoginLocked(ctx context.Context, via *connection, deadline time.Time) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	l := &login{began: time.Now(), deadline: deadline, cancel: cancel, done: make(chan struct{})}
	turn, refusal := s.server.refusals.turn(s.hop.account(), deadline)
	if turn.After(l.began) {
		l.resumes = s.paused
	} else if s.paused != nil {
		s.paused.abandon()
	}
	if l.isRetry = refusal != nil && l.resumes == nil; l.isRetry {
		s.server.refusals.retrying++
	}
	s.login, s.paused = l, nil
	if via != nil {
		via.retainLocked()
	}
	s.pool.running.Go(func() {
		defer cancel()
		defer context.AfterFunc(s.pool.ctx, cancel)()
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
	if l.isRetry {
		s.server.refusals.retrying--
	}
	if l.greeted() {
		s.server.silence = silence{}
	}
	switch {
	case s.login != l: // Everyone left.
		if conn != nil {
			conn.close(context.Canceled)
		}
		return
	case err == nil:
		s.installLocked(conn, l.waiters)
	default:
		s.failure, s.notBefore = err, time.Now().Add(reconnectPause)
		due, _ := s.nextLoginLocked(l.deadline)
		l.err = retryAfter(err, time.Until(due))
	}
	s.login = nil
}

// installLocked makes a connection the current one, in place of any that it renews.
func (s *slot) installLocked(conn *connection, users int) {
	if s.conn != nil {
		s.conn.retireLocked()
		for number := 1; s.purpose == forChecks; number++ {
			further := s.pool.slots[slotKey{s.parent, s.hop, forSessions, number}]
			if further == nil {
				break
			}
			if further.conn != nil {
				further.conn.retireLocked()
			}
		}
	}
	s.conn, conn.users = conn, users+1
	s.postponeRenewalLocked()
	conn.releaseLocked()
}

// leave withdraws a waiter, which may have been handed a connection just now.
func (s *slot) leave(l *login) {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	l.waiters--
	// A login that is dropped halfway counts against us as a refused one does.
	if s.login == l && l.waiters == 0 && s.purpose == forChecks && !l.greeted() {
		s.login = nil
		l.cancel()
	}
	if l.conn != nil {
		l.conn.releaseLocked()
	}
}

// renew logs in again in the background, if that is due. The old connection serves until the new one stands, so a
// host that no longer admits us is still checked. After one refusal, no more are tried.
func (c *connection) renew() {
	s := c.slot
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	if s.conn != c || c.ctx.Err() != nil || s.login != nil || time.Now().Before(s.renewAt) || !s.server.refusals.canSpare(s.hop.account()) {
		return
	}
	s.renewals++
	s.postponeRenewalLocked()
	s.beginLoginLocked(context.Background(), c.parent, time.Time{})
}

func (s *slot) postponeRenewalLocked() {
	s.renewAt = time.Now().Add(time.Duration(min(1+s.renewals, maxRenewalSteps)) * renewalStep)
}
