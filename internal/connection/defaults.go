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
		ssh: args.One(b, "ssh", "The default SSH login for every host and bastion. A check's own `ssh` or `bastion` block overrides "+
			"the arguments that it sets.", sshReader(inProvider)).Value,
		bastions: readBastions(b, inProvider, "An SSH bastion (jump host) that every check goes through. "+
			"For a chain, repeat the block, starting with the bastion nearest to the machine that runs Terraform."),
		cluster: args.One(b, "cluster", "The Kubernetes cluster for `validate_kubernetes` and for `pods` blocks, unless a check has its own. "+clusterDoc,
			clusterReader(false)),
	}
}
