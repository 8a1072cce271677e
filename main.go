// Command terraform-provider-validate is a Terraform provider whose resources
// are checks: dependents start only once they pass.
package main

import (
	"log"
	"os"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/provider"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh"
)

// version is set by the release build.
var version = "dev"

func main() {
	// Even with TF_LOG unset, the SDK formats a trace line for each step on each
	// attribute, which takes nearly half of the provider's time.
	for _, name := range []string{"TF_LOG_SDK", "TF_LOG_SDK_FRAMEWORK", "TF_LOG_SDK_PROTO"} {
		if os.Getenv(name) == "" {
			_ = os.Setenv(name, "off")
		}
	}
	pool := ssh.NewPool()
	err := tf6server.Serve(provider.Address, func() tfprotov6.ProviderServer { return provider.NewServer(version, pool) })
	pool.Close()
	if err != nil {
		log.Fatal(err)
	}
}
