package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
)

// checkDataSource offers a kind to check blocks, postconditions and tests. A
// failed check is a result here, since an error would break plan and destroy.
type checkDataSource struct{ *offer }

var _ datasource.DataSourceWithValidateConfig = checkDataSource{}

func (d checkDataSource) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = d.kind.TypeName()
}

func (d checkDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: d.kind.Doc + " As a data source, it makes one attempt unless you ask for more. " +
			"A failure is not an error, so assert on `passed`.",
		Attributes: attributesAs[schema.Attribute](d.body()),
		Blocks:     blocksAs[schema.Block](d.body()),
	}
}

func (d checkDataSource) ValidateConfig(_ context.Context, req datasource.ValidateConfigRequest, resp *datasource.ValidateConfigResponse) {
	resp.Diagnostics.Append(d.validate(req.Config.Raw)...)
}

func (d checkDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	resp.State.Raw, resp.Diagnostics = d.results(ctx, req.Config.Raw)
}

func (d checkDataSource) results(ctx context.Context, config tftypes.Value) (tftypes.Value, diag.Diagnostics) {
	arguments := d.arguments(config)
	check := d.read(arguments)
	if errors := problemErrors(check.reading); errors != nil {
		return d.stored(config, nil), errors
	}
	record := d.statelessRecord(check, arguments)
	result, warnings := d.run(ctx, record, check, engine.Options{NoExcerpts: !check.StoreOutput})
	if check.reading.Incomplete {
		warnings.AddWarning(result.Summary(), providerUnknown+readLaterHint)
	}
	if result.NotRun == "" { // Otherwise the report says what is wrong.
		warnings.Append(problemWarnings(check)...)
	}
	if result.Passed() {
		warnings.Append(verdictDiagnostics(check, result)...)
	}
	values := d.resultValues(record.ID, check, result)
	values[reportResult] = args.StringValue(result.Message())
	return d.stored(config, values), warnings
}

const readLaterHint = " To read it during apply, give it depends_on with what the provider block refers to."
