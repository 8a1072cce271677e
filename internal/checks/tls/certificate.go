package tls

import (
	"crypto/x509"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection/tlsclient"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// CertificateAssertions is what is wanted of a certificate, served or on disk.
type CertificateAssertions struct {
	minDays  int
	dnsNames []string
	issuer   string
}

// ReadCertificateAssertions reads them from a block that may have others.
func ReadCertificateAssertions(b *args.Block) CertificateAssertions {
	return CertificateAssertions{
		minDays: b.Int("min_days_valid", "The number of days for which the certificate must stay valid before it expires. "+
			"An expired certificate always fails.", 0, 36_500).Default(0).Value,
		dnsNames: args.ParseEach(b.Strings("dns_names", "Host names or IP addresses that the certificate must be valid for, going by its "+
			"subject alternative names (SANs). A certificate for `*.example.com` is valid for `www.example.com`. "+
			"To require the wildcard itself, list `*.example.com`."), parseCertificateName).Value,
		issuer: b.Word("issuer", "Who must have issued the certificate. Give the issuer's whole common name (`R11`), "+
			"organization (`Let's Encrypt`) or distinguished name (`CN=R11,O=Let's Encrypt,C=US`). Letter case does not matter.").Value,
	}
}

func parseCertificateName(text string) (string, error) {
	name, wildcard := strings.CutPrefix(strings.TrimSpace(text), "*.")
	address, err := transport.ParseAddress(name)
	if err != nil || address.Port != 0 {
		return "", errors.New(`must be one name or IP address, such as "example.com" or "*.example.com"`)
	}
	if name = strings.TrimSuffix(address.Host, "."); wildcard {
		name = "*." + name
	}
	return name, nil
}

// Judge returns findings whose subjects begin with subject. There is always one
// on validity.
func (a CertificateAssertions) Judge(subject string, certificate *x509.Certificate, now time.Time) []verdict.Finding {
	findings := []verdict.Finding{a.validity(now).Judge(subject+" validity", certificate)}
	for _, name := range a.dnsNames {
		findings = append(findings, tlsclient.JudgeName(subject+" names", certificate, name))
	}
	if a.issuer != "" {
		want, got := verdict.Quote(a.issuer), verdict.Quote(certificate.Issuer.String())
		findings = append(findings, verdict.Judge(subject+" issuer", issuedBy(certificate, a.issuer), want, got))
	}
	return findings
}

func (a CertificateAssertions) validity(now time.Time) tlsclient.Validity {
	return tlsclient.Validity{Now: now, MinDays: a.minDays}
}

// issuedBy takes no part of a name for the whole, or "Let's Encrypt" would
// match "(STAGING) Let's Encrypt".
func issuedBy(certificate *x509.Certificate, want string) bool {
	issuer := certificate.Issuer
	isWanted := func(name string) bool { return strings.EqualFold(name, want) }
	return isWanted(issuer.CommonName) || slices.ContainsFunc(issuer.Organization, isWanted) ||
		slices.Equal(nameParts(issuer.String()), nameParts(want))
}

// nameParts evens out the spacing, escapes and order in which tools print a
// distinguished name.
func nameParts(name string) []string {
	parts := strings.Split(strings.NewReplacer(`\`, "", `"`, "", " = ", "=").Replace(strings.ToLower(name)), ",")
	for i, part := range parts {
		parts[i] = strings.TrimSpace(part)
	}
	slices.Sort(parts)
	return parts
}
