package engine

import (
	"cmp"
	"os"
	"strings"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args/usertext"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection"
)

// Defaults is what the provider block gives every check. The zero value stands
// for a provider block that has not been seen, as during validation.
type Defaults struct {
	connection connection.Defaults
	reportDir  string
	timeout    args.Arg[time.Duration]
	interval   args.Arg[time.Duration]
	maxTimeout time.Duration // Zero for none.
	secrets    []string
}

// ReadDefaults reads the provider block, but for what only Terraform gives a meaning.
func ReadDefaults(b *args.Block) Defaults {
	defaults := Defaults{
		connection: connection.ReadDefaults(b),
		timeout:    readTimeout(b, "Defaults to `\"5m\"`. The environment variable `VALIDATE_TIMEOUT` shortens every check's timeout."),
		interval:   readInterval(b, "Defaults to"),
		reportDir: b.Word("report_dir", "A directory in which each run of a check writes JUnit XML, JSON and a Prometheus textfile. "+
			"Defaults to the environment variable `VALIDATE_REPORT_DIR`. With neither, no reports are written.").
			Check(args.IsPath("It names a directory")).Value,
	}
	defaults.connection.Incomplete, defaults.secrets = b.Incomplete(), b.Secrets()
	if text := strings.TrimSpace(os.Getenv("VALIDATE_TIMEOUT")); text != "" {
		var err error
		if defaults.maxTimeout, err = args.ParseDuration(text); err != nil {
			b.Reject("The environment variable VALIDATE_TIMEOUT " + err.Error() + ".")
		}
	}
	return defaults
}

// Connection returns what the provider block says of connections.
func (d Defaults) Connection() connection.Defaults { return d.connection }

// ReportDir returns where reports go, or "".
func (d Defaults) ReportDir() (string, error) {
	return usertext.ExpandHome(cmp.Or(d.reportDir, os.Getenv("VALIDATE_REPORT_DIR")))
}
