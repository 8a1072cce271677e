package lab

import (
	_ "embed"
	"strconv"
)

//go:embed oauth.py
var oauthServer string

// StartOAuth starts an authorization server, built on OAuthLib, that knows one client with the scope "orders". It
// issues tokens at /token and logs each after "issued ". Any other path needs one.
func (m *Machine) StartOAuth(clientID, clientSecret string) (url string, _ *Daemon) {
	m.t.Helper()
	const python = "/usr/bin/python3" // Another would not see the system's packages.
	if m.Command(Need(m.t, python), "-c", "import oauthlib").Run() != nil {
		unavailable(m.t, "python3-oauthlib is not installed")
	}
	port := m.FreePort()
	return "http://" + m.HostPort(port), m.Start("ready", python, "-c", oauthServer, m.IP.String(), strconv.Itoa(port), clientID, clientSecret)
}
