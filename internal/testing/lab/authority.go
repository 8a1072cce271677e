package lab

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// Certificate is an X.509 certificate and its key.
type Certificate struct {
	*x509.Certificate
	PEM      string // this certificate alone
	ChainPEM string // followed by the intermediates that lead to the root
	KeyPEM   string
	// Every account can read these files.
	File, ChainFile, KeyFile string

	key *ecdsa.PrivateKey
}

// TLS returns the chain and key for a Go client or server.
func (c Certificate) TLS() tls.Certificate {
	pair, _ := tls.X509KeyPair([]byte(c.ChainPEM), []byte(c.KeyPEM)) // They were made to match.
	return pair
}

// Authority is a certificate authority. Its organization is its name followed by " Org".
type Authority struct {
	Certificate
	t             testing.TB
	intermediates string
}

// Validity is when a certificate is valid. By default it is from an hour ago, for 90 days and an hour from now; an
// authority lasts ten years.
type Validity struct{ From, Until time.Time }

// NewAuthority returns a root.
func NewAuthority(t testing.TB, name string) *Authority {
	t.Helper()
	nobody := &Authority{t: t}
	return &Authority{Certificate: nobody.sign(authorityTemplate(name), Validity{}), t: t}
}

// Intermediate returns an authority below a.
func (a *Authority) Intermediate(name string, validity Validity) *Authority {
	a.t.Helper()
	certificate := a.sign(authorityTemplate(name), validity)
	return &Authority{Certificate: certificate, t: a.t, intermediates: certificate.ChainPEM}
}

// Issue returns a certificate, for servers and clients, for names and IP addresses. The first is its common name.
func (a *Authority) Issue(names ...string) Certificate {
	a.t.Helper()
	return a.IssueFor(Validity{}, names...)
}

// IssueFor is [Authority.Issue] with another validity.
func (a *Authority) IssueFor(validity Validity, names ...string) Certificate {
	a.t.Helper()
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: names[0]}, NotAfter: time.Now().Add((90*24 + 1) * time.Hour),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	for _, name := range names {
		if ip := net.ParseIP(name); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, name)
		}
	}
	return a.sign(template, validity)
}

// SelfSigned returns a certificate that no authority has signed.
func SelfSigned(t testing.TB, names ...string) Certificate {
	t.Helper()
	return (&Authority{t: t}).Issue(names...)
}

// TLSBlock returns a tls block of HCL that trusts the authority, with any extra lines inside it.
func (a *Authority) TLSBlock(extra ...string) string {
	return "tls {\nca_cert_pem = <<PEM\n" + a.PEM + "PEM\n" + strings.Join(extra, "\n") + "\n}\n"
}

// ClientArguments returns the lines of a tls block that show the certificate to a server.
func (c Certificate) ClientArguments() string {
	return "client_cert_pem = <<PEM\n" + c.ChainPEM + "PEM\nclient_key_pem = <<PEM\n" + c.KeyPEM + "PEM"
}

func authorityTemplate(name string) *x509.Certificate {
	return &x509.Certificate{
		Subject: pkix.Name{CommonName: name, Organization: []string{name + " Org"}}, NotAfter: time.Now().AddDate(10, 0, 0),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
}

// sign has the certificate sign itself if the authority has no key.
func (a *Authority) sign(template *x509.Certificate, validity Validity) Certificate {
	t := a.t
	t.Helper()
	template.NotBefore, template.NotAfter = cmp.Or(validity.From, time.Now().Add(-time.Hour)), cmp.Or(validity.Until, template.NotAfter)
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	der, err := x509.CreateCertificate(rand.Reader, template, cmp.Or(a.Certificate.Certificate, template), key.Public(), cmp.Or(a.key, key))
	must(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	must(t, err)

	dir := Dir(t)
	c := Certificate{
		PEM:    string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})),
		KeyPEM: string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER})),
		File:   filepath.Join(dir, "cert.pem"), ChainFile: filepath.Join(dir, "chain.pem"), KeyFile: filepath.Join(dir, "key.pem"),
		key: key,
	}
	c.ChainPEM = c.PEM + a.intermediates
	c.Certificate, err = x509.ParseCertificate(der)
	must(t, err)
	writeFile(t, c.File, c.PEM, 0o644)
	writeFile(t, c.ChainFile, c.ChainPEM, 0o644)
	writeFile(t, c.KeyFile, c.KeyPEM, 0o644)
	return c
}
