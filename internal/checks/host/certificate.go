package host

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"strings"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/tls"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args/usertext"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/host/facts"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

func readCertificateBlock(b *args.Block, q *facts.Query) factBlock {
	path := readHostPath(b, "The file.").Value
	assertions := tls.ReadCertificateAssertions(b)

	content, link := q.Content(path), q.Lstat(path)
	return factBlock{named("certificate", path), steadyState(true, func(in judging) {
		if _, err := link(in.answers); errors.Is(err, facts.ErrMissing) {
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

// firstCertificate quotes nothing, since the file may hold a private key.
func firstCertificate(text string) (*x509.Certificate, error) {
	der := []byte(text)
	// The PEM reader would pass over a damaged certificate, and take its issuer's for it.
	if _, rest, found := strings.Cut(text, pemCertificateStart); found {
		first, _, _ := strings.Cut(rest, "-----BEGIN")
		block, _ := pem.Decode([]byte(usertext.TidyPEM(pemCertificateStart + first)))
		if block == nil {
			return nil, errors.New("its first certificate is damaged")
		}
		der = block.Bytes
	}
	certificate, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, errors.New("holds no certificate that can be read, in PEM or DER")
	}
	return certificate, nil
}

const pemCertificateStart = "-----BEGIN CERTIFICATE-----"
