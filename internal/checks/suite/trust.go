package suite

import (
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args/usertext"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/inventory"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh/sshauth"
)

// keyFetchTimeout bounds what a target that is down takes from each attempt.
const keyFetchTimeout = 3 * time.Second

// controlDirPath leaves room for a socket's name in the 104 bytes that macOS allows.
var controlDirPath = regexp.MustCompile(`^[A-Za-z0-9_/.-]{1,70}$`)

// targetView is the targets as one of a suite's hosts sees them. It gives the
// suite the provider's trust in them, and brings back what is trusted on first use.
type targetView struct {
	run   *engine.Run
	suite *suite
	host  connection.Target

	// By place. They are filled by describe, which ends before an attempt reads them.
	pinned, firstUse map[string]knownHost
	unwritten        string // Lines for known_hosts, of hosts that have left pinned.
}

type knownHost struct {
	sshauth.Known
	route ssh.Route // From the machine that runs Terraform.
}

// describe returns, by name, the files that describe the targets from a directory.
func (v *targetView) describe(ctx context.Context, dir string) (map[string]string, error) {
	v.pinned, v.firstUse = map[string]knownHost{}, map[string]knownHost{}
	toHost, err := v.run.Resolver.Resolve(ctx, v.suite.onward.To(v.host))
	if err != nil {
		return nil, err
	}
	targets, err := inventory.Resolved(ctx, &v.run.Resolver, toHost, inventory.Routed(v.suite.onward.From(v.host), v.suite.targets))
	if err != nil {
		return nil, err
	}
	place := inventory.Place{Unattended: true, Trust: func(rest ssh.Route) (inventory.Trust, error) {
		known, err := v.trust(slices.Concat(toHost, rest))
		return inventory.Trust{Known: known, File: path.Join(dir, knownHostsName)}, err
	}}
	if len(toHost) == 0 && !v.suite.forwardAgent {
		place.KeyFile = usertext.AbsolutePath
	}
	if controlDirPath.MatchString(dir) {
		place.ControlDir = dir
	}
	texts, err := inventory.Describe(targets, place)
	return map[string]string{sshConfigName: texts.SSHConfig, ansibleName: texts.Ansible, knownHostsName: texts.KnownHosts}, err
}

func (v *targetView) trust(route ssh.Route) (sshauth.Known, error) {
	route = v.run.HoldToEarlierKeys(route)
	hop := route[len(route)-1]
	known, err := sshauth.Export(hop.Trust, hop.Address.String(), v.run.Pool.FirstKey(route))
	if len(known.Fingerprints) > 0 {
		v.pinned[route.Place()] = knownHost{known, route}
	} else if hop.Trust.FirstUse && hop.Trust.HostKeys == "" {
		v.firstUse[route.Place()] = knownHost{known, route}
	}
	return known, err
}

// unwrittenKeys returns lines of known_hosts for the hosts of which only a
// fingerprint was known, since most clients can use nothing but a whole key. A
// host that does not show a fitting key stays unknown, and the suite refuses it.
func (v *targetView) unwrittenKeys(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, keyFetchTimeout)
	defer cancel()
	var (
		fetches errgroup.Group
		mu      sync.Mutex
		lines   strings.Builder
	)
	fetches.SetLimit(32)
	for place, host := range maps.Clone(v.pinned) {
		fetches.Go(func() error {
			if key, err := v.run.Pool.HostKey(ctx, host.route); err == nil {
				mu.Lock()
				defer mu.Unlock()
				lines.WriteString(host.Line(key) + "\n")
				delete(v.pinned, place)
			}
			return nil
		})
	}
	_ = fetches.Wait()
	v.unwritten += lines.String()
	return v.unwritten
}

// keysWritten says that what unwrittenKeys returned is in the file.
func (v *targetView) keysWritten() { v.unwritten = "" }

func (v *targetView) trustsOnFirstUse() bool { return len(v.firstUse) > 0 }

// learn holds hosts to the keys that the suite's clients have put in known_hosts.
func (v *targetView) learn(knownHosts string) {
	keys := sshauth.IndexKeys(knownHosts)
	for place, host := range v.firstUse {
		if key, listed := keys[host.Name]; listed {
			v.run.Trust(place, v.run.Pool.FirstKey(host.route).Hold(key))
			delete(v.firstUse, place)
		}
	}
}
