package provider

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
)

// resultFields declares the results that resources and data sources share.
func resultFields(kind engine.Kind) []*args.Field {
	observedDoc := "What the last attempt saw on each host, in order. What it did not see is null."
	if hasSensitiveResults(kind) {
		observedDoc += " Terraform takes a whole item as sensitive, so in an `output` name the attribute, as in `observed[*].attempts`."
	}
	return []*args.Field{
		{Name: "id", Type: args.String, Doc: "Identifies the check's reports. A resource gets a new one for each run."},
		{Name: "passed", Type: args.Bool, Doc: "Whether the check passed."},
		{Name: "checked_at", Type: args.String, Doc: "When the run ended, in RFC 3339 form."},
		{
			Name: "observed", Type: args.BlockList, Doc: observedDoc,
			Fields: slices.Concat([]*args.Field{
				{Name: "host", Type: args.String, Doc: "The host, as it was given."},
				{Name: "passed", Type: args.Bool, Doc: "Whether this host passed."},
				{Name: "attempts", Type: args.Number, Doc: "How many attempts were made on it."},
			}, kind.Observed),
		},
	}
}

func hasSensitiveResults(kind engine.Kind) bool {
	return slices.ContainsFunc(kind.Observed, func(f *args.Field) bool { return f.Secret })
}

// slowFleet is the size from which each plan takes Terraform several seconds. It
// compares every value in "observed" with the path of every sensitive one, null or not.
const slowFleet = 500

func fleetWarnings(kind engine.Kind, check configured) (diags diag.Diagnostics) {
	if check.HostCount() > slowFleet && hasSensitiveResults(kind) {
		diags.AddAttributeWarning(path.Root("hosts"), check.Label+" will make later plans slow",
			fmt.Sprintf("Terraform's work on a check's results grows with the square of its hosts, and this has %d. "+
				"Split them among several checks, with chunklist, as the Performance guide shows.", check.HostCount()))
	}
	return diags
}

func resultValues(id string, result engine.Result) map[string]args.Value {
	observed := make([]args.Value, len(result.Hosts))
	for i, host := range result.Hosts {
		fields := map[string]args.Value{
			"host": args.StringValue(result.HostNames[i]), "passed": args.BoolValue(host.Passed), "attempts": args.IntValue(host.Attempts),
		}
		maps.Copy(fields, host.Latest.Observed)
		observed[i] = args.ObjectValue(fields)
	}
	return map[string]args.Value{
		"id":         args.StringValue(id),
		"passed":     args.BoolValue(result.Passed()),
		"checked_at": args.StringValue(result.Started.Add(result.Elapsed).UTC().Format(time.RFC3339)),
		"observed":   args.ListValue(observed),
	}
}

func unknownResults(kind engine.Kind) map[string]args.Value {
	values := map[string]args.Value{}
	for _, field := range resultFields(kind) {
		values[field.Name] = args.Value{State: args.Unknown}
	}
	return values
}
