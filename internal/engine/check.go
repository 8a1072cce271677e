package engine

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine/gate"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine/redact"
)

// Form is how a kind is offered.
type Form uint8

// The forms of a kind.
const (
	AsResource Form = iota
	AsDataSource
	AsAction
	AsEphemeral
)

// Check is a configured check.
type Check struct {
	WarnOnly    bool // on_failure = "warn"
	StoreOutput bool
	Inputs      *Inputs // Nil for none.

	kind      Kind
	label     string
	targets   connection.Targets
	newProbe  func(*Run, connection.Target) Probe
	policy    gate.Policy
	attempt   args.Arg[time.Duration] // attempt_timeout, with its default as the value.
	sensitive bool
	secrets   []string
}

// ReadCheck reads a check of a kind. It may be run only if the reading is complete
// and has no problems.
func ReadCheck(b *args.Block, kind Kind, form Form, defaults Defaults) *Check {
	sensitive := b.Bool("sensitive", "Hides all wanted and seen values in messages, logs and reports. "+
		"Set it when an argument comes from a sensitive variable, because Terraform does not tell providers which values are "+
		"sensitive.").Default(false).Value
	if sensitive {
		b.MarkSensitive()
	}
	config := Config{
		Reader: connection.NewReader(b, defaults.connection), Defaults: defaults,
		AttemptTimeout: b.Duration("attempt_timeout",
			"The time limit for one attempt, not counting SSH logins. Defaults to `\"10s\"`, or to `timeout` in a check that runs your own command."),
	}
	spec := kind.Read(config)
	check := &Check{
		Inputs: spec.Inputs, kind: kind, targets: spec.Targets, newProbe: spec.NewProbe,
		policy: readPolicy(config, spec.Targets, form), attempt: config.AttemptTimeout, sensitive: sensitive,
	}
	check.attempt.Value = config.AttemptTimeout.Or(DefaultAttemptTimeout)
	if spec.LongAttempts {
		check.attempt.Value = config.AttemptTimeout.Or(check.policy.Timeout)
	}

	label := b.Word("label", "Names the check in messages and reports. By default it is made from the kind and the target.")
	check.label = strings.Join(strings.Fields(cmp.Or(label.Value, spec.Label, kind.TypeName())), " ")
	if form == AsResource || form == AsDataSource {
		check.StoreOutput = b.Bool("store_output", "Keeps response bodies and command output in state, in the sensitive result `output`. "+
			"At most 64 KiB of each is kept.").
			Default(false).Value
	}
	if form != AsDataSource {
		check.WarnOnly = b.Choice("on_failure", "With `warn`, a failure is only a warning, and dependents go ahead. "+
			"A resource then has `passed = false`, and runs again at the next apply.", "fail", "warn").Default("fail").Value == "warn"
	}
	check.secrets = slices.Concat(b.Secrets(), defaults.secrets)
	return check
}

// Route returns the identity of the check's route: see [connection.Route].
func (c *Check) Route() string { return c.targets.Route.Identity() }

// Label returns the label with its secrets masked.
func (c *Check) Label() string { return c.safeLabel(redact.New(c.secrets...)) }

func (c *Check) safeLabel(secrets redact.Set) string { return printable(secrets.All(c.label)) }
