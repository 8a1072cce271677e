package connection

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args/usertext"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection/tlsclient"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/winrm"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// The usual ports of WinRM.
const (
	winrmHTTPPort  = 5985
	winrmHTTPSPort = 5986
)

// ReadLoginTargetsOrWinRM is ReadLoginTargets for a check that may have a winrm block in place of ssh.
func (r Reader) ReadLoginTargetsOrWinRM() (Targets, args.Presence) {
	given := readLoginArguments(r.Block)
	block := args.One(r.Block, "winrm", "Logs in to Windows hosts with WinRM in place of SSH, through the same bastions. "+
		"It needs `shell = \"powershell\"`. It has been tested against a stand-in server, and has not yet run on Windows.", readWinRM)
	if !block.Given() {
		return r.sshTargets(given), block
	}
	args.Forbid("with a winrm block", given.ssh)
	if given.local.Value {
		args.Forbid("with local = true", block)
	} else if given.local.Known() && given.hosts.Absent() {
		r.Reject("One of host and hosts is required.")
	}
	route := block.Value
	targets := r.Dialled(given.hosts.Value, given.hosts.Known(), route.port)
	route.Route = targets.Route
	targets.Route, targets.LoggedIn = route, true
	return targets, block
}

// winrmRoute logs in to targets that it dials from the last bastion.
type winrmRoute struct {
	Route // To the machine that dials.
	login winrm.Login
	port  int
	tls   *tlsclient.Config // Nil for HTTP.
}

func readWinRM(b *args.Block) winrmRoute {
	user := b.Word("user", "The account to log in as: `Administrator`, `CORP\\name` or `name@corp.example`.").Required()
	password := b.Password("password", "The account's password. It is required. "+
		"Since Windows locks accounts, a password that is refused is sent three times at most.")
	if password.Absent() {
		password.Reject("is required. An action cannot be given one.")
	}
	port := b.Port("port", "The port, unless the host gives one. Defaults to 5986, or to 5985 with `https = false`.")
	https := b.Bool("https", "Connects with TLS. With `false`, NTLM encrypts the messages in its place, "+
		"which is weaker and does not prove which host answers.").Default(true)
	roots := args.Parse(b.PEM("ca_cert_pem", "The certificate authorities to trust, or the host's self-signed certificate, as PEM text. "+
		"They replace the system's own, which are used by default.").Check(args.HoldsNoKey("Give only the certificates")), parseCertificates)
	serverName := b.Word("server_name", "The name that the host's certificate must be valid for. Defaults to the host's name or address.")
	insecure := b.Bool("insecure", "Skips verification of the host's certificate. "+
		"The connection is encrypted, but anyone could be at the other end.").Default(false)
	auth := b.Choice("auth", "How to prove the password. `basic` sends the password itself, so it needs `https`.", "ntlm", "basic").Default("ntlm")

	route := winrmRoute{login: winrm.Login{User: user.Value, Password: password.Value, Basic: auth.Value == "basic"}}
	if insecure.Value {
		args.Forbid("with insecure = true, which would ignore it", roots)
	}
	if https.Given() && !https.Value {
		args.Forbid("with https = false", roots, serverName)
		if route.login.Basic {
			auth.Reject(`cannot be "basic" with https = false, since the password and the script would cross the network unencrypted.`)
		}
		route.port = port.Or(winrmHTTPPort)
		return route
	}
	route.port, route.tls = port.Or(winrmHTTPSPort), &tlsclient.Config{Roots: roots.Value, ServerName: serverName.Value, Insecure: insecure.Value}
	return route
}

func parseCertificates(text string) (*x509.CertPool, error) {
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM([]byte(usertext.TidyPEM(text))) {
		return nil, errors.New("must hold certificates as PEM text. If it is a path, read it with file()")
	}
	return pool, nil
}

func (r winrmRoute) Connect(ctx context.Context, session *Session, target Target) (transport.Machine, error) {
	from, err := r.Route.Connect(ctx, session, target)
	if err != nil {
		return nil, err
	}
	endpoint := winrm.Endpoint{Address: target.Address, Login: r.login}
	if r.tls != nil {
		endpoint.StartTLS = func(ctx context.Context, conn net.Conn) (net.Conn, error) {
			secured := tls.Client(conn, r.tls.For(target.Address.Host))
			return secured, explainWinRMHandshake(secured.HandshakeContext(ctx))
		}
	}
	return winrm.Machine(from, endpoint), nil
}

func explainWinRMHandshake(err error) error {
	if err == nil {
		return nil
	}
	finding, isTLS := tlsclient.Failure(err)
	if !isTLS {
		return err
	}
	reason := finding.Reason
	if reason == "" {
		reason = fmt.Sprintf("%s must be %s, but is %s", finding.Subject, finding.Want, finding.Got)
	}
	return verdict.Advise("TLS failed: "+reason,
		"In the winrm block, give the host's authority as ca_cert_pem, and the name on its certificate as server_name. "+
			"Port 5985 needs https = false.")
}

func (r winrmRoute) Describe(targets []Target) string {
	return strings.TrimSpace("over WinRM " + r.Route.Describe(targets))
}
