package provider

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// The framework's way into the lifecycle. See [server] for the shorter one.

var (
	_ resource.ResourceWithValidateConfig = checkResource{}
	_ resource.ResourceWithModifyPlan     = checkResource{}
	_ resource.ResourceWithUpgradeState   = checkResource{}
	_ resource.ResourceWithImportState    = checkResource{}
	_ resource.ResourceWithMoveState      = checkResource{}
)

func (r checkResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = r.kind.TypeName()
}

func (r checkResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{
		Version:             stateVersion,
		MarkdownDescription: r.kind.Doc + " It runs during apply, and its dependents start only once it has passed.",
		Attributes:          r.body().attributes,
		Blocks:              r.body().blocks,
	}
}

func (r checkResource) ValidateConfig(_ context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	resp.Diagnostics.Append(r.validate(req.Config.Raw)...)
}

func (r checkResource) UpgradeState(context.Context) map[int64]resource.StateUpgrader {
	return map[int64]resource.StateUpgrader{0: {
		StateUpgrader: func(_ context.Context, req resource.UpgradeStateRequest, resp *resource.UpgradeStateResponse) {
			var err error
			if resp.State.Raw, err = r.upgrade(0, req.RawState); err != nil {
				resp.Diagnostics.AddError("The state of a check cannot be read", err.Error())
			}
		},
	}}
}

func (r checkResource) Read(_ context.Context, req resource.ReadRequest, _ *resource.ReadResponse) {
	r.refresh(req.State.Raw)
}

func (r checkResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	change, diags := r.plan(ctx, req.Config.Raw, req.State.Raw, lastRunIn(ctx, req.Private))
	resp.Plan.Raw, resp.Diagnostics = change.planned, diags
	for _, name := range change.replace {
		resp.RequiresReplace.Append(path.Root(name))
	}
}

func (r checkResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	state, next, diags := r.apply(ctx, req.Config.Raw, req.Plan.Raw, tftypes.NewValue(r.objectType(), nil), lastRun{})
	resp.State.Raw, resp.Diagnostics = state, slices.Concat(diags, resp.Private.SetKey(ctx, privateKey, next.encode()))
}

func (r checkResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	state, next, diags := r.apply(ctx, req.Config.Raw, req.Plan.Raw, req.State.Raw, lastRunIn(ctx, req.Private))
	resp.State.Raw, resp.Diagnostics = state, slices.Concat(diags, resp.Private.SetKey(ctx, privateKey, next.encode()))
}

func (r checkResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	resp.Diagnostics = r.destroy(req.State.Raw, lastRunIn(ctx, req.Private))
}

// ImportState refuses, since a check in state is one that has run.
func (checkResource) ImportState(_ context.Context, _ resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	resp.Diagnostics.AddError("A check cannot be imported",
		"It exists only in state, as the record of a run. Leave the import out: the next apply runs the check.")
}

// MoveState refuses likewise. Terraform does not ask for it on a rename.
func (r checkResource) MoveState(context.Context) []resource.StateMover {
	return []resource.StateMover{{StateMover: func(_ context.Context, req resource.MoveStateRequest, resp *resource.MoveStateResponse) {
		resp.Diagnostics.AddError("Cannot move a "+req.SourceTypeName+" to a "+r.kind.TypeName(),
			"A check passes only by running. Remove the moved block: the next apply destroys the old resource and runs the check.")
	}}}
}

// privateState is the framework's, whose type cannot be named here.
type privateState interface {
	GetKey(ctx context.Context, key string) ([]byte, diag.Diagnostics)
}

func lastRunIn(ctx context.Context, private privateState) lastRun {
	encoded, _ := private.GetKey(ctx, privateKey) // It fails only for a reserved key.
	return decodeLastRun(encoded)
}
