// Package sshserver is a small SSH server on loopback, which needs neither root nor OpenSSH. It forwards TCP to
// loopback addresses, and runs commands as the current user for whoever holds its key.
//
//	server, err := sshserver.Start()
//	defer server.Close()
//	// bastion { host = "127.0.0.1", port = server.Port, private_key = server.PrivateKey, host_keys = [server.HostKey] }
package sshserver

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"encoding/pem"
	"errors"
	"net"
	"net/netip"
	"strings"
	"sync"

	"golang.org/x/crypto/ssh"
)

// Server is a running SSH server. It accepts any user name.
type Server struct {
	Host       string
	Port       int
	HostKey    string // the server's public key, as in authorized_keys
	PrivateKey string // the only key that it accepts, in OpenSSH's format

	config *ssh.ServerConfig
	stop   context.CancelFunc
	work   sync.WaitGroup
}

// Start starts a server on a free port, with fresh keys.
func Start() (*Server, error) {
	hostKey, _, err := newKey()
	if err != nil {
		return nil, err
	}
	userKey, userPEM, err := newKey()
	if err != nil {
		return nil, err
	}
	config := &ssh.ServerConfig{PublicKeyCallback: func(_ ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
		if !bytes.Equal(key.Marshal(), userKey.PublicKey().Marshal()) {
			return nil, errors.New("unknown key")
		}
		return &ssh.Permissions{}, nil
	}}
	config.AddHostKey(hostKey)

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	address := netip.MustParseAddrPort(listener.Addr().String())
	s := &Server{
		Host: address.Addr().String(), Port: int(address.Port()),
		HostKey: strings.TrimSpace(string(ssh.MarshalAuthorizedKey(hostKey.PublicKey()))), PrivateKey: userPEM,
		config: config, stop: stop,
	}
	s.work.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			s.work.Go(func() { s.serve(ctx, conn) })
		}
	})
	return s, nil
}

// Close ends all connections and commands, and waits for that.
func (s *Server) Close() {
	s.stop()
	s.work.Wait()
}

func (s *Server) serve(ctx context.Context, conn net.Conn) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	_, channels, requests, err := ssh.NewServerConn(conn, s.config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for channel := range channels {
		switch channel.ChannelType() {
		case "direct-tcpip":
			s.work.Go(func() { forward(ctx, channel) })
		case "session":
			s.work.Go(func() { serveSession(ctx, channel) })
		default:
			_ = channel.Reject(ssh.UnknownChannelType, "open failed")
		}
	}
}

func newKey() (signer ssh.Signer, privatePEM string, err error) {
	_, private, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		return nil, "", err
	}
	block, err := ssh.MarshalPrivateKey(private, "")
	if err != nil {
		return nil, "", err
	}
	signer, err = ssh.NewSignerFromKey(private)
	return signer, string(pem.EncodeToMemory(block)), err
}
