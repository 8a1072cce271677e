// Package tls is validate_tls.
package tls

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection/tlsclient"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// Kind is validate_tls.
var Kind = engine.Kind{
	Name: "tls",
	Doc: "Waits until a TLS port serves the right certificate. The chain and the name are always verified. " +
		"Revocation is not checked, and the service must speak TLS from its first byte (no STARTTLS). " +
		"Only the handshake is made, so a server that turns a client certificate down later, as nginx does, needs `validate_http`.",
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
	fingerprint string
	minVersion  uint16 // Zero if older versions are not tried.
}

func read(s engine.Config) engine.Spec {
	targets := s.ReadDialTargets(s.Port("port", "The port, for hosts that do not give their own.").Default(443))
	check := tlsCheck{
		certificate: ReadCertificateAssertions(s.Block),
		fingerprint: args.Parse(s.Word("fingerprint_sha256", "The SHA-256 fingerprint of the server's own certificate, in hexadecimal, with or without colons."), parseFingerprint).Value,
		minVersion: args.Parse(s.Word("min_version", "The oldest version that the server may accept: `1.0`, `1.1`, `1.2` or `1.3`. Each older one, down to SSL 3.0, "+
			"is offered on a connection of its own and must be refused. By default the server must speak 1.2 or later, and may accept older ones too."), parseTLSVersion).Value,
		client: args.One(s.Block, "tls", tlsclient.BlockDoc, tlsclient.ReadVerifying).Value,
	}
	label := "TLS"
	if check.client.ServerName != "" {
		label += " for " + check.client.ServerName
	}
	return engine.Spec{Label: targets.Label(label), Targets: targets, NewProbe: engine.Stateless(check.run)}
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

func (c tlsCheck) run(ctx context.Context, at engine.Site) verdict.Attempt {
	served, err := c.handshake(ctx, at)
	attempt := verdict.Attempt{}
	if err != nil {
		attempt = tlsclient.ConnectionFailure(ctx, err)
	}
	if len(served.PeerCertificates) == 0 {
		return attempt
	}
	leaf, now := served.PeerCertificates[0], time.Now()
	attempt.Observe("version", args.StringValue(strings.TrimPrefix(tls.VersionName(served.Version), "TLS ")))
	attempt.Observe("subject", args.StringValue(leaf.Subject.String()))
	attempt.Observe("issuer", args.StringValue(leaf.Issuer.String()))
	attempt.Observe("dns_names", args.StringsValue(tlsclient.CertificateNames(leaf)))
	attempt.Observe("not_after", args.StringValue(leaf.NotAfter.UTC().Format(time.RFC3339)))
	attempt.Observe("days_left", args.IntValue(tlsclient.DaysLeft(leaf, now)))
	attempt.Observe("fingerprint_sha256", args.StringValue(fingerprintOf(leaf)))

	attempt.Add(c.client.JudgeChain(served.PeerCertificates, c.certificate.validity(now)), c.client.JudgeServerName(leaf, at.Address.Host))
	attempt.Add(c.certificate.Judge("certificate", leaf, now)...)
	if c.fingerprint != "" {
		attempt.Add(verdict.Judge("certificate fingerprint", fingerprintOf(leaf) == c.fingerprint, c.fingerprint, fingerprintOf(leaf)))
	}
	if err == nil {
		attempt.Add(c.judgeVersions(ctx, at, served.Version)...)
	}
	return attempt
}

// handshake accepts any certificate and any version that Go can speak, so that
// each can be judged by itself. What was served is returned even with an error.
func (c tlsCheck) handshake(ctx context.Context, at engine.Site) (served tls.ConnectionState, err error) {
	raw, err := at.Machine.Dial(ctx, "tcp", at.Address)
	if err != nil {
		return served, err
	}
	client := c.client
	client.Insecure, client.Legacy = true, true
	config := client.For(at.Address.Host)
	config.VerifyConnection = func(state tls.ConnectionState) error {
		served = state
		return nil
	}
	askedForCertificate := false
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		askedForCertificate = true
		if c.client.Certificate == nil {
			return &tls.Certificate{}, nil
		}
		return &c.client.Certificate[0], nil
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
