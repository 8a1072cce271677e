package connection

import (
	"errors"
	"os/user"
	"strings"
	"sync"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh/sshauth"
)

// sshSettings are the arguments of an ssh or bastion block.
type sshSettings struct {
	host           args.Arg[transport.Address] // Of a bastion.
	user           args.Arg[string]
	port           args.Arg[int]
	connectTimeout args.Arg[time.Duration]

	privateKey, privateKeyFile args.Arg[string]
	passphrase, certificate    args.Arg[string]
	password                   args.Arg[string]
	agent                      args.Arg[bool]

	hostKeys       args.Arg[[]string]
	knownHostsFile args.Arg[string]
	firstUse       args.Arg[bool]

	proxyCommand, proxyURL args.Arg[string]
}

// sshPlace says where a block stands. Only the provider's is never stored.
type sshPlace bool

const (
	inProvider sshPlace = true
	inCheck    sshPlace = false
)

func sshReader(place sshPlace) func(*args.Block) sshSettings {
	return func(b *args.Block) sshSettings {
		s := sshSettings{
			user:           b.Word("user", "The user to log in as. Defaults to the local user's name."),
			port:           b.Port("port", "The SSH port, where the host does not give one. A bastion never inherits it.").Default(ssh.Port),
			connectTimeout: b.Duration("connect_timeout", "For one handshake.").Default(defaultConnectTimeout),

			privateKey: args.Secret(b.PEM("private_key", "The text of a private key, in OpenSSH or PEM format. A block that names a key or a password inherits neither. "+
				"With none at all, see `agent`.")).Check(sshauth.CheckPrivateKey),
			privateKeyFile: b.Word("private_key_file", "The path of a private key, which is read when the check runs. A `-cert.pub` file beside it is used too. "+
				"With no key or password, see `agent`.").Check(args.IsPath("Give a key's text as private_key, which is kept out of state")),
			passphrase: b.Password("passphrase", "The passphrase of an encrypted key. By default there is none."),
			certificate: b.String("certificate", "The text of an OpenSSH user certificate for the key. By default it is the `-cert.pub` file beside a key's file, if there is one.").
				Check(args.HoldsNoKey("Give the key as private_key")).Check(sshauth.CheckCertificate),
			password: b.Password("password", "A password, also for keyboard-interactive login. A bastion never inherits it. By default none is sent."),
			agent: b.Bool("agent", "Whether to try the SSH agent's keys. With this unset and no key or password, the agent is tried, and then "+
				"`id_ed25519`, `id_ecdsa` and `id_rsa` in `~/.ssh`."),

			hostKeys: ReadHostKeys(b, "The only host keys to accept: public keys, `SHA256:` fingerprints, or `@cert-authority` and a key. "+
				"By default `known_hosts_file` decides."),
			knownHostsFile: b.Word("known_hosts_file", "An OpenSSH known hosts file, or `\"none\"`. It is read, never written.").
				Check(args.IsPath("Give the text of host keys as host_keys")).Default(sshauth.DefaultKnownHosts),
			firstUse: b.Bool("trust_on_first_use", "Accepts a host that `host_keys` and `known_hosts_file` say nothing of, and holds it to that key "+
				"for the rest of the run and for drift checks.").Default(false),

			proxyCommand: b.Word("proxy_command", "A command whose input and output carry the first hop, as OpenSSH's `ProxyCommand` does. `%h`, `%p` and `%r` stand for the host, port and user. By default there is none."),
			proxyURL:     readProxyURL(b, place),
		}
		if s.proxyCommand.Given() {
			args.Forbid("with proxy_command", s.proxyURL)
		}
		return s
	}
}

// ReadHostKeys reads the host_keys argument.
func ReadHostKeys(b *args.Block, doc string) args.Arg[[]string] {
	return args.ParseEach(b.List("host_keys", doc), func(text string) (string, error) { return text, sshauth.CheckHostKey(text) })
}

func readProxyURL(b *args.Block, place sshPlace) args.Arg[string] {
	doc := "A `socks5://`, `http://` or `https://` proxy for the first hop. It may hold a password only in the provider block. By default there is none."
	return b.Word("proxy_url", doc).Check(func(text string) error {
		parsed, err := transport.ParseProxyURL(text)
		if err != nil {
			return err
		}
		password, hasPassword := parsed.User.Password()
		if hasPassword && place == inCheck {
			return errors.New("holds a password, which would be stored in state. Set it in the provider block")
		}
		b.Conceal(password)
		return nil
	})
}

func readBastions(b *args.Block, place sshPlace, doc string) args.Arg[[]sshSettings] {
	return args.Many(b, "bastion", doc, func(b *args.Block) sshSettings {
		host := args.Parse(b.Text("host", "The bastion's name or address, or `host:port`.").Required(), transport.ParseAddress)
		settings := sshReader(place)(b)
		settings.host = host
		if b.Position() > 1 {
			args.Forbid("here, since a proxy carries only the first hop", settings.proxyCommand, settings.proxyURL)
		}
		return settings
	})
}

// over fills what the block leaves unset from the provider's ssh block.
func (s sshSettings) over(base sshSettings) sshSettings {
	s.user = args.Inherit(s.user, base.user)
	s.port = args.Inherit(s.port, base.port)
	s.connectTimeout = args.Inherit(s.connectTimeout, base.connectTimeout)
	if args.AllAbsent(s.privateKey, s.privateKeyFile, s.password) {
		s.privateKey, s.privateKeyFile, s.password = base.privateKey, base.privateKeyFile, base.password
		s.certificate = args.Inherit(s.certificate, base.certificate)
	}
	s.passphrase = args.Inherit(s.passphrase, base.passphrase)
	s.agent = args.Inherit(s.agent, base.agent)
	s.hostKeys = args.Inherit(s.hostKeys, base.hostKeys)
	s.knownHostsFile = args.Inherit(s.knownHostsFile, base.knownHostsFile)
	s.firstUse = args.Inherit(s.firstUse, base.firstUse)
	if args.AllAbsent(s.proxyCommand, s.proxyURL) {
		s.proxyCommand, s.proxyURL = base.proxyCommand, base.proxyURL
	}
	return s
}

const defaultConnectTimeout = 30 * time.Second

func (s sshSettings) hop(first bool) ssh.Hop {
	noneNamed := args.AllAbsent(s.privateKey, s.privateKeyFile, s.password)
	hop := ssh.Hop{
		Address:        s.host.Value.OrPort(s.port.Or(ssh.Port)),
		User:           s.user.Value,
		ConnectTimeout: s.connectTimeout.Or(defaultConnectTimeout),
		Credentials: sshauth.Credentials{
			PrivateKey: s.privateKey.Value, PrivateKeyFile: s.privateKeyFile.Value, Passphrase: s.passphrase.Value,
			Certificate: s.certificate.Value, Password: s.password.Value,
			Agent: s.agent.Or(noneNamed), UsualFiles: noneNamed && !s.agent.Value,
		},
		Trust: sshauth.Trust{
			HostKeys: strings.Join(s.hostKeys.Value, "\n"), KnownHostsFile: s.knownHostsFile.Or(sshauth.DefaultKnownHosts), FirstUse: s.firstUse.Value,
		},
	}
	if s.user.Absent() {
		hop.User = localUser()
	}
	if first {
		hop.ProxyCommand, hop.ProxyURL = s.proxyCommand.Value, s.proxyURL.Value
	}
	return hop
}

// localUser is empty if this process has no name, and the login then says so.
var localUser = sync.OnceValue(func() string {
	current, err := user.Current()
	if err != nil {
		return ""
	}
	// Windows puts the domain first.
	return current.Username[strings.LastIndexByte(current.Username, '\\')+1:]
})
