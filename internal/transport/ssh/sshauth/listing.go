package sshauth

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args/usertext"
)

// listing is what the user's sources say of one host.
type listing struct {
	keys         []ssh.PublicKey
	fingerprints []string
	authorities  []ssh.PublicKey
	revoked      []ssh.PublicKey
}

func (l *listing) lists(key ssh.PublicKey) bool {
	return has(l.keys, key) || slices.Contains(l.fingerprints, fingerprint(key))
}

// CheckHostKey reports what is wrong with an item of host_keys.
func CheckHostKey(text string) error { return new(listing).addPins(text) }

// addPins adds keys, fingerprints and authorities, one to a line. A line may be
// as a .pub file, ssh-keyscan, known_hosts or ssh-keygen -l has it.
func (l *listing) addPins(text string) error {
	count := 0
	for line := range strings.Lines(usertext.TidyPEM(text)) {
		if line == "\n" || line[0] == '#' {
			continue
		}
		if err := l.addPin(line); err != nil {
			return err
		}
		count++
	}
	if count == 0 {
		return errors.New("holds no key")
	}
	return nil
}

func (l *listing) addPin(line string) error {
	fields := strings.Fields(line)
	marker := ""
	if fields[0][0] == '@' {
		marker = fields[0][1:]
	}
	for i, field := range fields {
		if key, err := parseKey(fields[i:]); err == nil {
			return l.add(marker, key)
		}
		if prefix, hash, _ := strings.Cut(field, ":"); marker == "" && strings.EqualFold(prefix, "SHA256") {
			hash = strings.TrimRight(hash, "=")
			if sum, err := base64.RawStdEncoding.DecodeString(hash); err != nil || len(sum) != sha256.Size {
				return errors.New("is not a whole fingerprint: SHA256: is followed by 43 characters")
			}
			l.fingerprints = append(l.fingerprints, "SHA256:"+hash)
			return nil
		}
	}
	return errors.New(`must be a public key ("ssh-ed25519 AAAA..."), a fingerprint ("SHA256:...") or "@cert-authority" and a key. ` +
		`If it is a path, read it with file()`)
}

// parseKey reads a key's type and its base64, and ignores the comment after them.
func parseKey(fields []string) (ssh.PublicKey, error) {
	key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(strings.Join(fields[:min(2, len(fields))], " ")))
	return key, err
}

func (l *listing) add(marker string, key ssh.PublicKey) error {
	switch marker {
	case "":
		l.keys = append(l.keys, plainKey(key))
	case "cert-authority":
		l.authorities = append(l.authorities, key)
	case "revoked":
		l.revoked = append(l.revoked, key)
	default:
		return errors.New("has a marker that is neither @cert-authority nor @revoked")
	}
	return nil
}

// addKnownHosts adds the good lines that name a host, and reports the first bad one. The knownhosts package is not
// used for this: unlike ssh, it gives up on a file for one odd line about some
// other host, and minds letter case.
func (l *listing) addKnownHosts(text, name string) (fault error) {
	number := 0
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		number++
		marker, fields := "", strings.Fields(line)
		if len(fields) > 1 && fields[0][0] == '@' {
			marker, fields = fields[0][1:], fields[1:]
		}
		if len(fields) == 0 || fields[0][0] == '#' || !namesHost(fields[0], name) {
			continue
		}
		if key, err := parseKey(fields[1:]); err != nil || l.add(marker, key) != nil {
			fault = cmp.Or(fault, fmt.Errorf("names this host on line %d, which is not a valid entry", number))
		}
	}
	return fault
}

func namesHost(patterns, name string) bool {
	if hashed, ok := strings.CutPrefix(patterns, "|1|"); ok {
		encodedSalt, want, _ := strings.Cut(hashed, "|")
		salt, _ := base64.StdEncoding.DecodeString(encodedSalt)
		mac := hmac.New(sha1.New, salt)
		mac.Write([]byte(name))
		return base64.StdEncoding.EncodeToString(mac.Sum(nil)) == want
	}
	named := false
	for pattern := range strings.SplitSeq(strings.ToLower(patterns), ",") {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if matchesWildcards(pattern, name) {
			if negated {
				return false
			}
			named = true
		}
	}
	return named
}

// matchesWildcards reads a pattern as OpenSSH does. Only * and ? are special: brackets belong to [host]:port.
func matchesWildcards(pattern, name string) bool {
	matched, _ := path.Match(strings.ReplaceAll(strings.ReplaceAll(pattern, `\`, `\\`), "[", `\[`), name) // It is never malformed.
	return matched
}

// plainKey returns the key that a certificate certifies, or else key itself.
func plainKey(key ssh.PublicKey) ssh.PublicKey {
	if certificate, ok := key.(*ssh.Certificate); ok {
		return certificate.Key
	}
	return key
}

func fingerprint(key ssh.PublicKey) string { return ssh.FingerprintSHA256(plainKey(key)) }
