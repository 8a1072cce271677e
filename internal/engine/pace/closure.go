package pace

import (
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

var (
	// openPauses follow the connections that are accepted; the last one repeats. They stay under the usual rate
	// limits, which refuse the sixth connection in 30 seconds (ufw) or the fourth in a minute.
	openPauses = [...]time.Duration{5 * time.Second, 20 * time.Second, 36 * time.Second, 40 * time.Second}
	// closedPauses lie between the attempts that must find such a service closed. The first outlasts ufw's memory, in
	// case other clients on our address have set it off.
	closedPauses = [...]time.Duration{31 * time.Second, 4 * time.Second}
)

// laterPause follows each pass of a service that was open.
const laterPause = 7 * time.Second

// Closure proves a service out of reach. A restart, a rate limit, a full backlog and lost packets all make an open
// one look closed for a while, so one that was seen open must stay closed. The zero value is ready for use.
type Closure struct {
	open   int // Attempts that got through.
	closed int // Attempts since then that passed, and were made after their pause.
	due    time.Time
}

// Apply sets the pause of an attempt that began at the given time. It reports whether the attempt has passed too
// soon after the service was open, in which case the caller must not let it count.
func (c *Closure) Apply(attempt *verdict.Attempt, began time.Time, gotThrough bool) (tooSoon bool) {
	switch {
	case gotThrough:
		c.open, c.closed = c.open+1, 0
	case c.open == 0:
		return false
	case attempt.Passed() && !began.Before(c.due):
		c.closed++
	}
	attempt.Pause = max(attempt.Pause, c.pause())
	c.due = time.Now().Add(c.pause())
	return attempt.Passed() && c.closed <= len(closedPauses)
}

func (c *Closure) pause() time.Duration {
	switch {
	case c.closed == 0:
		return openPauses[min(c.open, len(openPauses))-1]
	case c.closed <= len(closedPauses):
		return closedPauses[c.closed-1]
	}
	return laterPause
}
