// Package sshserver is a small SSH server on loopback, which needs neither root nor OpenSSH. It forwards to
// loopback addresses and Unix sockets, and runs commands as the current user for whoever holds its key.
//
//	server, err := sshserver.Start()
//	defer server.Close()
//	// bastion { host = "127.0.0.1", port = server.Port, private_key = server.PrivateKey, host_keys = [server.HostKey] }
package sshserver

import (
	"bytes"
	"cmp"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"encoding/pem"
	"errors"
	"math"
	"net"
	"net/netip"
	"strings"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/sync/semaphore"
)

// Options change how a server behaves. The zero value accepts its key for any user.
type Options struct {
	Version     string       // follows "SSH-2.0-" in the greeting
	Algorithms  ssh.Config   // by default, the library's
	HostKeys    []ssh.Signer // by default, a fresh key
	Password    string       // accepted too, unless it is empty
	MaxSessions int          // for one connection; zero means no limit
	// MaxAuthTries is as in sshd_config. Zero means six.
	MaxAuthTries int
	// AcceptsEarly has it accept a forwarding channel before it dials, as Teleport does.
	AcceptsEarly bool
	// Admits is asked about each key and password that is otherwise right.
	Admits func(user string) bool
	// Dial makes onward connections in place of the loopback interface.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// Server is an SSH server.
type Server struct {
	Host       string
	Port       int
	HostKey    string // the server's first public key, as in authorized_keys
	PrivateKey string // the only key that it accepts, in OpenSSH's format

	options Options
	config  *ssh.ServerConfig
	ctx     context.Context
	stop    context.CancelFunc
	work    sync.WaitGroup

	mu       sync.Mutex
	activity Activity
}

// Activity is what a server has seen.
type Activity struct {
	Logins, Open int         // accepted in all, and still connected
	Refusals     []time.Time // the ends of the connections that asked to log in and did not
	Commands     []string
}

// Start starts a server on a free port, with fresh keys.
func Start() (*Server, error) {
	s, err := New(Options{})
	if err != nil {
		return nil, err
	}
	return s, s.Listen()
}

// New returns a server that does not listen yet.
func New(options Options) (*Server, error) {
	hostKey, _, hostErr := newKey()
	userKey, userPEM, userErr := newKey()
	if err := errors.Join(hostErr, userErr); err != nil {
		return nil, err
	}
	admit := func(client ssh.ConnMetadata, right bool) (*ssh.Permissions, error) {
		if !right || options.Admits != nil && !options.Admits(client.User()) {
			return nil, errors.New("refused")
		}
		return &ssh.Permissions{}, nil
	}
	config := &ssh.ServerConfig{
		Config: options.Algorithms, ServerVersion: "SSH-2.0-" + cmp.Or(options.Version, "Go"), MaxAuthTries: options.MaxAuthTries,
		PublicKeyCallback: func(_ ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
			if !bytes.Equal(key.Marshal(), userKey.PublicKey().Marshal()) {
				return nil, errors.New("unknown key")
			}
			return &ssh.Permissions{}, nil
		},
		// The library remembers the answer above for the whole connection, whereas OpenSSH looks afresh.
		VerifiedPublicKeyCallback: func(client ssh.ConnMetadata, _ ssh.PublicKey, _ *ssh.Permissions, _ string) (*ssh.Permissions, error) {
			return admit(client, true)
		},
	}
	if options.Password != "" {
		config.PasswordCallback = func(client ssh.ConnMetadata, password []byte) (*ssh.Permissions, error) {
			return admit(client, string(password) == options.Password)
		}
	}
	if len(options.HostKeys) == 0 {
		options.HostKeys = []ssh.Signer{hostKey}
	}
	for _, key := range options.HostKeys {
		config.AddHostKey(key)
	}
	public := strings.TrimSpace(string(ssh.MarshalAuthorizedKey(options.HostKeys[0].PublicKey())))
	s := &Server{HostKey: public, PrivateKey: userPEM, options: options, config: config}
	s.ctx, s.stop = context.WithCancel(context.Background())
	return s, nil
}

// Listen serves a free port of the loopback interface, and sets Host and Port.
func (s *Server) Listen() error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	address := netip.MustParseAddrPort(listener.Addr().String())
	s.Host, s.Port = address.Addr().String(), int(address.Port())
	s.Serve(listener)
	return nil
}

// Serve serves a listener in the background, until Close.
func (s *Server) Serve(listener net.Listener) {
	context.AfterFunc(s.ctx, func() { _ = listener.Close() })
	s.work.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			s.work.Go(func() { s.serve(conn) })
		}
	})
}

// Close ends all connections and commands, and waits for that.
func (s *Server) Close() {
	s.stop()
	s.work.Wait()
}

// Activity returns what the server has seen so far.
func (s *Server) Activity() Activity {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.activity
}

func (s *Server) note(change func(*Activity)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.activity)
}

func (s *Server) serve(conn net.Conn) {
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	config, asked := *s.config, false
	config.AuthLogCallback = func(_ ssh.ConnMetadata, _ string, err error) {
		if asked = true; err == nil {
			s.note(func(a *Activity) { a.Logins++ }) // before the client hears of it
		}
	}
	_, channels, requests, err := ssh.NewServerConn(conn, &config)
	if err != nil {
		if asked {
			s.note(func(a *Activity) { a.Refusals = append(a.Refusals, time.Now()) })
		}
		return
	}
	s.note(func(a *Activity) { a.Open++ })
	defer s.note(func(a *Activity) { a.Open-- })
	go ssh.DiscardRequests(requests)
	sessions := semaphore.NewWeighted(int64(cmp.Or(s.options.MaxSessions, math.MaxInt32)))
	for channel := range channels {
		switch kind := channel.ChannelType(); {
		case kind == "direct-tcpip" || kind == "direct-streamlocal@openssh.com":
			s.work.Go(func() { s.forward(ctx, channel) })
		case kind != "session":
			_ = channel.Reject(ssh.UnknownChannelType, "open failed")
		case !sessions.TryAcquire(1):
			_ = channel.Reject(ssh.ConnectionFailed, "open failed")
		default:
			s.work.Go(func() {
				defer sessions.Release(1)
				s.serveSession(ctx, channel)
			})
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
