package engine

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine/gate"
)

// Form is how a kind is offered.
type Form uint8

// The forms of a kind.
const (
	AsResource Form = iota
	AsDataSource
	AsAction
)

// Check is a configured check.
type Check struct {
	Label       string
	WarnOnly    bool // on_failure = "warn"
	StoreOutput bool
	Inputs      *Inputs // Nil for none.

	kind      Kind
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
	sensitive := b.Bool("sensitive", "Withholds every wanted and seen value from messages, logs and reports. "+
		"Set it if one comes from a sensitive variable: Terraform does not tell a provider that.").Default(false).Value
	if sensitive {
		b.MarkSensitive()
	}
	config := Config{
		Reader: connection.NewReader(b, defaults.connection), Defaults: defaults,
		AttemptTimeout: b.Duration("attempt_timeout",
			"For one attempt, once its SSH connections stand. Defaults to `\"10s\"`, or to `timeout` where your own command runs."),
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
	check.Label = strings.Join(strings.Fields(cmp.Or(label.Value, spec.Label, kind.TypeName())), " ")
	if form != AsAction {
		check.StoreOutput = b.Bool("store_output", "Keeps bodies and command output in state, 64 KiB of each at most, marked sensitive.").
			Default(false).Value
	}
	if form != AsDataSource {
		check.WarnOnly = b.Choice("on_failure", "With `warn`, a failure is a warning and dependents go on; "+
			"a resource then has `passed = false`, and runs again at the next apply.", "fail", "warn").Default("fail").Value == "warn"
	}
	check.secrets = slices.Concat(b.Secrets(), defaults.secrets)
	return check
}

// HostCount returns how many different hosts are known to be checked.
func (c *Check) HostCount() int { return len(c.targets.List) }

// Route returns the identity of the check's route: see [connection.Route].
func (c *Check) Route() string { return c.targets.Route.Identity() }
