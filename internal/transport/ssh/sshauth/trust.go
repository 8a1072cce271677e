package sshauth

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args/usertext"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// The special values of Trust.KnownHostsFile.
const (
	DefaultKnownHosts = "~/.ssh/known_hosts"
	NoKnownHosts      = "none"
)

// Trust says which host keys to accept.
type Trust struct {
	HostKeys       string // One to a line. If there are any, no other key is accepted.
	KnownHostsFile string
	FirstUse       bool
	// FirstKey is the key that an earlier run accepted on first use.
	FirstKey string
}

// FirstKey holds the key that one host showed first in this run.
type FirstKey struct{ key atomic.Pointer[ssh.PublicKey] }

// Verifier checks the key of one host, over as many connections as it takes.
type Verifier struct {
	listing
	trust      Trust
	host       string
	first      *FirstKey
	algorithms []string

	refusal    *verdict.Advice
	anotherTry bool
	firstUse   ssh.PublicKey
}

// NewVerifier gathers what is known of the host at an address.
func NewVerifier(trust Trust, address string, first *FirstKey) (*Verifier, error) {
	v := &Verifier{trust: trust, first: first}
	v.host, _, _ = net.SplitHostPort(address)
	if err := v.readKnownHosts(knownhosts.Normalize(address)); err != nil {
		return nil, verdict.GiveUp(fmt.Sprintf("known_hosts_file %s %v", v.file(), err), "")
	}
	if trust.HostKeys != "" {
		v.listing = listing{revoked: v.revoked}
		if err := v.addPins(trust.HostKeys); err != nil {
			return nil, verdict.GiveUp("host_keys "+err.Error(), "")
		}
	}
	if key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(trust.FirstKey)); err == nil {
		v.first = new(FirstKey)
		v.first.key.Store(&key)
	}
	v.algorithms = v.preferredAlgorithms()
	return v, nil
}

func (v *Verifier) file() string { return cmp.Or(v.trust.KnownHostsFile, DefaultKnownHosts) }

func (v *Verifier) readKnownHosts(name string) error {
	if strings.EqualFold(v.file(), NoKnownHosts) {
		return nil
	}
	if _, noHome := usertext.ExpandHome(v.file()); noHome != nil && v.file() == DefaultKnownHosts {
		return nil // With no home directory there is no default file.
	}
	text, err := readFile(v.file())
	if errors.Is(err, fs.ErrNotExist) && v.file() == DefaultKnownHosts {
		return nil
	}
	if err != nil {
		return err
	}
	return v.addKnownHosts(text, name)
}

// hostKeyAlgorithms are those offered, with the type of key that each uses.
var hostKeyAlgorithms = []struct{ plain, certificate, keyType string }{
	{ssh.KeyAlgoED25519, ssh.CertAlgoED25519v01, ssh.KeyAlgoED25519},
	{ssh.KeyAlgoECDSA256, ssh.CertAlgoECDSA256v01, ssh.KeyAlgoECDSA256},
	{ssh.KeyAlgoECDSA384, ssh.CertAlgoECDSA384v01, ssh.KeyAlgoECDSA384},
	{ssh.KeyAlgoECDSA521, ssh.CertAlgoECDSA521v01, ssh.KeyAlgoECDSA521},
	{ssh.KeyAlgoRSASHA512, ssh.CertAlgoRSASHA512v01, ssh.KeyAlgoRSA},
	{ssh.KeyAlgoRSASHA256, ssh.CertAlgoRSASHA256v01, ssh.KeyAlgoRSA},
}

// preferredAlgorithms puts first those that can be verified, since a host has
// several keys and shows only the one that is asked for.
func (v *Verifier) preferredAlgorithms() []string {
	known := slices.Clone(v.keys)
	if first := v.first.key.Load(); first != nil {
		known = append(known, *first)
	}
	var certificates, listed, others []string
	for _, algorithm := range hostKeyAlgorithms {
		certificates = append(certificates, algorithm.certificate)
		if hasType(known, algorithm.keyType) {
			listed = append(listed, algorithm.plain)
		} else {
			others = append(others, algorithm.plain)
		}
	}
	if len(v.authorities) > 0 {
		return slices.Concat(certificates, listed, others)
	}
	return slices.Concat(listed, others, certificates)
}

// Algorithms returns the host key algorithms for the next connection.
func (v *Verifier) Algorithms() []string { return slices.Clone(v.algorithms) }

// Verify is an ssh.HostKeyCallback.
func (v *Verifier) Verify(_ string, _ net.Addr, shown ssh.PublicKey) error {
	err := v.verify(shown)
	if err == nil {
		v.refusal = nil
	}
	return err
}

func (v *Verifier) verify(shown ssh.PublicKey) error {
	key := plainKey(shown)
	certificate, _ := shown.(*ssh.Certificate)
	described := fmt.Sprintf("host key %s (%s)", fingerprint(key), key.Type())
	switch {
	case has(v.revoked, key) || certificate != nil && (has(v.revoked, certificate) || has(v.revoked, certificate.SignatureKey)):
		return v.refuse(described+" is marked @revoked", "")
	case has(v.keys, key) || slices.Contains(v.fingerprints, fingerprint(key)):
		return nil
	case certificate != nil && has(v.authorities, certificate.SignatureKey):
		return v.verifyCertificate(certificate)
	case v.trust.HostKeys != "":
		v.dropAlgorithmsOf(key)
		return v.refuse(described+" is not in host_keys", "If the machine was rebuilt, give its new key. Otherwise something else is answering at this address.")
	case len(v.keys) > 0:
		v.dropAlgorithmsOf(key)
		return v.refuse(described+" differs from the one in "+v.file(),
			"Clouds reuse addresses. If this machine is new, remove the old entry with ssh-keygen -R, or set known_hosts_file = \"none\".")
	case !v.trust.FirstUse:
		return v.refuse(described+" is not known",
			"If it is the right one, put it in host_keys, or add the host to known_hosts_file, or set trust_on_first_use = true.")
	}
	v.first.key.CompareAndSwap(nil, &key)
	if first := *v.first.key.Load(); !has([]ssh.PublicKey{first}, key) {
		return v.refuse(described+" differs from "+fingerprint(first)+", which was trusted on first use",
			"If the machine was rebuilt, apply again. Otherwise something else is answering at this address.")
	}
	v.firstUse = key
	return nil
}

func (v *Verifier) verifyCertificate(certificate *ssh.Certificate) error {
	err := new(ssh.CertChecker).CheckCert(v.host, certificate)
	if certificate.CertType != ssh.HostCert {
		err = errors.New("it is a user certificate")
	}
	if err != nil {
		return v.refuse("the host certificate is not valid: "+strings.TrimPrefix(err.Error(), "ssh: "),
			"Sign the host's key for the name or address that the check uses.")
	}
	return nil
}

// dropAlgorithmsOf has the next connection ask for another of the host's keys,
// if one of another type is listed. A fingerprint could be of any type.
func (v *Verifier) dropAlgorithmsOf(key ssh.PublicKey) {
	for _, algorithm := range hostKeyAlgorithms {
		if algorithm.keyType == key.Type() {
			v.algorithms = slices.DeleteFunc(v.algorithms, func(name string) bool { return name == algorithm.plain || name == algorithm.certificate })
		} else if slices.Contains(v.algorithms, algorithm.plain) && (len(v.fingerprints) > 0 || hasType(v.keys, algorithm.keyType)) {
			v.anotherTry = true
		}
	}
}

func (v *Verifier) refuse(reason, hint string) error {
	if v.refusal == nil {
		v.refusal = verdict.GiveUp(reason, hint)
	}
	return v.refusal
}

// AnotherTry reports, once after each refusal, whether the host may have
// another key that would be accepted.
func (v *Verifier) AnotherTry() bool {
	again := v.anotherTry
	v.anotherTry = false
	return again
}

// Refusal returns why the first key was refused, unless a later one was accepted.
func (v *Verifier) Refusal() error {
	if v.refusal == nil {
		return nil
	}
	return v.refusal
}

// FirstUse returns the key that was accepted on first use, as Trust.FirstKey
// takes it, or "".
func (v *Verifier) FirstUse() string {
	if v.firstUse == nil {
		return ""
	}
	return keyText(v.firstUse)
}

func hasType(keys []ssh.PublicKey, keyType string) bool {
	return slices.ContainsFunc(keys, func(key ssh.PublicKey) bool { return key.Type() == keyType })
}

func has(keys []ssh.PublicKey, key ssh.PublicKey) bool {
	wire := key.Marshal()
	return slices.ContainsFunc(keys, func(k ssh.PublicKey) bool { return bytes.Equal(k.Marshal(), wire) })
}
