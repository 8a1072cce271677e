package transport

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/shell"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

const (
	usualMaxSessions = 10 // OpenSSH's default for one connection.
	// maxLanes connections are made to a host whose sessions are all in use.
	maxLanes = 16
	// maxRejections in a row, of a connection's only session, mean it allows none.
	maxRejections = 5
)

// sessionCount tracks a connection's sessions against the server's limit, which
// is learnt from its rejections.
type sessionCount struct {
	mu          sync.Mutex
	open, limit int
}

func (s *sessionCount) reserve() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.limit == 0 {
		s.limit = usualMaxSessions
	}
	if s.open >= s.limit {
		return false
	}
	s.open++
	return true
}

// free ends a reservation, and reports whether it was the only one.
func (s *sessionCount) free(rejected bool) (alone bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open--
	if rejected {
		s.limit = max(1, min(s.limit, s.open))
	}
	return s.open == 0
}

var (
	errSessionsFull = errors.New("all the sessions that the server allows are in use")
	errNoSessions   = verdict.Advise("the server allows no session", "This account cannot run commands: see MaxSessions in sshd_config.")
)

// start opens a session on this connection or, if it is full, on a further one.
func (c *connection) start(ctx context.Context, commandLine string) (shell.Session, error) {
	for rejections := 0; ; {
		session, err := c.startHere(ctx, commandLine)
		for lane := 1; lane < maxLanes && errors.Is(err, errSessionsFull); lane++ {
			other, loginErr := c.slot.inLane(lane).acquire(ctx, c.parent)
			if loginErr != nil {
				break // The sessions that we have will come free.
			}
			session, err = other.startHere(ctx, commandLine)
			other.release()
		}
		if errors.Is(err, errNoSessions) {
			rejections++ // The server may not have freed the last session yet.
		} else if !errors.Is(err, errSessionsFull) {
			return session, err
		}
		if rejections > maxRejections || !sleep(ctx, 20*time.Millisecond+rand.N(60*time.Millisecond)) {
			return shell.Session{}, c.slot.hop.blame(err)
		}
	}
}

func (c *connection) startHere(ctx context.Context, commandLine string) (shell.Session, error) {
	if !c.sessions.reserve() {
		return shell.Session{}, errSessionsFull
	}
	type result struct {
		channel ssh.Channel
		err     error
	}
	opened := make(chan result, 1)
	c.retain()
	go func() {
		channel, err := c.openSession(commandLine)
		opened <- result{channel, err}
	}()
	finish := func(r result) {
		if r.channel != nil {
			_ = r.channel.Close()
		}
		c.release()
	}
	select {
	case r := <-opened:
		if r.err != nil {
			finish(r)
			return shell.Session{}, r.err
		}
		return shell.Session{Stdin: r.channel, Stdout: r.channel, Stderr: r.channel.Stderr(), EndInput: r.channel.CloseWrite, Close: func() { go finish(r) }}, nil
	case <-ctx.Done():
		go func() { finish(<-opened) }()
		return shell.Session{}, c.slot.hop.blame(errors.New("no session was opened in time"))
	}
}

// openSession takes over a reservation, and frees it when the server has closed
// the channel.
func (c *connection) openSession(commandLine string) (ssh.Channel, error) {
	channel, requests, err := c.client.OpenChannel("session", nil)
	if err != nil {
		_, rejected := errors.AsType[*ssh.OpenChannelError](err)
		alone := c.sessions.free(rejected)
		switch {
		case !rejected:
			return nil, c.lost()
		case alone:
			return nil, errNoSessions
		}
		return nil, errSessionsFull
	}
	go func() {
		ssh.DiscardRequests(requests)
		c.sessions.free(false)
	}()
	switch ok, err := channel.SendRequest("exec", true, ssh.Marshal(struct{ Command string }{commandLine})); {
	case err != nil:
		// Dropbear closes a session that has no command yet when another one ends.
		// Nothing has run, so it is safe to try elsewhere.
		return channel, errSessionsFull
	case !ok:
		return channel, c.slot.hop.blame(errors.New("the server would not run a command"))
	}
	return channel, nil
}
