//go:build release

package release

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

// signer is a throwaway GPG key, alone in a key ring of its own.
type signer struct {
	t                 *testing.T
	home, fingerprint string
}

func newSigner(t *testing.T, passphrase string) signer {
	t.Helper()
	s := signer{t: t, home: t.TempDir()}
	must(t, os.Chmod(s.home, 0o700))
	s.gpg("--pinentry-mode=loopback", "--passphrase="+passphrase, "--quick-generate-key", "release test", "rsa2048", "sign", "never")
	s.fingerprint = regexp.MustCompile(`\b[0-9A-F]{40}\b`).FindString(s.gpg("--with-colons", "--list-keys"))
	stopAgent := func() { run(t, s.home, nil, "gpgconf", "--homedir", s.home, "--kill", "gpg-agent") }
	stopAgent() // It must not remember the passphrase.
	t.Cleanup(stopAgent)
	return s
}

func (s signer) keyID() string { return s.fingerprint[len(s.fingerprint)-16:] }

func (s signer) sign(content []byte) []byte {
	must(s.t, os.WriteFile(filepath.Join(s.home, "content"), content, 0o600))
	s.gpg("--detach-sign", "content")
	return read(s.t, s.home, "content.sig")
}

func (s signer) gpg(args ...string) string {
	return run(s.t, s.home, nil, "gpg", append([]string{"--homedir", s.home, "--batch"}, args...)...)
}
