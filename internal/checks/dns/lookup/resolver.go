package lookup

import (
	"context"
	"errors"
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
)

// Resolver returns the first name server in a machine's resolv.conf. To go on to
// the next would hide that the first one failed.
func Resolver(ctx context.Context, machine transport.Machine) (Server, error) {
	text, err := readResolvConf(ctx, machine, runtime.GOOS)
	if err != nil {
		return Server{}, err
	}
	if config, err := dns.ClientConfigFromReader(strings.NewReader(text)); err == nil {
		for _, server := range config.Servers {
			if address, err := transport.ParseAddress(server); err == nil && !address.IsName() {
				return Server{From: machine, Address: address.OrPort(Port)}, nil
			}
		}
	}
	return Server{}, verdict.Advise(resolvConf+" names no server", giveServersHint)
}

func readResolvConf(ctx context.Context, machine transport.Machine, localSystem string) (string, error) {
	switch {
	case !machine.Abilities().Local:
		text := &shell.Capture{Limit: 64 << 10, Overflow: errors.New("too long")}
		status, err := shell.Run(ctx, machine, shell.Sudo{}, shell.Command{Argv: []string{"cat", resolvConf}, Stdout: text})
		if err != nil || status != 0 {
			return "", verdict.Advise("the last bastion's "+resolvConf+" could not be read with cat", giveServersHint+" Then the bastion need only forward.")
		}
		return text.Text(), nil
	case localSystem == "windows":
		return "", verdict.GiveUp("Windows has no "+resolvConf+" from which to learn its resolver", giveServersHint+" Get-DnsClientServerAddress shows it.")
	}
	text, err := os.ReadFile(resolvConf)
	if err != nil {
		return "", &verdict.Advice{Err: err, Hint: giveServersHint}
	}
	return string(text), nil
}
