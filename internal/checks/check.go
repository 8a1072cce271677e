package checks

import (
	"cmp"
	"strings"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine/gate"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
)

// The values of recheck.
const (
	RecheckOnChange = "on_change"
	RecheckOnDrift  = "on_drift"
	RecheckAlways   = "always"
)

// Check is a configured check.
type Check struct {
	Label       string
	Recheck     string
	WarnOnly    bool // on_failure = "warn"
	StoreOutput bool
	// Inputs, if set, returns a digest of what the check depends on outside its
	// arguments. A change in it runs the check again. An error stops a plan,
	// unless it is fs.ErrNotExist: the apply may yet make what is missing.
	Inputs func() (string, error)
	// InputsAt names the argument that says where the inputs are. A change in it
	// counts only if the digest changes too.
	InputsAt string

	kind      Kind
	probe     probe
	begin     beginner // In place of probe, for a kind that keeps something between attempts.
	hosts     []host
	bastions  transport.Route
	login     *transport.Hop // To each host, for a check that runs on it. It lacks the address.
	policy    gate.Policy
	attempt   args.Arg[time.Duration] // attempt_timeout, with its default as the value.
	sensitive bool
	secrets   []string
}

// HostCount returns how many different hosts are known to be checked.
func (c *Check) HostCount() int { return len(c.hosts) }

// setup is what a kind's read function works with.
type setup struct {
	*args.Block
	check    *Check
	defaults Defaults
	use      Use

	direct         args.Arg[bool]
	ownBastions    args.Arg[[]sshSettings]
	hostsKnown     bool
	attemptTimeout args.Arg[time.Duration]

	// A kind sets these.
	label       string // The default.
	onHost      bool   // Attempts cost the host something, so they are spaced more widely.
	runsCommand bool   // The user's own command runs, and may take the whole timeout.
	way         *way   // If set, the ssh and bastion blocks lead to targets too, and runOnHosts fills it.
}

func readCheck(b *args.Block, kind Kind, use Use, defaults Defaults) *Check {
	check := &Check{kind: kind}
	s := &setup{Block: b, check: check, defaults: defaults, use: use}
	s.readRoute()
	s.attemptTimeout = b.Duration("attempt_timeout", "For one attempt, once its SSH connections stand. Defaults to `\"10s\"`, or to `timeout` where your own command runs.")
	check.probe = kind.read(s)
	s.readPolicy()

	label := b.Word("label", "Names the check in messages and reports. By default it is made from the kind and the target.")
	check.Label = strings.Join(strings.Fields(cmp.Or(label.Value, s.label, kind.TypeName())), " ")
	check.sensitive = b.Bool("sensitive", "Withholds every wanted and seen value from messages, logs and reports. "+
		"Set it if one comes from a sensitive variable: Terraform does not tell a provider that.").Default(false).Value
	if use != AsAction {
		check.StoreOutput = b.Bool("store_output", "Keeps bodies and command output in state, 64 KiB of each at most, marked sensitive.").Default(false).Value
	}
	if use != AsDataSource {
		check.WarnOnly = b.Choice("on_failure", "With `warn`, a failure is a warning and dependents go on; a resource then has `passed = false`, and runs again at the next apply.",
			"fail", "warn").Default("fail").Value == "warn"
	}
	if use == AsResource {
		b.Map("triggers", "Any change to these runs the check again. Put here the id or version of the thing checked: `depends_on` only orders.")
		check.Recheck = b.Choice("recheck", "When a check that has passed runs again: when its arguments change; also when the one attempt that each plan makes does not pass; or at every apply.",
			RecheckOnChange, RecheckOnDrift, RecheckAlways).Default(RecheckOnChange).Value
	}
	return check
}
