package host

import (
	"crypto/x509"
	"encoding/asn1"
	"encoding/pem"
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args/usertext"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/host/facts"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/tls"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

func readCertificateBlock(b *args.Block, q *facts.Query) factBlock {
	path := readHostPath(b, "The certificate's file.").Value
	assertions := tls.ReadCertificateAssertions(b)

	content := q.Content(path)
	return factBlock{named("certificate", path), steadyState(true, func(in judging) {
		if _, err := content(in.answers); errors.Is(err, facts.ErrMissing) && !errors.Is(err, facts.ErrBrokenLink) {
			in.absent()
		}
		text, known := learnContent(in, content)
		if !known {
			return
		}
		if certificate, err := firstCertificate(text); err != nil {
			in.attempt.Add(verdict.Failed(in.subject, err))
		} else {
			in.attempt.Add(assertions.Judge(in.subject, certificate, time.Now())...)
		}
	})}
}

var pemCertificateStart = regexp.MustCompile(`-----BEGIN (TRUSTED |X509 )?CERTIFICATE-----`)

// firstCertificate quotes nothing, since the file may hold a private key.
func firstCertificate(text string) (*x509.Certificate, error) {
	der := []byte(text)
	// The PEM reader would pass over a damaged certificate, and take its issuer's for it.
	if at := pemCertificateStart.FindStringIndex(text); at != nil {
		rest, _, _ := strings.Cut(text[at[1]:], "-----BEGIN")
		block, _ := pem.Decode([]byte(usertext.TidyPEM(text[at[0] : at[1]+len(rest)])))
		if block == nil {
			return nil, errors.New("its first certificate is damaged")
		}
		der = block.Bytes
	}
	// OpenSSL's trust settings may follow it.
	var first asn1.RawValue
	if _, err := asn1.Unmarshal(der, &first); err == nil {
		if certificate, err := x509.ParseCertificate(first.FullBytes); err == nil {
			return certificate, nil
		}
	}
	return nil, errors.New("holds no certificate that can be read, in PEM or DER")
}
