package ssh

import "time"

const (
	// noDelayCommand does nothing, in any shell, and says in a bastion's log who ran it.
	noDelayCommand = "echo terraform-provider-validate"
	// slowDial is how long a first login must wait for its dial to be worth a session.
	slowDial = 500 * time.Millisecond
)

// carryLogin is told that a login is being dialled through the connection. The caller calls dialled once it has been.
//
// OpenSSH sets TCP_NODELAY only when a session starts. Until then it holds back each small packet until the last is
// acknowledged, which adds two round trips to a login that passes through it, and five if others do at the same time.
// So a connection that carries more than one quick login is given a session.
func (c *connection) carryLogin() (dialled func() bool) {
	pause := slowDial
	if c.carriedLogin.Swap(true) {
		pause = 0
	}
	timer := time.AfterFunc(pause, func() {
		if c.serverIs("OpenSSH") && !c.hadSession.Swap(true) {
			if session, err := c.startHere(c.ctx, noDelayCommand); err == nil {
				session.Close()
			}
		}
	})
	return timer.Stop
}
