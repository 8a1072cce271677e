package sshserver

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/crypto/ssh"
)

// forward serves a direct-tcpip channel (RFC 4254, section 7.2), and words its failures as OpenSSH does. It knows
// one name, localhost, so that no question goes to a resolver.
func forward(ctx context.Context, request ssh.NewChannel) {
	var target struct {
		Host       string
		Port       uint32
		OriginHost string
		OriginPort uint32
	}
	if err := ssh.Unmarshal(request.ExtraData(), &target); err != nil || target.Port > 65535 {
		_ = request.Reject(ssh.ConnectionFailed, "open failed")
		return
	}
	if strings.EqualFold(target.Host, "localhost") {
		target.Host = "127.0.0.1"
	}
	ip, err := netip.ParseAddr(target.Host)
	if err != nil {
		_ = request.Reject(ssh.ConnectionFailed, "Name or service not known")
		return
	}
	if !ip.IsLoopback() {
		_ = request.Reject(ssh.Prohibited, "open failed")
		return
	}
	conn, err := new(net.Dialer).DialTCP(ctx, "tcp", netip.AddrPort{}, netip.AddrPortFrom(ip, uint16(target.Port)))
	if err != nil {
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
		_ = conn.CloseRead()
	}()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	var replies sync.WaitGroup
	replies.Go(func() {
		_, _ = io.Copy(channel, conn)
		_ = channel.CloseWrite()
	})
	_, _ = io.Copy(conn, channel)
	_ = conn.CloseWrite()
	replies.Wait()
}

// strerror words a system call's error as the C library does: "Connection refused".
func strerror(err error) string {
	errno, ok := errors.AsType[syscall.Errno](err)
	if !ok {
		return "open failed"
	}
	text := errno.Error()
	return strings.ToUpper(text[:1]) + text[1:]
}
