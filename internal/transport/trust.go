package transport

import "github.com/terraformprovidervalidate/terraform-provider-validate/internal/sshauth"

// FirstKey returns the holder of the key that the machine at the end of a route
// is held to, once it has been trusted on first use.
func (p *Pool) FirstKey(route Route) *sshauth.FirstKey {
	p.mu.Lock()
	defer p.mu.Unlock()
	return &p.serverLocked(route.Place()).firstKey
}
