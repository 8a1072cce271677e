package transport

import (
	"errors"
	"net"
	"syscall"
)

// isProhibited reports whether a dial was answered with ICMPv6's "administratively prohibited", as firewalld sends.
// Linux gives the same error when this machine's own policy, such as SELinux, forbids the dial, which says nothing of
// the address. But it gives that one at once, without sending a packet.
func isProhibited(err error) bool {
	dial, ok := errors.AsType[*net.OpError](err)
	if !ok || !errors.Is(err, syscall.EACCES) {
		return false
	}
	to, ok := dial.Addr.(*net.TCPAddr)
	if !ok || !to.AddrPort().Addr().Unmap().Is6() {
		return false
	}
	socket, err := syscall.Socket(syscall.AF_INET6, syscall.SOCK_STREAM|syscall.SOCK_NONBLOCK|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer func() { _ = syscall.Close(socket) }()
	return errors.Is(syscall.Connect(socket, &syscall.SockaddrInet6{Port: to.Port, Addr: [16]byte(to.IP)}), syscall.EINPROGRESS)
}
