package ssh

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh/sshauth"
)

// OpenSSH hangs up at the sixth refused key, and after two minutes.
const (
	maxOffers     = 5
	handshakeLife = 110 * time.Second
)

var errPaused = fmt.Errorf("%w for now", sshauth.ErrRefused)

// handshake is the start of one connection.
//
// If its keys are refused, it may pause and offer them again later. Servers count refused connections, not keys, so
// a key that is installed late is noticed far sooner than new connections could safely notice it.
type handshake struct {
	wire        *watchedConn
	via         *connection
	verifier    *sshauth.Verifier
	credentials *sshauth.Login
	mayPause    func(offers int) bool

	expiry  time.Time
	abandon context.CancelFunc // Ends it if it is paused.
	paused  chan struct{}
	resumed chan *sshauth.Login
	done    chan struct{}

	// These may be read while it is paused, and once it is done.
	offers int
	client *ssh.Client
	err    error
}

// start runs the handshake, which closes the wire if it fails. It then calls settle.
func (h *handshake) start(pool *Pool, hop Hop, settle func(refused bool)) {
	patience, abandon := context.WithTimeout(pool.ctx, handshakeLife)
	h.expiry, h.abandon = time.Now().Add(handshakeLife), abandon
	h.paused, h.resumed, h.done = make(chan struct{}), make(chan *sshauth.Login), make(chan struct{})
	config := &ssh.ClientConfig{
		Config: algorithms(hop.Legacy), User: hop.User,
		HostKeyCallback: h.verifier.Verify, HostKeyAlgorithms: h.verifier.Algorithms(hop.Legacy),
		AuthCallback: func(state *ssh.ClientAuthContext) (ssh.AuthMethod, error) { return h.next(patience, pool, state) },
	}
	pool.running.Go(func() {
		defer close(h.done)
		defer abandon()
		conn, channels, requests, err := ssh.NewClientConn(h.wire, hop.Address.String(), config)
		if h.err = err; err == nil {
			h.client = ssh.NewClient(conn, channels, requests)
		}
		settle(err != nil && h.offers > 0)
	})
}

func (h *handshake) next(patience context.Context, pool *Pool, state *ssh.ClientAuthContext) (ssh.AuthMethod, error) {
	for {
		method, err := h.credentials.Next(state)
		if err == nil {
			h.offers++
			return method, nil
		}
		if keys := h.credentials.KeysOffered(); keys == 0 || len(state.PartialSuccessMethods) > 0 || !h.mayPause(h.offers+keys) {
			return nil, err
		}
		if !h.pause(patience, pool) {
			return nil, err
		}
	}
}

// pause reports whether the handshake was resumed.
func (h *handshake) pause(patience context.Context, pool *Pool) bool {
	pool.paused.Add(1)
	defer pool.paused.Add(-1)
	select {
	case h.paused <- struct{}{}:
	case <-patience.Done():
		return false
	}
	select {
	case h.credentials = <-h.resumed:
		return true
	case <-patience.Done():
		return false
	}
}

// await returns nil once the handshake has succeeded, and errPaused once it has paused.
func (h *handshake) await(ctx context.Context) error {
	select {
	case <-h.paused:
		return errPaused
	case <-h.done:
		return h.err
	case <-ctx.Done():
	}
	h.abandon()
	_ = h.wire.Close()
	if <-h.done; h.client != nil {
		_ = h.client.Wait()
	}
	return errors.Join(ctx.Err(), h.err)
}

// resume has a paused handshake offer credentials, and then awaits it.
func (h *handshake) resume(ctx context.Context, credentials *sshauth.Login) error {
	select {
	case h.resumed <- credentials:
	case <-h.done:
	}
	return h.await(ctx)
}
