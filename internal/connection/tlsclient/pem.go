package tlsclient

import (
	"crypto/x509"
	"encoding/asn1"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args/usertext"
)

// pemCertificate is a certificate, and the uses for which OpenSSL's TRUSTED CERTIFICATE form trusts and distrusts it.
type pemCertificate struct {
	*x509.Certificate
	uses struct {
		Trusted  []asn1.ObjectIdentifier `asn1:"optional"`
		Rejected []asn1.ObjectIdentifier `asn1:"optional,tag:0"`
	}
}

func (c pemCertificate) trustedForServers() bool {
	coversServers := func(use asn1.ObjectIdentifier) bool {
		const serverAuth, anyUse = "1.3.6.1.5.5.7.3.1", "2.5.29.37.0"
		return use.String() == serverAuth || use.String() == anyUse
	}
	return !slices.ContainsFunc(c.uses.Rejected, coversServers) && (c.uses.Trusted == nil || slices.ContainsFunc(c.uses.Trusted, coversServers))
}

// parseCertificates reads PEM certificates. Errors continue an argument's name.
func parseCertificates(text string) ([]pemCertificate, error) {
	var certificates []pemCertificate
	for block, rest := pem.Decode([]byte(usertext.TidyPEM(text))); block != nil; block, rest = pem.Decode(rest) {
		if !strings.HasSuffix(block.Type, "CERTIFICATE") {
			continue
		}
		var certificate pemCertificate
		var der asn1.RawValue
		uses, err := asn1.Unmarshal(block.Bytes, &der)
		if err == nil && len(uses) > 0 {
			_, err = asn1.Unmarshal(uses, &certificate.uses)
		}
		if err == nil {
			certificate.Certificate, err = x509.ParseCertificate(der.FullBytes)
		}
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

func parseRoots(text string) (*x509.CertPool, error) {
	certificates, err := parseCertificates(text)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(certificates, pemCertificate.trustedForServers) {
		return nil, errors.New("holds only a TRUSTED CERTIFICATE whose own settings do not trust it for servers. See openssl x509 -addtrust")
	}
	roots := x509.NewCertPool()
	for _, certificate := range certificates {
		if certificate.trustedForServers() {
			roots.AddCert(certificate.Certificate)
		}
	}
	return roots, nil
}

// plainChain returns certificates in the one form of PEM that Go reads.
func plainChain(text string) ([]byte, error) {
	certificates, err := parseCertificates(text)
	var chain []byte
	for _, certificate := range certificates {
		chain = append(chain, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Raw})...)
	}
	return chain, err
}
