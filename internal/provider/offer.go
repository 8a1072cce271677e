package provider

import (
	"context"
	"slices"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine/report"
)

// offer is a kind of check in one of its forms. It holds what the forms have in common.
type offer struct {
	provider *validateProvider
	kind     engine.Kind
	form     engine.Form
	ids      *idBook

	// These are worked out when first needed, since most runs use few kinds.
	fields     func() []*args.Field
	body       func() body
	objectType func() tftypes.Type
}

func newOffer(p *validateProvider, kind engine.Kind, form engine.Form) *offer {
	o := &offer{provider: p, kind: kind, form: form, ids: new(idBook)}
	o.fields = sync.OnceValue(func() []*args.Field { return args.Describe(o.reader(settings{})) })
	o.body = sync.OnceValue(func() body { return newBody(o.fields(), secretPolicies[form]).addResults(resultFields(kind, form)) })
	o.objectType = sync.OnceValue(func() tftypes.Type {
		return schema.Schema{Attributes: o.body().attributes, Blocks: o.body().blocks}.Type().TerraformType(context.Background())
	})
	return o
}

var secretPolicies = [...]secretPolicy{
	engine.AsResource: secretsWriteOnly, engine.AsEphemeral: secretsSensitive,
	engine.AsDataSource: secretsSensitive, engine.AsAction: secretsOmitted,
}

// configured is a check, with the arguments that only Terraform gives a meaning.
type configured struct {
	*engine.Check
	reading args.Reading
	recheck string // Of a resource.
	when    bool   // Of an ephemeral resource.
}

func (o *offer) reader(settings settings) func(*args.Block) configured {
	return func(b *args.Block) configured {
		check := configured{Check: engine.ReadCheck(b, o.kind, o.form, settings.Defaults)}
		if o.form == engine.AsResource {
			check.recheck = readRerun(b, settings)
		}
		if o.form == engine.AsEphemeral {
			check.when = readWhen(b)
		}
		return check
	}
}

// arguments leaves out the results, which some versions of Terraform hand back under ignore_changes.
func (o *offer) arguments(config tftypes.Value) args.Value {
	arguments := decode(config)
	for name := range o.body().results {
		delete(arguments.Fields, name)
	}
	return arguments
}

// validate finds the faults that show without the provider block.
func (o *offer) validate(config tftypes.Value) diag.Diagnostics {
	_, reading := args.Read(o.arguments(config), o.reader(settings{}))
	return problemErrors(reading)
}

func (o *offer) read(arguments args.Value) configured {
	check, reading := args.Read(arguments, o.reader(o.provider.settings))
	if o.form == engine.AsEphemeral || o.form == engine.AsAction {
		reading.Warnings = slices.DeleteFunc(reading.Warnings, func(warning args.Problem) bool { return warning.IfStored })
	}
	check.reading = reading
	return check
}

// run runs a check if its reading allows that, says why it waits, and writes its
// reports. The diagnostics say nothing of the verdict.
func (o *offer) run(ctx context.Context, record report.Record, check configured, options engine.Options) (engine.Result, diag.Diagnostics) {
	var reports *report.Directory
	if o.provider.reportDir != "" {
		reports = o.provider.reports(o.provider.reportDir)
	}
	progress := &progress{terminal: o.provider.terminal, reports: reports, record: record}
	if options.Watch != nil { // The caller has a way of its own to show it.
		progress.terminal = nil
	}
	alsoWatch := options.Watch
	options.Pool, options.ListHolding, options.Watch = o.provider.pool, reports != nil, func(run report.Run) {
		if progress.watch(run); alsoWatch != nil {
			alsoWatch(run)
		}
	}

	var result engine.Result
	switch {
	case len(check.reading.Problems) > 0:
		result = check.NotRun(check.reading.Problems[0].Message)
	case check.reading.Incomplete:
		return check.NotRun(providerUnknown), nil
	default:
		result = check.Run(ctx, options)
	}
	var diags diag.Diagnostics
	if reports != nil {
		if err := reports.Write(record, result.Run); err != nil {
			diags.AddWarning("Could not write the report of "+result.Label, err.Error()+". The check's verdict stands.")
		}
	}
	return result, diags
}

const providerUnknown = "The provider's configuration is not known until apply, so nothing was sent."
