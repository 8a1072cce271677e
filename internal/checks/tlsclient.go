package checks

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args/usertext"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// tlsClient is the tls block. The zero value verifies against the system's roots.
type tlsClient struct {
	roots       *x509.CertPool
	certificate []tls.Certificate
	serverName  string
	insecure    bool
}

const tlsBlockDoc = "How to verify the server, and a certificate to show it."

// readTLSClient reads the tls block of a kind that may skip verification.
func readTLSClient(b *args.Block) args.Arg[tlsClient] {
	return args.One(b, "tls", tlsBlockDoc, func(b *args.Block) tlsClient {
		client, _ := readLaxTLSClient(b)
		return client
	})
}

func readLaxTLSClient(b *args.Block) (tlsClient, args.Arg[bool]) {
	client := readVerifyingTLSClient(b)
	insecure := b.Bool("insecure", "Accepts any certificate.").Default(false)
	if insecure.Value && client.roots != nil {
		insecure.Reject("cannot be used with ca_cert_pem, which it would ignore.")
	}
	client.insecure = insecure.Value
	return client, insecure
}

func readVerifyingTLSClient(b *args.Block) tlsClient {
	roots := args.Parse(readPEM(b, "ca_cert_pem", "The text of the certificates to trust. Defaults to the system's roots.").
		Check(holdsNoKey("Give only the certificates")), parseCertificates)
	chain := readPEM(b, "client_cert_pem", "The text of a client certificate, followed by any intermediates. By default none is shown.").
		Check(holdsNoKey("Give the key as client_key_pem")).Check(func(text string) error {
		_, err := parseCertificates(text)
		return err
	})
	key := readPEM(b, "client_key_pem", "The text of the client certificate's private key. Required with `client_cert_pem`.").Secret()
	name := args.Parse(b.Word("server_name", "The name to ask for and to verify. Defaults to the name of the host or URL."), transport.ParseAddress)
	if name.Value.Port != 0 {
		name.Reject("must not have a port.")
	}

	client := tlsClient{serverName: name.Value.Host}
	if roots.Given() {
		client.roots = x509.NewCertPool()
		for _, root := range roots.Value {
			client.roots.AddCert(root)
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
		client.certificate = []tls.Certificate{pair}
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

// config returns the settings for one connection to a host of the given name.
func (c tlsClient) config(host string) *tls.Config {
	if c.serverName != "" {
		host = c.serverName
	}
	config := &tls.Config{ServerName: host, RootCAs: c.roots, InsecureSkipVerify: c.insecure}
	if c.certificate != nil {
		// Sent whatever issuers the server lists, so that it can say what is wrong with it.
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &c.certificate[0], nil }
	}
	return config
}

// connectionFailure is the attempt of a check whose connection, which may use TLS, broke.
func connectionFailure(ctx context.Context, err error) verdict.Attempt {
	if finding, ok := tlsFailure(err); ok {
		return verdict.Attempt{Findings: []verdict.Finding{finding}}
	}
	return dialFailure(transport.Plain(ctx, err))
}

const (
	tlsSubject            = "tls"
	serverNameHint        = "To verify another name than the one dialled, set server_name in the tls block."
	clientCertificateHint = "The server wants a client certificate that it trusts: see client_cert_pem and client_key_pem in the tls block."
	expectsTLSHint        = "If the server expects TLS, remove plaintext = true."
)

// tlsFailure explains an error if it came from TLS.
func tlsFailure(err error) (verdict.Finding, bool) {
	const subject = tlsSubject
	if mismatch, ok := errors.AsType[x509.HostnameError](err); ok {
		return verdict.Judge(subject, false, "a certificate for "+mismatch.Host, fmt.Sprintf("one for %v", certificateNames(mismatch.Certificate))).
			WithHint(serverNameHint), true
	}
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return verdict.Failed(subject, verdict.Advise("the certificate is not signed by a trusted authority",
			"Have the server send its intermediate certificates, or give a private authority as ca_cert_pem in the tls block.")), true
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return verdict.Judge(subject, false, "a current certificate",
			fmt.Sprintf("one valid from %s to %s", invalid.Cert.NotBefore.Format(dateLayout), invalid.Cert.NotAfter.Format(dateLayout))), true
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
			finding.Hint = clientCertificateHint
		} else if alert == "handshake failure" {
			finding.Hint = "The server may want a client certificate (client_cert_pem in the tls block), another server_name, or a cipher suite that Go lacks."
		}
		return finding, true
	}
	return verdict.Finding{}, false
}

const dateLayout = "2006-01-02 15:04 MST"

// withPlaintextHint adds advice to a failed handshake, unless the server was seen to speak TLS.
func withPlaintextHint(attempt verdict.Attempt, err error) verdict.Attempt {
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	if finding := &attempt.Findings[0]; finding.Hint == "" && (notTLS || finding.Outcome == verdict.CannotTell) {
		finding.Hint = "If the server has no TLS, set plaintext = true."
	}
	return attempt
}
