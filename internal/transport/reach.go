package transport

import (
	"context"
	"errors"
	"net"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// Answer is what a TCP port was shown to do.
type Answer string

// The answers of a port. All but Accepted prove it unreachable.
const (
	Accepted Answer = "connection accepted"
	Refused  Answer = "connection refused"
	NoRoute  Answer = "no route to host"
	Silent   Answer = "no answer"
)

// MinSilence is the shortest attempt in which silence proves anything.
const MinSilence = time.Second

const (
	lastPingTimeout = 5 * time.Second
	greetingTimeout = 500 * time.Millisecond
	// settleTime lets an answer that came just before a ping's be delivered.
	settleTime = 100 * time.Millisecond
)

var errShortSilence = verdict.Advise("no answer, but for too short a time to show that none will come",
	"A port that drops packets counts as unreachable after a whole attempt of silence. "+
		"Let attempt_timeout be at least 1s, and timeout well above it.")

func (d dialer) Reach(ctx context.Context, to Address) (Answer, error) {
	deadline, _ := ctx.Deadline()
	window := time.Until(deadline)
	addresses := []Address{to}
	if to.IsName() {
		if !d.Abilities().Local {
			// Unless an address is silent, the machine tries them all itself.
			brief, cancel := context.WithTimeout(ctx, window/4)
			answer, err := reachOnce(brief, d.Network, to)
			cancel()
			if answer != Silent && !errors.Is(err, ErrUnexplained) {
				return answer, err
			}
		}
		var err error
		if addresses, err = addressesOf(ctx, d.Network, to); err != nil {
			return "", err
		}
	}

	listening, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	type result struct {
		answer Answer
		err    error
	}
	results := make(chan result, len(addresses))
	for _, address := range addresses {
		go func() {
			answer, err := reachOnce(listening, d.Network, address)
			results <- result{answer, err}
		}()
	}
	silence := make(chan error, 1)
	go func() { silence <- awaitSilence(ctx, listening, d.Network, window) }()

	var last Answer
	var doubt error
	for range addresses {
		select {
		case r := <-results:
			if r.answer == Accepted {
				return Accepted, nil
			}
			if last = r.answer; r.err != nil {
				doubt = r.err
			}
		case err := <-silence:
			if doubt == nil {
				doubt = err
			}
			return unlessInDoubt(Silent, doubt)
		}
	}
	return unlessInDoubt(last, doubt)
}

func unlessInDoubt(answer Answer, doubt error) (Answer, error) {
	if doubt != nil {
		return "", doubt
	}
	return answer, nil
}

func reachOnce(ctx context.Context, from Network, to Address) (Answer, error) {
	conn, err := from.DialOnce(ctx, "tcp", to)
	switch {
	case err == nil:
		defer conn.Close()
		if !from.Abilities().ConfirmsDials && !greets(ctx, conn) {
			return "", ErrUnconfirmed
		}
		return Accepted, nil
	case errors.Is(err, ErrRefused):
		return Refused, nil
	case errors.Is(err, ErrNoRoute), errors.Is(err, ErrUnexplained) && !to.IsName() && from.LacksRoute(ctx, to):
		return NoRoute, nil
	case errors.Is(err, ErrNoAnswer):
		return Silent, nil
	}
	return "", err
}

// greets reports whether the service speaks first.
func greets(ctx context.Context, conn net.Conn) bool {
	ctx, cancel := context.WithTimeout(ctx, greetingTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	n, _ := conn.Read(make([]byte, 1))
	return n > 0
}

// awaitSilence returns nil once the attempt has run its course with the machine
// answering early and late. The early ping shows that the dials had been made
// with at least half the attempt to go, and were not stuck in a stalled machine.
func awaitSilence(attempt, listening context.Context, from Network, window time.Duration) error {
	if !Sleep(listening, min(window/10, time.Second)) {
		return errShortSilence
	}
	if err := from.Ping(attempt); err != nil {
		return err
	}
	deadline, _ := attempt.Deadline()
	left := time.Until(deadline)
	select {
	case <-attempt.Done():
	case <-listening.Done():
	}
	// The window is measured a moment into the attempt.
	if !errors.Is(context.Cause(attempt), verdict.ErrAttemptTimeout) || window < MinSilence*9/10 || left < window/2 {
		return errShortSilence
	}
	ctx, cancel := context.WithTimeout(listening, lastPingTimeout)
	defer cancel()
	if err := from.Ping(ctx); err != nil {
		return err
	}
	Sleep(listening, settleTime)
	return nil
}

// Sleep reports whether the time passed before ctx ended.
func Sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-time.After(duration):
		return true
	case <-ctx.Done():
		return false
	}
}
