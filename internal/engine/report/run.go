// Package report tells how a check went: as one message for Terraform, and as
// files for other programs. What it is given is already free of secrets.
package report

import (
	"strconv"
	"strings"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine/gate"
)

// Run is one run of a check.
type Run struct {
	gate.Result
	Policy    gate.Policy
	Kind      string // As users write it: "validate_http".
	Label     string
	Route     string // "through bastion ...", or empty.
	Selection string // Names the listing, of a check whose hosts are listed as it goes.
	NotRun    string // Why no attempt could be made, if so.
}

// Passed reports whether the gate is open.
func (r Run) Passed() bool { return r.Ending == gate.Passed }

// Summary is the one line that heads the message.
func (r Run) Summary() string {
	switch {
	case r.Passed():
		return r.Label + " passed"
	case r.NotRun != "":
		return r.Label + " could not be checked"
	case r.Ending == gate.Interrupted:
		return r.Label + " was interrupted before it passed"
	case r.Ending == gate.Waiting:
		return r.Label + " has not passed yet"
	case r.Holding:
		return r.Label + " did not keep passing for " + Duration(r.Policy.HoldFor)
	case r.Ending == gate.TimedOut:
		return r.Label + " did not pass within " + Duration(r.Policy.Timeout)
	}
	return r.Label + " did not pass"
}

// Message is the summary and the detail together.
func (r Run) Message() string { return strings.TrimSpace(r.Summary() + "\n\n" + r.Detail()) }

// Duration writes a length of time as users do: "5m", not "5m0s".
func Duration(d time.Duration) string {
	text := d.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	digits := strconv.Itoa(n)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits + " " + noun
}

// hosts returns the hosts, after the listing of them if that is what fails.
func (r Run) hosts() []gate.Host {
	if r.Listing == nil {
		return r.Hosts
	}
	listing := *r.Listing
	listing.Name = r.Selection
	return append([]gate.Host{listing}, r.Hosts...)
}

func (r Run) passedHosts() (passed int) {
	for _, host := range r.Hosts {
		if host.Passed {
			passed++
		}
	}
	return passed
}
