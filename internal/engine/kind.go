// Package engine reads a check's configuration and runs it. It knows no kind of
// check, and nothing of Terraform.
package engine

import (
	"context"
	"fmt"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// UserAgent is how the provider names itself to servers.
const UserAgent = "terraform-provider-validate"

// Kind is a kind of check. Its resource, ephemeral resource, data source, action and
// reference pages all follow from it.
type Kind struct {
	Name string // Without the provider's prefix.
	Doc  string
	// Observed declares what the kind reports of each host. See also [Output].
	Observed []*args.Field
	// Results declares what a check with one target reports as a whole. They are
	// filled from what its last attempt observed under the same names.
	Results []*args.Field
	// Read asks for the kind's own arguments, and describes the check. It does no I/O.
	Read func(Config) Spec
}

// TypeName is the kind's name as users write it.
func (k Kind) TypeName() string { return "validate_" + k.Name }

// Output declares a text among Observed that goes to the result output, under store_output. It is
// filled from the attempt's output of the same name.
func Output(name, doc string) *args.Field {
	return &args.Field{Name: name, Type: args.String, Secret: true, Doc: doc + " At most its first 64 KiB is kept."}
}

// Config is what a kind reads: the check's block, and the settings that bear on it.
type Config struct {
	connection.Reader
	Defaults       Defaults
	AttemptTimeout args.Arg[time.Duration]
}

// Spec describes one configured check.
type Spec struct {
	Label   string // The default.
	Targets connection.Targets
	// NewProbe is called once in a run for each target, before its first attempt. The
	// calls of one probe never overlap, so it may remember what it saw.
	NewProbe func(*Run, connection.Target) Probe
	// LongAttempts lets an attempt take the whole timeout by default, as the user's own
	// command may.
	LongAttempts bool
	Inputs       *Inputs // Nil for none.
}

// Inputs are what a check depends on outside its arguments.
type Inputs struct {
	// Argument says where they are. A change in it counts only if the digest changes too.
	Argument string
	// Digest changes if the check must run again. An error stops a plan, unless it is
	// fs.ErrNotExist: the apply may yet make what is missing.
	Digest func() (string, error)
}

// Probe makes one attempt on one target, on fresh data. It never retries, and need
// not hide secrets or shorten texts.
type Probe func(ctx context.Context, at Site) verdict.Attempt

// Site is where an attempt is made.
type Site struct {
	connection.Target
	// Machine is the target itself for a check that runs on it, and otherwise the
	// machine to dial from.
	Machine transport.Machine
}

// Survive turns a panic, such as a driver's on a malformed answer, into "could not
// tell". A crash would end every other check too, and taint none of them. The engine
// guards a probe's own goroutine, and a probe must guard those that it starts.
func Survive(examine func() verdict.Attempt) (attempt verdict.Attempt) {
	defer func() {
		if cause := recover(); cause != nil {
			attempt = verdict.Aborted("attempt", verdict.Advise("the provider could not handle what it was sent: "+verdict.Quote(fmt.Sprint(cause)),
				"If the server works with other clients, report this as a fault of the provider."))
		}
	}()
	return examine()
}
