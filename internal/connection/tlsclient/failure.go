package tlsclient

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// Parts of findings about TLS.
const (
	Subject               = "tls"
	ClientCertificateHint = "The server wants a client certificate that it trusts: see client_cert_pem and client_key_pem in the tls block."
	ExpectsTLSHint        = "If the server expects TLS, remove plaintext = true."

	validitySubject = "certificate validity"
	legacyHint      = "If the server has only TLS 1.0 or 1.1, set legacy = true in the tls block."
)

// certificateError is a failed verification, with all that is wrong.
type certificateError struct {
	error
	faults []verdict.Finding
}

func (e *certificateError) Unwrap() error { return e.error }

// Explain is given the error of a handshake that was made with [Config.For]. If a certificate was refused, the error
// that it returns lets [ConnectionFailure] list each fault, where Go stops at the first. Other errors, and nil, stay as they are.
func (c Config) Explain(host string, err error) error {
	failure, ok := errors.AsType[*tls.CertificateVerificationError](err)
	if !ok || len(failure.UnverifiedCertificates) == 0 {
		return err
	}
	served, validity := failure.UnverifiedCertificates, Validity{Now: time.Now()}
	faults := slices.DeleteFunc(
		[]verdict.Finding{c.JudgeChain(served, validity), c.JudgeServerName(served[0], host), validity.Judge(validitySubject, served[0])},
		func(finding verdict.Finding) bool { return finding.Outcome == verdict.Holds })
	if len(faults) == 0 {
		return err
	}
	return &certificateError{err, faults}
}

// ConnectionFailure is the attempt of a check whose connection, which may use TLS, broke.
func ConnectionFailure(ctx context.Context, err error) verdict.Attempt {
	if explained, ok := errors.AsType[*certificateError](err); ok {
		return verdict.Attempt{Findings: explained.faults}
	}
	if finding, ok := Failure(err); ok {
		return verdict.Attempt{Findings: []verdict.Finding{finding}}
	}
	return transport.DialFailure(transport.Plain(ctx, err))
}

// IsFailure reports whether an error came from TLS.
func IsFailure(err error) bool {
	_, ok := Failure(err)
	return ok
}

// Failure explains an error if it came from TLS. Of a certificate, it gives the first fault.
func Failure(err error) (verdict.Finding, bool) {
	if failure, ok := errors.AsType[*tls.CertificateVerificationError](err); ok && len(failure.UnverifiedCertificates) > 0 {
		return firstFault(failure.UnverifiedCertificates, failure.Err), true
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return verdict.Failed(Subject, errors.New("the service does not speak TLS on this port")), true
	}
	// Go has no types for the errors below.
	if strings.Contains(err.Error(), "tls: server selected unsupported protocol version") {
		return verdict.Judge(Subject, false, "TLS 1.2 or later", "an older version").WithHint(legacyHint), true
	}
	_, alert, ok := strings.Cut(err.Error(), "remote error: tls: ")
	if !ok {
		return verdict.Finding{}, false
	}
	finding := verdict.Failed(Subject, errors.New("the server ended the handshake: "+alert))
	switch {
	case strings.Contains(alert, "certificate"):
		finding.Hint = ClientCertificateHint
	case strings.Contains(alert, "protocol version"):
		finding.Hint = legacyHint
	case alert == "handshake failure":
		finding.Hint = "The server may want a client certificate (client_cert_pem in the tls block), another server_name, " +
			"an old cipher (legacy = true), or one that the provider lacks, such as DHE."
	}
	return finding, true
}

func firstFault(served []*x509.Certificate, err error) verdict.Finding {
	validity := Validity{Now: time.Now()}
	if mismatch, ok := errors.AsType[x509.HostnameError](err); ok {
		return Config{}.JudgeServerName(served[0], mismatch.Host)
	}
	if finding := validity.Judge(validitySubject, served[0]); finding.Outcome == verdict.Fails {
		return finding
	}
	return explainChain(served, err, validity)
}

// WithPlaintextHint adds advice to a failed handshake, unless the server was seen to speak TLS.
func WithPlaintextHint(attempt verdict.Attempt, err error) verdict.Attempt {
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	if finding := &attempt.Findings[0]; finding.Hint == "" && (notTLS || finding.Outcome == verdict.CannotTell) {
		finding.Hint = "If the server has no TLS, set plaintext = true."
	}
	return attempt
}
