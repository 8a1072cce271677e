package lab_test

import (
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }

func dial(from *lab.Machine, to netip.Addr, port uint16, timeout time.Duration) error {
	conn, err := from.Dial("tcp", netip.AddrPortFrom(to, port).String(), timeout)
	if err != nil {
		return err
	}
	return conn.Close()
}

func wantDial(t *testing.T, from *lab.Machine, to netip.Addr, want error) {
	t.Helper()
	if err := dial(from, to, 80, time.Minute); !errors.Is(err, want) {
		t.Errorf("dialling %s: got %v, want %v", to, err, want)
	}
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("got %q, want it to contain %q", got, want)
	}
}

func TestWorkstationIsIsolated(t *testing.T) {
	t.Parallel()
	lab.NeedIsolation(t)
	if routes := lab.Workstation(t).Run("ip", "route", "show", "default"); routes != "" {
		t.Errorf("there is a default route: %s", routes)
	}
	_, err := net.LookupHost("missing.test")
	if dnsErr, ok := errors.AsType[*net.DNSError](err); !ok || !dnsErr.IsNotFound {
		t.Errorf("got %v, want no such host", err)
	}
	if files, err := os.ReadDir(os.Getenv("HOME")); err != nil || len(files) > 0 {
		t.Errorf("the home directory holds %v (%v)", files, err)
	}
}

func TestOnlyTheBastionReachesAPrivateMachine(t *testing.T) {
	t.Parallel()
	bastion := lab.NewMachine(t)
	private := bastion.NewMachine()
	private.Listen(80)
	fleet := private.AddIPs(1000)
	for _, ip := range []netip.Addr{private.IP, private.IP6, fleet[0], fleet[999]} {
		wantDial(t, bastion, ip, nil)
		wantDial(t, lab.Workstation(t), ip, syscall.ENETUNREACH)
	}
}

func TestNamesBelongToOneMachine(t *testing.T) {
	t.Parallel()
	m := lab.NewMachine(t)
	second := m.AddIPs(1)[0]
	m.AddName("app.test", m.IP, second)
	found := m.Run("getent", "ahosts", "app.test")
	wantText(t, found, m.IP.String())
	wantText(t, found, second.String())
	if addresses, err := net.LookupHost("app.test"); err == nil {
		t.Errorf("the workstation resolves it to %v", addresses)
	}
	out, _ := m.Command("ssh", "missing.test").CombinedOutput()
	wantText(t, string(out), "Name or service not known")
}

func TestFirewall(t *testing.T) {
	t.Parallel()
	workstation, m := lab.Workstation(t), lab.NewMachine(t)
	m.Listen(80)
	connections := m.CountConnections(80)
	reject := m.Reject(80)
	wantDial(t, workstation, m.IP, syscall.ECONNREFUSED)
	reject.Remove()
	wantDial(t, workstation, m.IP, nil)
	if got := connections.Count(); got != 2 {
		t.Errorf("counted %d connections, want 2", got)
	}
	for _, add := range []func() *lab.Rule{func() *lab.Rule { return m.Drop(80) }, m.Silence} {
		rule := add()
		if err := dial(workstation, m.IP, 80, 500*time.Millisecond); !os.IsTimeout(err) || rule.Count() == 0 {
			t.Errorf("got %v after %d dropped packets, want a timeout", err, rule.Count())
		}
		rule.Remove()
		wantDial(t, workstation, m.IP6, nil)
	}
}

func TestDistantMachine(t *testing.T) {
	t.Parallel()
	const roundTrip = 80 * time.Millisecond
	m := lab.NewDistantMachine(t, roundTrip)
	m.Listen(80)
	for _, ip := range []netip.Addr{m.IP, m.IP6} {
		start := time.Now()
		wantDial(t, lab.Workstation(t), ip, nil)
		if took := time.Since(start); took < roundTrip {
			t.Errorf("connected to %s in %v", ip, took)
		}
	}
}

func TestNginx(t *testing.T) {
	t.Parallel()
	m := lab.NewMachine(t)
	nginx := m.StartNginx(`server { listen 80; return 200 "served"; }`)
	nginx.Stop()
	wantDial(t, lab.Workstation(t), m.IP, syscall.ECONNREFUSED)
	nginx.Start()
	response, err := http.Get("http://" + m.HostPort(80) + "/page")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	wantText(t, string(body), "served")
	nginx.WaitForLog("GET /page")
}

func TestEachReleaseBoots(t *testing.T) {
	t.Parallel()
	for _, image := range []lab.Image{lab.Debian12, lab.Debian13} {
		t.Run(image.Release, func(t *testing.T) {
			t.Parallel()
			wantText(t, lab.Workstation(t).Boot(image).Shell("systemctl is-active ssh; cat /etc/os-release"), "VERSION_CODENAME="+image.Release)
		})
	}
}
