package report

import (
	"encoding/json"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine/gate"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

type jsonRun struct {
	ID        string     `json:"id"`
	Kind      string     `json:"kind"`
	Label     string     `json:"label"`
	Passed    bool       `json:"passed"`
	Waiting   bool       `json:"waiting"`
	StartedAt time.Time  `json:"started_at"`
	Seconds   float64    `json:"duration_seconds"`
	Message   string     `json:"message"`
	Hosts     []jsonHost `json:"hosts"`
}

type jsonHost struct {
	Host       string          `json:"host"`
	Passed     bool            `json:"passed"`
	Attempts   int             `json:"attempts"`
	Failures   int             `json:"failed_attempts"`
	Seconds    float64         `json:"duration_seconds"`
	Assertions []jsonAssertion `json:"assertions"`
	Timeline   []jsonSpan      `json:"timeline"`
}

type jsonAssertion struct {
	Label   string `json:"label,omitempty"`
	Subject string `json:"subject"`
	Outcome string `json:"outcome"`
	Want    string `json:"want,omitempty"`
	Got     string `json:"got,omitempty"`
	Reason  string `json:"reason,omitempty"`
	Waiver  string `json:"waiver,omitempty"`
}

type jsonSpan struct {
	From     float64 `json:"from_seconds"`
	To       float64 `json:"to_seconds"`
	Summary  string  `json:"summary"`
	Attempts int     `json:"attempts"`
	Hold     bool    `json:"in_hold"`
}

var jsonOutcomes = [...]string{
	verdict.Holds: "holds", verdict.Fails: "does_not_hold", verdict.CannotTell: "could_not_tell", verdict.Skipped: "skipped",
}

func renderJSON(run Run, id string) ([]byte, error) {
	document := jsonRun{
		ID: id, Kind: run.Kind, Label: run.Label, Passed: run.Passed(), Waiting: run.Ending == gate.Waiting, Message: run.Message(),
		StartedAt: run.Started.UTC().Truncate(time.Second), Seconds: run.Elapsed.Seconds(), Hosts: []jsonHost{},
	}
	for _, host := range run.hosts() {
		entry := jsonHost{
			Host: host.Name, Passed: host.Passed, Attempts: host.Attempts, Failures: host.Failures, Seconds: host.Elapsed.Seconds(),
			Timeline: []jsonSpan{},
		}
		for _, f := range assertions(host) {
			entry.Assertions = append(entry.Assertions, jsonAssertion{f.Label, f.Subject, jsonOutcomes[f.Outcome], f.Want, f.Got, f.Reason, f.Waiver})
		}
		for _, span := range host.History {
			entry.Timeline = append(entry.Timeline, jsonSpan{span.From.Seconds(), span.To.Seconds(), span.Summary, span.Attempts, span.Hold})
		}
		document.Hosts = append(document.Hosts, entry)
	}
	content, err := json.MarshalIndent(document, "", "  ")
	return append(content, '\n'), err
}
