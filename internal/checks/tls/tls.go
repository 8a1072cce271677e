// Package tls is validate_tls.
package tls

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection/tlsclient"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine/pace"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// Kind is validate_tls.
var Kind = engine.Kind{
	Name: "tls",
	Doc: "Waits until a TLS port serves the right certificate. The chain and the name are always verified, but revocation is not checked. " +
		"Once the server has shown a wrong certificate or version, the right one must come 10 times running, so that retries cannot pick " +
		"the one good server of a pool. Only the handshake is made. Some servers, such as nginx, turn a client certificate down later: " +
		"use `validate_http` for that.",
	Observed: []*args.Field{
		{Name: "version", Type: args.String, Doc: "The version that was agreed, such as `1.3`."},
		{Name: "subject", Type: args.String, Doc: "The certificate's subject."},
		{Name: "issuer", Type: args.String, Doc: "The certificate's issuer."},
		{Name: "dns_names", Type: args.StringList, Doc: "The names and IP addresses that the certificate is valid for."},
		{Name: "not_after", Type: args.String, Doc: "When the certificate expires, in RFC 3339 form."},
		{Name: "days_left", Type: args.Number, Doc: "Whole days until it expires."},
		{Name: "fingerprint_sha256", Type: args.String, Doc: "The certificate's SHA-256 fingerprint, in lower-case hexadecimal."},
	},
	Read: read,
}

type tlsCheck struct {
	client      tlsclient.Config
	certificate CertificateAssertions
	upgrade     upgrade // The zero value for none.
	fingerprint string
	minVersion  uint16 // Zero if older versions are not tried.
}

func read(s engine.Config) engine.Spec {
	var check tlsCheck
	var protocols []string
	for _, u := range upgrades {
		protocols = append(protocols, u.name)
	}
	starttls := s.Choice("starttls", "The protocol of a server that begins in the clear and then switches to TLS, "+
		"as for `openssl s_client -starttls`. "+
		"MySQL counts each handshake without a login towards `max_connect_errors`, so it is asked at most once in 5 seconds.", protocols...)
	if i := slices.Index(protocols, starttls.Value); i >= 0 {
		check.upgrade = upgrades[i]
	}
	port := s.Port("port", "The port, for hosts that are not given as `host:port`. "+
		"Defaults to 443, or with `starttls` to the protocol's usual one: 25, 143, 389, 5432 or 3306.")
	port.Value = port.Or(cmp.Or(check.upgrade.port, 443))
	targets := s.ReadDialTargets(port)

	check.certificate = ReadCertificateAssertions(s.Block)
	check.fingerprint = args.Parse(s.Word("fingerprint_sha256", "The SHA-256 fingerprint that the server's own certificate must have, "+
		"in hexadecimal, with or without colons."), parseFingerprint).Value
	check.minVersion = args.Parse(s.Word("min_version", "Requires that the server refuses every version of TLS older than this one: "+
		"`1.0`, `1.1`, `1.2` or `1.3`. The check offers each older version, down to SSL 3.0, on three connections. By default the server "+
		"must speak TLS 1.2 or later (1.0 with `legacy` in the `tls` block), and may accept older versions too."), parseTLSVersion).Value
	check.client = args.One(s.Block, "tls", tlsclient.BlockDoc, tlsclient.ReadVerifying).Value

	label := "TLS"
	if check.client.ServerName != "" && !s.Sensitive() {
		label += " for " + check.client.ServerName
	}
	return engine.Spec{Label: targets.Label(label), Targets: targets, NewProbe: check.newProbe}
}

// mysqlPause follows each connection to MySQL, which blocks a client after 100 handshakes without a login.
const mysqlPause = 5 * time.Second

func (c tlsCheck) newProbe(*engine.Run, connection.Target) engine.Probe {
	var backoff pace.Backoff
	probe := func(ctx context.Context, at engine.Site) verdict.Attempt {
		server := &server{tlsCheck: c, at: at}
		attempt, err := server.examine(ctx)
		_, notTLS := errors.AsType[tls.RecordHeaderError](err)
		backoff.Apply(&attempt, notTLS || c.upgrade.name != "" && server.connections > 0)
		if c.upgrade.name == mysqlName {
			attempt.Pause = max(attempt.Pause, time.Duration(server.connections)*mysqlPause)
		}
		return attempt
	}
	if c.upgrade.name == mysqlName {
		return probe
	}
	return pace.Confirm(probe, pace.Repeats)
}

// server is the one that an attempt examines.
type server struct {
	tlsCheck
	at          engine.Site
	connections int
}

// connect returns a connection on which the server awaits a handshake.
func (s *server) connect(ctx context.Context) (net.Conn, error) {
	conn, err := s.at.Machine.Dial(ctx, "tcp", s.at.Address)
	if err != nil {
		return nil, err
	}
	s.connections++
	if s.upgrade.name != "" {
		if err := s.upgrade.begin(conn); err != nil {
			_ = conn.Close()
			return nil, err
		}
	}
	return conn, nil
}

func parseFingerprint(text string) (string, error) {
	text = strings.TrimPrefix(strings.ToLower(text), "sha256 fingerprint=") // As openssl prints it.
	text = strings.NewReplacer(":", "", " ", "").Replace(strings.TrimPrefix(text, "sha256:"))
	if sum, err := hex.DecodeString(text); err != nil || len(sum) != sha256.Size {
		return "", errors.New("must be 64 hexadecimal digits, as from openssl x509 -noout -fingerprint -sha256. A SHA-1 thumbprint has only 40")
	}
	return text, nil
}

func fingerprintOf(certificate *x509.Certificate) string {
	sum := sha256.Sum256(certificate.Raw)
	return hex.EncodeToString(sum[:])
}

func (s *server) explain(ctx context.Context, err error) verdict.Attempt {
	if _, declined := errors.AsType[*declinedError](err); declined {
		return verdict.Attempt{Findings: []verdict.Finding{verdict.Failed("starttls", err)}}
	}
	attempt := tlsclient.ConnectionFailure(ctx, err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	switch finding := &attempt.Findings[0]; {
	case finding.Hint != "":
	case s.upgrade.name == "" && (notTLS || transport.IsHangUp(err)):
		finding.Hint = "If this is a mail server, a directory or a database that begins in the clear, set starttls."
	case s.upgrade.name != "" && s.connections > 0 && finding.Outcome == verdict.CannotTell:
		finding.Hint = errOtherProtocol.Hint
	}
	return attempt
}

// examine also returns the error of the handshake.
func (s *server) examine(ctx context.Context) (verdict.Attempt, error) {
	served, err := s.handshake(ctx)
	attempt := verdict.Attempt{}
	if err != nil {
		attempt = s.explain(ctx, err)
	}
	if len(served.PeerCertificates) == 0 {
		return attempt, err
	}
	leaf, now := served.PeerCertificates[0], time.Now()
	attempt.Observe("version", args.StringValue(strings.TrimPrefix(tls.VersionName(served.Version), "TLS ")))
	attempt.Observe("subject", args.StringValue(leaf.Subject.String()))
	attempt.Observe("issuer", args.StringValue(leaf.Issuer.String()))
	attempt.Observe("dns_names", args.StringsValue(tlsclient.CertificateNames(leaf)))
	attempt.Observe("not_after", args.StringValue(leaf.NotAfter.UTC().Format(time.RFC3339)))
	attempt.Observe("days_left", args.IntValue(tlsclient.DaysLeft(leaf, now)))
	attempt.Observe("fingerprint_sha256", args.StringValue(fingerprintOf(leaf)))

	attempt.Add(s.client.JudgeChain(served.PeerCertificates, s.certificate.validity(now)))
	attempt.Add(s.client.JudgeServerName(leaf, s.at.Address.Host))
	attempt.Add(s.certificate.Judge("certificate", leaf, now)...)
	if s.fingerprint != "" {
		attempt.Add(verdict.Judge("certificate fingerprint", fingerprintOf(leaf) == s.fingerprint, s.fingerprint, fingerprintOf(leaf)))
	}
	if err == nil {
		attempt.Add(s.judgeVersions(ctx, served.Version)...)
	}
	return attempt, err
}

// handshake accepts any certificate and any version that Go can speak, so that
// each can be judged by itself. What was served is returned even with an error.
func (s *server) handshake(ctx context.Context) (served tls.ConnectionState, err error) {
	raw, err := s.connect(ctx)
	if err != nil {
		return served, err
	}
	client := s.client
	client.Insecure, client.Legacy = true, true
	config := client.For(s.at.Address.Host)
	config.VerifyConnection = func(state tls.ConnectionState) error {
		served = state
		return nil
	}
	askedForCertificate := false
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		askedForCertificate = true
		if s.client.Certificate == nil {
			return &tls.Certificate{}, nil
		}
		return &s.client.Certificate[0], nil
	}
	counted := transport.NewSingleConn(raw)
	conn := tls.Client(counted, config)
	defer func() { _ = conn.Close() }()
	if err = conn.HandshakeContext(ctx); err == nil && askedForCertificate && served.Version >= tls.VersionTLS13 {
		err = awaitAcceptance(conn, counted)
	}
	return served, err
}

// awaitAcceptance learns what the server made of our certificate, which TLS 1.3
// tells only after the handshake. Saying goodbye draws an answer from a server
// that would otherwise wait for a request.
func awaitAcceptance(conn *tls.Conn, beneath *transport.SingleConn) error {
	before := beneath.Received()
	_ = conn.CloseWrite() // If the server has gone, the read says why.
	if _, err := conn.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		return err
	}
	// A session ticket or a goodbye of its own shows that the server went on.
	if beneath.Received() == before {
		return verdict.Advise("the server asked for a client certificate, and then hung up without a word", tlsclient.ClientCertificateHint)
	}
	return nil
}
