package sshauth

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args/usertext"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// Credentials are the ways to log in that the user gave.
type Credentials struct {
	PrivateKey, PrivateKeyFile string
	Passphrase, Certificate    string
	Password                   string
	Agent                      bool // Try the agent's keys.
	UsualFiles                 bool // Try the keys in ~/.ssh, as ssh does.

	// The rest comes from an OpenSSH configuration. Paths are one to a line, and need not exist.

	IdentityFiles, CertificateFiles string
	IdentitiesOnly                  bool   // Of the agent's keys, try only those of IdentityFiles.
	AgentSocket                     string // In place of SSH_AUTH_SOCK.
}

// NamesKey reports whether the user gave a key, as text or as a file.
func (c Credentials) NamesKey() bool { return c.PrivateKey != "" || c.PrivateKeyFile != "" }

// optionalFiles returns the paths of the keys that are tried if they exist.
func (c Credentials) optionalFiles() []string {
	if c.UsualFiles {
		return slices.Clone(usualFiles)
	}
	return Paths(c.IdentityFiles)
}

// Paths splits a list of paths, one to a line.
func Paths(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == '\n' })
}

var usualFiles = []string{"~/.ssh/id_ed25519", "~/.ssh/id_ecdsa", "~/.ssh/id_rsa"}

// Keyring loads credentials. It remembers decrypted keys, since decrypting is
// slow by design, and which key worked, so a full agent is searched once.
// The zero value is ready for use.
type Keyring struct {
	mu       sync.Mutex
	parsed   map[[2]string]rawKey   // By text and passphrase.
	accepted map[Credentials][]byte // A public key.
}

// identity is a key that can be offered.
type identity struct {
	ssh.Signer
	raw rawKey // Nil if an agent holds it.
}

// Login loads the credentials for logging in to one server. The agent is used
// until ctx ends.
func (k *Keyring) Login(ctx context.Context, credentials Credentials) (*Login, error) {
	login := &Login{keyring: k, credentials: credentials}
	if credentials.PrivateKey != "" {
		if err := login.addKey(credentials.PrivateKey); err != nil {
			return nil, verdict.GiveUp("private_key "+err.Error(), "")
		}
	}
	if path := credentials.PrivateKeyFile; path != "" {
		if err := login.addFile(path); err != nil {
			return nil, verdict.GiveUp(fmt.Sprintf("private_key_file %s %v", path, err), "")
		}
	}
	login.addAgentAndFiles(ctx)
	for _, path := range Paths(credentials.CertificateFiles) {
		login.addCertificateFile(path)
	}
	if credentials.Certificate != "" {
		if err := login.addCertificate(credentials.Certificate); err != nil {
			return nil, verdict.GiveUp("certificate "+err.Error(), "")
		}
	}
	if len(login.identities) == 0 && credentials.Password == "" {
		return nil, verdict.GiveUp("there is no key or password to log in with"+login.notes(),
			"Set private_key_file, private_key or password in the ssh or bastion block, or add a key to the agent.")
	}
	login.order()
	return login, nil
}

func (k *Keyring) parse(text, passphrase string) (rawKey, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if key, ok := k.parsed[[2]string{text, passphrase}]; ok {
		return key, nil
	}
	key, err := parsePrivateKey(text, passphrase)
	if err != nil {
		return nil, err
	}
	if k.parsed == nil {
		k.parsed = map[[2]string]rawKey{}
	}
	k.parsed[[2]string{text, passphrase}] = key
	return key, nil
}

func (l *Login) addKey(text string) error {
	raw, err := l.keyring.parse(text, l.credentials.Passphrase)
	if err != nil {
		return err
	}
	signer, err := ssh.NewSignerFromKey(raw)
	if err != nil {
		return fmt.Errorf("cannot be used: %w", err)
	}
	l.identities = append(l.identities, identity{signer, raw})
	return nil
}

// addFile adds a key and, as ssh does, the certificate that lies next to it.
func (l *Login) addFile(path string) error {
	text, err := readFile(path)
	if err != nil {
		return err
	}
	if err := l.addKey(text); err != nil {
		return err
	}
	l.addCertificateFile(path + "-cert.pub")
	return nil
}

func (l *Login) addCertificateFile(path string) {
	if certificate, err := readFile(path); err == nil {
		if err := l.addCertificate(certificate); err != nil {
			l.skipped = append(l.skipped, path+" "+err.Error())
		}
	}
}

// addAgentAndFiles follows ssh: first the agent's keys that a configuration names, then its others, and then the files.
func (l *Login) addAgentAndFiles(ctx context.Context) {
	var held []ssh.Signer
	if l.credentials.Agent {
		var err error
		if held, err = agentKeys(ctx, l.credentials.AgentSocket); err != nil {
			l.skipped = append(l.skipped, "the agent cannot be used: "+err.Error())
		}
	}
	files := l.credentials.optionalFiles()
	for _, path := range Paths(l.credentials.IdentityFiles) {
		public := publicKeyOf(path)
		for _, signer := range held {
			if public != nil && fingerprint(signer.PublicKey()) == fingerprint(public) {
				l.identities = append(l.identities, identity{Signer: signer})
				l.addCertificateFile(strings.TrimSuffix(path, ".pub") + "-cert.pub")
				files = slices.DeleteFunc(files, func(file string) bool { return file == path })
			}
		}
	}
	for _, signer := range held {
		if !l.credentials.IdentitiesOnly {
			l.identities = append(l.identities, identity{Signer: signer})
		}
	}
	for _, path := range files {
		if err := l.addFile(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			l.skipped = append(l.skipped, path+" "+err.Error())
		}
	}
}

// publicKeyOf returns the public key of an IdentityFile, which may be either half, or nil.
func publicKeyOf(path string) ssh.PublicKey {
	for _, file := range []string{path, path + ".pub"} {
		text, _ := readFile(file) // The login reports what is wrong with it.
		if public, _, _, _, err := ssh.ParseAuthorizedKey([]byte(text)); err == nil {
			return public
		}
		signer, err := ssh.ParsePrivateKey([]byte(usertext.TidyPEM(text)))
		if err == nil {
			return signer.PublicKey()
		}
		if encrypted, ok := errors.AsType[*ssh.PassphraseMissingError](err); ok && encrypted.PublicKey != nil {
			return encrypted.PublicKey
		}
	}
	return nil
}

// agentKeys returns keys that can sign until ctx ends.
func agentKeys(ctx context.Context, socket string) ([]ssh.Signer, error) {
	conn, err := dialAgent(ctx, cmp.Or(socket, os.Getenv("SSH_AUTH_SOCK")))
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	return agent.NewClient(conn).Signers()
}

func (l *Login) addCertificate(text string) error {
	certificate, err := parseCertificate(text)
	if err != nil {
		return err
	}
	if end := certificate.ValidBefore; end != ssh.CertTimeInfinity && end < uint64(time.Now().Unix()) {
		return errors.New("expired at " + time.Unix(int64(end), 0).UTC().Format(time.RFC3339))
	}
	for i, key := range l.identities {
		if signer, err := ssh.NewCertSigner(certificate, key.Signer); err == nil {
			l.identities = slices.Insert(l.identities, i, identity{signer, key.raw})
			return nil
		}
	}
	return errors.New("belongs to none of the private keys")
}

// order drops repeated keys, and puts first the one that last worked.
func (l *Login) order() {
	seen := map[string]bool{}
	l.identities = slices.DeleteFunc(l.identities, func(id identity) bool {
		public := string(id.PublicKey().Marshal())
		repeated := seen[public]
		seen[public] = true
		return repeated
	})
	l.keyring.mu.Lock()
	accepted := l.keyring.accepted[l.credentials]
	l.keyring.mu.Unlock()
	if i := slices.IndexFunc(l.identities, func(id identity) bool { return bytes.Equal(id.PublicKey().Marshal(), accepted) }); i > 0 {
		l.identities[0], l.identities[i] = l.identities[i], l.identities[0]
	}
}
