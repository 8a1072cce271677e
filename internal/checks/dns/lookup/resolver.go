package lookup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"strings"

	"github.com/miekg/dns"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/shell"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

const (
	resolvConf      = "/etc/resolv.conf"
	giveServersHint = "Give the resolver's address in servers."

	resolvedStub      = "127.0.0.53" // Of systemd-resolved.
	resolvedUpstreams = "/run/systemd/resolve/resolv.conf"
)

// Resolver returns the first name server in a machine's resolv.conf. To go on to
// the next would hide that the first one failed.
func Resolver(ctx context.Context, machine transport.Machine) (Server, error) {
	text, err := readFile(ctx, machine, runtime.GOOS, resolvConf)
	if err != nil {
		return Server{}, err
	}
	server, err := firstServer(machine, resolvConf, text)
	server.stub = server.Address.Host == resolvedStub
	return server, err
}

// askUpstream replaces an answer that systemd-resolved made up, as from /etc/hosts, with that of the server behind it.
// Its other answers stand, since it alone knows which domains go to a VPN's resolver.
func (s Server) askUpstream(ctx context.Context, name string, recordType uint16, madeUp *dns.Msg) (*dns.Msg, error) {
	text, err := readFile(ctx, s.From, runtime.GOOS, resolvedUpstreams)
	switch {
	case errors.Is(err, fs.ErrNotExist): // Something else listens at that address.
		return madeUp, nil
	case err != nil:
		return nil, err
	}
	upstream, err := firstServer(s.From, resolvedUpstreams, text)
	if err != nil {
		return nil, err
	}
	return upstream.exchange(ctx, name, recordType)
}

func firstServer(machine transport.Machine, path, text string) (Server, error) {
	if config, err := dns.ClientConfigFromReader(strings.NewReader(text)); err == nil {
		for _, server := range config.Servers {
			if address, err := transport.ParseAddress(server); err == nil && !address.IsName() {
				return Server{From: machine, Address: address.OrPort(Port)}, nil
			}
		}
	}
	return Server{}, verdict.Advise(path+" names no server", giveServersHint)
}

func readFile(ctx context.Context, machine transport.Machine, localSystem, path string) (string, error) {
	switch {
	case !machine.Abilities().Local:
		const absent = 3
		text := &shell.Capture{Limit: 64 << 10, Overflow: errors.New("too long")}
		read := []string{"sh", "-c", fmt.Sprintf(`test -e "$1" || exit %d; cat "$1"`, absent), "sh", path}
		status, err := shell.Run(ctx, machine, shell.Sudo{}, shell.Command{Argv: read, Stdout: text})
		switch {
		case err == nil && status == absent:
			return "", &verdict.Advice{Err: fmt.Errorf("the last bastion's %s: %w", path, fs.ErrNotExist), Hint: giveServersHint}
		case err != nil || status != 0:
			return "", verdict.Advise("the last bastion's "+path+" could not be read with cat", giveServersHint+" Then the bastion need only forward.")
		}
		return text.Text(), nil
	case localSystem == "windows":
		return "", verdict.GiveUp("Windows has no "+path+" from which to learn its resolver", giveServersHint+" Get-DnsClientServerAddress shows it.")
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return "", &verdict.Advice{Err: err, Hint: giveServersHint}
	}
	return string(text), nil
}
