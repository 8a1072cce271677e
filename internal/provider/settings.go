package provider

import (
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
)

// settings is the provider block. The zero value stands for one that has not been seen.
type settings struct {
	engine.Defaults
	configured bool
	recheck    args.Arg[string]
	progress   bool
}

func readSettings(b *args.Block) settings {
	// The engine's part comes first: a check does not wait for the others to be known.
	return settings{
		Defaults: engine.ReadDefaults(b), configured: true,
		recheck: readRecheck(b, "The default `recheck` of every resource. Without it, each resource needs `triggers` or its own `recheck`."),
		progress: b.Bool("progress", "Shows on the terminal why a check is still waiting. Nothing is shown when there is no terminal, "+
			"or when `TF_IN_AUTOMATION` is set.").Default(true).Value,
	}
}
