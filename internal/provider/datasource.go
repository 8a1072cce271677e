package provider

import (
	"context"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
)

// checkDataSource offers a kind to check blocks, postconditions and tests. A
// failed check is a result here, since an error would break plan and destroy.
type checkDataSource struct {
	form
	objectType func() tftypes.Type

	datasource.DataSource // Nil: the framework is asked only for the schema. See [server].
}

func newCheckDataSource(f form) checkDataSource {
	d := checkDataSource{form: f}
	d.objectType = sync.OnceValue(func() tftypes.Type { return d.schema().Type().TerraformType(context.Background()) })
	return d
}

func (d checkDataSource) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = d.kind.TypeName()
}

func (d checkDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = d.schema()
}

func (d checkDataSource) schema() schema.Schema {
	body := newBody(d.fields(), secretsSensitive).addResults(append(resultFields(d.kind),
		&args.Field{Name: "report", Type: args.String, Doc: "How the check went, for an `error_message`. It quotes bodies and output only with `store_output`."}))
	return schema.Schema{
		MarkdownDescription: d.kind.Doc + " As a data source it makes one attempt unless asked for more, and a failure is not an error: assert on `passed`.",
		Attributes:          attributesAs[schema.Attribute](body),
		Blocks:              blocksAs[schema.Block](body),
	}
}

func (d checkDataSource) results(ctx context.Context, config args.Value) (map[string]args.Value, diag.Diagnostics) {
	check, reading := d.read(config)
	if errors := problemErrors(reading); errors != nil {
		return nil, errors
	}
	id := d.stableID(check, config)
	result, warnings := d.run(ctx, id, check, reading, engine.Options{NoExcerpts: !check.StoreOutput})
	warnings.Append(problemWarnings(check, args.Reading{Warnings: reading.Warnings})...)
	if reading.Incomplete {
		warnings.AddWarning(result.Summary(), providerUnknown+" To read it during apply, give it depends_on with what the provider block refers to.")
	}
	values := resultValues(id, result)
	values["report"] = args.StringValue(result.Message())
	return values, warnings
}
