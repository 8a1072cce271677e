package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine/gate"
)

// timelines tells how a run that passed came to, for hosts that did not pass at once.
func (r Run) timelines() string {
	var sections []string
	for _, host := range r.Hosts {
		if (host.Failures > 0 || r.Holding) && len(sections) < maxGroups {
			sections = append(sections, "  "+host.Name+"\n\n"+r.timeline(host))
		}
	}
	return strings.Join(sections, "\n\n")
}

func (r Run) timeline(host gate.Host) string {
	if len(host.History) == 0 {
		return "    no attempt had ended"
	}
	if host.Attempts == 1 && host.Streak == 0 {
		return table([][]string{{period(host.History[0]), r.note(host.History[0])}})
	}
	var rows [][]string
	for _, span := range host.History {
		rows = append(rows, []string{period(span), shorten(span.Summary, 2*maxCell), r.note(span)})
	}
	return table(rows)
}

func period(span gate.Span) string {
	from, to := Duration(span.From.Round(time.Second)), Duration(span.To.Round(time.Second))
	if from == to {
		return from
	}
	return from + "-" + to
}

func (r Run) note(span gate.Span) string {
	switch {
	case span.Cut:
		return "1 attempt, cut short"
	case span.Hold:
		return count(span.Attempts, "attempt") + " in the hold"
	case span.Summary == gate.PassedSummary && span.Attempts < r.Policy.ConsecutivePasses:
		return fmt.Sprintf("%d of the %d needed in a row", span.Attempts, r.Policy.ConsecutivePasses)
	}
	return count(span.Attempts, "attempt")
}
