// Package provider is the only package that knows Terraform. It offers each kind
// of check as a resource, a data source and an action, with one lifecycle and
// one schema builder for all.
package provider

import (
	"context"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh"
)

// Address is the provider's full source address.
const Address = "registry.terraform.io/terraformprovidervalidate/validate"

type validateProvider struct {
	version string
	pool    *ssh.Pool

	// By type name.
	resources   map[string]checkResource
	dataSources map[string]checkDataSource

	// Set by Configure, which Terraform calls before anything that reads them.
	defaults  engine.Defaults
	reportDir string

	// refreshed holds the ids of the checks that this process has refreshed,
	// which is the only sign that a plan is not under -refresh=false.
	refreshed sync.Map
}

var (
	_ provider.ProviderWithValidateConfig = (*validateProvider)(nil)
	_ provider.ProviderWithActions        = (*validateProvider)(nil)
)

func (p *validateProvider) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName, resp.Version = "validate", p.version
}

func (p *validateProvider) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	body := newBody(engine.DefaultsFields(), secretsSensitive)
	resp.Schema = schema.Schema{
		MarkdownDescription: "Puts checks into Terraform's graph. They run during apply, with retries, directly or through SSH bastions, and their dependents start only once they pass.",
		Attributes:          attributesAs[schema.Attribute](body),
		Blocks:              blocksAs[schema.Block](body),
	}
}

func (p *validateProvider) ValidateConfig(_ context.Context, req provider.ValidateConfigRequest, resp *provider.ValidateConfigResponse) {
	_, reading := engine.ReadDefaults(decode(req.Config.Raw))
	resp.Diagnostics.Append(problemErrors(reading)...)
}

func (p *validateProvider) Configure(_ context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	defaults, reading := engine.ReadDefaults(decode(req.Config.Raw))
	resp.Diagnostics.Append(problemErrors(reading)...)
	dir, err := defaults.ReportDir()
	if err != nil {
		resp.Diagnostics.AddWarning("No reports will be written", "The ~ in report_dir cannot be expanded: "+err.Error()+".")
	}
	p.defaults, p.reportDir = defaults, dir
}

func (p *validateProvider) Resources(context.Context) (factories []func() resource.Resource) {
	for _, r := range p.resources {
		factories = append(factories, func() resource.Resource { return r })
	}
	return factories
}

func (p *validateProvider) DataSources(context.Context) (factories []func() datasource.DataSource) {
	for _, d := range p.dataSources {
		factories = append(factories, func() datasource.DataSource { return d })
	}
	return append(factories, func() datasource.DataSource { return inventoryDataSource{p} })
}

func (p *validateProvider) Actions(context.Context) (factories []func() action.Action) {
	for _, kind := range checks.Kinds {
		a := checkAction{newForm(p, kind, engine.AsAction)}
		factories = append(factories, func() action.Action { return a })
	}
	return factories
}
