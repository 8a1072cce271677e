package report

import (
	"encoding/json"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

type jsonRun struct {
	ID        string     `json:"id"`
	Kind      string     `json:"kind"`
	Label     string     `json:"label"`
	Passed    bool       `json:"passed"`
	StartedAt time.Time  `json:"started_at"`
	Seconds   float64    `json:"duration_seconds"`
	Message   string     `json:"message"`
	Hosts     []jsonHost `json:"hosts"`
}

type jsonHost struct {
	Host       string          `json:"host"`
	Passed     bool            `json:"passed"`
	Attempts   int             `json:"attempts"`
	Seconds    float64         `json:"duration_seconds"`
	Assertions []jsonAssertion `json:"assertions"`
}

type jsonAssertion struct {
	Subject string `json:"subject"`
	Outcome string `json:"outcome"`
	Want    string `json:"want,omitempty"`
	Got     string `json:"got,omitempty"`
	Reason  string `json:"reason,omitempty"`
}

var jsonOutcomes = map[verdict.Outcome]string{verdict.Holds: "holds", verdict.Fails: "does_not_hold", verdict.CannotTell: "could_not_tell"}

func renderJSON(run Run, id string) ([]byte, error) {
	document := jsonRun{
		ID: id, Kind: run.Kind, Label: run.Label, Passed: run.Passed(), Message: run.Message(),
		StartedAt: run.Started.UTC().Truncate(time.Second), Seconds: run.Elapsed.Seconds(), Hosts: make([]jsonHost, len(run.Hosts)),
	}
	for i, host := range run.Hosts {
		entry := jsonHost{Host: run.HostNames[i], Passed: host.Passed, Attempts: host.Attempts, Seconds: host.Elapsed.Seconds()}
		for _, f := range assertions(host) {
			entry.Assertions = append(entry.Assertions, jsonAssertion{f.Subject, jsonOutcomes[f.Outcome], f.Want, f.Got, f.Reason})
		}
		document.Hosts[i] = entry
	}
	content, err := json.MarshalIndent(document, "", "  ")
	return append(content, '\n'), err
}
