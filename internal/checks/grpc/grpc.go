// Package grpc is validate_grpc.
package grpc

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	health "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection/tlsclient"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine/pace"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// Kind is validate_grpc.
var Kind = engine.Kind{
	Name: "grpc",
	Doc: "Waits until a gRPC server's standard health service, `grpc.health.v1.Health`, answers `SERVING`. Once it has given another answer, " +
		"`SERVING` must come 10 times running, so that retries cannot pick the one healthy server of a pool.",
	Observed: []*args.Field{{Name: "status", Type: args.String, Doc: "The status that was answered, such as `SERVING` or `NOT_SERVING`."}},
	Read:     read,
}

type grpcCheck struct {
	service   string
	plaintext bool
	tls       tlsclient.Config
}

func read(s engine.Config) engine.Spec {
	targets := s.ReadDialTargets(s.Port("port", "The port to connect to. Required, unless every host is given as `host:port`."))
	service := s.Text("service", "The name under which a service reports its health, such as `shop.v1.Orders`. "+
		"By default, or with `\"\"`, the check asks about the server as a whole.")
	plaintext := s.Bool("plaintext", "Connects without TLS, as `grpcurl -plaintext` does.").Default(false)
	security := tlsclient.Read(s.Block)
	if plaintext.Value {
		args.Forbid("with plaintext = true", security)
	}
	check := grpcCheck{service: strings.TrimSpace(service.Value), plaintext: plaintext.Value, tls: security.Value}
	label := "gRPC health"
	if check.service != "" && !s.Sensitive() {
		label = "gRPC " + check.service
	}
	return engine.Spec{Label: targets.Label(label), Targets: targets, NewProbe: func(*engine.Run, connection.Target) engine.Probe {
		probe := grpcProbe{grpcCheck: check}
		return pace.Confirm(probe.attempt, pace.Repeats)
	}}
}

const healthSubject = "health"

type grpcProbe struct {
	grpcCheck
	backoff pace.Backoff
}

func (p *grpcProbe) attempt(ctx context.Context, at engine.Site) verdict.Attempt {
	attempt, otherProtocol := p.call(ctx, at)
	p.backoff.Apply(&attempt, otherProtocol)
	return attempt
}

func (c grpcCheck) call(ctx context.Context, at engine.Site) (_ verdict.Attempt, otherProtocol bool) {
	conn, err := at.Machine.Dial(ctx, "tcp", at.Address)
	if err != nil {
		return transport.DialFailure(err), false
	}
	defer func() { _ = conn.Close() }()
	if !c.plaintext {
		if conn, err = c.secure(ctx, conn, at); err != nil {
			_, notTLS := errors.AsType[tls.RecordHeaderError](err)
			return tlsclient.WithPlaintextHint(tlsclient.ConnectionFailure(ctx, err), err), notTLS
		}
	}
	wire := transport.NewSingleConn(conn)
	response, err := c.ask(ctx, wire, cmp.Or(c.tls.ServerName, at.Address.String()))
	if err != nil {
		otherProtocol = wire.Received() > 0 && strings.Contains(err.Error(), "server preface")
		return c.explain(ctx, status.Convert(err), wire.Failure()), otherProtocol
	}
	var attempt verdict.Attempt
	got := response.GetStatus()
	attempt.Observe("status", args.StringValue(got.String()))
	attempt.Add(verdict.Judge(healthSubject, got == health.HealthCheckResponse_SERVING, "SERVING", got.String()))
	return attempt, false
}

// secure makes the handshake here, since gRPC would turn its errors into text.
// The connection that it returns is never nil.
func (c grpcCheck) secure(ctx context.Context, raw net.Conn, at engine.Site) (net.Conn, error) {
	config := c.tls.For(at.Address.Host)
	config.NextProtos = []string{"h2"}
	conn := tls.Client(raw, config)
	if err := conn.HandshakeContext(ctx); err != nil {
		return raw, c.tls.Explain(at.Address.Host, err)
	}
	if conn.ConnectionState().NegotiatedProtocol != "h2" {
		return raw, verdict.Advise("the server does not offer HTTP/2 in its TLS handshake",
			"gRPC needs the ALPN protocol h2, on any load balancer in front too.")
	}
	return conn, nil
}

// alreadySecured adds no handshake, but has requests say "https".
type alreadySecured struct {
	credentials.TransportCredentials
}

func (alreadySecured) Info() credentials.ProtocolInfo {
	return credentials.ProtocolInfo{SecurityProtocol: "tls"}
}

func (c grpcCheck) ask(ctx context.Context, conn *transport.SingleConn, authority string) (*health.HealthCheckResponse, error) {
	security := insecure.NewCredentials()
	if !c.plaintext {
		security = alreadySecured{security}
	}
	client, err := grpc.NewClient("passthrough:///single",
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return conn.Dial(ctx, "", "") }),
		grpc.WithTransportCredentials(security), grpc.WithAuthority(authority), grpc.WithUserAgent(engine.UserAgent),
		grpc.WithNoProxy(), grpc.WithDisableRetry(), grpc.WithMaxHeaderListSize(1<<20))
	if err != nil {
		return nil, err
	}
	defer func() { _ = client.Close() }()
	// Even with retries off, a refused stream is sent again if there is room to keep the request.
	return health.NewHealthClient(client).Check(ctx, &health.HealthCheckRequest{Service: c.service}, grpc.MaxRetryRPCBufferSize(0))
}

// explain words a call that failed. broken is the connection's own error, if it had one.
func (c grpcCheck) explain(ctx context.Context, failure *status.Status, broken error) verdict.Attempt {
	var attempt verdict.Attempt
	switch code := failure.Code(); {
	case code == codes.NotFound:
		attempt.Add(verdict.Judge(healthSubject, false, "SERVING", "an unknown service").
			WithHint("service must be a name that the server has registered with its health service. " +
				"Leave it out to ask about the server as a whole."))
	case code == codes.Unimplemented:
		attempt.Add(verdict.Judge(healthSubject, false, "SERVING", "no health service").
			WithHint("The server must register grpc.health.v1.Health, and any proxy in front must route to it."))
	case code == codes.DeadlineExceeded || ctx.Err() != nil:
		return verdict.Aborted(healthSubject, errors.New("connected, but no complete answer came in time"))
	case code == codes.Unavailable && broken != nil:
		attempt = tlsclient.ConnectionFailure(ctx, broken)
		if c.plaintext && transport.IsHangUp(broken) {
			attempt.Findings[0].Hint = tlsclient.ExpectsTLSHint
		}
	default:
		attempt.Add(verdict.Undecided(healthSubject, errors.New("the call ended with the code "+code.String())))
		if strings.Contains(failure.Message(), "HTTP/1.1 header") { // gRPC keeps only the error's text.
			attempt.Findings[0].Hint = "The port answers in HTTP/1.1, and gRPC needs HTTP/2. Check port, and any proxy in front."
		}
		if attempt.Denied = code == codes.Unauthenticated || code == codes.PermissionDenied; attempt.Denied {
			attempt.Findings[0].Hint = "The check cannot log in. Let the health service be called without a login, or give a client certificate " +
				"in the tls block."
		}
		attempt.Outputs = []verdict.Output{{Name: "error", Text: failure.Message(), Excerpt: verdict.FirstBytes}}
	}
	return attempt
}
