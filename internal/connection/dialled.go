package connection

import (
	"slices"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
)

// Dialled returns targets that are dialled from the last bastion, or from this
// machine if there is none. Those with no port get port.
func (r Reader) Dialled(list []Target, known bool, port int) Targets {
	return Targets{List: distinct(list, port), Known: known, Route: sshRoute{bastions: r.bastions}}
}

// ReadDialTargets reads the hosts or pods of a network check, which must have some. If
// port has no value, each host must have its own.
func (r Reader) ReadDialTargets(port args.Arg[int]) Targets {
	hosts := readHosts(r.Block, "The machine to check.")
	if pods, given := r.readPods(hosts, port.Value); given {
		if port.Absent() && port.Value == 0 {
			port.Reject("is required with pods.")
		}
		return pods
	}
	if hosts.Absent() {
		r.Reject("One of host and hosts is required, or a pods block.")
	}
	targets := r.Dialled(hosts.Value, hosts.Known() && port.Known(), port.Value)
	if port.Absent() && slices.ContainsFunc(targets.List, func(t Target) bool { return t.Address.Port == 0 }) {
		port.Reject("is required, unless every host is given as host:port.")
	}
	return targets
}

// ReadDialTargetsOr reads hosts or pods that stand in for a check's own target, and reports
// whether there are any.
func (r Reader) ReadDialTargetsOr(own Target, doc string) (_ Targets, replaced bool) {
	hosts := readHosts(r.Block, doc)
	if pods, given := r.readPods(hosts, own.Address.Port); given {
		return pods, true
	}
	if hosts.Absent() {
		return r.Dialled([]Target{own}, true, 0), false
	}
	return r.Dialled(hosts.Value, hosts.Known(), own.Address.Port), true
}
