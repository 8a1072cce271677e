package sshauth

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"slices"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// Agent offers keys to other programs. It lists them and signs with them until
// its context ends, and refuses all else.
type Agent struct {
	ctx  context.Context
	keys []ssh.Signer
}

// NewAgent returns an agent with the keys that the credentials would offer.
// Credentials that have no key add nothing, but one of them must have some.
func (k *Keyring) NewAgent(ctx context.Context, all ...Credentials) (*Agent, error) {
	a := &Agent{ctx: ctx}
	loaded := map[Credentials]bool{}
	for _, credentials := range all {
		if loaded[credentials] {
			continue
		}
		loaded[credentials] = true
		login, err := k.Login(ctx, credentials)
		if err != nil {
			if credentials.NamesKey() {
				return nil, err
			}
			continue
		}
		for _, key := range login.identities {
			if a.find(key.PublicKey()) == nil {
				a.keys = append(a.keys, key.Signer)
			}
		}
	}
	if len(a.keys) == 0 {
		return nil, verdict.GiveUp("there is no key to forward",
			"Set private_key_file or private_key in the ssh block, or add a key to your agent. An agent cannot pass on a password.")
	}
	return a, nil
}

// Serve answers one client, and closes the connection when that or the agent ends.
func (a *Agent) Serve(conn io.ReadWriteCloser) {
	defer conn.Close()
	defer context.AfterFunc(a.ctx, func() { _ = conn.Close() })()
	_ = agent.ServeAgent(fixedAgent{a}, conn) // It ends only in an error.
}

func (a *Agent) find(public ssh.PublicKey) ssh.Signer {
	wire := public.Marshal()
	if i := slices.IndexFunc(a.keys, func(key ssh.Signer) bool { return bytes.Equal(key.PublicKey().Marshal(), wire) }); i >= 0 {
		return a.keys[i]
	}
	return nil
}

var errAgentRefuses = errors.New("this agent only signs with its own keys")

// fixedAgent is an Agent as the protocol sees it.
type fixedAgent struct{ *Agent }

var _ agent.ExtendedAgent = fixedAgent{}

func (a fixedAgent) List() ([]*agent.Key, error) {
	var listed []*agent.Key
	for _, key := range a.keys {
		listed = append(listed, &agent.Key{Format: key.PublicKey().Type(), Blob: key.PublicKey().Marshal(), Comment: "terraform-provider-validate"})
	}
	return listed, a.ctx.Err()
}

func (a fixedAgent) Sign(public ssh.PublicKey, data []byte) (*ssh.Signature, error) {
	return a.SignWithFlags(public, data, 0)
}

func (a fixedAgent) SignWithFlags(public ssh.PublicKey, data []byte, flags agent.SignatureFlags) (*ssh.Signature, error) {
	key := a.find(public)
	if key == nil || a.ctx.Err() != nil {
		return nil, errAgentRefuses
	}
	if signer, ok := key.(ssh.AlgorithmSigner); ok {
		switch {
		case flags&agent.SignatureFlagRsaSha512 != 0:
			return signer.SignWithAlgorithm(rand.Reader, data, ssh.KeyAlgoRSASHA512)
		case flags&agent.SignatureFlagRsaSha256 != 0:
			return signer.SignWithAlgorithm(rand.Reader, data, ssh.KeyAlgoRSASHA256)
		}
	}
	return key.Sign(rand.Reader, data)
}

func (fixedAgent) Add(agent.AddedKey) error       { return errAgentRefuses }
func (fixedAgent) Remove(ssh.PublicKey) error     { return errAgentRefuses }
func (fixedAgent) RemoveAll() error               { return errAgentRefuses }
func (fixedAgent) Lock([]byte) error              { return errAgentRefuses }
func (fixedAgent) Unlock([]byte) error            { return errAgentRefuses }
func (fixedAgent) Signers() ([]ssh.Signer, error) { return nil, errAgentRefuses }
func (fixedAgent) Extension(string, []byte) ([]byte, error) {
	return nil, agent.ErrExtensionUnsupported
}
