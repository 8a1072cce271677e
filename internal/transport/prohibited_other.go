//go:build !linux

package transport

// isProhibited is false, since only Linux is known to report a firewall's rejection as a denied permission.
func isProhibited(error) bool { return false }
