package provider

import (
	"maps"
	"slices"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks"
)

// resultFields declares the results that resources and data sources share.
func resultFields(kind checks.Kind) []*args.Field {
	return []*args.Field{
		{Name: "id", Type: args.String, Doc: "Identifies the check's reports. A resource gets a new one for each run."},
		{Name: "passed", Type: args.Bool, Doc: "Whether the check passed."},
		{Name: "checked_at", Type: args.String, Doc: "When the run ended, in RFC 3339 form."},
		{
			Name: "observed", Type: args.BlockList, Doc: "What the last attempt saw on each host, in order. What it did not see is null.",
			Fields: slices.Concat([]*args.Field{
				{Name: "host", Type: args.String, Doc: "The host, as it was given."},
				{Name: "passed", Type: args.Bool, Doc: "Whether this host passed."},
				{Name: "attempts", Type: args.Number, Doc: "How many attempts were made on it."},
			}, kind.Observed),
		},
	}
}

func resultValues(id string, result checks.Result) map[string]args.Value {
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

func unknownResults(kind checks.Kind) map[string]args.Value {
	values := map[string]args.Value{}
	for _, field := range resultFields(kind) {
		values[field.Name] = args.Value{State: args.Unknown}
	}
	return values
}
