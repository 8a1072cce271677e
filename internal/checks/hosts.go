package checks

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/shell"
)

const maxHosts = 10_000

// host is one machine that a check judges.
type host struct {
	name    string // As the user wrote it.
	address transport.Address
	bastion int // If it is one of the check's bastions, its place among them, from 1.
}

func parseHost(text string) (host, error) {
	address, err := transport.ParseAddress(text)
	return host{name: strings.TrimSpace(text), address: address}, err
}

// readHostList reads a list of hosts. An empty one fails only at apply: it is
// what a fleet scaled to nothing gives, and that must not block a destroy.
func readHostList(b *args.Block, name, doc string) args.Arg[[]host] {
	list := args.ParseEach(b.List(name, doc).Check(func(names []string) error {
		if len(names) > maxHosts {
			return fmt.Errorf("has %d items, and the limit is %d. Split them among several checks", len(names), maxHosts)
		}
		return nil
	}), parseHost)
	if list.Given() && len(list.Value) == 0 {
		list.RejectAtApply("is empty, so there is nothing to check. To skip the check, use count or for_each.")
	}
	return list
}

// readHosts reads host and hosts as one argument.
func (s *setup) readHosts(doc string) args.Arg[[]host] {
	one := args.Parse(s.Text("host", doc+" A name or an IP address, or `host:port`, or `[v6]:port`."), func(text string) ([]host, error) {
		parsed, err := parseHost(text)
		return []host{parsed}, err
	})
	many := readHostList(s.Block, "hosts", "Several hosts, in place of `host`. Each is retried by itself, and duplicates count once.")
	if one.Given() && many.Given() {
		return many.Reject("cannot be used with host. Put them all in hosts.")
	}
	if many.Given() {
		return many
	}
	return inherit(one, many)
}

// checkHosts sets the hosts that the check judges. Those with no port get port.
func (s *setup) checkHosts(hosts []host, known bool, port int) {
	s.hostsKnown = known
	seen := map[transport.Address]bool{}
	for _, h := range hosts {
		if h.address = h.address.OrPort(port); !seen[h.address] {
			seen[h.address] = true
			s.check.hosts = append(s.check.hosts, h)
		}
	}
}

// dialHosts reads the hosts of a network check, which must have some. If port
// has no value, each host must have its own.
func (s *setup) dialHosts(port args.Arg[int]) {
	hosts := s.readHosts("The machine to check.")
	if hosts.Absent() {
		s.Reject("One of host and hosts is required.")
	}
	s.checkHosts(hosts.Value, hosts.Known() && port.Known(), port.Value)
	for _, h := range s.check.hosts {
		if h.address.Port == 0 && port.Absent() {
			port.Reject("is required, unless every host is given as host:port.")
			break
		}
	}
}

// localName stands for the machine that runs Terraform in results and messages.
const localName = "local"

var accountName = regexp.MustCompile(`^[A-Za-z0-9_#][A-Za-z0-9_.@$-]*$`)

// runOnHosts reads the arguments of a check that runs on its hosts.
func (s *setup) runOnHosts() shell.Sudo {
	s.onHost = true
	hosts := s.readHosts("The machine to log in to. Exactly one of `host`, `hosts` and `local = true` is required.")
	local := s.Bool("local", "Runs on the machine that runs Terraform, which needs a POSIX shell.").Default(false)
	ssh := args.One(s.Block, "ssh", "How to log in to the checked hosts. What it leaves unset comes from the provider's `ssh` block. It does not affect bastions.", sshReader(inCheck))
	login := sync.OnceValue(func() transport.Hop { return s.hostLogin(ssh.Value) })
	if s.way != nil {
		*s.way = way{bastions: s.check.bastions, login: login()}
		hosts.Value = s.way.findBastions(hosts.Value, ssh.Value.port)
	}
	switch {
	case local.Value:
		args.Forbid("with local = true", hosts)
		if s.way == nil {
			args.Forbid("with local = true", ssh, s.ownBastions)
		}
		if transport.ErrNoLocalShell != nil {
			local.RejectAtApply(transport.ErrNoLocalShell.Error() + ".")
		}
		s.check.bastions = nil
		s.checkHosts([]host{{name: localName}}, true, 0)
	case local.Known() && hosts.Absent():
		s.Reject("One of host, hosts and local = true is required.")
	default:
		s.check.login = new(login())
		s.checkHosts(hosts.Value, hosts.Known() && local.Known() && s.defaults.configured, login().Address.Port)
	}
	return readSudo(s.Block)
}

func readSudo(b *args.Block) shell.Sudo {
	sudo := b.Bool("sudo", "Runs everything through `sudo /bin/sh`. Defaults to `false`, unless `sudo_user` or `sudo_password` is set.")
	user := b.Word("sudo_user", "The user that sudo runs as.").Check(func(name string) error {
		if !accountName.MatchString(name) {
			return errors.New("must be a user's name, or # and a user id")
		}
		return nil
	}).Default("root")
	password := b.Password("sudo_password", "The password that sudo asks for. It is sent only if sudo asks.")
	if sudo.Given() && !sudo.Value {
		args.Forbid("with sudo = false", user)
	}
	if !sudo.Or(user.Given() || password.Given()) {
		return shell.Sudo{}
	}
	return shell.Sudo{User: user.Value, Password: password.Value}
}

// on completes a default label: "port 22" becomes "port 22 on 6 hosts".
func (s *setup) on(what string) string {
	switch hosts := s.check.hosts; {
	case len(hosts) == 1 && hosts[0].address.Host == "":
		return what + " on this machine"
	case len(hosts) == 1:
		return what + " on " + hosts[0].name
	}
	return fmt.Sprintf("%s on %d hosts", what, len(s.check.hosts))
}
