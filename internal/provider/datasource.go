package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks"
)

// checkDataSource offers a kind to check blocks, postconditions and tests. A
// failed check is a result here, since an error would break plan and destroy.
type checkDataSource struct{ form }

var _ datasource.DataSourceWithValidateConfig = checkDataSource{}

func (d checkDataSource) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = d.kind.TypeName()
}

func (d checkDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	body := newBody(d.fields(), secretsSensitive).addResults(append(resultFields(d.kind),
		&args.Field{Name: "report", Type: args.String, Doc: "How the check went, for an `error_message`. It quotes bodies and output only with `store_output`."}))
	resp.Schema = schema.Schema{
		MarkdownDescription: d.kind.Doc + " As a data source it makes one attempt unless asked for more, and a failure is not an error: assert on `passed`.",
		Attributes:          attributesAs[schema.Attribute](body),
		Blocks:              blocksAs[schema.Block](body),
	}
}

func (d checkDataSource) ValidateConfig(_ context.Context, req datasource.ValidateConfigRequest, resp *datasource.ValidateConfigResponse) {
	resp.Diagnostics.Append(d.validate(req.Config.Raw)...)
}

func (d checkDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	config := decode(req.Config.Raw)
	check, reading := d.read(config)
	if resp.Diagnostics.Append(problemErrors(reading)...); resp.Diagnostics.HasError() {
		return
	}
	id := d.stableID(check, config)
	result, warnings := d.run(ctx, id, check, reading, checks.Options{NoExcerpts: !check.StoreOutput})
	resp.Diagnostics.Append(warnings...)
	if reading.Incomplete {
		resp.Diagnostics.AddWarning(result.Summary(), providerUnknown+" To read it during apply, give it depends_on with what the provider block refers to.")
	}
	values := resultValues(id, result)
	values["report"] = args.StringValue(result.Message())
	resp.State.Raw = withValues(blankSecrets(d.fields(), req.Config.Raw), values)
}
