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
	hosts := []gate.Host{failing, passing, failing, unreached}
	for i := range hosts {
		hosts[i].Name = fmt.Sprint("10.0.1.", 7+i)
	}
	return Run{
		Result: gate.Result{Ending: gate.TimedOut, Hosts: hosts},
		Policy: gate.Policy{Timeout: 5 * time.Minute, ConsecutivePasses: 3, MinPassing: 4},
		Kind:   "validate_http", Label: "https://app.example.com/health", Route: "through bastion 203.0.113.4",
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
		run.Hosts = append(run.Hosts, gate.Host{Name: fmt.Sprint("host", i), Attempts: 1, Failure: verdict.Aborted("route", fmt.Errorf("fault %d", i))})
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

// audited has a control that fails twice, one that is waived, one that is skipped and one that holds.
func audited() Run {
	in := func(label string, finding verdict.Finding) verdict.Finding {
		finding.Label = label
		return finding
	}
	excused := in("ssh-02", verdict.Judge("setting X11Forwarding", false, "no", "yes").WithHint("Not shown."))
	excused.Waiver = "needed by the build, until 2030-01-01"
	attempt := verdict.Attempt{Findings: []verdict.Finding{
		in("os-01", verdict.Judge("file /etc/shadow mode", false, "0640", "0644")),
		in("os-01", verdict.Judge("file /etc/shadow owner", false, "root", "app")),
		excused,
		in("os-03", verdict.Finding{Subject: "file /etc/gshadow", Outcome: verdict.Skipped}),
		in("os-04", verdict.Judge("user app", true, "", "")),
		verdict.Judge("port 23", false, "closed", "open"),
	}}
	host := gate.Host{Name: "web", Attempts: 1, Latest: attempt, Failure: attempt, History: []gate.Span{{Summary: "x", Attempts: 1}}}
	return Run{Label: "audit", Result: gate.Result{Hosts: []gate.Host{host}}}
}

func TestFindingsStandUnderTheirLabels(t *testing.T) {
	const waivedPart = `    ssh-02 (waived: needed by the build, until 2030-01-01)
      setting X11Forwarding   want no   got yes`
	const want = `  web

    os-01
      file /etc/shadow mode    want 0640     got 0644
      file /etc/shadow owner   want root     got app
    port 23                    want closed   got open

    0s   1 attempt

  These failed too, but are waived:

` + waivedPart + `

  Of 4 labelled controls: 1 did not pass, 1 waived, 1 skipped (os-03)`
	run := audited()
	if got := run.Detail(); got != want || run.Waivers() != "" {
		t.Errorf("want:\n%s\ngot:\n%s", want, got)
	}
	run.Ending, run.Hosts[0].Passed = gate.Passed, true
	if got := run.Waivers(); got != "  web\n\n"+waivedPart+"\n\n  Of 4 labelled controls: 1 did not pass, 1 waived, 1 skipped (os-03)" {
		t.Errorf("got:\n%s", got)
	}
}

func TestStatusGivesTheReasonForWaiting(t *testing.T) {
	failing := gate.Host{Name: "web", Attempts: 1, History: []gate.Span{{Summary: "exit code: want 0, got 1"}}}
	failing.Latest.Outputs = []verdict.Output{{Name: "stderr", Text: "starting\nno such file", Excerpt: verdict.LastLines}}
	hung := failing
	hung.UnderWay = time.Minute
	for want, hosts := range map[string][]gate.Host{
		"smoke: web: exit code: want 0, got 1 (stderr: no such file)": {failing},
		"smoke: 1 of 3 hosts have passed; web: exit code":             {{Passed: true}, {Name: "slow"}, failing},
		"smoke: web: the first attempt has not ended":                 {{Name: "web"}},
		"smoke: web: an attempt is still running":                     {hung},
		"smoke: web: it passes, and must do so 3 times in a row":      {{Name: "web", Attempts: 1, Streak: 1}},
	} {
		run := Run{Label: "smoke", Policy: gate.Policy{ConsecutivePasses: 3}, Result: gate.Result{Ending: gate.Waiting, Hosts: hosts}}
		if got := run.Status(); !strings.HasPrefix(got, want) {
			t.Errorf("want %q, got %q", want, got)
		}
	}
}
