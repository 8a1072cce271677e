//go:build !windows

package transport

import "syscall"

var (
	refusedErrnos = []error{syscall.ECONNREFUSED}
	resetErrnos   = []error{syscall.ECONNRESET}
	noRouteErrnos = []error{syscall.EHOSTUNREACH, syscall.ENETUNREACH}
)
