package provider

import (
	"maps"
	"time"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
)

// The names of results.
const (
	idResult       = "id"
	passedResult   = "passed"
	observedResult = "observed"
	outputResult   = "output"
	reportResult   = "report"
)

// resultFields declares the results of a form.
func resultFields(kind engine.Kind, form engine.Form) []*args.Field {
	if form == engine.AsAction {
		return nil
	}
	seen, texts := splitObserved(kind)
	fields := append([]*args.Field{
		{Name: idResult, Type: args.String, Doc: "Identifies the check's reports. A resource gets a new one for each run."},
		{Name: passedResult, Type: args.Bool, Doc: "Whether the check passed."},
		{Name: "checked_at", Type: args.String, Doc: "When the run ended, in RFC 3339 form."},
		{
			Name: observedResult, Type: args.BlockList, Doc: "What the last attempt saw on each host, in order. What it did not see is null.",
			Fields: append([]*args.Field{
				{Name: "host", Type: args.String, Doc: "The host, as it was given."},
				{Name: passedResult, Type: args.Bool, Doc: "Whether this host passed."},
				{Name: "attempts", Type: args.Number, Doc: "How many attempts were made on it."},
			}, seen...),
		},
	}, kind.Results...)
	if len(texts) > 0 && form != engine.AsEphemeral {
		// The list is sensitive as a whole. Terraform's work grows with the square of the sensitive paths in one.
		fields = append(fields, &args.Field{
			Name: outputResult, Type: args.BlockList, Secret: true, Fields: texts,
			Doc: "The texts that each host returned, in the order of `observed`. It is null unless `store_output` is set.",
		})
	}
	if form == engine.AsDataSource {
		fields = append(fields, &args.Field{
			Name: reportResult, Type: args.String,
			Doc: "How the check went, for an `error_message`. It quotes bodies and output only with `store_output`.",
		})
	}
	return fields
}

// splitObserved parts what goes to observed from the stored texts, which go to output.
func splitObserved(kind engine.Kind) (seen, texts []*args.Field) {
	for _, field := range kind.Observed {
		if field.Secret {
			texts = append(texts, &args.Field{Name: field.Name, Type: field.Type, Doc: field.Doc})
		} else {
			seen = append(seen, field)
		}
	}
	return seen, texts
}

// resultValues may hold more than a form declares, and each list's items more than it does.
func (o *offer) resultValues(id string, check configured, result engine.Result) map[string]args.Value {
	hosts := make([]args.Value, len(result.Hosts))
	for i, host := range result.Hosts {
		fields := map[string]args.Value{
			"host": args.StringValue(host.Name), passedResult: args.BoolValue(host.Passed), "attempts": args.IntValue(host.Attempts),
		}
		maps.Copy(fields, host.Latest.Observed)
		hosts[i] = args.ObjectValue(fields)
	}
	values := map[string]args.Value{
		idResult:       args.StringValue(id),
		passedResult:   args.BoolValue(result.Passed()),
		"checked_at":   args.StringValue(result.Started.Add(result.Elapsed).UTC().Format(time.RFC3339)),
		observedResult: args.ListValue(hosts),
		outputResult:   {},
	}
	if check.StoreOutput {
		values[outputResult] = values[observedResult]
	}
	for _, field := range o.kind.Results {
		if values[field.Name] = (args.Value{}); len(hosts) == 1 {
			values[field.Name] = hosts[0].Fields[field.Name]
		}
	}
	return values
}

// plannedResults are those of a run that is yet to be made.
func (o *offer) plannedResults(arguments args.Value) map[string]args.Value {
	values := map[string]args.Value{}
	for name := range o.body().results {
		values[name] = args.Value{State: args.Unknown}
	}
	if stores := arguments.Fields["store_output"]; stores.State != args.Unknown && !stores.Equal(args.BoolValue(true)) {
		values[outputResult] = args.Value{}
	}
	return values
}

// stored returns a configuration without its secrets, and with results.
func (o *offer) stored(config tftypes.Value, results map[string]args.Value) tftypes.Value {
	return withValues(storable(o.fields(), config), results)
}
