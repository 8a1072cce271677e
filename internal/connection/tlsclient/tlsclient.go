// Package tlsclient reads the tls block, and explains a handshake that failed.
package tlsclient

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"slices"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args/usertext"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
)

// Config is the tls block. The zero value verifies against the system's roots.
type Config struct {
	Roots       *x509.CertPool
	Certificate []tls.Certificate
	ServerName  string
	Insecure    bool
	Legacy      bool
}

// BlockDoc describes the tls block.
const BlockDoc = "TLS settings: how to verify the server's certificate, and a client certificate for mutual TLS (mTLS)."

// Read reads the tls block of a kind that may skip verification.
func Read(b *args.Block) args.Arg[Config] {
	return args.One(b, "tls", BlockDoc, func(b *args.Block) Config {
		client, _ := ReadLax(b)
		return client
	})
}

// ReadLax reads the inside of the block, and also returns its insecure argument.
func ReadLax(b *args.Block) (Config, args.Arg[bool]) {
	client := ReadVerifying(b)
	insecure := b.Bool("insecure", "Skips verification of the server's certificate, as `curl -k` does. "+
		"The connection is encrypted, but anyone could be at the other end.").Default(false)
	if insecure.Value && client.Roots != nil {
		insecure.Reject("cannot be used with ca_cert_pem, which it would ignore.")
	}
	client.Insecure = insecure.Value
	return client, insecure
}

// ReadVerifying reads the inside of a block that has no insecure argument.
func ReadVerifying(b *args.Block) Config {
	roots := args.Parse(b.PEM("ca_cert_pem", "The certificate authorities (CAs) to trust, as PEM text such as `file(\"ca.pem\")`. "+
		"They replace the system's own, which are used by default.").
		Check(args.HoldsNoKey("Give only the certificates")), parseRoots)
	chain := args.Parse(b.PEM("client_cert_pem", "A client certificate for mutual TLS, as PEM text, followed by any intermediate certificates. "+
		"By default none is sent.").Check(args.HoldsNoKey("Give the key as client_key_pem")), plainChain)
	key := args.Secret(b.PEM("client_key_pem", "The client certificate's private key, as unencrypted PEM text. Required with `client_cert_pem`."))
	name := args.Parse(b.Word("server_name", "The name that is sent to the server (SNI), and that its certificate must be valid for. "+
		"Defaults to the host's name, or the one in the URL. Set it when you connect to an IP address."), transport.ParseAddress)
	if name.Value.Port != 0 {
		name.Reject("must not have a port.")
	}

	legacy := b.Bool("legacy", "Also allows TLS 1.0 and 1.1, and the ciphers 3DES and RC4, for old servers that have nothing newer.").Default(false)

	client := Config{Roots: roots.Value, ServerName: name.Value.Host, Legacy: legacy.Value}
	switch {
	case chain.Given() && key.Absent():
		chain.Reject("needs client_key_pem. An action cannot be given one.")
	case key.Given() && chain.Absent():
		key.Reject("needs client_cert_pem.")
	case key.Given() && chain.Given():
		pair, err := tls.X509KeyPair(chain.Value, []byte(usertext.TidyPEM(key.Value)))
		if err != nil {
			key.Reject("must be the unencrypted PEM private key of client_cert_pem. If it is a path, read it with file().")
		}
		client.Certificate = []tls.Certificate{pair}
	}
	return client
}

// For returns the settings for one connection to a host of the given name.
func (c Config) For(host string) *tls.Config {
	config := &tls.Config{
		ServerName: cmp.Or(c.ServerName, host), RootCAs: c.Roots, InsecureSkipVerify: c.Insecure,
		MinVersion: c.MinVersion(), CipherSuites: c.cipherSuites(),
	}
	if c.Certificate != nil {
		// Sent whatever issuers the server lists, so that it can say what is wrong with it.
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &c.Certificate[0], nil }
	}
	return config
}

// ForOtherHosts returns the settings without those that are meant for one server: its name, and the client certificate.
func (c Config) ForOtherHosts() Config {
	c.ServerName, c.Certificate = "", nil
	return c
}

// MinVersion returns the oldest version of TLS that is allowed.
func (c Config) MinVersion() uint16 {
	if c.Legacy {
		return tls.VersionTLS10
	}
	return tls.VersionTLS12
}

// cipherSuites adds to Go's defaults those that OpenSSL's clients offer too, such as RSA key exchange. Go lists them last.
func (c Config) cipherSuites() []uint16 {
	var ids []uint16
	for _, suite := range slices.Concat(tls.CipherSuites(), tls.InsecureCipherSuites()) {
		if broken := strings.Contains(suite.Name, "RC4") || strings.Contains(suite.Name, "3DES"); !broken || c.Legacy {
			ids = append(ids, suite.ID)
		}
	}
	return ids
}
