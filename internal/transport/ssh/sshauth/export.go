package sshauth

import (
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args/usertext"
)

// Known is what a [Trust] says of one host, in terms that OpenSSH takes.
type Known struct {
	Name         string   // The host as known_hosts writes it.
	Lines        []string // For known_hosts.
	Fingerprints []string // Pins for which known_hosts has no form.
	// AcceptNew says that a host which none of these fit is trusted on first use.
	AcceptNew bool
	Signed    bool // An authority is named for the host.
}

// Export gathers what is known of the host at an address. A key that first
// holds counts as listed.
func Export(trust Trust, address string, first *FirstKey) (Known, error) {
	v, err := NewVerifier(trust, address, first)
	if err != nil {
		return Known{}, err
	}
	known := Known{Name: v.name, Signed: len(v.authorities) > 0}
	if v.onFirstUse() {
		if key := v.first.key.Load(); key != nil {
			v.keys = append(v.keys, *key)
		}
		known.AcceptNew = len(v.keys) == 0
	}
	if !known.AcceptNew { // To OpenSSH, a key that is listed rules out all others.
		v.keys, v.authorities = append(v.keys, v.also.keys...), append(v.authorities, v.also.authorities...)
		known.Fingerprints = slices.Concat(v.fingerprints, v.also.fingerprints)
	}
	// Net::SSH takes a revoked key for a trusted one. It passes over a line that
	// starts with a space, which OpenSSH does not.
	v.keys = slices.DeleteFunc(v.keys, func(key ssh.PublicKey) bool { return has(v.revoked, key) })
	for _, list := range []struct {
		marker string
		keys   []ssh.PublicKey
	}{{" @revoked ", v.revoked}, {"@cert-authority ", v.authorities}, {"", v.keys}} {
		for _, key := range list.keys {
			known.Lines = append(known.Lines, list.marker+known.Name+" "+keyText(key))
		}
	}
	return known, nil
}

// Line returns the line of known_hosts that gives the host a key.
func (k Known) Line(key ssh.PublicKey) string { return k.Name + " " + keyText(plainKey(key)) }

// IndexKeys returns the first key that a known hosts file gives each name. It
// reads names as clients write them, and so neither patterns nor hashes.
func IndexKeys(knownHosts string) map[string]ssh.PublicKey {
	keys := map[string]ssh.PublicKey{}
	for line := range strings.Lines(knownHosts) {
		marker, names, key, _, _, _ := ssh.ParseKnownHosts([]byte(line)) // A bad line has no names.
		for _, name := range names {
			if marker == "" && keys[name] == nil {
				keys[name] = plainKey(key)
			}
		}
	}
	return keys
}

// Hold holds the host to a key, unless it is held to one already. It returns the
// key that it is held to, as Trust.FirstKey takes it.
func (f *FirstKey) Hold(key ssh.PublicKey) string {
	f.key.CompareAndSwap(nil, &key)
	return keyText(*f.key.Load())
}

func keyText(key ssh.PublicKey) string {
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key)))
}

// PrivateKeys returns the text of each key that the credentials name and that
// can be read, as [usertext.TidyPEM] writes it.
func (c Credentials) PrivateKeys() []string {
	texts, files := []string{c.PrivateKey}, append(c.optionalFiles(), c.PrivateKeyFile)
	for _, file := range files {
		text, _ := readFile(file) // The login reports what is wrong with it.
		texts = append(texts, text)
	}
	for i, text := range texts {
		texts[i] = usertext.TidyPEM(text)
	}
	return slices.DeleteFunc(texts, func(text string) bool { return text == "" })
}
