// Package inventory describes machines, and the routes to them, to OpenSSH and to
// Ansible. Each description stands alone, and holds no secret.
package inventory

import (
	"fmt"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh/sshauth"
)

// Target is a machine to describe. Its name and its groups' names must be plain
// words, which no tool takes for a pattern.
type Target struct {
	Name   string
	Groups []string
	Vars   map[string]string
	// Route leads to it from the place where the description is used.
	Route ssh.Route
}

// Trust is how a client verifies one host.
type Trust struct {
	sshauth.Known
	// File is the known hosts file to consult. Without one, the Lines are
	// written into the descriptions, which only OpenSSH 8.5 and later can use.
	File string
	// MoreFiles are consulted too.
	MoreFiles []string
}

// Place is where a description is used.
type Place struct {
	// Trust returns the trust in the host at the end of a route.
	Trust func(ssh.Route) (Trust, error)
	// KeyFile returns the path that a private key has there. It is nil where
	// there are no such files.
	KeyFile func(path string) (string, error)
	// Unattended says that nobody is there to answer a prompt.
	Unattended bool
	// ControlDir, if set, is where Ansible keeps its open connections.
	ControlDir string
}

// Texts are the descriptions.
type Texts struct{ SSHConfig, Ansible, KnownHosts string }

// Describe describes the targets for use in a place.
func Describe(targets []Target, place Place) (Texts, error) {
	w := &writer{Place: place, jumps: map[string]string{}, listed: map[string]bool{}}
	logins := make([]login, len(targets))
	var config []string
	for i, target := range targets {
		var err error
		if logins[i], err = w.login(target.Route); err != nil {
			return Texts{}, fmt.Errorf("target %s: %w", target.Name, err)
		}
		config = append(config, logins[i].hostBlock(target.Name))
	}
	ansible, err := w.ansible(targets, logins)
	return Texts{SSHConfig: strings.Join(config, "\n"), Ansible: ansible, KnownHosts: w.knownHosts.String()}, err
}

type writer struct {
	Place
	jumps      map[string]string // The start of an ssh command, by the logins of its route.
	knownHosts strings.Builder
	listed     map[string]bool // The lines of knownHosts.
}
