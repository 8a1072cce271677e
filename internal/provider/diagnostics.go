package provider

import (
	"cmp"
	"strconv"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/gate"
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

// problemWarnings returns the faults that will stop the check when it runs.
func problemWarnings(check *checks.Check, reading args.Reading) diag.Diagnostics {
	var diags diag.Diagnostics
	for _, problem := range reading.Problems {
		if problem.Deferred {
			diags.AddAttributeWarning(pathOf(problem), check.Label+" will fail if it is applied", problem.Message)
		}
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

// verdictDiagnostics tells Terraform of a check that did not pass. on_failure
// excuses only a check that ran its course.
func verdictDiagnostics(check *checks.Check, result checks.Result) diag.Diagnostics {
	var diags diag.Diagnostics
	switch {
	case result.Passed():
	case check.WarnOnly && result.Ending != gate.Interrupted && result.NotRun == "":
		diags.AddWarning(result.Summary(), result.Detail())
	default:
		diags.AddError(result.Summary(), result.Detail())
	}
	return diags
}
