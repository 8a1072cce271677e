package provider

import (
	"context"
	"slices"
	"sync"

	"github.com/google/uuid"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine/report"
)

// checkResource is the lifecycle of every kind. A check is only ever created:
// Terraform taints a failed create, but never a failed update.
type checkResource struct {
	form
	objectType func() tftypes.Type

	resource.Resource // Nil: the framework is asked only for the schema. See [server].
}

func newCheckResource(f form) checkResource {
	r := checkResource{form: f}
	r.objectType = sync.OnceValue(func() tftypes.Type { return r.schema().Type().TerraformType(context.Background()) })
	return r
}

func (r checkResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = r.kind.TypeName()
}

func (r checkResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = r.schema()
}

func (r checkResource) schema() schema.Schema {
	body := newBody(r.fields(), secretsWriteOnly).addResults(resultFields(r.kind))
	return schema.Schema{
		MarkdownDescription: r.kind.Doc + " It runs during apply, and its dependents start only once it has passed.",
		Attributes:          body.attributes,
		Blocks:              body.blocks,
	}
}

// plan decides whether the check runs again, and names the arguments that make
// it. With none, a check that has state stands.
func (r checkResource) plan(ctx context.Context, config, state args.Value, last memo) (replace []*tftypes.AttributePath, diags diag.Diagnostics) {
	check, reading := r.read(config)
	if diags = slices.Concat(problemErrors(reading), problemWarnings(check, reading)); diags.HasError() {
		return nil, diags
	}
	if state.State != args.Null {
		replace = r.changedArguments(config, state, check.Inputs)
		if len(replace) == 0 && r.stillStands(ctx, check, reading, state, last, &diags) {
			return nil, diags
		}
		// A path forces replacement only if its value changes, as id's does.
		if len(replace) == 0 || reading.Incomplete {
			replace = append(replace, attributePath("id"))
		}
	}
	return replace, slices.Concat(diags, inputErrors(check), fleetWarnings(r.kind, check))
}

func (r checkResource) changedArguments(config, state args.Value, inputs *engine.Inputs) []*tftypes.AttributePath {
	var changed []*tftypes.AttributePath
	config, state = args.WithoutSecrets(r.fields(), config), args.WithoutSecrets(r.fields(), state)
	for _, field := range r.fields() {
		if (inputs == nil || field.Name != inputs.Argument) && !config.Fields[field.Name].Equal(state.Fields[field.Name]) {
			changed = append(changed, attributePath(field.Name))
		}
	}
	return changed
}

// stillStands reports whether the last run of an unchanged check is still good.
func (r checkResource) stillStands(ctx context.Context, check configured, reading args.Reading, state args.Value, last memo, diags *diag.Diagnostics) bool {
	if !state.Fields["passed"].Equal(args.BoolValue(true)) || check.recheck == recheckAlways {
		return false
	}
	if check.Inputs != nil {
		if digest, err := check.Inputs.Digest(); err != nil || digest != last.Inputs {
			return false
		}
	}
	id := state.Fields["id"].Text
	if _, refreshed := r.provider.refreshed.LoadAndDelete(id); !refreshed || check.recheck != recheckOnDrift {
		return true
	}
	if reading.Incomplete {
		diags.AddWarning(check.Label+" was not checked for drift", "The provider's configuration, or a secret argument, is not known until apply, so nothing was sent.")
		return true
	}
	// This is not done at refresh, which is never given write-only arguments.
	result, warnings := r.run(ctx, id, configured{Check: check.ForDrift()}, reading, engine.Options{FirstKeys: last.FirstKeys})
	diags.Append(warnings...)
	if !result.Passed() {
		diags.AddWarning(result.Label+" no longer passes, and will run again", result.Detail())
	}
	return result.Passed()
}

// create has results to save whatever the verdict. With an error and no state,
// Terraform would not taint, and under create_before_destroy would keep the old pass.
func (r checkResource) create(ctx context.Context, config args.Value) (map[string]args.Value, memo, diag.Diagnostics) {
	check, reading := r.read(config)
	id, note := uuid.NewString(), memo{ReportDir: r.provider.reportDir}
	if check.Inputs != nil && len(reading.Problems) == 0 {
		note.Inputs, _ = check.Inputs.Digest() // What is wrong with them fails the run.
	}
	result, warnings := r.run(ctx, id, check, reading, engine.Options{})
	note.FirstKeys = result.FirstKeys
	return resultValues(id, result), note, append(warnings, verdictDiagnostics(check, result)...)
}

// refresh sends nothing: a check records what was true when it ran.
func (r checkResource) refresh(id string) { r.provider.refreshed.Store(id, true) }

func (r checkResource) destroy(id string, last memo) (diags diag.Diagnostics) {
	for _, dir := range slices.Compact([]string{r.provider.reportDir, last.ReportDir}) {
		if dir == "" {
			continue
		}
		if err := report.Remove(dir, r.kind.TypeName(), id); err != nil {
			diags.AddWarning("Could not remove the report of check "+id, err.Error())
		}
	}
	return diags
}
