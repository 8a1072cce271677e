package ssh

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/local"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh/sshauth"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// maxDrops is how often one login dials again when the server hangs up before
// its greeting, as OpenSSH does at random when it is past MaxStartups.
const maxDrops = 6

// logIn makes a connection for the slot, through via if that is not nil. The
// connection takes over the caller's hold on via.
func (s *slot) logIn(ctx context.Context, via *connection, l *login) (*connection, error) {
	ctx, cancel := context.WithTimeout(ctx, s.hop.ConnectTimeout)
	defer cancel()
	conn, err := s.negotiate(ctx, via, l)
	_, explained := errors.AsType[*verdict.Advice](err)
	switch {
	case err == nil:
		return conn, nil
	case ctx.Err() != nil && !explained, via.trouble() != nil:
		return nil, s.stalled(via, l)
	}
	return nil, s.hop.blame(err)
}

// stalled says how far a login had come when time ran out.
func (s *slot) stalled(via *connection, l *login) error {
	if err := via.trouble(); err != nil {
		return err
	}
	if l.answered.Load() {
		return s.hop.blame(verdict.Advise("connected, but the SSH handshake did not finish in time",
			"Check that this is the SSH port and that the machine is not overloaded. connect_timeout bounds one handshake."))
	}
	return s.hop.blame(&verdict.Advice{Err: transport.ErrNoAnswer, Hint: fmt.Sprintf("Check that the machine is up, and that its firewall admits port %d.", s.hop.Address.Port)})
}

// negotiate dials until it is let in or has a reason why not. It can take
// several connections to find the pinned host key or the right key of an agent.
func (s *slot) negotiate(ctx context.Context, via *connection, l *login) (*connection, error) {
	verifier, err := sshauth.NewVerifier(s.hop.Trust, s.hop.Address.String(), &s.server.firstKey)
	if err != nil {
		return nil, err
	}
	credentials, err := s.pool.keyring.Login(ctx, s.hop.Credentials)
	if err != nil {
		return nil, err
	}
	if err := s.server.handshakes.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer s.server.handshakes.Release(1)

	for drops := 0; ; {
		raw, err := s.dialServer(ctx, via)
		if err != nil {
			return nil, err
		}
		l.answered.Store(true)
		wire := &watchedConn{Conn: raw}
		triedBefore := credentials.Tried()
		client, err := handshake(ctx, wire, s.hop, verifier, credentials)
		switch {
		case err == nil:
			credentials.Accepted()
			return s.newConnection(client, wire, via, verifier.FirstUse()), nil
		case ctx.Err() != nil:
			return nil, err
		case verifier.AnotherTry():
		case verifier.Refusal() != nil: // Also once the host has no other type of key to show.
			return nil, verifier.Refusal()
		case credentials.Tried() > triedBefore && credentials.HasMore():
		case credentials.Tried() > triedBefore || errors.Is(err, sshauth.ErrRefused):
			return nil, credentials.Refusal(s.hop.User)
		case wire.greeted.Load():
			return nil, fmt.Errorf("the SSH handshake failed: %s", strings.ReplaceAll(strings.TrimPrefix(transport.Plain(ctx, err).Error(), "ssh: handshake failed: "), "ssh: ", ""))
		default:
			if proxy, ok := raw.(*proxyProcess); ok {
				return nil, proxy.failure()
			}
			if drops++; drops > maxDrops || !transport.Sleep(ctx, rand.N(25*time.Millisecond<<drops)) {
				return nil, verdict.Advise("the port answered, but gave no SSH greeting",
					"Check that this is the SSH port. A server that is past MaxStartups, or has banned this address, also hangs up like this.")
			}
		}
	}
}

func (s *slot) dialServer(ctx context.Context, via *connection) (net.Conn, error) {
	switch {
	case via != nil:
		return transport.DialEagerly(ctx, via, "tcp", s.hop.Address)
	case s.hop.ProxyCommand != "":
		return startProxyCommand(s.hop)
	case s.hop.ProxyURL != "":
		return dialProxy(ctx, s.hop.ProxyURL, s.hop.Address)
	}
	return transport.DialEagerly(ctx, local.Network(), "tcp", s.hop.Address)
}

// handshake closes wire if it fails.
func handshake(ctx context.Context, wire net.Conn, hop Hop, verifier *sshauth.Verifier, credentials *sshauth.Login) (*ssh.Client, error) {
	stop := context.AfterFunc(ctx, func() { _ = wire.Close() })
	conn, channels, requests, err := ssh.NewClientConn(wire, hop.Address.String(), &ssh.ClientConfig{
		User:              hop.User,
		AuthCallback:      credentials.Next,
		HostKeyCallback:   verifier.Verify,
		HostKeyAlgorithms: verifier.Algorithms(false),
	})
	if !stop() && err == nil {
		err = errors.Join(ctx.Err(), ssh.NewClient(conn, channels, requests).Wait())
	}
	if err != nil {
		return nil, err
	}
	return ssh.NewClient(conn, channels, requests), nil
}
