// Package port is validate_port.
package port

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/match"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// Kind is validate_port.
var Kind = engine.Kind{
	Name:     "port",
	Doc:      "Waits until a TCP or UDP port answers, or proves that a TCP port cannot be reached.",
	Observed: []*args.Field{{Name: "reachable", Type: args.Bool, Doc: "Whether the port was reached."}, engine.Output("response", "What the service sent.")},
	Read:     read,
}

// A raw TCP response has no end of its own, so a pause is taken for one. A
// response that does not fit yet is given longer to go on.
const (
	pauseAfterFit    = 250 * time.Millisecond
	pauseAfterMisfit = time.Second
)

type portCheck struct {
	network  string
	send     string
	response *match.Matcher
}

func read(s engine.Config) engine.Spec {
	port := s.Port("port", "The port. Required, unless every host gives its own.")
	targets := s.ReadDialTargets(port)
	protocol := s.Choice("protocol", "UDP needs `send` and `response`, and no bastion.", "tcp", "udp").Default("tcp")
	reachable := s.Bool("reachable", "With `false`, every address of the host must refuse the connection, have no route, or stay silent for a whole attempt "+
		"while the last hop still answers. Under a bastion of the provider's, `direct` must then be set, to `true` or `false`.").Default(true)
	send := s.Text("send", "Text to send once connected. Nothing is added to it. By default nothing is sent.").Check(func(text string) error {
		if text == "" {
			return errors.New("must not be empty. To send nothing, use null")
		}
		return nil
	})
	response := args.One(s.Block, "response", "Assertions on what the service sends: one datagram, or all up to the end of the connection or a pause.", match.Read)

	spec := engine.Spec{Label: targets.Label("port"), Targets: targets}
	if port.Given() {
		spec.Label = targets.Label(fmt.Sprint("port ", port.Value))
	}
	if protocol.Value == "udp" {
		spec.Label = "UDP " + spec.Label
		switch {
		case reachable.Given() && !reachable.Value:
			reachable.Reject("cannot be false for UDP, where an open port may be as silent as a closed one.")
		case send.Absent() || response.Absent():
			protocol.Reject(`"udp" needs send and a response block: only an answer shows that a UDP port is open.`)
		case s.HasBastion():
			protocol.Reject(`"udp" cannot go through a bastion, since SSH carries only TCP. Set direct = true, or use validate_command on a host.`)
		}
	}
	if reachable.Given() && !reachable.Value {
		args.Forbid("with reachable = false", send, response)
		if s.InheritsBastion() {
			reachable.Reject("= false must say where it looks from, since the provider has a bastion. Set direct = true to look from here, or direct = false to look from the bastion.")
		}
		NeedSilence(s.AttemptTimeout)
		spec.Label = "unreachable " + spec.Label
	}
	if args.AllAbsent(send, response) {
		spec.NewProbe = func(*engine.Run, connection.Target) engine.Probe { return NewReachProbe(reachable.Value) }
	} else {
		spec.NewProbe = engine.Stateless(portCheck{network: protocol.Value, send: send.Value, response: response.Value}.exchange)
	}
	return spec
}

// NeedSilence leaves an attempt long enough to prove a port unreachable.
func NeedSilence(attemptTimeout args.Arg[time.Duration]) {
	if attemptTimeout.Given() && attemptTimeout.Value < transport.MinSilence {
		attemptTimeout.Reject("must be at least 1s with reachable = false: a shorter silence proves nothing.")
	}
}

// NewReachProbe returns a probe of whether one TCP port can be reached, for one run.
func NewReachProbe(want bool) engine.Probe {
	return func(ctx context.Context, at engine.Site) verdict.Attempt { return judgeReach(ctx, at, want) }
}

func judgeReach(ctx context.Context, at engine.Site, want bool) verdict.Attempt {
	var attempt verdict.Attempt
	if want {
		conn, err := at.Machine.Dial(ctx, "tcp", at.Address)
		if err != nil {
			return transport.DialFailure(err)
		}
		_ = conn.Close()
		attempt.Observe("reachable", args.BoolValue(true))
		attempt.Add(verdict.Finding{Subject: transport.ConnectionSubject, Outcome: verdict.Holds})
		return attempt
	}
	answer, err := at.Machine.Reach(ctx, at.Address)
	if err != nil {
		return verdict.Aborted(transport.ConnectionSubject, err)
	}
	attempt.Observe("reachable", args.BoolValue(answer == transport.Accepted))
	attempt.Add(verdict.Judge(transport.ConnectionSubject, answer != transport.Accepted, "unreachable", "accepted"))
	return attempt
}

func (p portCheck) exchange(ctx context.Context, at engine.Site) verdict.Attempt {
	conn, err := at.Machine.Dial(ctx, p.network, at.Address)
	if err != nil {
		return transport.DialFailure(err)
	}
	defer func() { _ = conn.Close() }()

	var text string
	if p.network == "udp" {
		text, err = p.converseUDP(conn)
	} else {
		text, err = p.converseTCP(ctx, at.Machine, conn)
	}
	if err != nil {
		if text == "" && ctx.Err() != nil {
			silence := verdict.Advise("nothing was received in time", "")
			if p.network == "tcp" && p.send != "" && !strings.HasSuffix(p.send, "\n") {
				silence.Hint = `Nothing is added to send. If the service reads lines, end it with "\r\n".`
			}
			return verdict.Aborted("response", silence)
		}
		return transport.DialFailure(transport.Plain(ctx, err))
	}

	var attempt verdict.Attempt
	attempt.Observe("reachable", args.BoolValue(true))
	attempt.Add(verdict.Finding{Subject: transport.ConnectionSubject, Outcome: verdict.Holds})
	if p.response.Empty() {
		return attempt
	}
	if text == "" && p.network == "tcp" {
		attempt.Add(verdict.Failed("response", errors.New("the service closed the connection and sent nothing")))
		return attempt
	}
	p.response.JudgeOutput(&attempt, verdict.Output{Name: "response", Text: text})
	return attempt
}

func (p portCheck) converseTCP(ctx context.Context, from transport.Dialer, conn net.Conn) (string, error) {
	if p.send != "" {
		if _, err := io.WriteString(conn, p.send); err != nil {
			return "", err
		}
	}
	var text strings.Builder
	buffer := make([]byte, 16<<10)
	fits := func() bool {
		findings, _ := p.response.Judge("", text.String())
		return verdict.AllHold(findings)
	}
	for waitedLonger := false; !p.response.Empty() && text.Len() <= match.MaxText; {
		n, err := transport.ReadUntilPause(ctx, from, conn, buffer)
		text.Write(buffer[:n])
		pause := pauseAfterFit
		switch paused := errors.Is(err, os.ErrDeadlineExceeded); {
		case errors.Is(err, io.EOF), paused && (waitedLonger || fits()):
			return text.String(), nil
		case paused:
			pause = pauseAfterMisfit - pauseAfterFit
		case err != nil:
			return text.String(), err
		case p.response.Monotone() && text.Len() <= len(buffer) && fits():
			return text.String(), nil // Nothing more could spoil it.
		}
		waitedLonger = err != nil
		_ = conn.SetReadDeadline(time.Now().Add(pause)) // If it is closed, the next read says so.
	}
	return text.String(), nil
}

// converseUDP sends once. Sending again would hide a lost answer from
// consecutive_passes, so a loss costs an attempt.
func (p portCheck) converseUDP(conn net.Conn) (string, error) {
	if _, err := io.WriteString(conn, p.send); err != nil {
		return "", err
	}
	datagram := make([]byte, 64<<10)
	n, err := conn.Read(datagram)
	return string(datagram[:n]), err
}
