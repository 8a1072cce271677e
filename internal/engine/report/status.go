package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine/gate"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

const (
	maxStatusLabel  = 60
	maxStatusReason = 160
	// longAttempt is how long an attempt goes on before that is the news.
	longAttempt = 20 * time.Second
)

// Status says in one line why a run is still waiting. It holds no time, so it changes
// only when the reason does.
func (r Run) Status() string {
	var parts []string
	if r.Holding {
		parts = append(parts, "holding for "+Duration(r.Policy.HoldFor))
	}
	if len(r.Hosts) > 1 {
		parts = append(parts, fmt.Sprintf("%d of %d hosts have passed", r.passedHosts(), len(r.Hosts)))
	}
	if host, found := r.mostTelling(); found {
		reason := shorten(r.reasonOf(host), maxStatusReason)
		if !strings.Contains(r.Label, host.Name) && host.Name != "local" {
			reason = host.Name + ": " + reason
		}
		parts = append(parts, reason)
	}
	return shorten(r.Label, maxStatusLabel) + ": " + strings.Join(parts, "; ")
}

// mostTelling returns a host that has not passed: if there is one, the first that has failed.
func (r Run) mostTelling() (waiting gate.Host, found bool) {
	for _, host := range r.hosts() {
		switch {
		case host.Passed:
		case host.Attempts > 0 && host.Streak == 0:
			return host, true
		case !found:
			waiting, found = host, true
		}
	}
	return waiting, found
}

func (r Run) reasonOf(host gate.Host) string {
	switch {
	case host.Attempts == 0:
		return "the first attempt has not ended: nothing answers yet, or a command is still running"
	case host.Streak >= r.Policy.ConsecutivePasses:
		return "it passed before other hosts did, and is being checked again"
	case host.Streak > 0:
		return fmt.Sprintf("it passes, and must do so %d times in a row", r.Policy.ConsecutivePasses)
	}
	reason := host.History[len(host.History)-1].Summary
	if host.UnderWay > longAttempt {
		return "an attempt is still running; the one before gave " + reason
	}
	if outputs := host.Latest.Outputs; len(outputs) > 0 {
		last := outputs[len(outputs)-1] // Of a command's, that is stderr.
		line, _, _ := strings.Cut(last.Text, "\n")
		if last.Excerpt == verdict.LastLines {
			line = last.Text[strings.LastIndexByte(last.Text, '\n')+1:]
		}
		reason += " (" + last.Name + ": " + strings.TrimSpace(line) + ")"
	}
	return reason
}
