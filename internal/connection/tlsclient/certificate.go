package tlsclient

import (
	"cmp"
	"crypto/x509"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

const dateLayout = "2006-01-02 15:04 MST"

// Validity is when a certificate must be valid: now, and for some days more.
type Validity struct {
	Now     time.Time
	MinDays int
}

// Judge judges a certificate's dates.
func (v Validity) Judge(subject string, certificate *x509.Certificate) verdict.Finding {
	want := "valid now"
	if v.MinDays > 0 {
		want = "valid for " + days(v.MinDays)
	}
	end := certificate.NotAfter.UTC().Format(dateLayout)
	switch {
	case v.Now.Before(certificate.NotBefore):
		return verdict.Judge(subject, false, want, "not valid until "+certificate.NotBefore.UTC().Format(dateLayout))
	case v.Now.After(certificate.NotAfter):
		return verdict.Judge(subject, false, want, "expired on "+end)
	}
	left := DaysLeft(certificate, v.Now)
	return verdict.Judge(subject, left >= v.MinDays, want, fmt.Sprintf("%s left, until %s", days(left), end))
}

// DaysLeft counts whole days, and is negative once the certificate has expired.
func DaysLeft(certificate *x509.Certificate, now time.Time) int {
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

// JudgeServerName judges whether a certificate is for server_name, or else for the host that was dialled.
func (c Config) JudgeServerName(leaf *x509.Certificate, host string) verdict.Finding {
	finding := JudgeName("server name", leaf, cmp.Or(c.ServerName, host))
	if finding.Outcome == verdict.Fails && c.ServerName == "" {
		finding.Want = "the host as it is dialled"
		finding.Hint = "To verify another name than the one dialled, set server_name in the tls block."
	}
	return finding
}

// JudgeName judges whether a certificate is valid for a name or an IP address.
func JudgeName(subject string, certificate *x509.Certificate, name string) verdict.Finding {
	got := cmp.Or(strings.Join(CertificateNames(certificate), ", "), "no subject alternative names (clients ignore the common name)")
	return verdict.Judge(subject, certificate.VerifyHostname(name) == nil, name, got)
}

// CertificateNames returns the names and addresses that a certificate is valid for.
func CertificateNames(certificate *x509.Certificate) []string {
	names := slices.Clone(certificate.DNSNames)
	for _, ip := range certificate.IPAddresses {
		names = append(names, ip.String())
	}
	return names
}
