package ssh

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

const (
	usualMaxSessions = 10 // OpenSSH's default for one connection.
	// promptConnections connections are made to a host whose sessions are all in use.
	promptConnections = 16
	// Past those, one more is made for each connectionPause of waiting. The sessions may
	// never come free: a suite holds one while it waits for the next.
	connectionPause = 500 * time.Millisecond
	// maxRejections in a row, of a connection's only session, mean it allows none.
	maxRejections = 5
)

// sessionCount tracks a connection's sessions against the server's limit, which
// is learnt from its rejections.
type sessionCount struct {
	mu          sync.Mutex
	open, limit int
}

// firstSessionLimit is one for Dropbear. Some versions, 2022.83 among them, drop the
// whole connection if one session ends between another's opening and its command.
func (c *connection) firstSessionLimit() int {
	if c.serverIs("dropbear") {
		return 1
	}
	return usualMaxSessions
}

func (s *sessionCount) reserve() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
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

// Start opens a session on this connection or, if it is full, on a further one.
func (c *connection) Start(ctx context.Context, commandLine string) (transport.Session, error) {
	began := time.Now()
	for connections, rejections := 1, 0; ; {
		session, err := c.startHere(ctx, commandLine)
		number := 1
		for ; number < connections && errors.Is(err, errSessionsFull); number++ {
			other, loginErr := c.slot.sibling(forSessions, number).acquire(ctx, c.parent, Retry)
			if loginErr != nil {
				break // The sessions that we have will come free.
			}
			session, err = other.startHere(ctx, commandLine)
			other.release()
		}
		switch {
		case errors.Is(err, errNoSessions):
			rejections++ // The server may not have freed the last session yet.
		case !errors.Is(err, errSessionsFull):
			return session, err
		case number == connections && connections < promptConnections+int(time.Since(began)/connectionPause):
			connections++ // One at a time, since earlier ones may come free during a login.
			continue
		}
		if rejections > maxRejections || !transport.Sleep(ctx, 20*time.Millisecond+rand.N(60*time.Millisecond)) {
			return transport.Session{}, c.slot.hop.blame(err)
		}
	}
}

func (c *connection) startHere(ctx context.Context, commandLine string) (transport.Session, error) {
	if !c.sessions.reserve() {
		return transport.Session{}, errSessionsFull
	}
	c.hadSession.Store(true)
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
			return transport.Session{}, r.err
		}
		return transport.Session{
			Stdin: r.channel, Stdout: r.channel, Stderr: r.channel.Stderr(), EndInput: r.channel.CloseWrite, Close: func() { go finish(r) },
		}, nil
	case <-ctx.Done():
		go func() { finish(<-opened) }()
		return transport.Session{}, c.slot.hop.blame(errors.New("no session was opened in time"))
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
		// The session was closed before it was sent a script, so it is safe to try again.
		return channel, errNoSessions
	case !ok:
		return channel, c.slot.hop.blame(errors.New("the server would not run a command"))
	}
	return channel, nil
}
