// Command terraform-provider-validate is a Terraform provider whose resources
// are checks: dependents start only once they pass.
package main

import (
	"flag"
	"fmt"
	"os"
	"runtime"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/provider"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh"
)

// version is set by the release build.
var version = "dev"

func main() {
	debug := flag.Bool("debug", false, "run by itself, for a debugger, and print how Terraform can attach")
	flag.Parse()
	provider.SetUpLogging()
	// Go collects garbage from a heap of 4 MiB on, and so several times while the schema is built, at each
	// of an apply's four starts. This raises that floor. Its pages are never touched, so they take no memory.
	ballast := make([]byte, 12<<20)

	pool, stderr := ssh.NewPool(), os.Stderr
	var options []tf6server.ServeOpt
	if *debug {
		options = append(options, tf6server.WithManagedDebug())
	} else {
		// A Terraform that is killed cannot stop its providers. Commands end when their input does.
		go func() {
			provider.AwaitTerraformExit()
			pool.Close()
			os.Exit(1)
		}()
	}
	err := tf6server.Serve(provider.Address, func() tfprotov6.ProviderServer { return provider.NewServer(version, pool) }, options...)
	pool.Close()
	runtime.KeepAlive(ballast)
	if err != nil {
		_, _ = fmt.Fprintln(stderr, err)
		os.Exit(1)
	}
}
