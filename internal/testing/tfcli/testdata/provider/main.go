// Command provider is a provider with nothing in it but, on request, a data race.
package main

import (
	"context"
	"log"
	"os"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-framework/resource"
)

type empty struct{}

func (empty) Metadata(context.Context, provider.MetadataRequest, *provider.MetadataResponse)    {}
func (empty) Schema(context.Context, provider.SchemaRequest, *provider.SchemaResponse)          {}
func (empty) Configure(context.Context, provider.ConfigureRequest, *provider.ConfigureResponse) {}
func (empty) Resources(context.Context) []func() resource.Resource                              { return nil }
func (empty) DataSources(context.Context) []func() datasource.DataSource                        { return nil }

var shared int

func main() {
	if os.Getenv("PROVIDER_RACES") != "" {
		var group sync.WaitGroup
		group.Go(func() { shared++ })
		shared++
		group.Wait()
	}
	options := providerserver.ServeOpts{Address: "registry.terraform.io/terraformprovidervalidate/validate"}
	if err := providerserver.Serve(context.Background(), func() provider.Provider { return empty{} }, options); err != nil {
		log.Fatal(err)
	}
}
