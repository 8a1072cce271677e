package provider

import (
	"context"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine/report"
)

// form is a kind of check as a resource, a data source or an action. It holds
// what the three have in common.
type form struct {
	provider *validateProvider
	kind     engine.Kind
	use      engine.Form
	fields   func() []*args.Field
	ids      *idBook
}

func newForm(p *validateProvider, kind engine.Kind, use engine.Form) form {
	f := form{provider: p, kind: kind, use: use, ids: new(idBook)}
	f.fields = sync.OnceValue(func() []*args.Field { return args.Describe(f.reader(engine.Defaults{})) })
	return f
}

// configured is a check, with the arguments that only Terraform gives a meaning.
type configured struct {
	*engine.Check
	recheck string
}

func (f form) reader(defaults engine.Defaults) func(*args.Block) configured {
	return func(b *args.Block) configured {
		check := configured{Check: engine.ReadCheck(b, f.kind, f.use, defaults)}
		if f.use == engine.AsResource {
			check.recheck = readRecheck(b)
		}
		return check
	}
}

// validate finds the faults that show without the provider block.
func (f form) validate(config tftypes.Value) diag.Diagnostics {
	_, reading := args.Read(decode(config), f.reader(engine.Defaults{}))
	return problemErrors(reading)
}

func (f form) read(config args.Value) (configured, args.Reading) {
	return args.Read(config, f.reader(f.provider.defaults))
}

// run runs a check if its reading allows that, and writes its reports under id.
// The diagnostics say nothing of the verdict.
func (f form) run(ctx context.Context, id string, check configured, reading args.Reading, options engine.Options) (engine.Result, diag.Diagnostics) {
	options.Pool, options.ListHolding = f.provider.pool, f.provider.reportDir != ""
	if options.Progress == nil {
		options.Progress = func(host, summary string) { tflog.Info(ctx, host+": "+summary) }
	}
	var result engine.Result
	switch {
	case len(reading.Problems) > 0:
		result = check.NotRun(reading.Problems[0].Message)
	case reading.Incomplete:
		return check.NotRun(providerUnknown), nil
	default:
		result = check.Run(ctx, options)
	}

	var diags diag.Diagnostics
	if f.provider.reportDir != "" {
		if err := report.Write(f.provider.reportDir, id, result.Run); err != nil {
			diags.AddWarning("Could not write the report of "+result.Label, err.Error()+". The check's verdict stands.")
		}
	}
	return result, diags
}

const providerUnknown = "The provider's configuration is not known until apply, so nothing was sent."
