package ssh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"strings"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh/sshauth"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

const (
	// maxDrops is how often one login dials again when the server hangs up before
	// its greeting, as OpenSSH does at random when it is past MaxStartups.
	maxDrops = 6
	// minResumePause is the least time between two offers of a key on a paused handshake.
	minResumePause = 2 * time.Second
)

var errNoGreeting = verdict.Advise("the port answered, but gave no SSH greeting",
	"Check that this is the SSH port. A server that is past MaxStartups, or has banned this address, also hangs up like this.")

// logIn makes a connection for the slot, through via if that is not nil. The
// connection takes over the caller's hold on via.
func (s *slot) logIn(ctx context.Context, via *connection, l *login) (*connection, error) {
	ctx, cancel := context.WithTimeout(ctx, s.hop.ConnectTimeout)
	defer cancel()
	s.log(ctx, "ssh: connecting", "address", s.hop.Address.String(), "proxied", s.hop.ProxyCommand+s.hop.ProxyURL != "")
	h, err := s.authenticate(ctx, via, l)
	if err == nil {
		h.credentials.Accepted()
		s.withRefusals(func(r *refusals) { r.accept(s.hop.account()) })
		s.log(ctx, "ssh: logged in", "server", string(h.client.ServerVersion()), "host_key", h.verifier.Accepted(),
			"elapsed", time.Since(l.began).String())
		return s.newConnection(h.client, h.wire, via, h.verifier.FirstUse()), nil
	}
	if h != nil {
		h.abandon()
	}
	// The error itself may quote a proxy command, and so is left to the check, which masks secrets.
	s.log(ctx, "ssh: not logged in", "answered", l.greeted(), "refused", errors.Is(err, sshauth.ErrRefused), "elapsed", time.Since(l.began).String())
	_, explained := errors.AsType[*verdict.Advice](err)
	switch {
	case ctx.Err() != nil && !explained, via.trouble() != nil:
		return nil, s.stalled(via, l)
	case errors.Is(err, transport.ErrNoSuchName) && s.hop.Config.Alias == "":
		err = &verdict.Advice{Err: err, Hint: transport.ErrNoSuchName.Hint +
			` If it is a Host of your OpenSSH configuration, set config_file = "~/.ssh/config" in the ssh or bastion block.`}
	}
	return nil, s.hop.blame(err)
}

func (s *slot) log(ctx context.Context, message string, attributes ...any) {
	if !slog.Default().Enabled(ctx, slog.LevelDebug) {
		return
	}
	logger := slog.With("hop", s.hop.Name(), "user", s.hop.User)
	if s.parent != nil {
		logger = logger.With("through", s.parent.hop.Name())
	}
	if s.purpose != forChecks {
		logger = logger.With("for", string(s.purpose))
	}
	logger.DebugContext(ctx, message, attributes...)
}

func (s *slot) withRefusals(use func(*refusals)) {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	use(&s.server.refusals)
}

// authenticate returns a handshake that has succeeded or, with an error, perhaps one that must be abandoned.
func (s *slot) authenticate(ctx context.Context, via *connection, l *login) (*handshake, error) {
	if l.resumes != nil {
		return s.resume(ctx, via, l)
	}
	verifier, err := sshauth.NewVerifier(s.hop.Trust, s.hop.Address.String(), &s.server.firstKey)
	if err != nil {
		return nil, err
	}
	credentials, err := s.pool.keyring.Login(ctx, s.hop.Credentials)
	if err != nil {
		return nil, err
	}
	return s.negotiate(ctx, via, l, verifier, credentials)
}

// negotiate dials until it is let in or has a reason why not. It can take
// several connections to find the pinned host key or the right key of an agent.
func (s *slot) negotiate(
	ctx context.Context, via *connection, l *login, verifier *sshauth.Verifier, credentials *sshauth.Login,
) (*handshake, error) {
	for drops := 0; ; {
		triedBefore := credentials.Tried()
		h, err := s.shakeHands(ctx, via, l, verifier, credentials)
		switch {
		case h == nil || err == nil || ctx.Err() != nil:
			return h, err
		case verifier.AnotherTry():
		case verifier.Refusal() != nil: // Also once the host has no other type of key to show.
			return nil, verifier.Refusal()
		case credentials.Tried() > triedBefore && credentials.HasMore():
		case credentials.Tried() > triedBefore || errors.Is(err, sshauth.ErrRefused):
			refusal := credentials.Refusal(s.hop.User)
			s.withRefusals(func(r *refusals) { r.refuse(s.hop.account(), refusal, l.isRetry) })
			s.pause(h, l, err)
			return nil, refusal
		case h.wire.greeted.Load():
			return nil, handshakeFailure(ctx, err, s.hop.Legacy)
		default:
			if proxy, ok := h.wire.Conn.(*proxyProcess); ok {
				return nil, proxy.failure()
			}
			if drops++; drops > maxDrops || !transport.Sleep(ctx, rand.N(25*time.Millisecond<<drops)) {
				return nil, errNoGreeting
			}
		}
	}
}

// shakeHands makes one connection, within the server's limits. The handshake is nil if the dial failed.
func (s *slot) shakeHands(
	ctx context.Context, via *connection, l *login, verifier *sshauth.Verifier, credentials *sshauth.Login,
) (*handshake, error) {
	reserved, err := s.reserveRefusal(ctx, l)
	if err != nil {
		return nil, err
	}
	settle := func(refused bool) { s.withRefusals(func(r *refusals) { r.settle(reserved, refused) }) }
	if err := s.server.handshakes.Acquire(ctx, 1); err != nil {
		settle(false)
		return nil, err
	}
	defer s.server.handshakes.Release(1)
	raw, err := s.pool.dial(ctx, via, s.hop)
	if err != nil {
		settle(false)
		return nil, err
	}
	h := &handshake{wire: &watchedConn{Conn: raw}, via: via, verifier: verifier, credentials: credentials, mayPause: s.mayPause}
	l.wire.Store(h.wire)
	h.start(s.pool, s.hop, settle)
	return h, h.await(ctx)
}

// reserveRefusal waits until the server would forgive a refusal, unless it has accepted these credentials before.
func (s *slot) reserveRefusal(ctx context.Context, l *login) (reserved bool, err error) {
	for {
		var accepted bool
		s.withRefusals(func(r *refusals) {
			accepted = r.wasAccepted(s.hop.account())
			reserved = !accepted && r.reserve()
			l.heldBack.Store(!accepted && !reserved && r.count > 0)
		})
		if accepted || reserved {
			return reserved, nil
		}
		if !transport.Sleep(ctx, reconnectPause) {
			return false, ctx.Err()
		}
	}
}

// mayPause reports whether a connection can stay open, to bear a total of so many refused keys.
func (s *slot) mayPause(offers int) bool {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	r := &s.server.refusals
	// One reservation is always left for a login that has not been tried.
	hasRoom := time.Duration(r.inDoubt)*penalty < maxDebt && s.pool.paused.Load() < maxIdle
	return hasRoom && s.purpose == forChecks && s.conn == nil && offers <= cmp.Or(r.offerLimit, maxOffers)
}

// pause keeps a handshake that has paused, and spreads its offers over the time until the next connection.
func (s *slot) pause(h *handshake, l *login, outcome error) {
	if !errors.Is(outcome, errPaused) {
		return
	}
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	if s.login != l {
		h.abandon()
		return
	}
	turn, _ := s.server.refusals.turn(s.hop.account(), l.deadline)
	rounds := (cmp.Or(s.server.refusals.offerLimit, maxOffers) - h.offers) / h.credentials.KeysOffered()
	span := min(time.Until(turn), time.Until(h.expiry))
	s.paused, s.resumeAt = h, time.Now().Add(max(minResumePause, span/time.Duration(rounds+1)))
}

// resume offers the keys again on a handshake that has paused.
func (s *slot) resume(ctx context.Context, via *connection, l *login) (*handshake, error) {
	h, offersBefore := l.resumes, l.resumes.offers
	credentials, err := s.pool.keyring.Login(ctx, s.hop.Credentials)
	if err != nil {
		return h, err
	}
	l.wire.Store(h.wire)
	if h.via != via {
		h.abandon()
	}
	err = h.resume(ctx, credentials)
	if err == nil || ctx.Err() != nil {
		return h, err
	}
	s.pause(h, l, err)
	var refusal error
	s.withRefusals(func(r *refusals) {
		refusal = cmp.Or(r.answers[s.hop.account()].refusal, error(credentials.Refusal(s.hop.User)))
		if strings.Contains(err.Error(), "Too many authentication failures") { // fail2ban counts that too.
			r.offerLimit = offersBefore
			r.refuse(s.hop.account(), refusal, false)
		}
	})
	return nil, refusal
}

func (p *Pool) dial(ctx context.Context, via *connection, hop Hop) (net.Conn, error) {
	switch {
	case via != nil:
		defer via.carryLogin()()
		return transport.DialEagerly(ctx, via, "tcp", hop.Address)
	case hop.ProxyCommand != "":
		return startProxyCommand(hop)
	case hop.ProxyURL != "":
		return dialProxy(ctx, hop.ProxyURL, hop.Address)
	}
	return transport.DialEagerly(ctx, p.network, "tcp", hop.Address)
}

func handshakeFailure(ctx context.Context, err error, legacy bool) error {
	if mismatch := noCommonAlgorithm(err, legacy); mismatch != nil {
		return mismatch
	}
	reason := strings.TrimPrefix(transport.Plain(ctx, err).Error(), "ssh: handshake failed: ")
	return fmt.Errorf("the SSH handshake failed: %s", strings.ReplaceAll(reason, "ssh: ", ""))
}
