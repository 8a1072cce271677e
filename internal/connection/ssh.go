package connection

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh/sshauth"
)

// sshSettings are the arguments of an ssh or bastion block.
type sshSettings struct {
	host           args.Arg[transport.Address] // Of a bastion.
	hostText       string                      // As the user wrote it.
	configFile     args.Arg[string]
	legacy         args.Arg[bool]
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

const noKeyDoc = "If no key or password is set, here or in the provider's `ssh` block, the SSH agent is tried, " +
	"and then `id_ed25519`, `id_ecdsa` and `id_rsa` in `~/.ssh`."

func sshReader(place sshPlace) func(*args.Block) sshSettings {
	return func(b *args.Block) sshSettings {
		s := sshSettings{
			configFile: b.Word("config_file", "The path of an OpenSSH configuration, such as `\"~/.ssh/config\"`, so that a host can be given by its "+
				"`Host` name. The program `ssh` must be installed. The file supplies the address, user, port, keys, jump hosts and known hosts "+
				"files that the blocks leave unset, and never turns off host key checks. By default no file is read.").
				Check(args.IsPath("Save the configuration to a file")),
			user: b.Word("user", "The user to log in as. Defaults to the name of the user who runs Terraform."),
			port: b.Port("port", "The SSH port, for hosts that are not given as `host:port`. "+
				"A bastion does not inherit it from the provider's `ssh` block.").Default(ssh.Port),
			connectTimeout: b.Duration("connect_timeout", "The timeout for connecting and logging in once. "+
				"When it passes, the check retries until its own `timeout`.").Default(ssh.DefaultConnectTimeout),
			legacy: b.Bool("legacy_algorithms", "Also offers old, weak algorithms, for servers that have no others: `ssh-rsa` host keys, "+
				"SHA-1 key exchanges and CBC ciphers.").Default(false),

			privateKey: args.Secret(b.PEM("private_key", "The text of a private key, in OpenSSH, PEM or PKCS #8 format. "+noKeyDoc)).
				Check(sshauth.CheckPrivateKey),
			privateKeyFile: b.Word("private_key_file", "The path of a private key, which is read when the check runs. "+noKeyDoc).
				Check(args.IsPath("Give a key's text as private_key, which is kept out of state")),
			passphrase: b.Password("passphrase", "The passphrase that decrypts the private key. By default there is none."),
			certificate: b.String("certificate", "The text of an OpenSSH user certificate for the private key. "+
				"By default a key in the file `KEY` uses the certificate in `KEY-cert.pub`, if that exists.").
				Check(args.HoldsNoKey("Give the key as private_key")).Check(sshauth.CheckCertificate),
			password: b.Password("password", "The user's password, which also answers a keyboard-interactive prompt. "+
				"A bastion does not inherit it from the provider's `ssh` block. By default no password is sent."),
			agent: b.Bool("agent", "Whether to try the keys in the SSH agent (`SSH_AUTH_SOCK`). "+
				"By default they are tried only if no key or password is set."),

			hostKeys: ReadHostKeys(b, "The only host keys to accept. Each is a public key (`ssh-ed25519 AAAA...`), a fingerprint (`SHA256:...`), "+
				"or `@cert-authority` followed by a public key. By default the keys in `known_hosts_file` are accepted."),
			knownHostsFile: b.Word("known_hosts_file", "The path of an OpenSSH known hosts file, or `\"none\"` to read no file. "+
				"The provider never writes to it.").Check(args.IsPath("Give the text of host keys as host_keys")).Default(sshauth.DefaultKnownHosts),
			firstUse: b.Bool("trust_on_first_use", "Accepts the first key that a host shows, if `host_keys` is unset and `known_hosts_file` has no "+
				"key or authority for that host. Any other key is then refused, also by drift checks, until the check's arguments change or it is "+
				"replaced with `-replace`.").Default(false),

			proxyCommand: b.Word("proxy_command", "A command that connects to the first bastion, or to the host if there is no bastion, like "+
				"OpenSSH's `ProxyCommand`. In it, `%h`, `%p` and `%r` stand for the host, the port and the user. By default there is none."),
			proxyURL: readProxyURL(b, place),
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
	doc := "A `socks5://`, `http://` or `https://` proxy through which to reach the first bastion, or the host if there is no bastion. " +
		"The URL may hold a password only in the provider block. By default there is none."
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
		text := b.Text("host", "The bastion's name or IP address, or `host:port`.").Required()
		host := args.Parse(text, transport.ParseAddress)
		settings := sshReader(place)(b)
		settings.host, settings.hostText = host, text.Value
		if b.Position() > 1 {
			args.Forbid("here, since a proxy carries only the first hop", settings.proxyCommand, settings.proxyURL)
		}
		return settings
	})
}

// over fills what the block leaves unset from the provider's ssh block.
func (s sshSettings) over(base sshSettings) sshSettings {
	s.configFile = args.Inherit(s.configFile, base.configFile)
	s.legacy = args.Inherit(s.legacy, base.legacy)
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

func (s sshSettings) hop(first bool) ssh.Hop {
	noneNamed := args.AllAbsent(s.privateKey, s.privateKeyFile, s.password)
	hop := ssh.Hop{
		User: s.user.Value, ConnectTimeout: s.connectTimeout.Or(0), Legacy: s.legacy.Value,
		Credentials: sshauth.Credentials{
			PrivateKey: s.privateKey.Value, PrivateKeyFile: s.privateKeyFile.Value, Passphrase: s.passphrase.Value,
			Certificate: s.certificate.Value, Password: s.password.Value,
			Agent: s.agent.Or(noneNamed), UsualFiles: noneNamed && !s.agent.Value,
		},
		Trust: sshauth.Trust{HostKeys: strings.Join(s.hostKeys.Value, "\n"), KnownHostsFile: s.knownHostsFile.Or(""), FirstUse: s.firstUse.Value},
	}
	if first {
		hop.ProxyCommand, hop.ProxyURL = s.proxyCommand.Value, s.proxyURL.Value
	}
	address := s.host.Value.OrPort(s.port.Or(0))
	if s.configFile.Given() { // The file has the defaults.
		hop.Config = ssh.Config{File: s.configFile.Value, UseAgent: s.agent.Value, NoAgent: !s.agent.Or(true)}
		return hop.At(address, s.hostText)
	}
	hop.Address, hop.ConnectTimeout = address.OrPort(ssh.Port), cmp.Or(hop.ConnectTimeout, ssh.DefaultConnectTimeout)
	hop.Trust.KnownHostsFile = cmp.Or(hop.Trust.KnownHostsFile, sshauth.DefaultKnownHosts)
	if s.user.Absent() {
		hop.User = ssh.LocalUser()
	}
	return hop
}
