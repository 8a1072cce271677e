package ssh

import (
	"fmt"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// Terraform runs ten checks at a time, so with a dead hop each ten would wait for it anew.
const (
	// minSilence is how long a login must have gone unanswered for others to learn of it.
	minSilence = 5 * time.Second
	// For silenceCertain after that, a first attempt fails at once. For silenceLikely, it waits silenceConfirmation.
	silenceCertain      = time.Second
	silenceLikely       = time.Minute
	silenceConfirmation = 2 * time.Second
)

// silence is the last time that a server was given up on without having said a word. The pool's lock guards it.
type silence struct {
	at  time.Time
	err error
}

func (s *silence) within(age time.Duration) bool { return s.err != nil && time.Since(s.at) < age }

var errSlowHandshake = verdict.Advise("connected, but the SSH handshake did not finish in time",
	"Check that this is the SSH port and that the machine is not overloaded. connect_timeout bounds one handshake.")

// stalled says how far a login had come when time ran out, and notes it if the server was silent.
func (s *slot) stalled(via *connection, l *login) error {
	if err := via.trouble(); err != nil {
		return err
	}
	err := errSlowHandshake
	if l.wire.Load() == nil {
		hint := fmt.Sprintf("Check that the machine is up, and that its firewall admits port %d.", s.hop.Address.Port)
		err = &verdict.Advice{Err: transport.ErrNoAnswer, Hint: hint}
	}
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	silent, waited := &s.server.silence, time.Since(l.began)
	switch {
	case l.heldBack.Load():
		err = errHeldBack
	case !l.greeted() && (waited >= minSilence || waited >= silenceConfirmation && silent.within(silenceLikely)):
		*silent = silence{time.Now(), err}
	}
	return s.hop.blame(err)
}
