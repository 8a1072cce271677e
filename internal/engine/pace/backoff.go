// Package pace keeps the gate's retries from harming a server, and from passing by luck.
// What it returns serves one target in one run.
package pace

import (
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

const (
	firstPause   = 500 * time.Millisecond
	longestPause = 30 * time.Second
)

// Backoff spares a port that accepts connections which then lead nowhere. Servers hold those against a client:
// MySQL blocks it after 100, and OpenSSH adds up penalties. Five minutes see fewer than 30 attempts, and a
// change is noticed within about a quarter of the time already waited. The zero value is ready for use.
type Backoff struct{ pause time.Duration }

// Apply sets an attempt's pause. Once a connection was in vain, refusals are paced too, until an attempt passes:
// they may come from a rate limit, which lifts only if it is left alone.
func (b *Backoff) Apply(attempt *verdict.Attempt, connectedInVain bool) {
	switch {
	case attempt.Passed():
		b.pause = 0
	case connectedInVain || b.pause > 0:
		b.pause = min(max(b.pause+b.pause/4, firstPause), longestPause)
	}
	attempt.Pause = max(attempt.Pause, b.pause)
}
