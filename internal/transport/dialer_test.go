package transport

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// scriptedNetwork answers a dial as its host's name says. A name with a plus sign has those addresses.
type scriptedNetwork struct {
	abilities Abilities
	opensAt   time.Time // Of the host "late".
	pingErr   error
}

var scriptedHosts = map[string]string{
	"open": "10.0.0.1", "mute": "10.0.0.2", "refused": "10.0.0.3", "silent": "10.0.0.4",
	"unrouted": "10.0.0.5", "odd": "10.0.0.6", "late": "10.0.0.7",
}

func (n scriptedNetwork) DialOnce(ctx context.Context, _ string, to Address) (net.Conn, error) {
	host := to.Host
	if first, _, isName := strings.Cut(host, "+"); isName {
		host = scriptedHosts[first]
	}
	switch {
	case host == scriptedHosts["open"], host == scriptedHosts["late"] && time.Now().After(n.opensAt):
		return WithDeadlines(strings.NewReader("hello"), nopCloser{io.Discard}), nil
	case host == scriptedHosts["mute"]:
		near, _ := net.Pipe()
		return near, nil
	case host == scriptedHosts["refused"]:
		return nil, ErrRefused
	case host == scriptedHosts["unrouted"], host == scriptedHosts["odd"]:
		return nil, ErrUnexplained
	}
	<-ctx.Done()
	return nil, ErrNoAnswer
}

type nopCloser struct{ io.Writer }

func (nopCloser) Close() error { return nil }

func (n scriptedNetwork) Redial(ctx context.Context, to Address) (net.Conn, error) {
	return n.DialOnce(ctx, "tcp", to)
}

func (scriptedNetwork) Resolve(_ context.Context, name string) (hosts []string, _ error) {
	for host := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '+' }) {
		hosts = append(hosts, scriptedHosts[host])
	}
	return hosts, nil
}

func (scriptedNetwork) LacksRoute(_ context.Context, to Address) bool {
	return to.Host == scriptedHosts["unrouted"]
}
func (scriptedNetwork) Redialled(int)                {}
func (n scriptedNetwork) Abilities() Abilities       { return n.abilities }
func (n scriptedNetwork) Ping(context.Context) error { return n.pingErr }

func scripted(host string) Address {
	if ip, ok := scriptedHosts[host]; ok {
		host = ip
	}
	return Address{Host: host, Port: 80}
}

func TestReachProvesOnlyWhatItSaw(t *testing.T) {
	errDead := errors.New("dead")
	usual := scriptedNetwork{abilities: Abilities{ConfirmsDials: true}}
	for _, c := range []struct {
		from    scriptedNetwork
		host    string
		attempt time.Duration
		want    Answer
		err     error
	}{
		{usual, "mute", time.Minute, Accepted, nil},
		{usual, "refused", time.Minute, Refused, nil},
		{usual, "unrouted", time.Minute, NoRoute, nil},
		{usual, "odd", time.Minute, "", ErrUnexplained},
		{usual, "silent", time.Minute, Silent, nil},
		{usual, "silent", MinSilence / 2, "", errShortSilence},
		{usual, "silent+open", time.Minute, Accepted, nil},
		{usual, "silent+refused", time.Minute, Silent, nil},
		{usual, "silent+odd", time.Minute, "", ErrUnexplained},
		{scriptedNetwork{abilities: Abilities{Local: true}}, "+", time.Minute, "", ErrNoSuchName},
		{scriptedNetwork{pingErr: errDead}, "silent", time.Minute, "", errDead},
		{scriptedNetwork{}, "open", time.Minute, Accepted, nil},
		{scriptedNetwork{}, "mute", time.Minute, "", ErrUnconfirmed},
		{scriptedNetwork{}, "mute+refused", time.Minute, "", ErrUnconfirmed},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeoutCause(t.Context(), c.attempt, verdict.ErrAttemptTimeout)
			defer cancel()
			if got, err := NewDialer(c.from).Reach(ctx, scripted(c.host)); got != c.want || !errors.Is(err, c.err) {
				t.Errorf("%+v: got %q, %v", c, got, err)
			}
		})
	}
}

func TestADialNoticesAFirewallOpening(t *testing.T) {
	for _, host := range []string{"late", "silent+late"} {
		synctest.Test(t, func(t *testing.T) {
			network := scriptedNetwork{opensAt: time.Now().Add(time.Minute)}
			conn, err := NewDialer(network).Dial(t.Context(), "tcp", scripted(host))
			if lag := time.Since(network.opensAt); err != nil || lag > 2*redialEvery {
				t.Fatalf("%s: %v late: %v", host, lag, err)
			}
			if said, err := io.ReadAll(conn); string(said) != "hello" {
				t.Errorf("got %q, %v", said, err)
			}
		})
	}
}

func TestAPauseCountsOnlyIfTheHopsStillAnswer(t *testing.T) {
	for want, pingErr := range map[string]error{"timeout": nil, "dead": errors.New("dead")} {
		conn, _ := net.Pipe()
		_ = conn.SetReadDeadline(time.Now())
		_, err := ReadUntilPause(t.Context(), NewDialer(scriptedNetwork{pingErr: pingErr}), conn, make([]byte, 1))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %s, got %v", want, err)
		}
	}
}

func TestErrorsAreWordedWithoutAddresses(t *testing.T) {
	dialling := func(err error) error {
		return &net.OpError{Op: "dial", Addr: &net.TCPAddr{IP: net.IPv4(10, 0, 0, 1)}, Err: err}
	}
	for err, want := range map[error]string{
		dialling(refusedErrnos[0]):                    "connection refused",
		dialling(noRouteErrnos[0]):                    "no route to host",
		dialling(syscall.EACCES):                      "permission denied",
		dialling(&net.DNSError{IsNotFound: true}):     "the name does not resolve",
		dialling(&net.DNSError{Err: "server failed"}): "the name could not be looked up: server failed",
		dialling(io.ErrUnexpectedEOF):                 "the other side closed the connection early",
	} {
		got := Plain(t.Context(), err)
		fails := DialFailure(got).Findings[0].Outcome == verdict.Fails
		if got.Error() != want || fails != (want == "connection refused" || want == "no route to host") {
			t.Errorf("%v: got %v, and a failure is %v", err, got, fails)
		}
	}
	for err, want := range map[error]string{fs.ErrNotExist: "Check the path", fs.ErrPermission: "sudo does not", ErrRefused: "nothing listens"} {
		if hint := verdict.Undecided("", socketFailure(err)).Hint; !strings.Contains(hint, want) {
			t.Errorf("%v: got %q", err, hint)
		}
	}
}
