package tls

import (
	"crypto/x509"
	"errors"
	"fmt"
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
		minDays: b.Int("min_days_valid", "Days for which the certificate must stay valid. It must be valid now in any case.", 0, 36_500).Default(0).Value,
		dnsNames: args.ParseEach(b.Strings("dns_names", "Names or IP addresses that the certificate must be valid for, as a client would judge it: "+
			"`*.example.com` covers `www.example.com`. A wildcard here must be in the certificate as it is."), parseCertificateName).Value,
		issuer: b.Word("issuer", "The issuer's whole common name (`R11`), organization (`Let's Encrypt`) or distinguished name (`CN=R11,O=Let's Encrypt,C=US`), in any letter case.").Value,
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
	findings := []verdict.Finding{a.judgeValidity(subject+" validity", certificate, now)}
	for _, name := range a.dnsNames {
		findings = append(findings, judgeCertificateName(subject+" names", certificate, name))
	}
	if a.issuer != "" {
		findings = append(findings, verdict.Judge(subject+" issuer", issuedBy(certificate, a.issuer), verdict.Quote(a.issuer), verdict.Quote(certificate.Issuer.String())))
	}
	return findings
}

func (a CertificateAssertions) judgeValidity(subject string, certificate *x509.Certificate, now time.Time) verdict.Finding {
	want := "valid now"
	if a.minDays > 0 {
		want = "valid for " + days(a.minDays)
	}
	end := certificate.NotAfter.UTC().Format(tlsclient.DateLayout)
	switch {
	case now.Before(certificate.NotBefore):
		return verdict.Judge(subject, false, want, "not valid until "+certificate.NotBefore.UTC().Format(tlsclient.DateLayout))
	case now.After(certificate.NotAfter):
		return verdict.Judge(subject, false, want, "expired on "+end)
	}
	left := daysLeft(certificate, now)
	return verdict.Judge(subject, left >= a.minDays, want, fmt.Sprintf("%s left, until %s", days(left), end))
}

// daysLeft counts whole days, and is negative once the certificate has expired.
func daysLeft(certificate *x509.Certificate, now time.Time) int {
	const day = 24 * 60 * 60
	seconds := certificate.NotAfter.Unix() - now.Unix()
	if seconds < 0 {
		seconds -= day - 1
	}
	return int(seconds / day)
}

func days(count int) string {
	if count == 1 {
		return "1 day"
	}
	return fmt.Sprint(count, " days")
}

func judgeCertificateName(subject string, certificate *x509.Certificate, name string) verdict.Finding {
	return verdict.Judge(subject, certificate.VerifyHostname(name) == nil, name, describeCertificateNames(certificate))
}

func describeCertificateNames(certificate *x509.Certificate) string {
	if names := tlsclient.CertificateNames(certificate); len(names) > 0 {
		return strings.Join(names, ", ")
	}
	return "no subject alternative names (clients ignore the common name)"
}

// issuedBy takes no part of a name for the whole, or "Let's Encrypt" would
// match "(STAGING) Let's Encrypt".
func issuedBy(certificate *x509.Certificate, want string) bool {
	issuer := certificate.Issuer
	isWanted := func(name string) bool { return strings.EqualFold(name, want) }
	return isWanted(issuer.CommonName) || slices.ContainsFunc(issuer.Organization, isWanted) || slices.Equal(nameParts(issuer.String()), nameParts(want))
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
