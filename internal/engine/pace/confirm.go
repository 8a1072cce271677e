package pace

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// Repeats is how often a right answer that is cheap to ask for must follow a wrong one.
const Repeats = 10

const (
	repeatGap = 100 * time.Millisecond
	maxGrowth = 8 // Of the number of repeats.
	// Slow questions, such as heavy queries, are repeated only so often and so long.
	fewestRepeats = 3
	enoughAsking  = 30 * time.Second

	flappingHint = "The answer keeps changing between right and wrong. Servers behind one address may disagree, or one may answer in rotation."
)

// Confirm keeps retries from fishing among servers that share an address and disagree. Once the probe has had a wrong
// answer, the right one must come a number of times running, and each relapse doubles that number. The repeats are
// made within one attempt as far as its time allows. A first answer that is right, or one that follows only failed
// connections, is not repeated.
func Confirm(probe engine.Probe, repeats int) engine.Probe {
	return (&confirmation{probe: probe, repeats: repeats}).attempt
}

type confirmation struct {
	probe   engine.Probe
	repeats int

	needed, streak int
	asking         time.Duration // What the streak's answers took.
}

func (c *confirmation) attempt(ctx context.Context, at engine.Site) verdict.Attempt {
	for {
		began := time.Now()
		attempt := c.probe(ctx, at)
		if !attempt.Passed() {
			c.noteWrongAnswer(attempt.Findings)
			return attempt
		}
		took := time.Since(began)
		c.streak++
		c.asking += took
		if c.streak >= c.needed || c.streak >= fewestRepeats && c.asking >= enoughAsking {
			return attempt
		}
		deadline, bounded := ctx.Deadline()
		if bounded && time.Until(deadline) < 2*(took+repeatGap) || !transport.Sleep(ctx, repeatGap) {
			attempt.Add(verdict.Undecided("answer", verdict.Advise(
				fmt.Sprintf("it is right now, but was wrong before, so it must be right %d times running", c.needed),
				"To allow for the repeats, raise attempt_timeout, or max_attempts if it is set.")))
			return attempt
		}
	}
}

func (c *confirmation) noteWrongAnswer(findings []verdict.Finding) {
	wrong := slices.IndexFunc(findings, func(f verdict.Finding) bool {
		return f.Outcome == verdict.Fails && f.Subject != transport.ConnectionSubject
	})
	if wrong < 0 {
		return
	}
	if c.streak > 0 {
		c.needed = min(2*c.needed, maxGrowth*c.repeats)
	}
	c.needed, c.streak, c.asking = max(c.needed, c.repeats), 0, 0
	if c.needed > 2*c.repeats && findings[wrong].Hint == "" {
		findings[wrong].Hint = flappingHint
	}
}
