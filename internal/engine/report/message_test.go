package report

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine/gate"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

func failedFleet() Run {
	failing := gate.Host{
		Attempts: 1380,
		Failure: verdict.Attempt{Findings: []verdict.Finding{
			verdict.Judge("status", false, "2xx", "503"),
			verdict.Judge("header Server", true, "", ""),
			verdict.Judge("$.status", false, `"ok"`, `"db pool exhausted"`),
		}},
		History: []gate.Span{
			{To: 14 * time.Second, Summary: "connection refused", Attempts: 68},
			{From: 14 * time.Second, To: 15 * time.Second, Summary: gate.PassedSummary, Attempts: 2},
			{From: 16 * time.Second, To: 5 * time.Minute, Summary: "status 503", Attempts: 1310},
		},
	}
	unreached := gate.Host{
		Attempts: 1, Failure: verdict.Aborted("route", verdict.Advise("ssh: no route to host", "Mend the route.")),
		History: []gate.Span{{To: time.Second, Summary: "ssh: no route to host", Attempts: 1}},
	}
	passing := gate.Host{Passed: true, Attempts: 3, Latest: verdict.Attempt{Findings: []verdict.Finding{verdict.Judge("status", true, "", "")}}}
	return Run{
		Result: gate.Result{Ending: gate.TimedOut, Hosts: []gate.Host{failing, passing, failing, unreached}},
		Policy: gate.Policy{Timeout: 5 * time.Minute, ConsecutivePasses: 3, MinPassing: 4},
		Kind:   "validate_http", Label: "https://app.example.com/health", Route: "through bastion 203.0.113.4",
		HostNames: []string{"10.0.1.7", "10.0.1.8", "10.0.1.9", "10.0.1.10"},
	}
}

func TestMessage(t *testing.T) {
	const want = `https://app.example.com/health did not pass within 5m

  10.0.1.7, 10.0.1.9 (2 of 4 hosts), through bastion 203.0.113.4

    status     want 2xx    got 503
    $.status   want "ok"   got "db pool exhausted"

    0s-14s    connection refused   68 attempts
    14s-15s   passed               2 of the 3 needed in a row
    16s-5m    status 503           1,310 attempts

  10.0.1.10 (1 of 4 hosts), through bastion 203.0.113.4

    route   could not tell: ssh: no route to host

    0s-1s   1 attempt

1 of 4 hosts passed, and all must.

Mend the route.`
	if got := failedFleet().Message(); got != want {
		t.Errorf("want:\n%s\ngot:\n%s", want, got)
	}
}

func TestAMessageStaysShortWhenEveryHostFailsDifferently(t *testing.T) {
	var run Run
	for i := range 10_000 {
		run.HostNames = append(run.HostNames, fmt.Sprint("host", i))
		run.Hosts = append(run.Hosts, gate.Host{Attempts: 1, Failure: verdict.Aborted("route", fmt.Errorf("fault %d", i))})
	}
	if got := run.Message(); len(got) > 5000 || !strings.Contains(got, "and 9960 more (9980 of 10000 hosts), failed in other ways") {
		t.Errorf("%.6000s", got)
	}
}

func TestDuration(t *testing.T) {
	for _, text := range []string{"10s", "200ms", "5m", "1m30s", "2h", "1h10m", "20m"} {
		if parsed, _ := time.ParseDuration(text); Duration(parsed) != text {
			t.Errorf("%s is written %s", text, Duration(parsed))
		}
	}
}
