package ssh

import (
	"net"
	"syscall"
)

// acknowledge has the kernel confirm at once what has been received. OpenSSH as a
// bastion holds a small packet back until its last is confirmed, and Linux would
// wait 40 ms for something to send that with. The option does not last.
func acknowledge(conn net.Conn) {
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return
	}
	if raw, err := tcp.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _ = syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_QUICKACK, 1) })
	}
}
