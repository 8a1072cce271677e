package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/inventory"
)

// inventoryDataSource describes machines to other tools. It is not a check.
type inventoryDataSource struct{ provider *validateProvider }

var _ datasource.DataSourceWithValidateConfig = inventoryDataSource{}

func inventoryReader(defaults engine.Defaults) func(*args.Block) inventory.Config {
	return func(b *args.Block) inventory.Config { return inventory.Read(b, defaults.Connection()) }
}

func (inventoryDataSource) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = "validate_inventory"
}

func (inventoryDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	body := newBody(args.Describe(inventoryReader(engine.Defaults{})), secretsSensitive).addResults([]*args.Field{
		{Name: "ssh_config", Type: args.String, Doc: "An OpenSSH configuration in which each target's `name` is a host."},
		{
			Name: "ansible_inventory", Type: args.String,
			Doc: "An Ansible inventory. Save it under a name that ends in `.yml`. It does not need `ssh_config`.",
		},
		{Name: "known_hosts", Type: args.String, Doc: "The keys of `host_keys` as a known hosts file, for `known_hosts_path`."},
	})
	resp.Schema = schema.Schema{
		MarkdownDescription: "Describes machines and the way to them, so that `ssh`, Ansible and serverspec can reach them outside " +
			"Terraform. It contacts nobody, and its results hold no secret.",
		Attributes: attributesAs[schema.Attribute](body),
		Blocks:     blocksAs[schema.Block](body),
	}
}

func (inventoryDataSource) ValidateConfig(_ context.Context, req datasource.ValidateConfigRequest, resp *datasource.ValidateConfigResponse) {
	_, reading := args.Read(decode(req.Config.Raw), inventoryReader(engine.Defaults{}))
	resp.Diagnostics.Append(problemErrors(reading)...)
}

func (d inventoryDataSource) Read(_ context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	config, reading := args.Read(decode(req.Config.Raw), inventoryReader(d.provider.settings.Defaults))
	if resp.Diagnostics.Append(problemErrors(reading)...); resp.Diagnostics.HasError() {
		return
	}
	resp.State.Raw = storable(args.Describe(inventoryReader(engine.Defaults{})), req.Config.Raw)
	if reading.Incomplete {
		// An error would block a destroy, and texts would leave out the bastion.
		resp.Diagnostics.AddWarning("The results of validate_inventory are null",
			"The provider's configuration is not known until apply. To read the inventory then, give it depends_on with what the provider block refers to.")
		return
	}
	texts, err := config.Describe()
	if err != nil {
		resp.Diagnostics.AddError("The inventory cannot be written", err.Error()+".")
		return
	}
	resp.State.Raw = withValues(resp.State.Raw, map[string]args.Value{
		"ssh_config": args.StringValue(texts.SSHConfig), "ansible_inventory": args.StringValue(texts.Ansible),
		"known_hosts": args.StringValue(texts.KnownHosts),
	})
}
