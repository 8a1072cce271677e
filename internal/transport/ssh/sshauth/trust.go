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
	// NoNewKey suspends FirstUse, for a run that could not store the key.
	NoNewKey bool

	// The rest is for hosts of an OpenSSH configuration.

	ConfigFiles string // In place of KnownHostsFile: paths, one to a line, which need not exist.
	Alias       string // HostKeyAlias: the name to look up, in place of the address.
	OtherKeys   string // Accepted as HostKeys are, but they rule out no other key.
}

// Files returns the paths of the known hosts files.
func (t Trust) Files() []string {
	switch {
	case t.ConfigFiles != "":
		return strings.Split(t.ConfigFiles, "\n")
	case strings.EqualFold(t.KnownHostsFile, NoKnownHosts):
		return nil
	}
	return []string{cmp.Or(t.KnownHostsFile, DefaultKnownHosts)}
}

// FirstKey holds the key that one host showed first in this run.
type FirstKey struct{ key atomic.Pointer[ssh.PublicKey] }

// Verifier checks the key of one host, over as many connections as it takes.
type Verifier struct {
	listing
	// also holds keys that are accepted, but that may be another machine's.
	also       listing
	trust      Trust
	host       string // What a certificate must name.
	name       string // What known_hosts calls the host.
	listedIn   string // The first file that has a key or an authority for it.
	first      *FirstKey
	algorithms []string

	refusal    *verdict.Advice
	anotherTry bool
	accepted   ssh.PublicKey
	firstUse   ssh.PublicKey
}

// NewVerifier gathers what is known of the host at an address.
func NewVerifier(trust Trust, address string, first *FirstKey) (*Verifier, error) {
	host, _, _ := net.SplitHostPort(address)
	v := &Verifier{trust: trust, first: first, host: cmp.Or(trust.Alias, host), name: cmp.Or(trust.Alias, knownhosts.Normalize(address))}
	if err := v.readKnownHosts(); err != nil {
		return nil, err
	}
	var err error
	if trust.HostKeys != "" {
		v.listing, v.also = listing{revoked: v.revoked}, listing{}
		err = v.addPins(trust.HostKeys)
	} else if trust.OtherKeys != "" {
		err = v.also.addPins(trust.OtherKeys)
		v.revoked = append(v.revoked, v.also.revoked...)
	}
	if err != nil {
		return nil, verdict.GiveUp("host_keys "+err.Error(), "")
	}
	if key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(trust.FirstKey)); err == nil {
		v.first = new(FirstKey)
		v.first.key.Store(&key)
	}
	v.algorithms = v.preferredAlgorithms()
	return v, nil
}

// readKnownHosts falls back, as ssh does, on the lines that name the host with no port.
func (v *Verifier) readKnownHosts() error {
	var portless listing
	for _, file := range v.trust.Files() {
		text, err := readFile(file)
		_, noHome := usertext.ExpandHome(file)
		if optional := file == DefaultKnownHosts || v.trust.ConfigFiles != ""; optional && (noHome != nil || errors.Is(err, fs.ErrNotExist)) {
			continue
		}
		if err == nil {
			err = v.addKnownHosts(text, v.name)
		}
		if err != nil {
			return verdict.GiveUp(fmt.Sprintf("known_hosts_file %s %v", file, err), "")
		}
		if v.name != v.host {
			_ = portless.addKnownHosts(text, v.host) // A bad line for another port is no fault of this host's.
		}
		if v.listedIn == "" && len(v.keys)+len(v.authorities)+len(portless.authorities) > 0 {
			v.listedIn = file
		}
	}
	v.revoked = append(v.revoked, portless.revoked...)
	if len(v.keys) == 0 {
		v.authorities, v.also.keys = append(v.authorities, portless.authorities...), portless.keys
	}
	return nil
}

// onFirstUse reports whether a key that is not listed may be trusted on first use.
func (v *Verifier) onFirstUse() bool {
	return v.trust.FirstUse && !v.trust.NoNewKey && v.trust.HostKeys == "" && len(v.keys) == 0 && len(v.authorities) == 0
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
	known := slices.Concat(v.keys, v.also.keys)
	if first := v.first.key.Load(); first != nil && v.onFirstUse() {
		known = []ssh.PublicKey{*first}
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
	if len(v.authorities)+len(v.also.authorities) > 0 {
		return slices.Concat(certificates, listed, others)
	}
	return slices.Concat(listed, others, certificates)
}

// Algorithms returns the host key algorithms for the next connection, with or without those that sign with SHA-1.
func (v *Verifier) Algorithms(sha1 bool) []string {
	algorithms := slices.Clone(v.algorithms)
	for modern, legacy := range map[string]string{ssh.KeyAlgoRSASHA256: ssh.KeyAlgoRSA, ssh.CertAlgoRSASHA256v01: ssh.CertAlgoRSAv01} {
		if i := slices.Index(algorithms, modern); sha1 && i >= 0 {
			algorithms = slices.Insert(algorithms, i+1, legacy)
		}
	}
	return algorithms
}

// Verify is an ssh.HostKeyCallback. It changes nothing when a standing connection shows its key again to rekey.
func (v *Verifier) Verify(_ string, _ net.Addr, shown ssh.PublicKey) error {
	err := v.verify(shown)
	if err == nil && (v.accepted == nil || v.refusal != nil) {
		v.refusal, v.accepted = nil, shown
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
	case v.lists(key) || v.also.lists(key):
		return nil
	case certificate != nil && has(slices.Concat(v.authorities, v.also.authorities), certificate.SignatureKey):
		return v.verifyCertificate(certificate)
	case v.onFirstUse():
		return v.verifyFirstUse(key, described)
	}
	v.dropAlgorithmsOf(key)
	switch {
	case v.trust.HostKeys != "":
		return v.refuse(described+" is not in host_keys",
			"If the machine was rebuilt, give its new key. Otherwise something else is answering at this address.")
	case len(v.keys) > 0:
		return v.refuse(described+" differs from the one in "+v.listedIn,
			"Clouds reuse addresses. If this machine is new, remove the old entry with ssh-keygen -R, or set known_hosts_file = \"none\".")
	case len(v.authorities) > 0:
		return v.refuse(described+" is not signed by the @cert-authority that "+v.listedIn+" names for this host",
			"trust_on_first_use does not apply to such a host. Have its key signed, or put the key in host_keys, "+
				"or set known_hosts_file = \"none\".")
	case v.trust.NoNewKey:
		return v.refuse(described+" has not been trusted yet",
			"A plan cannot store a key, so it does not log in to this host. The apply will trust the key on first use.")
	}
	return v.refuse(described+" is not known",
		"If it is the right one, put it in host_keys, or add the host to known_hosts_file, or set trust_on_first_use = true.")
}

func (v *Verifier) verifyFirstUse(key ssh.PublicKey, described string) error {
	v.first.key.CompareAndSwap(nil, &key)
	first := *v.first.key.Load()
	if has([]ssh.PublicKey{first}, key) {
		if v.firstUse == nil {
			v.firstUse = key
		}
		return nil
	}
	remedy := "apply again"
	if v.trust.FirstKey != "" {
		remedy = "change one of the check's arguments, such as triggers, or apply with -replace and the check's address. " +
			"Drift alone never makes a check trust a new key"
	}
	return v.refuse(described+" differs from "+fingerprint(first)+", which was trusted on first use",
		"Something else may be answering at this address. If the machine was rebuilt, "+remedy+".")
}

func (v *Verifier) verifyCertificate(certificate *ssh.Certificate) error {
	principal := v.host
	if i := slices.IndexFunc(certificate.ValidPrincipals, func(pattern string) bool { return matchesWildcards(pattern, v.host) }); i >= 0 {
		principal = certificate.ValidPrincipals[i]
	}
	err := new(ssh.CertChecker).CheckCert(principal, certificate)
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
	anyType, listed := len(v.fingerprints)+len(v.also.fingerprints) > 0, slices.Concat(v.keys, v.also.keys)
	for _, algorithm := range hostKeyAlgorithms {
		if algorithm.keyType == key.Type() {
			v.algorithms = slices.DeleteFunc(v.algorithms, func(name string) bool {
				return name == algorithm.plain || name == algorithm.certificate
			})
		} else if slices.Contains(v.algorithms, algorithm.plain) && (anyType || hasType(listed, algorithm.keyType)) {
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

// Accepted returns the fingerprint of the key that was accepted. There must be one.
func (v *Verifier) Accepted() string { return fingerprint(v.accepted) }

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
