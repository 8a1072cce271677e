package transport

import "golang.org/x/sys/windows"

var (
	refusedErrnos = []error{windows.WSAECONNREFUSED}
	resetErrnos   = []error{windows.WSAECONNRESET}
	noRouteErrnos = []error{windows.WSAEHOSTUNREACH, windows.WSAENETUNREACH}
)
