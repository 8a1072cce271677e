// Package tlsclient reads the tls block, and explains a handshake that failed.
package tlsclient

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args/usertext"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// Config is the tls block. The zero value verifies against the system's roots.
type Config struct {
	Roots       *x509.CertPool
	Certificate []tls.Certificate
	ServerName  string
	Insecure    bool
}

// BlockDoc describes the tls block.
const BlockDoc = "How to verify the server, and a certificate to show it."

// Read reads the tls block of a kind that may skip verification.
func Read(b *args.Block) args.Arg[Config] {
	return args.One(b, "tls", BlockDoc, func(b *args.Block) Config {
		client, _ := ReadLax(b)
		return client
	})
}

// ReadLax reads the inside of the block, and also returns its insecure argument.
func ReadLax(b *args.Block) (Config, args.Arg[bool]) {
	client := ReadVerifying(b)
	insecure := b.Bool("insecure", "Accepts any certificate.").Default(false)
	if insecure.Value && client.Roots != nil {
		insecure.Reject("cannot be used with ca_cert_pem, which it would ignore.")
	}
	client.Insecure = insecure.Value
	return client, insecure
}

// ReadVerifying reads the inside of a block that has no insecure argument.
func ReadVerifying(b *args.Block) Config {
	roots := args.Parse(b.PEM("ca_cert_pem", "The text of the certificates to trust. Defaults to the system's roots.").
		Check(args.HoldsNoKey("Give only the certificates")), parseCertificates)
	chain := b.PEM("client_cert_pem", "The text of a client certificate, followed by any intermediates. By default none is shown.").
		Check(args.HoldsNoKey("Give the key as client_key_pem")).Check(func(text string) error {
		_, err := parseCertificates(text)
		return err
	})
	key := args.Secret(b.PEM("client_key_pem", "The text of the client certificate's private key. Required with `client_cert_pem`."))
	name := args.Parse(b.Word("server_name", "The name to ask for and to verify. Defaults to the name of the host or URL."), transport.ParseAddress)
	if name.Value.Port != 0 {
		name.Reject("must not have a port.")
	}

	client := Config{ServerName: name.Value.Host}
	if roots.Given() {
		client.Roots = x509.NewCertPool()
		for _, root := range roots.Value {
			client.Roots.AddCert(root)
		}
	}
	switch {
	case chain.Given() && key.Absent():
		chain.Reject("needs client_key_pem. An action cannot be given one.")
	case key.Given() && chain.Absent():
		key.Reject("needs client_cert_pem.")
	case key.Given() && chain.Given():
		pair, err := tls.X509KeyPair([]byte(usertext.TidyPEM(chain.Value)), []byte(usertext.TidyPEM(key.Value)))
		if err != nil {
			key.Reject("must be the unencrypted PEM private key of client_cert_pem. If it is a path, read it with file().")
		}
		client.Certificate = []tls.Certificate{pair}
	}
	return client
}

// parseCertificates reads PEM certificates. Errors continue an argument's name.
func parseCertificates(text string) ([]*x509.Certificate, error) {
	var certificates []*x509.Certificate
	for block, rest := pem.Decode([]byte(usertext.TidyPEM(text))); block != nil; block, rest = pem.Decode(rest) {
		if block.Type != "CERTIFICATE" {
			continue
		}
		certificate, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			return nil, fmt.Errorf("has a damaged certificate at position %d", len(certificates)+1)
		}
		certificates = append(certificates, certificate)
	}
	if len(certificates) == 0 {
		return nil, errors.New("holds no PEM certificate. If it is a path, read it with file()")
	}
	return certificates, nil
}

// For returns the settings for one connection to a host of the given name.
func (c Config) For(host string) *tls.Config {
	if c.ServerName != "" {
		host = c.ServerName
	}
	config := &tls.Config{ServerName: host, RootCAs: c.Roots, InsecureSkipVerify: c.Insecure}
	if c.Certificate != nil {
		// Sent whatever issuers the server lists, so that it can say what is wrong with it.
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &c.Certificate[0], nil }
	}
	return config
}

// ConnectionFailure is the attempt of a check whose connection, which may use TLS, broke.
func ConnectionFailure(ctx context.Context, err error) verdict.Attempt {
	if finding, ok := Failure(err); ok {
		return verdict.Attempt{Findings: []verdict.Finding{finding}}
	}
	return transport.DialFailure(transport.Plain(ctx, err))
}

// Parts of findings about TLS.
const (
	Subject               = "tls"
	ServerNameHint        = "To verify another name than the one dialled, set server_name in the tls block."
	ClientCertificateHint = "The server wants a client certificate that it trusts: see client_cert_pem and client_key_pem in the tls block."
	ExpectsTLSHint        = "If the server expects TLS, remove plaintext = true."
)

// Failure explains an error if it came from TLS.
func Failure(err error) (verdict.Finding, bool) {
	const subject = Subject
	if mismatch, ok := errors.AsType[x509.HostnameError](err); ok {
		return verdict.Judge(subject, false, "a certificate for "+mismatch.Host, fmt.Sprintf("one for %v", CertificateNames(mismatch.Certificate))).
			WithHint(ServerNameHint), true
	}
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return verdict.Failed(subject, verdict.Advise("the certificate is not signed by a trusted authority",
			"Have the server send its intermediate certificates, or give a private authority as ca_cert_pem in the tls block.")), true
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return verdict.Judge(subject, false, "a current certificate",
			fmt.Sprintf("one valid from %s to %s", invalid.Cert.NotBefore.Format(DateLayout), invalid.Cert.NotAfter.Format(DateLayout))), true
	}
	if failure, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return verdict.Failed(subject, errors.New(strings.TrimPrefix(failure.Err.Error(), "x509: "))), true
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return verdict.Failed(subject, errors.New("the service does not speak TLS on this port")), true
	}
	// Go does not export the type of an alert that it received.
	if _, alert, ok := strings.Cut(err.Error(), "remote error: tls: "); ok {
		finding := verdict.Failed(subject, errors.New("the server ended the handshake: "+alert))
		if strings.Contains(alert, "certificate") {
			finding.Hint = ClientCertificateHint
		} else if alert == "handshake failure" {
			finding.Hint = "The server may want a client certificate (client_cert_pem in the tls block), another server_name, or a cipher suite that Go lacks."
		}
		return finding, true
	}
	return verdict.Finding{}, false
}

// DateLayout is how findings write a certificate's dates.
const DateLayout = "2006-01-02 15:04 MST"

// WithPlaintextHint adds advice to a failed handshake, unless the server was seen to speak TLS.
func WithPlaintextHint(attempt verdict.Attempt, err error) verdict.Attempt {
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	if finding := &attempt.Findings[0]; finding.Hint == "" && (notTLS || finding.Outcome == verdict.CannotTell) {
		finding.Hint = "If the server has no TLS, set plaintext = true."
	}
	return attempt
}

// CertificateNames returns the names and addresses that a certificate is valid for.
func CertificateNames(certificate *x509.Certificate) []string {
	names := slices.Clone(certificate.DNSNames)
	for _, ip := range certificate.IPAddresses {
		names = append(names, ip.String())
	}
	return names
}
