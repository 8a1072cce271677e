package provider

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/action/schema"
	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine/report"
)

// checkAction offers a kind as an action, which runs just before a resource
// changes and leaves nothing in state.
type checkAction struct{ *offer }

var (
	_ action.ActionWithValidateConfig = checkAction{}
	_ action.ActionWithModifyPlan     = checkAction{}
)

func (a checkAction) Metadata(_ context.Context, _ action.MetadataRequest, resp *action.MetadataResponse) {
	resp.TypeName = a.kind.TypeName()
}

func (a checkAction) Schema(_ context.Context, _ action.SchemaRequest, resp *action.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: a.kind.Doc + " As an action, it gates a resource on `before_create` or `before_update`, and has no secret arguments.",
		Attributes:          attributesAs[schema.Attribute](a.body()),
		Blocks:              blocksAs[schema.Block](a.body()),
	}
}

func (a checkAction) ValidateConfig(_ context.Context, req action.ValidateConfigRequest, resp *action.ValidateConfigResponse) {
	resp.Diagnostics.Append(a.validate(req.Config.Raw)...)
}

func (a checkAction) ModifyPlan(_ context.Context, req action.ModifyPlanRequest, resp *action.ModifyPlanResponse) {
	check := a.read(a.arguments(req.Config.Raw))
	resp.Diagnostics.Append(slices.Concat(planDiagnostics(check), inputErrors(check))...)
}

func (a checkAction) Invoke(ctx context.Context, req action.InvokeRequest, resp *action.InvokeResponse) {
	arguments := a.arguments(req.Config.Raw)
	check := a.read(arguments)
	var sent statusLine
	result, warnings := a.run(ctx, a.statelessRecord(check, arguments), check, engine.Options{Watch: func(run report.Run) {
		if status := run.Status(); sent.isDue(status, run.Elapsed) {
			resp.SendProgress(action.InvokeProgressEvent{Message: "waiting for " + status})
			sent.written(status, run.Elapsed)
		}
	}})
	if result.Passed() {
		resp.SendProgress(action.InvokeProgressEvent{Message: result.Summary()})
	}
	resp.Diagnostics.Append(warnings...)
	for _, verdict := range verdictDiagnostics(check, result) {
		// Terraform runs an action's summary and detail together.
		add := resp.Diagnostics.AddError
		if verdict.Severity() == diag.SeverityWarning {
			add = resp.Diagnostics.AddWarning
		}
		add(verdict.Summary(), "\n\n"+verdict.Detail())
	}
}
