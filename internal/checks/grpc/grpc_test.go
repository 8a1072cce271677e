package grpc_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"sync/atomic"
	"testing"

	"golang.org/x/net/http2"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	health "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	check "github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/grpc"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

func TestGRPCHealth(t *testing.T) {
	t.Parallel()
	bastion := lab.NewMachine(t)
	route := bastion.StartSSHD().BastionBlock()
	root := lab.NewAuthority(t, "Root")
	for route, machine := range map[string]*lab.Machine{"": bastion, route: bastion.NewMachine()} {
		p := checktest.NewProvider(t, route)
		ask := func(port int, config string) checktest.Outcome {
			t.Helper()
			return p.Once(t, "grpc", fmt.Sprintf("host = %q\nport = %d\n%s", machine.IP, port, config))
		}
		const plain, secure, mutual, bare, guarded, noALPN = 1, 2, 3, 4, 5, 6
		config := &tls.Config{Certificates: []tls.Certificate{root.Issue("api.test").TLS()}}
		strict := config.Clone()
		strict.ClientAuth, strict.ClientCAs = tls.RequireAndVerifyClientCert, x509.NewCertPool()
		strict.ClientCAs.AddCert(root.Certificate.Certificate)
		statuses := machine.StartGRPCHealth(plain)
		machine.StartGRPCHealth(secure, grpc.Creds(credentials.NewTLS(config)))
		machine.StartGRPCHealth(mutual, grpc.Creds(credentials.NewTLS(strict)))
		machine.StartGRPCHealth(guarded, grpc.UnaryInterceptor(func(context.Context, any, *grpc.UnaryServerInfo, grpc.UnaryHandler) (any, error) {
			return nil, status.Error(codes.Unauthenticated, "no token")
		}))
		empty, listener := grpc.NewServer(), machine.Listen(bare)
		go func() { _ = empty.Serve(listener) }()
		t.Cleanup(empty.Stop)
		checktest.ServeRaw(tls.NewListener(machine.Listen(noALPN), config), checktest.Stall)

		const plaintext, name = "plaintext = true\n", `server_name = "api.test"`
		ask(plain, plaintext).Holds()
		ask(plain, plaintext+`service = "shop.Orders"`).Fails("an unknown service")
		for _, state := range []health.HealthCheckResponse_ServingStatus{
			health.HealthCheckResponse_UNKNOWN,
			health.HealthCheckResponse_NOT_SERVING, 9,
		} {
			statuses.SetServingStatus("shop.Orders", state)
			got := ask(plain, plaintext+`service = "shop.Orders"`).Fails("want SERVING got " + state.String()).Observed("status")
			if got != state.String() {
				t.Errorf("status is %s, want %s", got, state)
			}
		}
		statuses.SetServingStatus("shop.Orders", health.HealthCheckResponse_SERVING)
		ask(plain, plaintext+`service = "shop.Orders\n"`).Holds()
		ask(bare, plaintext).Fails("no health service")
		if !ask(guarded, plaintext).CannotTell("Unauthenticated", "no token").Hosts[0].Latest.Denied {
			t.Error("a refused call must not be made again at once")
		}
		ask(plain, plaintext+"sensitive = true\nservice = \"private.Name\"").Fails().Withholds("private")
		ask(guarded, plaintext+"sensitive = true").CannotTell("Unauthenticated").Withholds("no token")
		ask(9, plaintext).Fails("connection refused")

		ask(secure, root.TLSBlock(name)).Holds()
		ask(secure, "tls { insecure = true }").Holds()
		ask(secure, root.TLSBlock()).Fails("got api.test")
		ask(secure, "tls { "+name+" }").Fails("not a trusted root")
		ask(secure, plaintext).CannotTell()
		ask(plain, "").DoesNotPass("set plaintext = true")
		ask(noALPN, root.TLSBlock(name)).CannotTell("does not offer HTTP/2")
		ask(mutual, root.TLSBlock(name, root.Issue("client").ClientArguments())).Holds()
		ask(mutual, root.TLSBlock(name)).DoesNotPass()
	}
	checktest.Rejects(t, "grpc", "host = \"a:1\"\nplaintext = true\ntls { insecure = true }", "with plaintext = true")
	checktest.Rejects(t, "grpc", `host = "a"`, "port is required")
}

func TestGRPCAsksOnce(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		onRequest func(net.Conn, *http2.Framer, uint32)
		want      string
	}{
		"refused stream": {func(_ net.Conn, f *http2.Framer, id uint32) { _ = f.WriteRSTStream(id, http2.ErrCodeRefusedStream) }, "Unavailable"},
		"going away":     {func(_ net.Conn, f *http2.Framer, _ uint32) { _ = f.WriteGoAway(0, http2.ErrCodeNo, nil) }, "Unavailable"},
		"hang up":        {func(conn net.Conn, _ *http2.Framer, _ uint32) { _ = conn.Close() }, "connection"},
		"silence":        {func(net.Conn, *http2.Framer, uint32) {}, "in time"},
		"flood": {func(_ net.Conn, f *http2.Framer, _ uint32) {
			for err := error(nil); err == nil; {
				err = f.WriteRawFrame(0xee, 0, 0, make([]byte, 16<<10))
			}
		}, "16 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var requests atomic.Int32
			attempt := checktest.OverPipes(t, check.Kind, "host = \"api.test:80\"\nplaintext = true", func(conn net.Conn) {
				_, _ = io.ReadFull(conn, make([]byte, len(http2.ClientPreface)))
				framer := http2.NewFramer(conn, conn)
				_ = framer.WriteSettings()
				for frame, err := framer.ReadFrame(); err == nil; frame, err = framer.ReadFrame() {
					if header := frame.Header(); header.Type == http2.FrameHeaders {
						requests.Add(1)
						c.onRequest(conn, framer, header.StreamID)
					}
				}
			})
			if attempt.Ends(verdict.CannotTell, c.want); attempt.Dials != 1 || requests.Load() != 1 {
				t.Errorf("%d connections and %d requests, want one of each", attempt.Dials, requests.Load())
			}
		})
	}
}

func TestWrongProtocolIsNamed(t *testing.T) {
	t.Parallel()
	web := checktest.ServeRaw(lab.Workstation(t).Listen(0), func(conn net.Conn) {
		_, _ = io.WriteString(conn, "HTTP/1.1 400 Bad Request\r\n\r\n")
		_, _ = io.Copy(io.Discard, conn)
	})
	if checktest.Once(t, "grpc", checktest.Setting("host", web)+"\nplaintext = true").CannotTell("gRPC needs HTTP/2").Hosts[0].Latest.Pause == 0 {
		t.Error("a port of another kind must be dialled gently")
	}
}

func TestGRPCDoesNotFishForTheHealthyServer(t *testing.T) {
	t.Parallel()
	here := lab.Workstation(t)
	var calls atomic.Int32
	port := here.FreePort()
	here.StartGRPCHealth(port, grpc.UnaryInterceptor(func(context.Context, any, *grpc.UnaryServerInfo, grpc.UnaryHandler) (any, error) {
		if calls.Add(1)%3 == 1 {
			return &health.HealthCheckResponse{Status: health.HealthCheckResponse_NOT_SERVING}, nil
		}
		return &health.HealthCheckResponse{Status: health.HealthCheckResponse_SERVING}, nil
	}))
	checktest.Run(t, "grpc", fmt.Sprintf("host = %q\nplaintext = true\nmax_attempts = 4%s", here.HostPort(port), checktest.Unhurried)).
		Fails("NOT_SERVING", "keeps changing")
}
