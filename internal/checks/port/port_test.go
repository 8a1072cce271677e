package port_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/port"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

func TestPortConversations(t *testing.T) {
	t.Parallel()
	here := lab.Workstation(t)
	talk := func(handle func(net.Conn), config string) checktest.Outcome {
		t.Helper()
		return checktest.Once(t, "port", fmt.Sprintf("host = %q\n%s", checktest.ServeRaw(here.Listen(0), handle), config))
	}
	pong := func(conn net.Conn) {
		line, _ := bufio.NewReader(conn).ReadString('\n')
		fmt.Fprint(conn, "+PONG ", line)
		_, _ = io.Copy(io.Discard, conn)
	}
	const ping = "send = \"PING\\r\\n\"\n"
	talk(pong, "").Holds()
	talk(pong, ping+`response { equals = "+PONG PING" }`).Holds()
	talk(pong, ping+`response { contains = ["PONG"] }`).Holds()
	talk(pong, ping+`response { contains = ["+OK"] }`).Fails(`response want "+OK" got a text without it`, "+PONG PING")
	const anywhere = "host = \"a:1\"\n"
	checktest.OverPipes(t, port.Kind, anywhere+`response { not_contains = ["ERR"] }`, pong).Ends(verdict.CannotTell, "nothing was received")
	talk(func(net.Conn) {}, `response { not_contains = ["ERR"] }`).Fails("sent nothing")
	checktest.OverPipes(t, port.Kind, anywhere+`response { equals = "ok" }`, func(conn net.Conn) {
		fmt.Fprint(conn, "ok")
		time.Sleep(200 * time.Millisecond)
		fmt.Fprint(conn, "ay, but ERR")
	}).Ends(verdict.Fails, "okay, but ERR")
	talk(func(conn net.Conn) {
		for err := error(nil); err == nil; {
			_, err = conn.Write(make([]byte, 1<<20))
		}
	}, `response { not_contains = ["ERR"] }`+checktest.Unhurried).CannotTell("16 MiB")
	checktest.Once(t, "port", fmt.Sprintf("host = \"127.0.0.1\"\nport = %d", here.FreePort())).Fails("connection refused")
}

func TestAStalledTunnelIsNotTheEndOfAResponse(t *testing.T) {
	t.Parallel()
	bastion := lab.NewMachine(t)
	login := bastion.StartSSHD().Login
	// Once stallNext is set, the link carries one more piece from the bastion, and then stalls.
	var stallNext atomic.Bool
	stalled, sshd := make(chan struct{}), login.Address()
	link := netip.MustParseAddrPort(checktest.ServeRaw(lab.Workstation(t).Listen(0), func(near net.Conn) {
		far, err := net.Dial("tcp", sshd)
		if err != nil {
			return
		}
		go func() { _, _ = io.Copy(far, near); far.Close() }()
		for piece := make([]byte, 4096); err == nil; {
			var n int
			n, err = far.Read(piece)
			stall := stallNext.Swap(false)
			_, _ = near.Write(piece[:n])
			if stall {
				close(stalled)
				time.Sleep(600 * time.Millisecond)
			}
		}
	}))
	login.Host, login.Port = "127.0.0.1", int(link.Port())
	checktest.ServeRaw(bastion.Listen(80), func(conn net.Conn) {
		_, _ = conn.Read(make([]byte, 1))
		stallNext.Store(true)
		fmt.Fprint(conn, "ok")
		<-stalled
		fmt.Fprint(conn, "ay, but ERR")
	})
	checktest.Once(t, "port", fmt.Sprintf("host = %q\nsend = \"?\"\nresponse { not_contains = [\"ERR\"] }%s", bastion.HostPort(80),
		login.BastionBlock())).Fails("okay, but ERR")
}

func TestAResponseThatEndsAsASecretBeginsIsStoredWhole(t *testing.T) {
	t.Parallel()
	address := checktest.ServeRaw(lab.Workstation(t).Listen(0), func(conn net.Conn) { fmt.Fprint(conn, "up") })
	config := fmt.Sprintf("host = %q\nstore_output = true\nresponse { equals = \"up\" }", address)
	if got := checktest.NewProvider(t, `ssh { password = "password" }`).Once(t, "port", config).Holds().Observed("response"); got != "up" {
		t.Errorf("the response is %q", got)
	}
}

func TestUDPPassesOnlyOnAnAnswer(t *testing.T) {
	t.Parallel()
	machine := lab.NewMachine(t)
	echo := machine.ListenPacket(7)
	machine.ListenPacket(9)
	go func() {
		datagram := make([]byte, 100)
		for {
			n, from, err := echo.ReadFrom(datagram)
			if err != nil {
				return
			}
			_, _ = echo.WriteTo(datagram[:n], from)
		}
	}()
	ask := func(port int, response string) checktest.Outcome {
		t.Helper()
		return checktest.Once(t, "port", fmt.Sprintf("host = %q\nprotocol = \"UDP\"\nsend = \"hi\"\nattempt_timeout = \"2s\"\nresponse { %s }",
			machine.HostPort(port), response))
	}
	ask(7, `equals = "hi"`).Holds()
	ask(7, `equals = "ho"`).Fails(`got "hi"`)
	ask(9, `not_contains = ["x"]`).CannotTell("nothing was received")
	ask(10, `not_contains = ["x"]`).Fails("connection refused")
}

func TestUnreachable(t *testing.T) {
	t.Parallel()
	bastion := lab.NewMachine(t)
	sshd := bastion.StartSSHD()
	for name, from := range map[string]*lab.Machine{"direct": lab.Workstation(t), "bastion": bastion} {
		open, silent := from.NewMachine(), from.NewMachine()
		open.Listen(80)
		open.Listen(81)
		open.Drop(81)
		silent.Drop(lab.AnyPort)
		from.AddName("both."+name+".test", silent.IP, silent.IP6, open.IP)
		route := ""
		if from == bastion {
			route = sshd.BastionBlock()
		}
		for _, c := range []struct {
			what, host string
			claim      func(checktest.Outcome)
		}{
			{"refused", open.HostPort(82), func(o checktest.Outcome) { o.Holds() }},
			{"dropped", open.HostPort(81), func(o checktest.Outcome) { o.Holds() }},
			{"no route", open.NewMachine().HostPort(80), func(o checktest.Outcome) { o.Holds() }},
			{"open", open.HostPort(80), func(o checktest.Outcome) { o.Fails("want unreachable got accepted") }},
			{"open on IPv6", netip.AddrPortFrom(open.IP6, 80).String(), func(o checktest.Outcome) { o.Fails("got accepted") }},
			{"mistyped", "mistyped.test:80", func(o checktest.Outcome) { o.CannotTell("does not resolve") }},
			{"one address of a name is open", "both." + name + ".test:80", func(o checktest.Outcome) { o.Fails("got accepted") }},
			{"no address of a name is open", "both." + name + ".test:82", func(o checktest.Outcome) { o.Holds() }},
		} {
			t.Run(name+"/"+c.what, func(t *testing.T) {
				t.Parallel()
				// Go's resolver rereads /etc/hosts only now and then.
				lab.Eventually(t, "the name resolves", func() bool { _, err := net.LookupHost("both.direct.test"); return err == nil })
				c.claim(checktest.Once(t, "port", fmt.Sprintf("host = %q\nreachable = false\nattempt_timeout = \"3s\"\n%s", c.host, route)))
			})
		}
	}
}

func TestANameIsReachableIfAnyAddressAnswers(t *testing.T) {
	t.Parallel()
	bastion := lab.NewMachine(t)
	open, silent := bastion.NewMachine(), bastion.NewMachine()
	open.Listen(80)
	silent.Drop(80)
	bastion.AddName("web.test", silent.IP6, silent.IP, open.IP)
	checktest.Once(t, "port", "host = \"web.test:80\"\n"+bastion.StartSSHD().BastionBlock()).Holds()
}

func TestUnreachableNeverPassesForAFaultOnTheWay(t *testing.T) {
	t.Parallel()
	start := func(t *testing.T, sshdConfig ...string) (*lab.Machine, *lab.SSHServer, *lab.Rule, string) {
		t.Helper()
		t.Parallel()
		bastion := lab.NewMachine(t)
		private, sshd := bastion.NewMachine(), bastion.StartSSHD(sshdConfig...)
		bastion.AddName("private.test", private.IP)
		return bastion, sshd, private.Drop(80),
			fmt.Sprintf("host = %q\nreachable = false\nmax_attempts = 1\n%s\n", private.HostPort(80), sshd.BastionBlock())
	}
	t.Run("forwarding is forbidden", func(t *testing.T) {
		_, _, _, config := start(t, "AllowTcpForwarding no")
		checktest.Run(t, "port", config).CannotTell("forwarding is forbidden", "AllowTcpForwarding")
	})
	t.Run("the destination is not permitted", func(t *testing.T) {
		_, _, _, config := start(t, "PermitOpen 127.0.0.1:1")
		checktest.Run(t, "port", config).CannotTell("forwarding is forbidden")
	})
	t.Run("the bastion refuses", func(t *testing.T) {
		_, sshd, _, config := start(t)
		sshd.Stop()
		checktest.Run(t, "port", config).CannotTell("bastion " + sshd.Host + ": connection refused")
	})
	t.Run("the bastion dies while it waits", func(t *testing.T) {
		_, sshd, dropped, config := start(t)
		wait := checktest.NewProvider(t, "").Start(t.Context(), t, "port", config)
		lab.Eventually(t, "the dial", func() bool { return dropped.Count() > 0 })
		sshd.Stop()
		wait().CannotTell("bastion " + sshd.Host + ": the connection was lost")
	})
	t.Run("the bastion goes silent while it waits", func(t *testing.T) {
		bastion, sshd, dropped, config := start(t)
		wait := checktest.NewProvider(t, "").Start(t.Context(), t, "port", config+`attempt_timeout = "5s"`)
		lab.Eventually(t, "the dial", func() bool { return dropped.Count() > 1 })
		bastion.Silence()
		wait().CannotTell("bastion " + sshd.Host + ": the machine stopped answering")
	})
	t.Run("the timeout cuts the silence short", func(t *testing.T) {
		_, _, _, config := start(t)
		checktest.Run(t, "port", config+`timeout = "3s"`).CannotTell("too short a time")
	})
	t.Run("the name's addresses cannot be listed", func(t *testing.T) {
		_, sshd, _, _ := start(t, "ForceCommand true")
		checktest.Once(t, "port", "host = \"private.test:80\"\nreachable = false\nattempt_timeout = \"3s\"\n"+sshd.BastionBlock()).
			CannotTell("Give the IP addresses")
	})
}

func TestALineWithNoEndGetsAdvice(t *testing.T) {
	t.Parallel()
	for send, advised := range map[string]bool{"PING": true, "PING\r\n": false} {
		config := "host = \"a:1\"\nresponse { contains = [\"PONG\"] }\n" + checktest.Setting("send", send)
		attempt := checktest.OverPipes(t, port.Kind, config, checktest.Stall).Ends(verdict.CannotTell, "nothing was received")
		if hint := attempt.Findings[0].Hint; strings.Contains(hint, "Nothing is added to send") != advised {
			t.Errorf("%q got the hint %q", send, hint)
		}
	}
}

func TestAResponseThatMayHaveBeenCutOffIsNotJudgedWhole(t *testing.T) {
	t.Parallel()
	bastion := lab.NewMachine(t)
	route := bastion.StartSSHD().BastionBlock()
	checktest.ServeRaw(bastion.Listen(80), func(conn net.Conn) {
		fmt.Fprint(conn, "status: ok\n")
		_ = conn.(*net.TCPConn).SetLinger(0) //nolint:forcetypeassert // The listener is TCP.
	})
	checktest.ServeRaw(bastion.Listen(81), func(conn net.Conn) { fmt.Fprint(conn, "status: ok\n") })
	checktest.ServeRaw(bastion.Listen(82), func(conn net.Conn) { fmt.Fprint(conn, "status: ok\n"); checktest.Stall(conn) })
	ask := func(port int, response, route string) checktest.Outcome {
		t.Helper()
		return checktest.Once(t, "port", fmt.Sprintf("host = %q\nresponse { %s }\n%s", bastion.HostPort(port), response, route))
	}
	const noError = `not_contains = ["ERR"]`
	ask(80, noError, "").DoesNotPass("reset")
	ask(80, noError, route).DoesNotPass()
	ask(81, noError, "").Holds()
	ask(81, noError, route).CannotTell("a reset looks like the end")
	ask(81, `matches = ["^status: ok$"]`, route).Holds()
	ask(81, `not_contains = ["ok"]`, route).Fails()
	ask(82, noError, route).Holds()
}

func TestAWrongResponseSlowsTheDialsAndIsNotFishedPast(t *testing.T) {
	t.Parallel()
	var dials atomic.Int32
	address := checktest.ServeRaw(lab.Workstation(t).Listen(0), func(conn net.Conn) { fmt.Fprint(conn, []string{"new", "old"}[dials.Add(1)%2]) })
	outcome := checktest.Run(t, "port", fmt.Sprintf("host = %q\nmax_attempts = 3\nresponse { equals = \"new\" }", address)).Fails(`got "old"`)
	if pause := outcome.Hosts[0].Latest.Pause; pause < 750*time.Millisecond {
		t.Errorf("the third pause is %s", pause)
	}
}
