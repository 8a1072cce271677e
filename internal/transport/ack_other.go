//go:build !linux

package transport

import "net"

func acknowledge(net.Conn) {}
