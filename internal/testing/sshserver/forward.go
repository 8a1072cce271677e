package sshserver

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/crypto/ssh"
)

var errProhibited = errors.New("open failed")

// dialLoopback knows one name, localhost, so that no question goes to a resolver.
func dialLoopback(ctx context.Context, network, address string) (net.Conn, error) {
	if network == "tcp" {
		to, err := netip.ParseAddrPort(strings.Replace(strings.ToLower(address), "localhost:", "127.0.0.1:", 1))
		if err != nil {
			return nil, &net.DNSError{IsNotFound: true}
		}
		if !to.Addr().IsLoopback() {
			return nil, errProhibited
		}
		address = to.String()
	}
	return new(net.Dialer).DialContext(ctx, network, address)
}

// dial reads a request for direct-tcpip (RFC 4254, section 7.2) or for OpenSSH's direct-streamlocal.
func (s *Server) dial(ctx context.Context, request ssh.NewChannel) (net.Conn, error) {
	dial := s.options.Dial
	if dial == nil {
		dial = dialLoopback
	}
	var target struct {
		Host string // or a socket's path
		Port uint32
		Rest []byte `ssh:"rest"`
	}
	if err := ssh.Unmarshal(request.ExtraData(), &target); err != nil {
		return nil, err
	}
	if request.ChannelType() == "direct-tcpip" {
		return dial(ctx, "tcp", net.JoinHostPort(target.Host, strconv.Itoa(int(target.Port))))
	}
	conn, err := dial(ctx, "unix", target.Host)
	if err != nil {
		return nil, errors.New("open failed") // OpenSSH gives no reason for a socket.
	}
	return conn, nil
}

// forward serves a forwarding channel, and words its failures as OpenSSH does.
func (s *Server) forward(ctx context.Context, request ssh.NewChannel) {
	conn, err := s.dial(ctx, request)
	switch {
	case err != nil && s.options.AcceptsEarly:
		if channel, _, err := request.Accept(); err == nil {
			_ = channel.Close()
		}
		return
	case errors.Is(err, errProhibited):
		_ = request.Reject(ssh.Prohibited, "open failed")
		return
	case err != nil:
		_ = request.Reject(ssh.ConnectionFailed, strerror(err))
		return
	}
	defer conn.Close()
	channel, requests, err := request.Accept()
	if err != nil {
		return
	}
	defer channel.Close()
	go func() {
		ssh.DiscardRequests(requests) // until the channel is closed
		if half, ok := conn.(halfCloser); ok {
			_ = half.CloseRead()
		} else {
			_ = conn.Close()
		}
	}()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	var replies sync.WaitGroup
	replies.Go(func() {
		_, _ = io.Copy(channel, conn)
		_ = channel.CloseWrite()
	})
	_, _ = io.Copy(conn, channel)
	if half, ok := conn.(halfCloser); ok {
		_ = half.CloseWrite()
	}
	replies.Wait()
}

type halfCloser interface {
	CloseRead() error
	CloseWrite() error
}

// strerror words a system call's error as the C library does: "Connection refused".
func strerror(err error) string {
	if _, inLookup := errors.AsType[*net.DNSError](err); inLookup {
		return "Name or service not known"
	}
	errno, ok := errors.AsType[syscall.Errno](err)
	if !ok {
		return "open failed"
	}
	text := errno.Error()
	return strings.ToUpper(text[:1]) + text[1:]
}
