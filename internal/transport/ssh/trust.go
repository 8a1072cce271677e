package ssh

import (
	"cmp"
	"context"
	"errors"
	"net"

	"golang.org/x/crypto/ssh"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh/sshauth"
)

// FirstKey returns the holder of the key that the machine at the end of a route
// is held to, once it has been trusted on first use.
func (p *Pool) FirstKey(route Route) *sshauth.FirstKey {
	return &p.server(route).firstKey
}

var errKeySeen = errors.New("the host key was seen")

// HostKey returns the trusted key of the machine at the end of a route, without
// logging in to it.
func (p *Pool) HostKey(ctx context.Context, route Route) (ssh.PublicKey, error) {
	via, err := p.connect(ctx, route[:len(route)-1], Retry)
	if err != nil {
		return nil, err
	}
	if via != nil {
		defer via.release()
	}
	hop := route[len(route)-1]
	verifier, err := sshauth.NewVerifier(hop.Trust, hop.Address.String(), p.FirstKey(route))
	if err != nil {
		return nil, err
	}
	for {
		wire, err := p.dial(ctx, via, hop)
		if err != nil {
			return nil, err
		}
		var trusted ssh.PublicKey
		stop := context.AfterFunc(ctx, func() { _ = wire.Close() })
		_, _, _, err = ssh.NewClientConn(wire, hop.Address.String(), &ssh.ClientConfig{
			Config: algorithms(hop.Legacy), HostKeyAlgorithms: verifier.Algorithms(hop.Legacy),
			HostKeyCallback: func(name string, remote net.Addr, key ssh.PublicKey) error {
				if err := verifier.Verify(name, remote, key); err != nil {
					return err
				}
				trusted = key
				return errKeySeen
			},
		})
		stop()
		if errors.Is(err, errKeySeen) {
			return trusted, nil
		}
		if !verifier.AnotherTry() {
			return nil, cmp.Or(verifier.Refusal(), err)
		}
	}
}
