// Package provider is the only package that knows Terraform. It offers each kind of
// check as a resource, an ephemeral resource, a data source and an action, with one
// lifecycle and one schema builder for all.
package provider

import (
	"context"
	"os"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine/report"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh"
)

// Address is the provider's full source address.
const Address = "registry.terraform.io/terraformprovidervalidate/validate"

type validateProvider struct {
	version string
	pool    *ssh.Pool

	// By type name.
	resources   map[string]checkResource
	ephemerals  map[string]checkEphemeral
	dataSources map[string]checkDataSource

	// Set by Configure, which Terraform calls before anything that reads them.
	settings  settings
	reportDir string
	terminal  *terminal // Nil for none.

	reportDirs sync.Map // Of *report.Directory, by path.
	// refreshed holds the ids of the checks that this process has refreshed, which is
	// the only sign that a plan is neither under -refresh=false nor made again by an apply.
	refreshed sync.Map
}

var (
	_ provider.ProviderWithValidateConfig     = (*validateProvider)(nil)
	_ provider.ProviderWithEphemeralResources = (*validateProvider)(nil)
	_ provider.ProviderWithActions            = (*validateProvider)(nil)
)

func newProvider(version string, pool *ssh.Pool) *validateProvider {
	p := &validateProvider{
		version: version, pool: pool,
		resources: map[string]checkResource{}, ephemerals: map[string]checkEphemeral{}, dataSources: map[string]checkDataSource{},
	}
	for _, kind := range checks.Kinds {
		p.resources[kind.TypeName()] = checkResource{newOffer(p, kind, engine.AsResource)}
		p.ephemerals[kind.TypeName()] = checkEphemeral{newOffer(p, kind, engine.AsEphemeral)}
		p.dataSources[kind.TypeName()] = checkDataSource{newOffer(p, kind, engine.AsDataSource)}
	}
	return p
}

func (p *validateProvider) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName, resp.Version = "validate", p.version
}

func (p *validateProvider) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	body := newBody(args.Describe(readSettings), secretsSensitive)
	resp.Schema = schema.Schema{
		MarkdownDescription: "Puts checks into Terraform's graph. They run during apply, with retries, directly or through SSH bastions, " +
			"and their dependents start only once they pass.",
		Attributes: attributesAs[schema.Attribute](body),
		Blocks:     blocksAs[schema.Block](body),
	}
}

func (p *validateProvider) ValidateConfig(_ context.Context, req provider.ValidateConfigRequest, resp *provider.ValidateConfigResponse) {
	_, reading := args.Read(decode(req.Config.Raw), readSettings)
	resp.Diagnostics.Append(problemErrors(reading)...)
}

func (p *validateProvider) Configure(_ context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	var reading args.Reading
	p.settings, reading = args.Read(decode(req.Config.Raw), readSettings)
	if resp.Diagnostics.Append(problemErrors(reading)...); !resp.Diagnostics.HasError() && !p.settings.recheck.Known() {
		resp.Diagnostics.AddAttributeError(path.Root("recheck"), "Invalid configuration", "recheck must be known at plan, since it decides the plan.")
	}
	var err error
	if p.reportDir, err = p.settings.ReportDir(); err != nil {
		resp.Diagnostics.AddWarning("No reports will be written", "The ~ in report_dir cannot be expanded: "+err.Error()+".")
	}
	p.reports(p.reportDir) // It tells older records from those of this apply by when it is opened.
	if p.terminal = nil; p.settings.progress && os.Getenv("TF_IN_AUTOMATION") == "" {
		p.terminal = controllingTerminal()
	}
}

func (p *validateProvider) reports(dir string) *report.Directory {
	directory, _ := p.reportDirs.LoadOrStore(dir, report.NewDirectory(dir))
	return directory.(*report.Directory) //nolint:forcetypeassert // Nothing else is stored.
}

func (p *validateProvider) Resources(context.Context) (factories []func() resource.Resource) {
	for _, r := range p.resources {
		factories = append(factories, func() resource.Resource { return r })
	}
	return factories
}

func (p *validateProvider) EphemeralResources(context.Context) (factories []func() ephemeral.EphemeralResource) {
	for _, e := range p.ephemerals {
		factories = append(factories, func() ephemeral.EphemeralResource { return e })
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
		a := checkAction{newOffer(p, kind, engine.AsAction)}
		factories = append(factories, func() action.Action { return a })
	}
	return factories
}
