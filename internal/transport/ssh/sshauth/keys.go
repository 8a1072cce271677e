// Package sshauth decides who we are to an SSH server, and whether the server
// is who it should be.
package sshauth

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/youmark/pkcs8"
	"golang.org/x/crypto/ssh"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args/usertext"
)

var (
	errNeedsPassphrase   = errors.New("is encrypted. Set passphrase, or load the key into an agent")
	errWrongPassphrase   = errors.New("could not be decrypted: the passphrase is wrong")
	errUnknownEncryption = errors.New("is encrypted in a way that the provider cannot read. " +
		"Load the key into an agent, or encrypt it in the usual way with: ssh-keygen -p -f KEY")
)

// CheckPrivateKey reports what is wrong with a private key, short of decrypting
// it. Like every error here, it continues the argument's name and never quotes
// the key.
func CheckPrivateKey(text string) error {
	if _, err := parsePrivateKey(text, ""); !errors.Is(err, errNeedsPassphrase) {
		return err
	}
	return nil
}

// rawKey is a private key of any of the types that x/crypto/ssh supports.
type rawKey = any

func parsePrivateKey(text, passphrase string) (rawKey, error) {
	text = usertext.TidyPEM(text)
	key, err := ssh.ParseRawPrivateKey([]byte(text))
	block, _ := pem.Decode([]byte(text))
	_, encrypted := errors.AsType[*ssh.PassphraseMissingError](err)
	switch isPKCS8 := block != nil && block.Type == "ENCRYPTED PRIVATE KEY"; {
	case (encrypted || isPKCS8) && passphrase == "":
		return nil, errNeedsPassphrase
	case isPKCS8:
		return decryptPKCS8(block.Bytes, passphrase)
	case encrypted:
		key, err = ssh.ParseRawPrivateKeyWithPassphrase([]byte(text), []byte(passphrase))
	}
	_, _, _, _, notPublic := ssh.ParseAuthorizedKey([]byte(text))
	switch {
	case err == nil:
		return key, nil
	case errors.Is(err, x509.IncorrectPasswordError):
		return nil, errWrongPassphrase
	case encrypted && (strings.Contains(err.Error(), "unknown cipher") || strings.Contains(err.Error(), "bcrypt KDF rounds")):
		return nil, errUnknownEncryption
	case notPublic == nil || strings.Contains(text, "PUBLIC KEY"):
		return nil, errors.New("is a public key. Give the private half: the file without .pub")
	case strings.HasPrefix(text, "PuTTY-User-Key-File"):
		return nil, errors.New("is a PuTTY key. Convert it with: puttygen KEY.ppk -O private-openssh -o KEY")
	case strings.Contains(text, "-----BEGIN") && strings.Count(text, "\n") == 1:
		return nil, errors.New("has lost its line breaks. Give the key as it is in its file")
	case strings.Contains(text, "-----BEGIN"):
		return nil, errors.New("is damaged, cut short, or of a type that needs an agent, such as a security key")
	case strings.Count(text, "\n") == 1 && len(text) < 256:
		return nil, errors.New("is not a key. If it is a path, give it as private_key_file, or read it with file()")
	}
	return nil, errors.New("is not a private key in OpenSSH or PEM format")
}

func decryptPKCS8(der []byte, passphrase string) (key rawKey, err error) {
	defer func() {
		if recover() != nil { // The library does not check the lengths in a damaged key.
			err = errUnknownEncryption
		}
	}()
	switch key, _, err = pkcs8.ParsePrivateKey(der, []byte(passphrase)); {
	case err == nil:
		return key, nil
	case strings.Contains(err.Error(), "incorrect password"):
		return nil, errWrongPassphrase
	}
	return nil, errUnknownEncryption
}

// CheckCertificate reports what is wrong with a user certificate.
func CheckCertificate(text string) error {
	_, err := parseCertificate(text)
	return err
}

func parseCertificate(text string) (*ssh.Certificate, error) {
	key, _, _, _, _ := ssh.ParseAuthorizedKey([]byte(usertext.TidyPEM(text)))
	if certificate, ok := key.(*ssh.Certificate); ok && certificate.CertType == ssh.UserCert {
		return certificate, nil
	}
	return nil, errors.New("is not an OpenSSH user certificate. Give the text of the -cert.pub file, as file() reads it")
}

func readFile(path string) (string, error) {
	expanded, err := usertext.ExpandHome(path)
	if err != nil {
		return "", fmt.Errorf("cannot be found: %w", err)
	}
	content, err := os.ReadFile(expanded)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return "", fmt.Errorf("cannot be read: %w", failure.Err)
	}
	return string(content), err
}
