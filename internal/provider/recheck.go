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

func readRecheck(b *args.Block, doc string) args.Arg[string] {
	return b.Choice("recheck", doc+" With `on_change`, a check runs again only when its arguments change. With `on_drift`, each plan also "+
		"makes one attempt, and the check runs again if that fails. With `always`, it runs at every apply.",
		recheckOnChange, recheckOnDrift, recheckAlways)
}

const mustSayWhen = "This check does not say when it runs again, so a pass from an earlier apply could let a broken replacement " +
	`through. Add one of these:

    triggers = { id = aws_instance.web.id }  # When what it checks changes.
    recheck  = "on_drift"                    # Or "always", or "on_change".

To keep an older configuration as it was, put recheck = "on_change" in the provider block.`

// readRerun reads when a resource runs again.
func readRerun(b *args.Block, settings settings) (recheck string) {
	triggers := b.Map("triggers", "The check runs again when any of these values changes. Put the id or version of the thing that is checked "+
		"here, because `depends_on` only sets the order. Required, unless `recheck` is set here or in the provider block.")
	chosen := args.Inherit(readRecheck(b,
		"When a check that has passed runs again. Defaults to the provider's `recheck`. With neither, `triggers` is required."),
		settings.recheck)
	if settings.configured && chosen.Absent() && triggers.Known() && len(triggers.Value) == 0 {
		message := mustSayWhen
		if triggers.Given() {
			message = "triggers is empty. " + message
		}
		b.Reject(message)
	}
	return chosen.Or(recheckOnChange)
}
