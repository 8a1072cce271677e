package transport

import (
	"context"
	"errors"
	"io"
	"net"
	"net/url"
	"os"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// How a dial can end, in words that hold no address.
var (
	ErrRefused    = errors.New("connection refused")
	ErrNoRoute    = errors.New("no route to host")
	ErrNoAnswer   = errors.New("no answer to the connection request")
	ErrNoSuchName = verdict.Advise("the name does not resolve",
		"Check the spelling. Behind a bastion, names are resolved by the last bastion.")
	// ErrUnexplained is for a machine that does not say why its dial failed.
	ErrUnexplained = verdict.Advise("could not connect onward, and does not say why",
		"The SSH server's log may give the reason. One is that it has no route to the address.")
	// ErrUnconfirmed is for a dial without [Abilities.ConfirmsDials] after which the service sent nothing.
	ErrUnconfirmed = verdict.Advise("the last hop accepts every connection before it dials, so that shows nothing about the port",
		"Teleport does this. Check something that the service answers, as with validate_http, validate_tls, or the response block of validate_port.")
)

// Plain rewords an error from a connection for a message: without addresses,
// URLs or Go's own terms.
func Plain(ctx context.Context, err error) error {
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	if _, explained := errors.AsType[*verdict.Advice](err); explained {
		return err
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		if lookup.IsNotFound {
			return ErrNoSuchName
		}
		return errors.New("the name could not be looked up: " + lookup.Err)
	}
	switch {
	case errors.Is(err, ErrNoAnswer):
		return ErrNoAnswer
	case isOneOf(err, refusedErrnos):
		return ErrRefused
	case isOneOf(err, noRouteErrnos), isProhibited(err):
		return ErrNoRoute
	case ctx.Err() != nil && !errors.Is(err, ErrRefused) && !errors.Is(err, ErrNoRoute):
		return errors.New("connected, but no complete answer came in time")
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.ErrClosedPipe):
		return errors.New("the other side closed the connection early")
	}
	if call, ok := errors.AsType[*os.SyscallError](err); ok {
		return call.Err
	}
	if operation, ok := errors.AsType[*net.OpError](err); ok && operation.Addr != nil {
		return operation.Err
	}
	return err
}

func isOneOf(err error, targets []error) bool {
	for _, target := range targets {
		if errors.Is(err, target) {
			return true
		}
	}
	return false
}

// IsNoRoute reports whether a dial failed for want of a route.
func IsNoRoute(err error) bool { return errors.Is(err, ErrNoRoute) }

// IsHangUp reports whether a read failed because the other side closed or reset the connection.
func IsHangUp(err error) bool { return errors.Is(err, io.EOF) || isOneOf(err, resetErrnos) }

// IsRejection reports whether an error is the network's own answer to a dial,
// and not a fault on the way or a silence.
func IsRejection(err error) bool { return errors.Is(err, ErrRefused) || errors.Is(err, ErrNoRoute) }

// DialFailure is the attempt of a network check whose connection failed.
func DialFailure(err error) verdict.Attempt {
	attempt := verdict.Aborted(ConnectionSubject, err)
	if IsRejection(err) {
		attempt.Findings[0].Outcome = verdict.Fails
	}
	return attempt
}

// ConnectionSubject is the subject of findings about a connection as a whole.
const ConnectionSubject = "connection"
