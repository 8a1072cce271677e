package provider

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/google/uuid"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/report"
)

// checkResource is the lifecycle of every kind. A check is only ever created:
// Terraform taints a failed create, but never a failed update.
type checkResource struct{ form }

var (
	_ resource.ResourceWithValidateConfig = checkResource{}
	_ resource.ResourceWithModifyPlan     = checkResource{}
)

func (r checkResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = r.kind.TypeName()
}

func (r checkResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	body := newBody(r.fields(), secretsWriteOnly).addResults(resultFields(r.kind))
	resp.Schema = schema.Schema{
		MarkdownDescription: r.kind.Doc + " It runs during apply, and its dependents start only once it has passed.",
		Attributes:          body.attributes,
		Blocks:              body.blocks,
	}
}

func (r checkResource) ValidateConfig(_ context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	resp.Diagnostics.Append(r.validate(req.Config.Raw)...)
}

// ModifyPlan decides whether the check runs again.
func (r checkResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	config := decode(req.Config.Raw)
	check, reading := r.read(config)
	resp.Diagnostics.Append(problemErrors(reading)...)
	resp.Diagnostics.Append(problemWarnings(check, reading)...)
	if resp.Diagnostics.HasError() {
		return
	}
	if !req.State.Raw.IsNull() {
		state := decode(req.State.Raw)
		resp.RequiresReplace = r.changedArguments(config, state, check.InputsAt)
		if len(resp.RequiresReplace) == 0 && r.stillStands(ctx, check, reading, state, recall(ctx, req.Private), &resp.Diagnostics) {
			resp.Plan.Raw = req.State.Raw
			return
		}
		// A path forces replacement only if its value changes, as id's does below.
		if len(resp.RequiresReplace) == 0 || reading.Incomplete {
			resp.RequiresReplace.Append(path.Root("id"))
		}
	}
	resp.Diagnostics.Append(inputErrors(check)...)
	resp.Plan.Raw = withValues(req.Plan.Raw, unknownResults(r.kind))
}

func (r checkResource) changedArguments(config, state args.Value, except string) path.Paths {
	var changed path.Paths
	config, state = args.WithoutSecrets(r.fields(), config), args.WithoutSecrets(r.fields(), state)
	for _, field := range r.fields() {
		if field.Name != except && !config.Fields[field.Name].Equal(state.Fields[field.Name]) {
			changed = append(changed, path.Root(field.Name))
		}
	}
	return changed
}

// stillStands reports whether the last run of an unchanged check is still good.
func (r checkResource) stillStands(ctx context.Context, check *checks.Check, reading args.Reading, state args.Value, last memo, diags *diag.Diagnostics) bool {
	if !state.Fields["passed"].Equal(args.BoolValue(true)) || check.Recheck == checks.RecheckAlways {
		return false
	}
	if check.Inputs != nil {
		if digest, err := check.Inputs(); err != nil || digest != last.Inputs {
			return false
		}
	}
	id := state.Fields["id"].Text
	if _, refreshed := r.provider.refreshed.LoadAndDelete(id); !refreshed || check.Recheck != checks.RecheckOnDrift {
		return true
	}
	if reading.Incomplete {
		diags.AddWarning(check.Label+" was not checked for drift", "The provider's configuration, or a secret argument, is not known until apply, so nothing was sent.")
		return true
	}
	// This is not done in Read, which is never given write-only arguments.
	result, warnings := r.run(ctx, id, check.ForDrift(), reading, checks.Options{FirstKeys: last.FirstKeys})
	diags.Append(warnings...)
	if !result.Passed() {
		diags.AddWarning(result.Label+" no longer passes, and will run again", result.Detail())
	}
	return result.Passed()
}

// Create saves state whatever the verdict. With an error and no state, Terraform
// would not taint, and under create_before_destroy would keep the old pass.
func (r checkResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	check, reading := r.read(decode(req.Config.Raw))
	id, note := uuid.NewString(), memo{ReportDir: r.provider.reportDir}
	if check.Inputs != nil && len(reading.Problems) == 0 {
		note.Inputs, _ = check.Inputs() // What is wrong with them fails the run.
	}
	result, warnings := r.run(ctx, id, check, reading, checks.Options{})
	note.FirstKeys = result.FirstKeys

	resp.State.Raw = withValues(req.Plan.Raw, resultValues(id, result))
	encoded, _ := json.Marshal(note) // It holds only strings.
	resp.Diagnostics.Append(slices.Concat(resp.Private.SetKey(ctx, memoKey, encoded), warnings, verdictDiagnostics(check, result))...)
}

// Read sends nothing: a check records what was true when it ran.
func (r checkResource) Read(_ context.Context, req resource.ReadRequest, _ *resource.ReadResponse) {
	r.provider.refreshed.Store(scalarText(attributes(req.State.Raw)["id"]), true)
}

func (r checkResource) Update(_ context.Context, _ resource.UpdateRequest, resp *resource.UpdateResponse) {
	resp.Diagnostics.AddError("A check cannot be updated", "Every change should replace it. This is a fault in the provider; -replace gets past it.")
}

func (r checkResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	id := scalarText(attributes(req.State.Raw)["id"])
	for _, dir := range []string{r.provider.reportDir, recall(ctx, req.Private).ReportDir} {
		if dir == "" {
			continue
		}
		if err := report.Remove(dir, r.kind.TypeName(), id); err != nil {
			resp.Diagnostics.AddWarning("Could not remove the report of check "+id, err.Error())
		}
	}
}
