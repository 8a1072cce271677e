package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/action/schema"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"golang.org/x/time/rate"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
)

// checkAction offers a kind as an action, which runs just before a resource
// changes and leaves nothing in state.
type checkAction struct{ form }

var (
	_ action.ActionWithValidateConfig = checkAction{}
	_ action.ActionWithModifyPlan     = checkAction{}
)

func (a checkAction) Metadata(_ context.Context, _ action.MetadataRequest, resp *action.MetadataResponse) {
	resp.TypeName = a.kind.TypeName()
}

func (a checkAction) Schema(_ context.Context, _ action.SchemaRequest, resp *action.SchemaResponse) {
	body := newBody(a.fields(), secretsOmitted)
	resp.Schema = schema.Schema{
		MarkdownDescription: a.kind.Doc + " As an action it shows its progress, gates a resource on `before_create` or `before_update`, and has no secret arguments.",
		Attributes:          attributesAs[schema.Attribute](body),
		Blocks:              blocksAs[schema.Block](body),
	}
}

func (a checkAction) ValidateConfig(_ context.Context, req action.ValidateConfigRequest, resp *action.ValidateConfigResponse) {
	resp.Diagnostics.Append(a.validate(req.Config.Raw)...)
}

func (a checkAction) ModifyPlan(_ context.Context, req action.ModifyPlanRequest, resp *action.ModifyPlanResponse) {
	check, reading := a.read(decode(req.Config.Raw))
	resp.Diagnostics.Append(problemErrors(reading)...)
	resp.Diagnostics.Append(problemWarnings(check, reading)...)
	resp.Diagnostics.Append(inputErrors(check)...)
}

func (a checkAction) Invoke(ctx context.Context, req action.InvokeRequest, resp *action.InvokeResponse) {
	config := decode(req.Config.Raw)
	check, reading := a.read(config)
	lines := rate.NewLimiter(2, 20) // A large fleet would flood the terminal.
	result, warnings := a.run(ctx, a.stableID(check, config), check, reading, engine.Options{Progress: func(host, summary string) {
		if lines.Allow() {
			resp.SendProgress(action.InvokeProgressEvent{Message: host + ": " + summary})
		}
	}})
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
