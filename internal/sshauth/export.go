package sshauth

import (
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// Known is what a [Trust] says of one host, in terms that OpenSSH takes.
type Known struct {
	Name         string   // The host as known_hosts writes it.
	Lines        []string // For known_hosts.
	Fingerprints []string // Pins for which known_hosts has no form.
	// AcceptNew says that a host which none of these fit is trusted on first use.
	AcceptNew bool
}

// Export gathers what is known of the host at an address. A key that first
// holds counts as listed.
func Export(trust Trust, address string, first *FirstKey) (Known, error) {
	v, err := NewVerifier(trust, address, first)
	if err != nil {
		return Known{}, err
	}
	known := Known{Name: knownhosts.Normalize(address), Fingerprints: v.fingerprints}
	if trust.FirstUse && trust.HostKeys == "" && len(v.keys) == 0 {
		if key := v.first.key.Load(); key != nil {
			v.keys = append(v.keys, *key)
		}
		known.AcceptNew = len(v.keys) == 0
	}
	for _, list := range []struct {
		marker string
		keys   []ssh.PublicKey
	}{{"@revoked ", v.revoked}, {"@cert-authority ", v.authorities}, {"", v.keys}} {
		for _, key := range list.keys {
			known.Lines = append(known.Lines, list.marker+known.Name+" "+strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key))))
		}
	}
	return known, nil
}
