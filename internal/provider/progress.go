package provider

import (
	"log/slog"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine/report"
)

const (
	// quietWait is how long a check waits before it says why.
	quietWait = 3 * time.Second
	// The pause between one check's lines doubles up to this, for a reason that keeps changing.
	maxLinePause = 30 * time.Second
	// reportEvery is how often a waiting check's JSON report is written if its reason stays the same.
	reportEvery = 10 * time.Second
)

// progress tells why one run is still waiting.
type progress struct {
	terminal *terminal         // Nil for none.
	reports  *report.Directory // Nil for none.
	record   report.Record

	logged, shown statusLine
	reported      string
	reportedAt    time.Duration
}

func (p *progress) watch(run report.Run) {
	status := run.Status()
	if p.reports != nil && (status != p.reported || run.Elapsed-p.reportedAt >= reportEvery) {
		p.reported, p.reportedAt = status, run.Elapsed
		_ = p.reports.Update(p.record, run) // If it fails, so does the last write, which warns.
	}
	if p.logged.isDue(status, run.Elapsed) {
		slog.Warn("waiting for " + status)
		p.logged.written(status, run.Elapsed)
	}
	if p.terminal != nil && p.shown.isDue(status, run.Elapsed) && p.terminal.show("validate: waiting for "+status) {
		p.shown.written(status, run.Elapsed)
	}
}

// statusLine is the last line that a run wrote to one place.
type statusLine struct {
	text      string
	at, pause time.Duration
}

func (l *statusLine) isDue(text string, now time.Duration) bool {
	return text != l.text && now >= max(quietWait, l.at+l.pause)
}

func (l *statusLine) written(text string, now time.Duration) {
	l.text, l.at, l.pause = text, now, min(max(2*l.pause, 2*time.Second), maxLinePause)
}
