package acceptance

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/tfcli"
)

// privateNetwork is a bastion, and an SSH server that only the bastion reaches.
type privateNetwork struct {
	bastion, machine *lab.Machine
	front, sshd      *lab.SSHServer
}

func newPrivateNetwork(t *testing.T) privateNetwork {
	t.Helper()
	n := privateNetwork{bastion: lab.NewMachine(t)}
	n.machine = n.bastion.NewMachine()
	n.front, n.sshd = n.bastion.StartSSHD(), n.machine.StartSSHD()
	return n
}

func (n privateNetwork) providerBlock() string {
	return "provider \"validate\" {\n" + n.front.BastionBlock() + "\n" + n.sshd.SSHBlock() + "\n}\n"
}

func TestAccAGateWaitsForAPrivateService(t *testing.T) {
	t.Parallel()
	n := newPrivateNetwork(t)
	knocks := n.machine.CountConnections(80)
	p := tfcli.New(t, n.providerBlock()+fmt.Sprintf(`
resource "validate_http" "health" {
  url   = "http://app.internal/health"
  hosts = [%q]
  body {
    json {
      path   = "$.host"
      equals = "app.internal"
    }
  }
}
resource "validate_port" "ssh" {
  host = %[1]q
  port = 22
  response { matches = ["^SSH-2"] }
}
resource "validate_command" "listening" {
  host    = %[1]q
  command = "ss -Htln"
  stdout { contains = [":80 "] }
}
resource "validate_port" "private" {
  host      = %[1]q
  port      = 22
  reachable = false
  direct    = true
}
resource "terraform_data" "cutover" {
  depends_on = [validate_http.health, validate_port.ssh, validate_command.listening, validate_port.private]
}`, n.machine.IP))

	apply := p.StartApply()
	lab.Eventually(t, "retries", func() bool { return knocks.Count() >= 3 })
	nginx := n.machine.StartNginx(`server { listen 80; location /health { return 200 '{"host": "$host"}'; } }`)
	_, afterChecks, _ := strings.Cut(apply.Wait().Want(0, "5 added").Output, "validate_http.health: Creation complete")
	if !strings.Contains(afterChecks, "terraform_data.cutover: Creating") {
		t.Errorf("the dependent did not start after the check:\n%s", afterChecks)
	}

	nginx.Stop()
	n.front.Stop()
	sent := n.bastion.CountConnections(22)
	p.PlanIsEmpty()
	p.Destroy("5 destroyed")
	if sent.Count() != 0 {
		t.Errorf("plan and destroy made %d connections", sent.Count())
	}
}

func TestAccWhatIsUnreachableAndWhatCannotBeTold(t *testing.T) {
	t.Parallel()
	n := newPrivateNetwork(t)
	n.machine.Drop(81)
	dead, strict := lab.NewMachine(t).StartSSHD(), lab.NewMachine(t).StartSSHD("AllowTcpForwarding no")
	dead.Stop()
	config := n.providerBlock() + fmt.Sprintf(`
resource "validate_port" "direct" {
  label        = "direct"
  host         = %q
  direct       = true
  max_attempts = 1
}
`, n.machine.HostPort(22))
	cases := map[string]struct{ host, route, failure string }{
		"refused":   {n.machine.HostPort(80), "direct = false", ""},
		"dropped":   {n.machine.HostPort(81), "direct = false", ""},
		"open":      {n.machine.HostPort(22), "direct = false", "want unreachable got accepted"},
		"mistyped":  {"mistyped.internal:80", "direct = false", "the name does not resolve"},
		"dead":      {n.machine.HostPort(80), dead.BastionBlock(), "bastion " + dead.Host + ": connection refused"},
		"forbidden": {n.machine.HostPort(80), strict.BastionBlock(), "forwarding is forbidden"},
	}
	var negatives strings.Builder
	for name, c := range cases {
		fmt.Fprintf(&negatives, "resource \"validate_port\" %q {\nhost = %q\nreachable = false\nattempt_timeout = "+
			"\"4s\"\nmax_attempts = 1\n%s\n}\n", name, c.host, c.route)
	}
	p := tfcli.New(t, config+negatives.String())
	outcome := p.ApplyFails("direct did not pass", "no route to host")
	state := p.State()
	for name, c := range cases {
		if outcome.Want(1, c.failure); state.Tainted("validate_port."+name) != (c.failure != "") {
			t.Errorf("%s has the wrong verdict:\n%s", name, outcome.Output)
		}
	}
}

func TestAccAFlapRestartsTheStreak(t *testing.T) {
	t.Parallel()
	listener := lab.Workstation(t).Listen(0)
	var requests atomic.Int32
	serveHandler(listener, func(w http.ResponseWriter, _ *http.Request) {
		switch requests.Add(1) {
		case 3:
			w.WriteHeader(http.StatusServiceUnavailable)
		case 6:
			panic(http.ErrAbortHandler) // A client that retried by itself would hide this.
		}
	})
	p := tfcli.New(t, fmt.Sprintf("resource \"validate_http\" \"health\" {\nurl = \"http://%s\"\nconsecutive_passes = 3\ninterval = "+
		"\"10ms\"\n}", listener.Addr()))
	p.Apply()
	if attempts := p.State().Attribute(theCheck, "observed.0.attempts"); attempts != "9" || requests.Load() != 9 {
		t.Errorf("%s attempts and %d requests, want 9 of each", attempts, requests.Load())
	}
}

func TestAccAHundredChecksShareABastionMadeInTheSameApply(t *testing.T) {
	t.Parallel()
	n := newPrivateNetwork(t)
	serveHandler(n.machine.Listen(80), func(http.ResponseWriter, *http.Request) {})
	p := tfcli.New(t, fmt.Sprintf(`
resource "terraform_data" "bastion" { input = %q }
provider "validate" {
  ssh {
    user             = %q
    private_key_file = %q
    host_keys        = [%q]
  }
  bastion { host = terraform_data.bastion.output }
}
resource "validate_http" "health" {
  count        = 100
  url          = "http://%s/${count.index}"
  max_attempts = 1
}`, n.front.Host, n.front.User, n.front.Key.File, n.front.HostKeys[lab.Ed25519].Public, n.machine.IP))
	p.Apply("101 added")
	// A dial that takes over half a second, as it may on a busy machine, brings a second for fresh dials.
	if logins := n.front.Logins(); logins > 2 {
		t.Errorf("%d logins to the bastion", logins)
	}
}
