package provider

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral/schema"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
)

// checkEphemeral offers a kind as an ephemeral resource, which runs at every apply and leaves nothing in state.
type checkEphemeral struct{ *offer }

var _ ephemeral.EphemeralResourceWithValidateConfig = checkEphemeral{}

func readWhen(b *args.Block) bool {
	return b.Bool("when", "Set this to `terraform.applying`. While it is false, the check is skipped and holds nothing back. "+
		"Terraform opens an ephemeral resource during plan as well as apply, and does not tell the provider which it is.").Required().Value
}

func (e checkEphemeral) Metadata(_ context.Context, _ ephemeral.MetadataRequest, resp *ephemeral.MetadataResponse) {
	resp.TypeName = e.kind.TypeName()
}

func (e checkEphemeral) Schema(_ context.Context, _ ephemeral.SchemaRequest, resp *ephemeral.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: e.kind.Doc + " As an ephemeral resource, it runs at every apply, and leaves no diff and no state.",
		Attributes:          attributesAs[schema.Attribute](e.body()),
		Blocks:              blocksAs[schema.Block](e.body()),
	}
}

func (e checkEphemeral) ValidateConfig(_ context.Context, req ephemeral.ValidateConfigRequest, resp *ephemeral.ValidateConfigResponse) {
	resp.Diagnostics.Append(e.validate(req.Config.Raw)...)
}

func (e checkEphemeral) Open(ctx context.Context, req ephemeral.OpenRequest, resp *ephemeral.OpenResponse) {
	resp.Result.Raw, resp.Diagnostics = e.results(ctx, req.Config.Raw)
}

func (e checkEphemeral) results(ctx context.Context, config tftypes.Value) (tftypes.Value, diag.Diagnostics) {
	arguments := e.arguments(config)
	check := e.read(arguments)
	if !check.when || problemErrors(check.reading) != nil {
		notRun := withValues(config, map[string]args.Value{passedResult: args.BoolValue(false)})
		return notRun, slices.Concat(planDiagnostics(check), inputErrors(check))
	}
	record := e.statelessRecord(check, arguments)
	result, warnings := e.run(ctx, record, check, engine.Options{})
	return withValues(config, e.resultValues(record.ID, check, result)), append(warnings, verdictDiagnostics(check, result)...)
}
