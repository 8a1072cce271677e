package tlsclient

import (
	"bytes"
	"crypto/x509"
	"errors"
	"slices"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

const (
	chainSubject = "certificate chain"
	chainWanted  = "one to a trusted root"
)

// JudgeChain judges the path from the server's certificate, which comes first,
// to a root. Certificates that are not needed for it do not count.
func (c Config) JudgeChain(served []*x509.Certificate, validity Validity) verdict.Finding {
	leaf, now := served[0], validity.Now
	options := x509.VerifyOptions{Roots: c.Roots, Intermediates: x509.NewCertPool(), CurrentTime: now}
	for _, certificate := range served[1:] {
		options.Intermediates.AddCert(certificate)
	}
	// The leaf's dates have a finding of their own, and must not hide the chain's.
	if now.After(leaf.NotAfter) {
		options.CurrentTime = leaf.NotAfter
	} else if now.Before(leaf.NotBefore) {
		options.CurrentTime = leaf.NotBefore
	}
	chains, err := leaf.Verify(options)
	if err != nil {
		return explainChain(served, err, validity)
	}
	// macOS and Windows fetch an intermediate that is missing, as other clients will not.
	chains = slices.DeleteFunc(chains, func(chain []*x509.Certificate) bool { return len(chain) > 2 && issuerAmong(served, leaf) == nil })
	if len(chains) == 0 {
		return untrustedChain(served)
	}
	// Of several chains, clients can use the one that lasts longest.
	weakestLinks := make([]*x509.Certificate, len(chains))
	for i, chain := range chains {
		weakestLinks[i] = slices.MinFunc(chain, byExpiry)
	}
	if weakest := slices.MaxFunc(weakestLinks, byExpiry); !weakest.Equal(leaf) {
		return judgeAuthority(weakest, validity)
	}
	return verdict.Finding{Subject: chainSubject, Outcome: verdict.Holds}
}

func byExpiry(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) }

func judgeAuthority(authority *x509.Certificate, validity Validity) verdict.Finding {
	finding := validity.Judge(chainSubject, authority)
	if finding.Outcome == verdict.Fails {
		finding.Got = verdict.Quote(authority.Subject.String()) + ": " + finding.Got
	}
	return finding
}

func explainChain(served []*x509.Certificate, err error, validity Validity) verdict.Finding {
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		if finding := judgeAuthority(invalid.Cert, validity); finding.Outcome == verdict.Fails {
			return finding
		}
	}
	if _, ok := errors.AsType[x509.SystemRootsError](err); ok {
		return verdict.Undecided(chainSubject,
			verdict.Advise("the system's roots could not be read", "Give the authority as ca_cert_pem in the tls block."))
	}
	// Go adds its reason if it found an issuer and could not use it.
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok && !strings.Contains(err.Error(), "possibly because") {
		return untrustedChain(served)
	}
	return verdict.Judge(chainSubject, false, chainWanted, strings.TrimPrefix(err.Error(), "x509: "))
}

// untrustedChain says where the certificates that were served stop.
func untrustedChain(served []*x509.Certificate) verdict.Finding {
	leaf, top := served[0], served[0]
	for range served {
		if issuer := issuerAmong(served, top); issuer != nil {
			top = issuer
		}
	}
	issuer, selfSigned := verdict.Quote(top.Issuer.String()), bytes.Equal(top.RawIssuer, top.RawSubject)
	got, hint := "one to "+issuer+", which is not trusted", "Give a private authority as ca_cert_pem in the tls block."
	switch {
	case top == leaf && selfSigned:
		got = "a self-signed certificate, " + issuer
		hint = "A proxy may serve such a stand-in until the real certificate is issued. To trust it, give it as ca_cert_pem in the tls block."
	case top == leaf:
		got = "one from " + issuer + ", which is not a trusted root: a private authority, or a missing intermediate"
		hint += " If the issuer is an intermediate, have the server send its full chain, such as fullchain.pem."
	case !selfSigned:
		hint += " If that issuer is one more intermediate, have the server send it too."
	}
	return verdict.Judge(chainSubject, false, chainWanted, got).WithHint(hint)
}

func issuerAmong(certificates []*x509.Certificate, issued *x509.Certificate) *x509.Certificate {
	for _, certificate := range certificates {
		if certificate != issued && bytes.Equal(certificate.RawSubject, issued.RawIssuer) {
			return certificate
		}
	}
	return nil
}
