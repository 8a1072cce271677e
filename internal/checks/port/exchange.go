package port

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine/pace"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/match"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// A raw TCP response has no end of its own, so a pause is taken for one. A
// response that does not fit yet is given longer to go on.
const (
	pauseAfterFit    = 250 * time.Millisecond
	pauseAfterMisfit = time.Second
)

// responseRepeats is low, since the server may count each connection against us.
const responseRepeats = 3

const responseSubject = "response"

var errEndInDoubt = verdict.Advise("the connection ended, and on this route a reset looks like the end of the response",
	"Assert what the response must hold, with contains or matches, or connect without a bastion or port-forward.")

// exchange sends a text, judges a response, or both.
type exchange struct {
	network  string
	send     string
	response *match.Matcher
}

func (e exchange) newProbe(*engine.Run, connection.Target) engine.Probe {
	var backoff pace.Backoff
	var accepted bool
	confirmed := pace.Confirm(func(ctx context.Context, at engine.Site) (attempt verdict.Attempt) {
		attempt, accepted = e.attempt(ctx, at)
		return attempt
	}, responseRepeats)
	return func(ctx context.Context, at engine.Site) verdict.Attempt {
		attempt := confirmed(ctx, at)
		backoff.Apply(&attempt, accepted && e.network == "tcp")
		return attempt
	}
}

func (e exchange) attempt(ctx context.Context, at engine.Site) (_ verdict.Attempt, accepted bool) {
	if e.response.Empty() && !at.Machine.Abilities().ConfirmsDials {
		if attempt := connect(ctx, at); !attempt.Passed() {
			return attempt, false
		}
	}
	conn, err := at.Machine.Dial(ctx, e.network, at.Address)
	if err != nil {
		return transport.DialFailure(err), false
	}
	defer func() { _ = conn.Close() }()

	text, err := e.converse(ctx, at.Machine, conn)
	switch {
	case err == nil, errors.Is(err, io.EOF):
		return e.judge(text, err != nil, at.Machine.Abilities()), true
	case text == "" && ctx.Err() != nil:
		silence := verdict.Advise("nothing was received in time", "")
		if e.network == "tcp" && e.send != "" && !strings.HasSuffix(e.send, "\n") {
			silence.Hint = `Nothing is added to send. If the service reads lines, end it with "\r\n".`
		}
		return verdict.Aborted(responseSubject, silence), true
	}
	err = transport.Plain(ctx, err)
	return transport.DialFailure(err), !transport.IsRejection(err)
}

func (e exchange) judge(text string, ended bool, route transport.Abilities) verdict.Attempt {
	attempt, output := reached(), verdict.Output{Name: responseSubject, Text: text}
	switch {
	case e.response.Empty():
	case ended && text == "" && !route.ConfirmsDials:
		return verdict.Aborted(transport.ConnectionSubject, errors.New("the connection ended with nothing received, and the port may be closed"))
	case ended && text == "":
		attempt.Add(verdict.Failed(transport.ConnectionSubject, errors.New("the service closed the connection and sent nothing")))
	case ended && !route.SeesResets:
		e.response.JudgeUnended(&attempt, output, errEndInDoubt)
	default:
		e.response.JudgeOutput(&attempt, output)
	}
	return attempt
}

// converse returns the response. The error is io.EOF if the end of the connection ended it.
// It sends once: sending again would hide a lost datagram from consecutive_passes.
func (e exchange) converse(ctx context.Context, from transport.Dialer, conn net.Conn) (string, error) {
	if e.send != "" {
		if _, err := io.WriteString(conn, e.send); errors.Is(err, io.EOF) {
			return "", io.ErrClosedPipe
		} else if err != nil {
			return "", err
		}
	}
	if e.network == "tcp" {
		return e.readStream(ctx, from, conn)
	}
	datagram := make([]byte, 64<<10)
	n, err := conn.Read(datagram)
	return string(datagram[:n]), err
}

func (e exchange) readStream(ctx context.Context, from transport.Dialer, conn net.Conn) (string, error) {
	var text strings.Builder
	buffer := make([]byte, 16<<10)
	fits := func() bool {
		findings, _ := e.response.Judge("", text.String())
		return verdict.AllHold(findings)
	}
	for waitedLonger := false; !e.response.Empty() && text.Len() <= match.MaxText; {
		n, err := transport.ReadUntilPause(ctx, from, conn, buffer)
		text.Write(buffer[:n])
		pause := pauseAfterFit
		switch paused := errors.Is(err, os.ErrDeadlineExceeded); {
		case paused && (waitedLonger || fits()):
			return text.String(), nil
		case paused:
			pause = pauseAfterMisfit - pauseAfterFit
		case err != nil:
			return text.String(), err
		case e.response.Monotone() && text.Len() <= len(buffer) && fits():
			return text.String(), nil // Nothing more could spoil it.
		}
		waitedLonger = err != nil
		_ = conn.SetReadDeadline(time.Now().Add(pause)) // If it is closed, the next read says so.
	}
	return text.String(), nil
}
