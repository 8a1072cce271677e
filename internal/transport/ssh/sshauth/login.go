package sshauth

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// ErrRefused says that a server took none of the credentials.
var ErrRefused = errors.New("login refused")

// Login offers credentials to one server, each once. It outlasts a connection,
// because a server hangs up after MaxAuthTries keys and an agent may hold more.
type Login struct {
	keyring     *Keyring
	credentials Credentials
	identities  []identity
	skipped     []string // Sources of keys that could not be used, and why.

	offered         int // How many identities have been tried.
	passwordMethods []string
	allowed         []string // The methods that the server last offered.
	exhausted       bool
}

// Next is an ssh.ClientAuthCallback.
func (l *Login) Next(state *ssh.ClientAuthContext) (ssh.AuthMethod, error) {
	l.allowed = state.AllowedMethods
	if l.offered < len(l.identities) && slices.Contains(l.allowed, "publickey") {
		l.offered++
		return ssh.PublicKeys(preferSHA512(l.identities[l.offered-1].Signer)), nil
	}
	if l.tryPassword("password") {
		return ssh.Password(l.credentials.Password), nil
	}
	if l.tryPassword("keyboard-interactive") {
		return ssh.KeyboardInteractive(answerOnce(l.credentials.Password)), nil
	}
	l.exhausted = true
	return nil, ErrRefused
}

// preferSHA512 signs with an RSA key as ssh does, since some servers announce algorithms that they are set to refuse.
func preferSHA512(key ssh.Signer) ssh.Signer {
	if signer, ok := key.(ssh.AlgorithmSigner); ok {
		if rsa, err := ssh.NewSignerWithAlgorithms(signer, []string{ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256, ssh.KeyAlgoRSA}); err == nil {
			return rsa
		}
	}
	return key
}

func (l *Login) tryPassword(method string) bool {
	if l.credentials.Password == "" || !slices.Contains(l.allowed, method) || slices.Contains(l.passwordMethods, method) {
		return false
	}
	l.passwordMethods = append(l.passwordMethods, method)
	return true
}

// answerOnce gives the password to the first hidden prompt, and to no other:
// a later one asks for a one-time code or a new password.
func answerOnce(password string) ssh.KeyboardInteractiveChallenge {
	return func(_, _ string, questions []string, echoed []bool) ([]string, error) {
		answers := make([]string, len(questions))
		if i := slices.Index(echoed, false); i >= 0 {
			answers[i], password = password, ""
		}
		return answers, nil
	}
}

// Tried returns how many credentials have been offered.
func (l *Login) Tried() int { return l.offered + len(l.passwordMethods) }

// KeysOffered returns how many keys have been offered, or zero if a password has been too.
func (l *Login) KeysOffered() int {
	if len(l.passwordMethods) > 0 {
		return 0
	}
	return l.offered
}

// HasMore reports whether another connection could offer something new.
func (l *Login) HasMore() bool {
	return !l.exhausted && (l.offered < len(l.identities) || l.credentials.Password != "" && len(l.passwordMethods) == 0)
}

// Accepted notes that the last credential offered was taken.
func (l *Login) Accepted() {
	if l.offered == 0 || len(l.passwordMethods) > 0 {
		return
	}
	l.keyring.mu.Lock()
	defer l.keyring.mu.Unlock()
	if l.keyring.accepted == nil {
		l.keyring.accepted = map[Credentials][]byte{}
	}
	l.keyring.accepted[l.credentials] = l.identities[l.offered-1].PublicKey().Marshal()
}

// Refusal describes a login that failed. It wraps ErrRefused.
func (l *Login) Refusal(user string) *verdict.Advice {
	var tried []string
	switch l.offered {
	case 0:
	case 1:
		tried = append(tried, "the key "+fingerprint(l.identities[0].PublicKey()))
	default:
		tried = append(tried, fmt.Sprintf("%d keys", l.offered))
	}
	if len(l.passwordMethods) > 0 {
		tried = append(tried, "the password")
	}
	how := "with " + strings.Join(tried, " and ")
	if len(tried) == 0 {
		how = "since the server accepts only " + strings.Join(l.allowed, ", ")
	}
	return &verdict.Advice{
		Err: fmt.Errorf("%w for user %q %s%s", ErrRefused, user, how, l.notes()),
		Hint: "Check user, and that the host has this key or password for it. A new machine may get them late, so the login is tried " +
			"again, but with pauses that grow to minutes, since servers ban an address that is refused too often.",
	}
}

func (l *Login) notes() string {
	if len(l.skipped) == 0 {
		return ""
	}
	return " (" + strings.Join(l.skipped, "; ") + ")"
}
