package acceptance

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/tfcli"
)

func (s *switchable) host() string { return strings.Split(s.url, "/")[2] }

func TestAccHostsThatWereNeverUpTogetherOpenNoGate(t *testing.T) {
	t.Parallel()
	for name, inCheck := range map[string]string{"all": "", "min_passing": "min_passing = 2"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			early, late := newSwitchable(t, http.StatusOK), newSwitchable(t, http.StatusServiceUnavailable)
			p := tfcli.New(t, gated(early.url, "v1", "hosts = "+checktest.QuoteAll(early.host(), late.host())+"\n"+inCheck, ""))
			apply := p.StartApply()
			lab.Eventually(t, "a pass, and failures beside it", func() bool { return early.requests.Load() > 0 && late.requests.Load() > 2 })
			early.status.Store(http.StatusBadGateway)
			late.status.Store(http.StatusOK)
			lab.Eventually(t, "the early host to be asked again", func() bool { return early.requests.Load() > 3 })
			apply.Interrupt()
			apply.Wait().Want(1, early.host()+" (1 of 2 hosts)", "got 502", "1 of 2 hosts passed")
			wantShut(t, p, tfcli.Missing)
			early.status.Store(http.StatusOK)
			p.Apply("2 added")
		})
	}
}

// The late host never fails: its first attempt waits for the firewall.
func TestAccAPassGoesStaleWhileAnotherHostDropsPackets(t *testing.T) {
	t.Parallel()
	early, late := newSwitchable(t, http.StatusOK), lab.NewMachine(t)
	serveHandler(late.Listen(80), func(http.ResponseWriter, *http.Request) {})
	rule := late.Drop(80)
	p := tfcli.New(t, gated(early.url, "v1",
		"max_attempts = 1\nattempt_timeout = \"2m\"\nhosts = "+checktest.QuoteAll(early.host(), late.HostPort(80)), ""))
	apply := p.StartApply()
	lab.Eventually(t, "a pass", func() bool { return early.requests.Load() > 0 })
	early.status.Store(http.StatusBadGateway)
	time.Sleep(4 * time.Second)
	rule.Remove()
	apply.Wait().Want(1, "got 502")
	wantShut(t, p, tfcli.Missing)
}

func TestAccAHoldEndsAtTheFirstFailureTooMany(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	url := checktest.ServeHTTP(t, func(w http.ResponseWriter, _ *http.Request) {
		if n := requests.Add(1); n == 2 || n == 3 {
			w.WriteHeader(http.StatusInternalServerError)
		}
	}).URL
	reports := t.TempDir()
	p := tfcli.New(t, gated(url, "v1", "hold_for = \"1h\"\nmax_failures = 1\ninterval = \"20ms\"", ""))
	p.Setenv("VALIDATE_REPORT_DIR", reports)
	p.ApplyFails("did not keep passing for 1h", "got 500", "2 attempts in the hold")
	wantShut(t, p, tfcli.Missing)

	requests.Store(0)
	p.Configure(gated(url, "v1", "hold_for = \"4s\"\nmax_failures = 2\ninterval = \"20ms\"", ""))
	p.Apply("2 added")
	for _, pattern := range []string{"*.xml", "*.json"} {
		if files := filesIn(t, reports, pattern); len(files) != 1 || !strings.Contains(checktest.ContentOf(t, files[0]), "status: want 2xx, got 500") {
			t.Errorf("want one report, with the failures in its timeline, got %q", files)
		}
	}
}
