package sshauth

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/rsa"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

func pemOf(key rawKey) string {
	return string(pem.EncodeToMemory(must(ssh.MarshalPrivateKey(key, ""))))
}

func TestEveryEncryptionOfSSHKeygenIsReadOrNamed(t *testing.T) {
	keygen := lab.Need(t, "ssh-keygen")
	for options, want := range map[string]string{
		"-t ed25519":                                  "",
		"-t ed25519 -Z aes256-cbc":                    "",
		"-t ecdsa -m PEM":                             "",
		"-t ecdsa -m PKCS8":                           "",
		"-t rsa -b 2048 -m PKCS8":                     "",
		"-t ed25519 -Z aes256-gcm@openssh.com":        "ssh-keygen -p -f KEY",
		"-t ed25519 -Z chacha20-poly1305@openssh.com": "ssh-keygen -p -f KEY",
		"-t ed25519 -Z aes128-ctr":                    "ssh-keygen -p -f KEY",
	} {
		file := filepath.Join(t.TempDir(), "key")
		must(exec.Command(keygen, append(strings.Fields(options), "-a", "1", "-N", "open sesame", "-f", file)...).Output())
		text := string(must(os.ReadFile(file)))
		wantOutcome(t, options, CheckPrivateKey(text), "")
		_, err := parsePrivateKey(text, "")
		wantOutcome(t, options, err, "Set passphrase")
		if want != "" {
			_, err = parsePrivateKey(text, "open sesame")
			wantOutcome(t, options, err, want)
			must(exec.Command(keygen, "-p", "-a", "1", "-P", "open sesame", "-N", "open sesame", "-f", file).Output())
		}
		login, err := new(Keyring).Login(t.Context(), Credentials{PrivateKeyFile: file, Passphrase: "open sesame"})
		if err != nil || fingerprint(login.identities[0].PublicKey()) != fingerprint(publicKeyOf(file+".pub")) {
			t.Errorf("%s: %v", options, err)
		}
	}
}

func TestADamagedPKCS8KeyIsAnError(t *testing.T) {
	file := filepath.Join(t.TempDir(), "key")
	must(exec.Command(lab.Need(t, "ssh-keygen"), "-t", "ecdsa", "-m", "PKCS8", "-N", "open sesame", "-f", file).Output())
	block, _ := pem.Decode(must(os.ReadFile(file)))
	_, err := decryptPKCS8(block.Bytes, "not it")
	wantOutcome(t, "another passphrase", err, "the passphrase is wrong")
	for i := range 100 {
		damaged := bytes.Clone(block.Bytes)
		damaged[i]--
		if key, err := decryptPKCS8(damaged, "open sesame"); key == nil && err == nil {
			t.Errorf("byte %d gave neither a key nor an error", i)
		}
	}
}

func TestWhatIsNoKey(t *testing.T) {
	whole := pemOf(newPrivateKey())
	for text, want := range map[string]string{
		keyText(newSigner().PublicKey()):     "is a public key",
		"PuTTY-User-Key-File-3: ssh-ed25519": "puttygen",
		strings.ReplaceAll(whole, "\n", " "): "lost its line breaks",
		whole[:200]:                          "damaged",
		"~/.ssh/id_rsa":                      "private_key_file",
		"two\nlines":                         "is not a private key",
	} {
		wantOutcome(t, text, CheckPrivateKey(text), want)
	}
	wantOutcome(t, "a key as a certificate", CheckCertificate(keyText(newSigner().PublicKey())), "not an OpenSSH user certificate")
}

func TestEachCredentialIsOfferedOnce(t *testing.T) {
	key, authority := newPrivateKey(), newSigner()
	file, public := saved(t, pemOf(key)), must(ssh.NewPublicKey(key.Public()))
	certificate := signed(authority, ssh.Certificate{Key: public, CertType: ssh.UserCert})
	must(0, os.WriteFile(file+"-cert.pub", ssh.MarshalAuthorizedKey(certificate), 0o600))
	keyring, credentials := new(Keyring), Credentials{PrivateKey: pemOf(newPrivateKey()), PrivateKeyFile: file, Password: "secret"}
	everything := &ssh.ClientAuthContext{AllowedMethods: []string{"publickey", "password", "keyboard-interactive"}}

	login := must(keyring.Login(t.Context(), credentials))
	must(login.Next(everything))
	must(login.Next(everything))
	login.Accepted()
	login = must(keyring.Login(t.Context(), credentials))
	if !has([]ssh.PublicKey{certificate}, login.identities[0].PublicKey()) || !login.HasMore() {
		t.Error("the certificate that worked does not come first")
	}
	for range 5 {
		must(login.Next(everything))
	}
	if _, err := login.Next(everything); !errors.Is(err, ErrRefused) || login.HasMore() || login.KeysOffered() != 0 {
		t.Error(err)
	}
	wantOutcome(t, "refusal", login.Refusal("me"), `login refused for user "me" with 3 keys and the password`)

	answer := answerOnce("secret")
	first, second := must(answer("", "", []string{"Name", "Password"}, []bool{true, false})), must(answer("", "", []string{"Code"}, []bool{false}))
	if !slices.Equal(first, []string{"", "secret"}) || second[0] != "" {
		t.Error(first, second)
	}

	expired := keyText(signed(authority, ssh.Certificate{Key: public, CertType: ssh.UserCert, ValidBefore: 1}))
	for want, credentials := range map[string]Credentials{
		"certificate expired":         {PrivateKeyFile: file, Certificate: expired},
		"none of the private keys":    {PrivateKey: credentials.PrivateKey, Certificate: keyText(certificate)},
		"cannot be read: no such":     {PrivateKeyFile: file + ".missing"},
		"the agent cannot be used":    {Agent: true, AgentSocket: file + ".missing"},
		"-cert.pub is a public key":   {IdentityFiles: file + ".missing\n" + file + "-cert.pub"},
		"there is no key or password": {},
	} {
		_, err := keyring.Login(t.Context(), credentials)
		wantOutcome(t, "login", err, want)
	}
	if got := credentials.PrivateKeys(); len(got) != 2 {
		t.Errorf("%d keys to keep from other machines", len(got))
	}
}

func TestTheAgentOnlySignsWithItsOwnKeys(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := new(Keyring).NewAgent(ctx, Credentials{Password: "secret"})
	wantOutcome(t, "a password", err, "no key to forward")
	credentials := Credentials{PrivateKey: pemOf(must(rsa.GenerateKey(rand.Reader, 2048)))}
	ours, theirs := net.Pipe()
	go must(new(Keyring).NewAgent(ctx, credentials, credentials, Credentials{})).Serve(ours)
	client := agent.NewClient(theirs)

	keys := must(client.List())
	for flags, format := range map[agent.SignatureFlags]string{
		0: ssh.KeyAlgoRSA, agent.SignatureFlagRsaSha256: ssh.KeyAlgoRSASHA256, agent.SignatureFlagRsaSha512: ssh.KeyAlgoRSASHA512,
	} {
		signature := must(client.SignWithFlags(keys[0], []byte("x"), flags))
		if signature.Format != format || keys[0].Verify([]byte("x"), signature) != nil {
			t.Errorf("flags %d gave %s", flags, signature.Format)
		}
	}
	_, strangerErr := client.Sign(newSigner().PublicKey(), nil)
	refused := []error{
		strangerErr, client.Add(agent.AddedKey{PrivateKey: newPrivateKey()}), client.Remove(keys[0]),
		client.RemoveAll(), client.Lock(nil),
	}
	if len(keys) != 1 || slices.Contains(refused, nil) {
		t.Error(keys, refused)
	}
	cancel()
	if _, err := client.Sign(keys[0], nil); err == nil {
		t.Error("it signed after its end")
	}
}
