package provider

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
)

// checkResource is the lifecycle of every kind. A check runs again by being replaced,
// since Terraform taints a failed create. The one exception is in keepsItsKeys.
type checkResource struct{ *offer }

// change is what a plan decided.
type change struct {
	planned tftypes.Value
	replace []string // The attributes that force a replacement.
}

func (r checkResource) plan(ctx context.Context, config, prior tftypes.Value, last lastRun) (change, diag.Diagnostics) {
	arguments := r.arguments(config)
	check := r.read(arguments)
	var rerun change
	diags := planDiagnostics(check)
	if !prior.IsNull() && !diags.HasError() {
		rerun.replace = r.changedArguments(arguments, r.arguments(prior), check.Inputs)
		// A path forces replacement only if its value changes, as id's does.
		switch {
		case len(rerun.replace) > 0 && !check.reading.Incomplete:
		case len(rerun.replace) > 0 || inputsChanged(check, last):
			rerun.replace = append(rerun.replace, idResult)
		case r.stillStands(ctx, check, arguments, prior, last, &diags):
			return change{planned: prior}, diags
		case !keepsItsKeys(check, last):
			rerun.replace = []string{idResult}
		}
	}
	rerun.planned = r.stored(config, r.plannedResults(arguments))
	return rerun, append(diags, inputErrors(check)...)
}

func (r checkResource) changedArguments(now, before args.Value, inputs *engine.Inputs) (changed []string) {
	now, before = args.WithoutSecrets(r.fields(), now), args.WithoutSecrets(r.fields(), before)
	for _, field := range r.fields() {
		if (inputs == nil || field.Name != inputs.Argument) && !now.Fields[field.Name].Equal(before.Fields[field.Name]) {
			changed = append(changed, field.Name)
		}
	}
	return changed
}

func inputsChanged(check configured, last lastRun) bool {
	if check.Inputs == nil {
		return false
	}
	digest, err := check.Inputs.Digest()
	return err != nil || digest != last.Inputs
}

// keepsItsKeys reports whether an unchanged check runs again as an update. A replacement
// gets no private state, so drift would have it trust whatever host key answers then.
// A failed update is not tainted, but its passed = false runs it again all the same.
func keepsItsKeys(check configured, last lastRun) bool {
	return check.recheck == recheckOnDrift && len(last.FirstKeys) > 0
}

// stillStands reports whether the last run of an unchanged check is still good.
func (r checkResource) stillStands(
	ctx context.Context, check configured, arguments args.Value, prior tftypes.Value, last lastRun, diags *diag.Diagnostics,
) bool {
	id := idOf(prior)
	_, refreshed := r.provider.refreshed.LoadAndDelete(id)
	notChecked := func(why string) bool {
		diags.AddWarning(check.Label()+" was not checked for drift", why)
		return true
	}
	switch missing := missingSecrets(r.fields(), arguments, last); {
	case !decode(attributes(prior)[passedResult]).Equal(args.BoolValue(true)) || check.recheck == recheckAlways:
		return false
	case check.recheck != recheckOnDrift:
		return true
	case !refreshed:
		// An apply plans each change again, and that looks like a plan under -refresh=false.
		// To let the check stand here would drop an update that drift had called for.
		return !keepsItsKeys(check, last)
	case check.reading.Incomplete:
		return notChecked("The provider's configuration, or a secret argument, is not known until apply, so nothing was sent.")
	case len(missing) > 0:
		return notChecked("Its last run had " + strings.Join(missing, " and ") + ", which Terraform did not pass now, so nothing was sent. " +
			"That happens under ignore_changes: list other arguments there, in place of all. If you removed the argument, apply once with -replace.")
	}
	// This is not done at refresh, which is never given write-only arguments.
	check.Check = check.ForDrift()
	result, warnings := r.run(ctx, r.recordOf(id), check, engine.Options{FirstKeys: last.FirstKeys, NoNewKeys: true})
	diags.Append(warnings...)
	if !result.Passed() {
		diags.AddWarning(result.Label+" no longer passes, and will run again", result.Detail())
	}
	return result.Passed()
}

func missingSecrets(fields []*args.Field, arguments args.Value, last lastRun) []string {
	set := args.SetSecrets(fields, arguments)
	return slices.DeleteFunc(slices.Clone(last.Secrets), func(name string) bool { return slices.Contains(set, name) })
}

// apply runs the check, for a create or an update. It has a state to save whatever the verdict.
// With an error and no state, Terraform would not taint, and under create_before_destroy would
// keep the old pass.
func (r checkResource) apply(
	ctx context.Context, config, planned, prior tftypes.Value, last lastRun,
) (tftypes.Value, lastRun, diag.Diagnostics) {
	arguments := r.arguments(config)
	if !prior.IsNull() { // Under ignore_changes, the plan kept arguments that the configuration no longer has.
		config, arguments = planned, args.WithSecretsOf(r.fields(), r.arguments(planned), arguments)
	}
	check := r.read(arguments)
	next := lastRun{ReportDir: r.provider.reportDir, Secrets: args.SetSecrets(r.fields(), arguments), FirstKeys: map[string]string{}}
	if check.Inputs != nil && len(check.reading.Problems) == 0 {
		next.Inputs, _ = check.Inputs.Digest() // What is wrong with them fails the run.
	}
	var diags diag.Diagnostics
	if !prior.IsNull() {
		diags = r.destroy(prior, last)
		maps.Copy(next.FirstKeys, last.FirstKeys)
	}
	record := r.newRecord(check)
	result, warnings := r.run(ctx, record, check, engine.Options{FirstKeys: maps.Clone(next.FirstKeys)})
	maps.Copy(next.FirstKeys, result.FirstKeys)
	return r.stored(config, r.resultValues(record.ID, check, result)), next, slices.Concat(diags, warnings, verdictDiagnostics(check, result))
}

// refresh sends nothing: a check records what was true when it ran.
func (r checkResource) refresh(state tftypes.Value) { r.provider.refreshed.Store(idOf(state), true) }

func (r checkResource) destroy(state tftypes.Value, last lastRun) (diags diag.Diagnostics) {
	for _, dir := range slices.Compact([]string{r.provider.reportDir, last.ReportDir}) {
		if dir == "" {
			continue
		}
		if err := r.provider.reports(dir).Retire(r.recordOf(idOf(state))); err != nil {
			diags.AddWarning("Could not remove the metrics of check "+idOf(state), err.Error())
		}
	}
	return diags
}

func idOf(state tftypes.Value) string { return scalarText(attributes(state)[idResult]) }
