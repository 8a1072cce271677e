package engine

import (
	"cmp"
	"os"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args/usertext"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection"
)

// Defaults is what the provider block gives every check. The zero value stands
// for a provider block that has not been seen, as during validation.
type Defaults struct {
	reportDir  string
	connection connection.Defaults
	timeout    args.Arg[time.Duration]
	interval   args.Arg[time.Duration]
	secrets    []string
}

// Connection returns what the provider block says of connections.
func (d Defaults) Connection() connection.Defaults { return d.connection }

// ReportDir returns where reports go, or "".
func (d Defaults) ReportDir() (string, error) {
	return usertext.ExpandHome(cmp.Or(d.reportDir, os.Getenv("VALIDATE_REPORT_DIR")))
}

// DefaultsFields returns the arguments of the provider block.
func DefaultsFields() []*args.Field { return args.Describe(readDefaults) }

// ReadDefaults reads the provider block.
func ReadDefaults(config args.Value) (Defaults, args.Reading) {
	defaults, reading := args.Read(config, readDefaults)
	defaults.connection.Incomplete, defaults.secrets = reading.Incomplete, reading.Secrets
	return defaults, reading
}

func readDefaults(b *args.Block) Defaults {
	return Defaults{
		connection: connection.ReadDefaults(b),
		timeout:    readTimeout(b, "Defaults to `\"5m\"`."),
		interval:   readInterval(b, "Defaults to"),
		reportDir: b.Word("report_dir", "A directory in which each run of a check writes JUnit XML, JSON and a Prometheus textfile. "+
			"Defaults to `VALIDATE_REPORT_DIR`; with neither, no reports are written.").Check(args.IsPath("It names a directory")).Value,
	}
}
