package provider

import (
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
)

// The values of recheck.
const (
	recheckOnChange = "on_change"
	recheckOnDrift  = "on_drift"
	recheckAlways   = "always"
)

func readRecheck(b *args.Block) string {
	b.Map("triggers", "Any change to these runs the check again. Put here the id or version of the thing checked: `depends_on` only orders.")
	return b.Choice("recheck", "When a check that has passed runs again: when its arguments change; "+
		"also when the one attempt that each plan makes does not pass; or at every apply.",
		recheckOnChange, recheckOnDrift, recheckAlways).Default(recheckOnChange).Value
}
