// Package checks declares each kind of check: its arguments, and how one attempt
// judges a host. It knows nothing of Terraform.
//
// A kind is one file with one [Kind], listed in [Kinds]. Its resource, data
// source, action and reference pages are all derived from that.
package checks

import (
	"context"
	"slices"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// Kinds lists every kind of check.
var Kinds = []Kind{
	commandKind,
	databaseKind,
	dnsKind,
	grpcKind,
	hostKind,
	httpKind,
	portKind,
	suiteKind,
	tlsKind,
}

// Kind is a kind of check.
type Kind struct {
	Name string // Without the provider's prefix.
	Doc  string
	// Observed declares what the kind adds to each item of "observed". One that
	// is Secret is filled from the attempt's output of the same name, and only
	// under store_output.
	Observed []*args.Field

	// read asks for the kind's own arguments, says which hosts are checked, and
	// returns how to judge one. It does no I/O.
	read func(*setup) probe
}

// TypeName is the kind's name as users write it.
func (k Kind) TypeName() string { return "validate_" + k.Name }

// probe makes one attempt, on fresh data, and keeps nothing for the next. It is
// called for several hosts at once. It need not hide secrets or shorten texts.
type probe func(ctx context.Context, at target) verdict.Attempt

// beginner starts one run of a kind that keeps something between attempts. It
// returns the run's probe, and a function that lets go of what was kept. That is
// called once, perhaps while an attempt is still ending, and waits no longer
// than its context allows.
type beginner func(run *runner) (attempt probe, end func(context.Context))

// target is where an attempt is made.
type target struct {
	// machine is the checked host for a check that runs on it, and otherwise the
	// machine to dial from.
	machine *transport.Machine
	address transport.Address
}

// Use is the form in which a kind is offered.
type Use uint8

// The forms of a kind.
const (
	AsResource Use = iota
	AsDataSource
	AsAction
)

// Fields returns the kind's arguments.
func (k Kind) Fields(use Use) []*args.Field {
	return args.Describe(func(b *args.Block) *Check { return readCheck(b, k, use, Defaults{}) })
}

// Read reads a configuration. The check may be run only if the reading is
// complete and has no problems.
func (k Kind) Read(config args.Value, use Use, defaults Defaults) (*Check, args.Reading) {
	check, reading := args.Read(config, func(b *args.Block) *Check { return readCheck(b, k, use, defaults) })
	check.secrets = slices.Concat(reading.Secrets, defaults.secrets)
	return check, reading
}

// output declares a text that is kept only under store_output.
func output(name, doc string) *args.Field {
	return &args.Field{Name: name, Type: args.String, Secret: true, Doc: doc + " Its first 64 KiB, and only with `store_output`."}
}
