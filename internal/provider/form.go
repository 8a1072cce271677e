package provider

import (
	"context"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine/report"
)

// form is a kind of check as a resource, a data source or an action. It holds
// what the three have in common.
type form struct {
	provider *validateProvider
	kind     checks.Kind
	use      checks.Use
	fields   func() []*args.Field
	ids      *idBook
}

func newForm(p *validateProvider, kind checks.Kind, use checks.Use) form {
	return form{provider: p, kind: kind, use: use, fields: sync.OnceValue(func() []*args.Field { return kind.Fields(use) }), ids: new(idBook)}
}

// validate finds the faults that show without the provider block.
func (f form) validate(config tftypes.Value) diag.Diagnostics {
	_, reading := f.kind.Read(decode(config), f.use, checks.Defaults{})
	return problemErrors(reading)
}

func (f form) read(config args.Value) (*checks.Check, args.Reading) {
	return f.kind.Read(config, f.use, f.provider.defaults)
}

// run runs a check if its reading allows that, and writes its reports under id.
// The diagnostics say nothing of the verdict.
func (f form) run(ctx context.Context, id string, check *checks.Check, reading args.Reading, options checks.Options) (checks.Result, diag.Diagnostics) {
	options.Pool, options.ListHolding = f.provider.pool, f.provider.reportDir != ""
	if options.Progress == nil {
		options.Progress = func(host, summary string) { tflog.Info(ctx, host+": "+summary) }
	}
	var result checks.Result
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
