package sshauth

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newPrivateKey() ed25519.PrivateKey {
	_, key, _ := ed25519.GenerateKey(nil)
	return key
}

func newSigner() ssh.Signer { return must(ssh.NewSignerFromKey(newPrivateKey())) }

func signed(authority ssh.Signer, certificate ssh.Certificate) *ssh.Certificate {
	if certificate.ValidPrincipals == nil {
		certificate.ValidPrincipals = []string{"web.test"}
	}
	if certificate.ValidBefore == 0 {
		certificate.ValidBefore = ssh.CertTimeInfinity
	}
	return must(&certificate, certificate.SignCert(rand.Reader, authority))
}

func saved(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	return must(path, os.WriteFile(path, []byte(content), 0o600))
}

func wantOutcome(t *testing.T, what string, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("%s: want %q, got %v", what, want, err)
	}
}

func TestWhichHostKeysAreAccepted(t *testing.T) {
	key, other, authority := newSigner().PublicKey(), newSigner().PublicKey(), newSigner()
	fill := strings.NewReplacer("KEY", keyText(key), "OTHER", keyText(other), "CA", keyText(authority.PublicKey()), "PRINT", fingerprint(key),
		"HASHED", knownhosts.HashHostname("[web.test]:2222")).Replace
	certified := func(principals ...string) ssh.PublicKey {
		return signed(authority, ssh.Certificate{Key: key, CertType: ssh.HostCert, ValidPrincipals: principals})
	}
	for i, c := range []struct {
		file  string
		trust Trust
		shown ssh.PublicKey
		want  string
	}{
		{"", Trust{}, key, "is not known"},
		{"", Trust{FirstUse: true}, key, ""},
		{"", Trust{FirstUse: true, FirstKey: "KEY"}, key, ""},
		{"", Trust{FirstUse: true, FirstKey: "OTHER"}, key, "trusted on first use"},
		{"HASHED KEY a comment of several words", Trust{}, key, ""},
		{"[*.TEST]:2222,!x KEY", Trust{}, key, ""},
		{"[*.test]:2222,![web.test]:* KEY", Trust{}, key, "is not known"},
		{"[web.test]:2222 OTHER", Trust{FirstUse: true}, key, "differs from the one in"},
		{"[web.test]:2222 ssh-ed25519", Trust{FirstUse: true}, key, "on line 1"},

		{"web.test KEY", Trust{}, key, ""},
		{"web.test OTHER", Trust{}, key, "is not known"},
		{"web.test OTHER", Trust{FirstUse: true}, key, ""},
		{"web.test KEY\n[web.test]:2222 OTHER", Trust{}, key, "differs"},
		{"web.test KEY", Trust{HostKeys: "OTHER"}, key, "is not in host_keys"},
		{"web.test bad\nweb.test KEY\n@revoked web.test KEY", Trust{}, key, "@revoked"},

		{"@cert-authority * CA", Trust{FirstUse: true}, key, "is not signed"},
		{"@cert-authority *.test CA", Trust{FirstUse: true}, key, "is not signed"},
		{"@cert-authority * OTHER", Trust{FirstUse: true}, certified("web.test"), "is not signed"},
		{"@cert-authority *.other CA", Trust{FirstUse: true}, key, ""},
		{"@cert-authority * CA\n* KEY", Trust{}, key, ""},
		{"@cert-authority * CA", Trust{}, certified("db", "*.t?st"), ""},
		{"@cert-authority * CA", Trust{}, certified("*.other", "[w]eb.test", `web\.test`), "valid principals"},
		{"@cert-authority * CA", Trust{}, signed(authority, ssh.Certificate{Key: key, CertType: ssh.UserCert}), "user certificate"},
		{"@cert-authority * CA\n@revoked * CA", Trust{}, certified("web.test"), "@revoked"},

		{"* OTHER", Trust{HostKeys: "256 PRINT comment"}, key, ""},
		{"", Trust{HostKeys: "@cert-authority CA"}, certified("web.test"), ""},
		{"", Trust{HostKeys: "SHA256:short"}, key, "not a whole fingerprint"},
		{"", Trust{HostKeys: "@unheard KEY"}, key, "neither @cert-authority"},
		{"", Trust{OtherKeys: "KEY"}, key, ""},
		{"* KEY", Trust{OtherKeys: "OTHER"}, key, ""},
		{"alias KEY", Trust{Alias: "alias"}, key, ""},
		{"web.test KEY", Trust{Alias: "alias"}, key, "is not known"},
		{"@cert-authority alias CA", Trust{Alias: "alias"}, certified("alias"), ""},
	} {
		trust := c.trust
		trust.KnownHostsFile = saved(t, fill(c.file))
		trust.HostKeys, trust.OtherKeys, trust.FirstKey = fill(trust.HostKeys), fill(trust.OtherKeys), fill(trust.FirstKey)
		verifier, err := NewVerifier(trust, "web.test:2222", new(FirstKey))
		if err == nil {
			err = verifier.Verify("", nil, c.shown)
		}
		wantOutcome(t, fmt.Sprintf("case %d, %q", i, c.file), err, c.want)
	}
}

func TestAHostIsAskedForTheKeyThatCanBeVerified(t *testing.T) {
	pinned := must(ssh.NewPublicKey(must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)).Public()))
	byKey := must(NewVerifier(Trust{HostKeys: keyText(pinned), KnownHostsFile: NoKnownHosts}, "web:22", new(FirstKey)))
	if got := byKey.Algorithms(false); got[0] != ssh.KeyAlgoECDSA256 || slices.Contains(got, ssh.KeyAlgoRSA) {
		t.Error(got)
	}
	byPrint := must(NewVerifier(Trust{HostKeys: fingerprint(pinned), KnownHostsFile: NoKnownHosts}, "web:22", new(FirstKey)))
	if byPrint.Verify("", nil, newSigner().PublicKey()) == nil || !byPrint.AnotherTry() || byPrint.Refusal() == nil {
		t.Error("another type of key was not asked for")
	}
	if got := byPrint.Algorithms(true); slices.Contains(got, ssh.KeyAlgoED25519) || !slices.Contains(got, ssh.KeyAlgoRSA) {
		t.Error(got)
	}
	if byPrint.Verify("", nil, pinned) != nil || byPrint.Refusal() != nil || byPrint.FirstUse() != "" {
		t.Error("the pinned key was not accepted")
	}
}

func TestExportLetsOtherClientsAcceptNoMore(t *testing.T) {
	key, first := newSigner().PublicKey(), new(FirstKey)
	export := func(file string) Known {
		return must(Export(Trust{KnownHostsFile: saved(t, file), FirstUse: true}, "web:22", first))
	}
	if known := export("@cert-authority * " + keyText(key)); known.AcceptNew || !known.Signed || len(known.Lines) != 1 {
		t.Errorf("with an authority: %+v", known)
	}
	if known := export(""); !known.AcceptNew {
		t.Errorf("with nothing known: %+v", known)
	}
	if known := must(Export(Trust{KnownHostsFile: NoKnownHosts, FirstUse: true, NoNewKey: true}, "web:22", first)); known.AcceptNew {
		t.Errorf("during a plan: %+v", known)
	}
	held := first.Hold(key)
	if known := export(""); known.AcceptNew || !slices.Equal(known.Lines, []string{known.Line(key)}) || first.Hold(newSigner().PublicKey()) != held {
		t.Errorf("once it is held: %+v", known)
	} else if got := IndexKeys("bad\n" + known.Lines[0])["web"]; got == nil || keyText(got) != held {
		t.Errorf("indexed as %v", got)
	}
}

// Whatever else a file holds, a key counts only if it is written there, and a revocation is never lost.
func FuzzKnownHosts(f *testing.F) {
	key := must(ssh.NewPublicKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)).Public()))
	for _, seed := range []string{
		"web " + keyText(key), "@cert-authority *,!db " + keyText(key) + "\r\n", "|1|c2FsdA==|aGFzaA== ssh-rsa AAAA", "@", "@revoked", "@ web x",
		"\uFEFF# comment\n\n[web]:22,[*\\ \t x y", strings.Repeat("*e", 200) + "x k k", "SHA256:" + strings.Repeat("A", 43),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var l listing
		_ = l.addKnownHosts(text+"\n@revoked * "+keyText(key), "web")
		if !has(l.revoked, key) {
			t.Error("the revocation was lost")
		}
		if len(l.keys)+len(l.authorities) > strings.Count(text, "AAAA") {
			t.Errorf("keys from nowhere: %v", l)
		}
		_ = CheckHostKey(text)
		IndexKeys(text)
	})
}
