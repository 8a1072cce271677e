package provider

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine/gate"
)

// problemErrors returns the faults that stop a plan, each at its own line.
func problemErrors(reading args.Reading) diag.Diagnostics {
	var diags diag.Diagnostics
	for _, problem := range reading.Problems {
		if !problem.Deferred {
			diags = append(diags, diag.NewAttributeErrorDiagnostic(pathOf(problem), "Invalid configuration"+placeOf(problem), problem.Message))
		}
	}
	return diags
}

// secretErrors refuses a resource's secret arguments, for a CLI that knows no write-only ones.
func secretErrors(fields []*args.Field, block args.Value, at []args.Step) diag.Diagnostics {
	var diags diag.Diagnostics
	for _, field := range fields {
		value, inner := block.Fields[field.Name], append(slices.Clip(at), args.Step{Name: field.Name})
		switch {
		case value.State != args.Known: // An unknown value may turn out null, and is validated again.
		case field.Secret:
			diags.AddAttributeError(pathOf(args.Problem{Block: at, Argument: field.Name}),
				"Write-only arguments need Terraform or OpenTofu 1.11",
				field.Name+" is kept out of state, which this version cannot do. "+
					"Upgrade, or give SSH credentials in the provider block, a file or the agent.")
		case field.Type == args.SingleBlock:
			diags = append(diags, secretErrors(field.Fields, value, inner)...)
		case field.Type == args.BlockList:
			for i, item := range value.Items {
				diags = append(diags, secretErrors(field.Fields, item, append(slices.Clip(inner), args.Step{Index: i}))...)
			}
		}
	}
	return diags
}

// problemWarnings returns the faults that will stop the check when it runs, and what is probably not meant.
func problemWarnings(check configured) diag.Diagnostics {
	var diags diag.Diagnostics
	for _, problem := range check.reading.Problems {
		if problem.Deferred {
			diags.AddAttributeWarning(pathOf(problem), check.Label()+" will fail if it is applied", problem.Message)
		}
	}
	for _, warning := range check.reading.Warnings {
		diags.AddAttributeWarning(pathOf(warning), check.Label()+" may not do what is meant", warning.Message)
	}
	return diags
}

// placeOf names the block too, since Terraform has no line to show for a dynamic one.
func placeOf(problem args.Problem) string {
	place := ""
	for i, step := range problem.Block {
		switch {
		case i == 0:
			place = " in " + step.Name + " block"
		case step.Name != "":
			place += ", " + step.Name + " block"
		default:
			place += " " + strconv.Itoa(step.Index+1)
		}
	}
	return place
}

// pathOf always ends in an argument. Terraform shows a block's first line for one
// that the block lacks, but only the line of what encloses it for a path to a block.
func pathOf(problem args.Problem) path.Path {
	at := path.Empty()
	for _, step := range problem.Block {
		if step.Name != "" {
			at = at.AtName(step.Name)
		} else {
			at = at.AtListIndex(step.Index)
		}
	}
	return at.AtName(cmp.Or(problem.Argument, "_"))
}

// verdictDiagnostics tells Terraform of a check that did not pass, or only by waivers. on_failure
// excuses only a check that ran its course.
func verdictDiagnostics(check configured, result engine.Result) diag.Diagnostics {
	var diags diag.Diagnostics
	switch {
	case result.Passed():
		if waivers := result.Waivers(); waivers != "" {
			diags.AddWarning(result.Label+" passed, with waived failures", waivers)
		}
	case check.WarnOnly && result.Ending != gate.Interrupted && result.NotRun == "":
		diags.AddWarning(result.Summary(), result.Detail())
	default:
		diags.AddError(result.Summary(), result.Detail())
	}
	return diags
}

// forProtocol converts diagnostics that do not go through the framework.
func forProtocol(diags diag.Diagnostics) []*tfprotov6.Diagnostic {
	var converted []*tfprotov6.Diagnostic
	for _, d := range diags {
		one := &tfprotov6.Diagnostic{Severity: tfprotov6.DiagnosticSeverityError, Summary: d.Summary(), Detail: d.Detail()}
		if d.Severity() == diag.SeverityWarning {
			one.Severity = tfprotov6.DiagnosticSeverityWarning
		}
		if placed, ok := d.(diag.DiagnosticWithPath); ok {
			one.Attribute = tftypes.NewAttributePath()
			for _, step := range placed.Path().Steps() {
				switch step := step.(type) {
				case path.PathStepAttributeName:
					one.Attribute = one.Attribute.WithAttributeName(string(step))
				case path.PathStepElementKeyInt:
					one.Attribute = one.Attribute.WithElementKeyInt(int(step))
				}
			}
		}
		converted = append(converted, one)
	}
	return converted
}

// planDiagnostics returns all that a plan has to say of a configuration.
func planDiagnostics(check configured) diag.Diagnostics {
	return slices.Concat(problemErrors(check.reading), problemWarnings(check))
}
