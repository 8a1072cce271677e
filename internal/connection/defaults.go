package connection

import (
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/kubernetes"
)

// Defaults is what the provider block says of connections. The zero value stands for
// a provider block that has not been seen, as during validation.
type Defaults struct {
	Configured bool
	Incomplete bool // Some value of the provider block is not known until apply.
	ssh        sshSettings
	bastions   args.Arg[[]sshSettings]
	cluster    args.Arg[kubernetes.Cluster]
}

// ReadDefaults reads its part of the provider block.
func ReadDefaults(b *args.Block) Defaults {
	return Defaults{
		Configured: true,
		ssh:        args.One(b, "ssh", "How to log in to hosts and bastions, where their own blocks do not say.", sshReader(inProvider)).Value,
		bastions:   readBastions(b, inProvider, "Jump hosts for every check, in order from the machine that runs Terraform."),
		cluster: args.One(b, "cluster", "The Kubernetes cluster for `validate_kubernetes` and for `pods` blocks, unless a check has its own. "+clusterDoc,
			clusterReader(false)),
	}
}
