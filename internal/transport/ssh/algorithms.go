package ssh

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// Legacy lists what legacy_algorithms adds.
var Legacy = ssh.Algorithms{
	KeyExchanges: []string{ssh.InsecureKeyExchangeDH14SHA1, ssh.InsecureKeyExchangeDHGEXSHA1, ssh.InsecureKeyExchangeDH1SHA1},
	Ciphers:      []string{ssh.InsecureCipherAES128CBC, ssh.InsecureCipherTripleDESCBC},
	MACs:         []string{ssh.InsecureHMACSHA196},
	HostKeys:     []string{ssh.KeyAlgoRSA, ssh.CertAlgoRSAv01},
}

// algorithms returns all that the library deems sound, which is more than it offers by default.
func algorithms(legacy bool) ssh.Config {
	sound := ssh.SupportedAlgorithms()
	if !legacy {
		return ssh.Config{KeyExchanges: sound.KeyExchanges, Ciphers: sound.Ciphers, MACs: sound.MACs}
	}
	return ssh.Config{
		KeyExchanges: slices.Concat(sound.KeyExchanges, Legacy.KeyExchanges),
		Ciphers:      slices.Concat(sound.Ciphers, Legacy.Ciphers),
		MACs:         slices.Concat(sound.MACs, Legacy.MACs),
	}
}

// noCommonAlgorithm explains a handshake that failed for that reason, and returns nil for any other.
func noCommonAlgorithm(err error, legacy bool) error {
	mismatch, ok := errors.AsType[*ssh.AlgorithmNegotiationError](err)
	if !ok {
		return nil
	}
	offered := slices.DeleteFunc(slices.Clone(mismatch.RequestedAlgorithms), isExtension)
	ours := slices.DeleteFunc(slices.Clone(mismatch.SupportedAlgorithms), isExtension)
	hint := "Have the server offer one of these: " + strings.Join(ours, ", ") + "."
	old := slices.Concat(Legacy.KeyExchanges, Legacy.Ciphers, Legacy.MACs, Legacy.HostKeys)
	if !legacy && slices.ContainsFunc(offered, func(name string) bool { return slices.Contains(old, name) }) {
		hint = "These are old and weak. To use them anyway, set legacy_algorithms = true in the ssh or bastion block."
	}
	what := strings.NewReplacer("client to server ", "", "server to client ", "").Replace(mismatch.What)
	return verdict.GiveUp(fmt.Sprintf("no %s algorithm in common: the server offers only %s", what, verdict.Quote(strings.Join(offered, ", "))), hint)
}

// isExtension reports whether a name among the key exchanges only signals a feature.
func isExtension(name string) bool {
	return strings.HasPrefix(name, "ext-info-") || strings.HasPrefix(name, "kex-strict-")
}
