package lab

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"encoding/pem"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
)

// Algorithm is a type of SSH key.
type Algorithm int

// The algorithms, in the order of [Login.HostKeys].
const (
	Ed25519 Algorithm = iota
	ECDSA
	RSA
)

// Key is an SSH key pair.
type Key struct {
	Signer ssh.Signer
	PEM    string // the private key, in OpenSSH's format
	File   string // holds PEM; the public key is beside it, in File + ".pub"
	Public string // as in authorized_keys, with no line end
}

// NewKey generates a key.
func NewKey(t testing.TB, algorithm Algorithm) Key {
	t.Helper()
	var private crypto.Signer
	var err error
	switch algorithm {
	case Ed25519:
		_, private, err = ed25519.GenerateKey(rand.Reader)
	case ECDSA:
		private, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	case RSA:
		private, err = rsa.GenerateKey(rand.Reader, 2048)
	}
	must(t, err)
	signer, err := ssh.NewSignerFromSigner(private)
	must(t, err)
	block, err := ssh.MarshalPrivateKey(private, "")
	must(t, err)
	key := Key{
		Signer: signer,
		PEM:    string(pem.EncodeToMemory(block)),
		File:   filepath.Join(Dir(t), "key"),
		Public: strings.TrimSpace(string(ssh.MarshalAuthorizedKey(signer.PublicKey()))),
	}
	writeFile(t, key.File, key.PEM, 0o600)
	writeFile(t, key.File+".pub", key.Public+"\n", 0o644)
	return key
}
