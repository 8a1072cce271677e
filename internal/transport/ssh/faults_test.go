package ssh_test

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"
	"golang.org/x/crypto/ssh"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine/gate"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

// privateHost is an SSH server behind a bastion.
type privateHost struct {
	*checktest.Provider
	bastion, machine *lab.Machine
	front, sshd      *lab.SSHServer
}

func newPrivateHost(t *testing.T, sshdConfig ...string) privateHost {
	t.Helper()
	h := privateHost{bastion: lab.NewMachine(t)}
	h.machine = h.bastion.NewMachine()
	h.front, h.sshd = h.bastion.StartSSHD(sshdConfig...), h.machine.StartSSHD(sshdConfig...)
	h.Provider = checktest.NewProvider(t, h.front.BastionBlock()+"\n"+h.sshd.SSHBlock())
	return h
}

func (h privateHost) command(text string) string {
	return fmt.Sprintf("host = %q\ncommand = %s\n", h.sshd.Host, checktest.Quote(text))
}

func historyOf(o checktest.Outcome) string { return fmt.Sprint(o.Hosts[0].History) }

func TestAMachineThatIsStillBooting(t *testing.T) {
	t.Parallel()
	h := newPrivateHost(t, "LogLevel VERBOSE")
	h.sshd.Stop()
	h.sshd.Authorize()
	dropped := h.machine.Drop(22)
	wait := h.Start(t.Context(), t, "command", h.command("true")+`interval = "10ms"`)

	// One dial alone would have sent five by the time that there are thirty.
	lab.Eventually(t, "fresh dials beside the first", func() bool { return dropped.Count() >= 30 })
	arrivals := h.machine.CountConnections(22)
	dropped.Remove()
	lab.Eventually(t, "refusals", func() bool { return arrivals.Count() >= 12 })
	h.sshd.Start()
	h.sshd.WaitForLog("Failed publickey")
	h.sshd.Authorize(h.sshd.Key.Public)

	history := historyOf(wait().Holds())
	if !strings.Contains(history, "connection refused") || !strings.Contains(history, "login refused") {
		t.Error(history)
	}
	if strings.Contains(h.sshd.Log(), "Connection closed by authenticating user") {
		t.Error("the key was not offered again on the first connection")
	}
}

func TestUnansweredDialsDoNotPileUpOnTheBastion(t *testing.T) {
	t.Parallel()
	h := newPrivateHost(t)
	dropped := h.machine.Drop(80)
	h.Run(t, "port", fmt.Sprintf("host = %q\nattempt_timeout = \"4s\"\nmax_attempts = 1", h.machine.HostPort(80))).
		CannotTell("no answer to the connection request")
	if dropped.Count() < 12 {
		t.Errorf("only %d dials", dropped.Count())
	}
	lab.Eventually(t, "the fresh dials to be ended", func() bool {
		return strings.Count(h.bastion.Run("ss", "-Htn", "state", "syn-sent"), "\n") <= 1+8
	})
}

func TestAHopThatFailsInMidCheck(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		fault func(privateHost) (mend func())
		want  string
	}{
		"the bastion restarts":    {func(h privateHost) func() { h.front.Stop(); return h.front.Start }, "bastion HOST: the connection was lost"},
		"the host restarts":       {func(h privateHost) func() { h.sshd.Stop(); return h.sshd.Start }, "ssh: the connection was lost"},
		"the bastion goes silent": {func(h privateHost) func() { return h.bastion.Silence().Remove }, "bastion HOST: the machine stopped answering"},
		"the host goes silent":    {func(h privateHost) func() { return h.machine.Silence().Remove }, "ssh: the machine stopped answering"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h, dir := newPrivateHost(t), t.TempDir()
			hangOnce := func(name string) string {
				return h.command(fmt.Sprintf("cd %s; [ -e %s ] || { touch %[2]s; sleep 600; }", dir, name))
			}
			patient := h.Start(t.Context(), t, "command", hangOnce("patient"))
			single := h.Start(t.Context(), t, "command", hangOnce("single")+"max_attempts = 1\nexit_codes = [0, 137, 143, 255]")
			lab.Eventually(t, "the commands start", func() bool { started, _ := os.ReadDir(dir); return len(started) == 2 })
			mend := c.fault(h)
			want := strings.Replace(c.want, "HOST", h.front.Host, 1)
			single().CannotTell(want)
			mend()
			if history := historyOf(patient().Holds()); !strings.Contains(history, want) {
				t.Error(history)
			}
		})
	}
}

func TestATextCutShortByADyingBastionIsNotWhole(t *testing.T) {
	t.Parallel()
	h := newPrivateHost(t)
	sent := make(chan struct{})
	checktest.ServeRaw(h.machine.Listen(80), func(conn net.Conn) {
		_, _ = conn.Read(make([]byte, 4096))
		fmt.Fprint(conn, "HTTP/1.0 200 OK\r\n\r\nso far so good") // Only the connection's end marks the body's.
		time.Sleep(300 * time.Millisecond)
		close(sent)
		_, _ = io.Copy(io.Discard, conn)
	})
	wait := h.Start(t.Context(), t, "http", fmt.Sprintf("url = \"http://%s\"\nmax_attempts = 1\nbody { not_contains = [\"error\"] }", h.machine.IP))
	<-sent
	h.front.Stop()
	wait().CannotTell("bastion " + h.front.Host + ": the connection was lost")
}

func TestAServerThatIsNotSSHCostsOneAttempt(t *testing.T) {
	t.Parallel()
	endless := func(opening, text string) func(net.Conn) {
		return func(conn net.Conn) {
			for _, err := io.WriteString(conn, opening); err == nil; {
				_, err = io.WriteString(conn, strings.Repeat(text, 1000))
			}
		}
	}
	for name, c := range map[string]struct {
		handle func(net.Conn)
		want   string
	}{
		"never speaks":       {func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) }, "the SSH handshake did not finish in time"},
		"hangs up":           {func(net.Conn) {}, "gave no SSH greeting"},
		"one endless line":   {endless("", "x"), "gave no SSH greeting"},
		"endless lines":      {endless("", "x\r\n"), "gave no SSH greeting"},
		"greets, then raves": {endless("SSH-2.0-x\r\n", "x"), "the SSH handshake failed"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			address := checktest.ServeRaw(lab.Workstation(t).Listen(0), c.handle)
			checktest.Once(t, "port", fmt.Sprintf("host = \"a:1\"\nbastion {\nhost = %q\npassword = \"unused\"\nconnect_timeout = \"6s\"\n}", address)).
				CannotTell("bastion "+address, c.want)
		})
	}
}

func TestTheTimeoutNamesTheHopThatItWaitedFor(t *testing.T) {
	t.Parallel()
	h := newPrivateHost(t)
	h.machine.Drop(22)
	h.Run(t, "command", h.command("true")+`timeout = "4s"`).CannotTell("within 4s", "ssh: no answer", "firewall admits port 22")
	h.bastion.Drop(22)
	o := checktest.Run(t, "port", "host = \"a:1\"\ntimeout = \"1s\"\n"+h.front.BastionBlock()).CannotTell("bastion " + h.front.Host + ": no answer")
	if o.Ending != gate.TimedOut {
		t.Error(o.Message())
	}
}

func TestLowLimitsOnTheServerOnlySlowChecksDown(t *testing.T) {
	t.Parallel()
	h := newPrivateHost(t, "MaxSessions 1", "MaxStartups 2")
	dropbear := lab.NewMachine(t).StartDropbear()
	var waits []func() checktest.Outcome
	for range 24 {
		waits = append(waits,
			h.Start(t.Context(), t, "command", h.command("sleep 0.2")+"max_attempts = 1"),
			h.Start(t.Context(), t, "command", checktest.OnHost(dropbear.Login)+"command = \"true\"\ndirect = true\nmax_attempts = 1"))
	}
	for _, wait := range waits {
		wait().Holds()
	}
	if h.front.Logins() > 2 { // The second carries fresh dials, if one was slow.
		t.Errorf("%d logins to the bastion", h.front.Logins())
	}

	none := newPrivateHost(t, "MaxSessions 0")
	none.Once(t, "command", none.command("true")).CannotTell("ssh: the server allows no session")
}

// The distance widens the gap between a session's opening and its command.
func TestCommandsThatOverlapDoNotBreakDropbear(t *testing.T) {
	t.Parallel()
	dropbear := lab.NewDistantMachine(t, 50*time.Millisecond).StartDropbear()
	p, command := checktest.NewProvider(t, ""), checktest.OnHost(dropbear.Login)+"command = \"true\"\n"
	p.Once(t, "command", command).Holds()
	var waits []func() checktest.Outcome
	for range 20 {
		waits = append(waits, p.Start(t.Context(), t, "command", command+"max_attempts = 1"))
		time.Sleep(20 * time.Millisecond)
	}
	for _, wait := range waits {
		wait().Holds()
	}
}

// Each suite holds a session for its directory, and needs another to go on.
func TestSuitesThatHoldEverySessionDoNotWaitForEachOther(t *testing.T) {
	t.Parallel()
	host := checktest.OnHost(lab.NewDistantMachine(t, 50*time.Millisecond).StartDropbear().Login)
	p, dir := checktest.NewProvider(t, ""), filepath.Dir(checktest.WriteTemporary(t, "content"))
	var waits []func() checktest.Outcome
	for range 40 {
		waits = append(waits, p.Start(t.Context(), t, "suite",
			host+fmt.Sprintf("directory = %q\ncommand = \"sleep 1\"\nmax_attempts = 1\ntimeout = \"1m\"", dir)))
	}
	for _, wait := range waits {
		wait().Holds()
	}
}

func TestAServerThatClosesEverySessionIsNotFloodedWithLogins(t *testing.T) {
	t.Parallel()
	_, key, err := ed25519.GenerateKey(nil)
	signer, signerErr := ssh.NewSignerFromKey(key)
	if err := errors.Join(err, signerErr); err != nil {
		t.Fatal(err)
	}
	config := &ssh.ServerConfig{NoClientAuth: true}
	config.AddHostKey(signer)
	var logins atomic.Int32
	address := checktest.ServeRaw(lab.Workstation(t).Listen(0), func(conn net.Conn) {
		_, channels, requests, err := ssh.NewServerConn(conn, config)
		if err != nil {
			return
		}
		logins.Add(1)
		go ssh.DiscardRequests(requests)
		for opening := range channels {
			if session, _, err := opening.Accept(); err == nil {
				_ = session.Close()
			}
		}
	})
	checktest.Once(t, "command", fmt.Sprintf(
		"host = %q\ncommand = \"true\"\nattempt_timeout = \"10s\"\nssh {\npassword = \"unused\"\nhost_keys = [%q]\n}",
		address, ssh.FingerprintSHA256(signer.PublicKey()))).CannotTell("the server allows no session")
	if logins.Load() != 1 {
		t.Errorf("%d logins", logins.Load())
	}
}

func TestNothingOutlivesThePool(t *testing.T) {
	h := newPrivateHost(t)
	h.machine.Drop(81)
	h.machine.Listen(80) // It never answers.
	sleeper := filepath.Join(lab.Dir(t), "proxy-child")
	h.machine.Run("ln", "-s", lab.Need(t, "sleep"), sleeper)
	proxy := checktest.Setting("proxy_command", fmt.Sprintf("%s 600 & ssh -F %s -W 127.0.0.1:%%p %%h", sleeper, lab.SSHConfig(t, h.front.Login)))
	before := goleak.IgnoreCurrent()

	p := checktest.NewProvider(t, h.front.BastionBlock(proxy)+"\n"+h.sshd.SSHBlock()+"\ntimeout = \"3s\"")
	p.Once(t, "command", h.command("true")+`timeout = "1m"`).Holds()
	for _, wait := range []func() checktest.Outcome{
		p.Start(t.Context(), t, "command", h.command("sleep 600")),
		p.Start(t.Context(), t, "command", "local = true\ncommand = \"sleep 600\""),
		p.Start(t.Context(), t, "http", fmt.Sprintf("url = \"http://%s\"", h.machine.HostPort(80))),
		p.Start(t.Context(), t, "port", fmt.Sprintf("host = %q", h.machine.HostPort(81))),
	} {
		wait().CannotTell()
	}
	p.Pool.Close()

	lab.Eventually(t, "every goroutine to end", func() bool { return goleak.Find(before) == nil })
	lab.Eventually(t, "the proxy and its child to end", func() bool { return checktest.ProcessesWith(sleeper) == 0 })
	lab.Eventually(t, "every connection to close", func() bool {
		return h.bastion.Run("ss", "-Htn", "state", "established", "state", "syn-sent") == ""
	})
}
