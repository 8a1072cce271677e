package connection

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh"
)

// Route leads to the machines on or from which a check's targets are judged.
type Route interface {
	// Connect returns the machine for a target, which the caller must release.
	Connect(ctx context.Context, session *Session, target Target) (transport.Machine, error)
	// Describe says how the targets are reached, for a message. It may be empty.
	Describe(targets []Target) string
	// Identity holds what decides, besides the check's own arguments, where it runs
	// and as whom: the provider block, or for a local command the working
	// directory. It holds no secret.
	Identity() string
}

// sshRoute goes through any number of bastions, and perhaps logs in to the target.
type sshRoute struct {
	bastions ssh.Route
	login    *ssh.Hop // It lacks the address.
	local    bool     // The check runs on the machine that runs Terraform.
}

func (r sshRoute) to(target Target) ssh.Route {
	route := slices.Clone(r.bastions)
	if target.bastion > 0 {
		return route[:target.bastion]
	}
	if r.login != nil {
		route = append(route, r.login.At(target.Address, target.Name))
	}
	return route
}

func (r sshRoute) Connect(ctx context.Context, session *Session, target Target) (transport.Machine, error) {
	return session.connect(ctx, r.to(target), target)
}

func (r sshRoute) Describe(targets []Target) string {
	var names []string
	for i, hop := range r.bastions {
		if len(targets) == 1 && targets[0].bastion == i+1 {
			break
		}
		names = append(names, hop.Name())
	}
	switch {
	case len(names) == 0 && len(r.bastions) > 0:
		return "the bastion"
	case len(names) == 1:
		return "through bastion " + names[0]
	case len(names) > 1:
		return "through bastions " + strings.Join(names, ", then ")
	case len(targets) == 1 && targets[0].Kind != Remote:
		return ""
	}
	if r.login != nil && r.login.Config.File != "" {
		return "using " + r.login.Config.File
	}
	return "with no bastion"
}

func (r sshRoute) Identity() string {
	var parts []string
	for _, hop := range r.to(Target{}) {
		parts = append(parts, hop.User, hop.Address.String(), hop.ProxyCommand)
		if hop.Config.File != "" {
			parts = append(parts, hop.Config.File)
		}
		if proxy, err := transport.ParseProxyURL(hop.ProxyURL); err == nil {
			parts = append(parts, proxy.Host)
		}
	}
	if r.login != nil {
		parts = append(parts, r.login.Address.String())
	} else if r.local {
		dir, _ := os.Getwd()
		parts = append(parts, dir)
	}
	return strings.Join(parts, "\n")
}
