package connection

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh"
)

// Session is one run's use of the pool. It is safe for concurrent use.
type Session struct {
	Pool *ssh.Pool
	// Conceal has secrets that turn up during the run, such as a token, masked from then on.
	Conceal func(secrets ...string)
	// EarlierKeys are the host keys, by place, that an earlier run trusted on first use.
	EarlierKeys map[string]string
	// NoNewKeys keeps any other key from being trusted on first use, in a run whose keys cannot be stored.
	NoNewKeys bool

	// Resolver reads config_file for this run.
	Resolver ssh.Resolver

	mu      sync.Mutex
	trusted map[string]string
	tried   map[[2]string]bool // By place and target.
}

// Connect returns the machine at the end of a route, which the caller must release.
func (s *Session) Connect(ctx context.Context, route ssh.Route) (transport.Machine, error) {
	return s.connect(ctx, route, Target{})
}

func (s *Session) connect(ctx context.Context, route ssh.Route, target Target) (transport.Machine, error) {
	route, err := s.Resolver.Resolve(ctx, route)
	if err != nil {
		return nil, err
	}
	machine, err := s.Pool.Connect(ctx, s.HoldToEarlierKeys(route), s.attemptOn(route, target))
	if err != nil {
		return nil, err
	}
	for place, key := range ssh.FirstKeys(machine) {
		s.Trust(place, key)
	}
	return machine, nil
}

func (s *Session) attemptOn(route ssh.Route, target Target) ssh.Attempt {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := [2]string{route.Place(), target.Name}
	if len(route) == 0 || s.tried[key] {
		return ssh.Retry
	}
	if s.tried == nil {
		s.tried = map[[2]string]bool{}
	}
	s.tried[key] = true
	return ssh.FirstAttempt
}

// Failed is told of each attempt that did not pass on a machine that the check logs in to, before the machine is
// released. A login keeps the groups and limits that it began with, so such a host gets a fresh one now and then.
func (s *Session) Failed(machine transport.Machine) { ssh.Renew(machine) }

// HoldToEarlierKeys returns a route whose hops accept no other keys than those.
func (s *Session) HoldToEarlierKeys(route ssh.Route) ssh.Route {
	route = slices.Clone(route)
	for i := range route {
		trust := &route[i].Trust
		trust.FirstKey = s.EarlierKeys[route[:i+1].Place()]
		trust.NoNewKey = s.NoNewKeys && trust.FirstUse && trust.FirstKey == ""
	}
	return route
}

// Trust notes a host key that was trusted on first use.
func (s *Session) Trust(place, key string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.trusted == nil {
		s.trusted = map[string]string{}
	}
	s.trusted[place] = key
}

// FirstKeys returns the host keys that this run or an earlier one has trusted on first use.
func (s *Session) FirstKeys() map[string]string {
	s.mu.Lock()
	defer s.mu.Unlock()
	keys := map[string]string{}
	maps.Copy(keys, s.trusted)
	maps.Copy(keys, s.EarlierKeys)
	return keys
}
