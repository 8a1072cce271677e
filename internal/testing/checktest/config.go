package checktest

import (
	"fmt"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

// Setting writes an argument whose value is a text.
func Setting(name, value string) string { return name + " = " + Quote(value) }

// HostKeys writes the host_keys argument.
func HostKeys(keys ...string) string { return "host_keys = " + QuoteAll(keys...) }

// AnyHostKey is a line of an ssh block.
const AnyHostKey = "trust_on_first_use = true"

// OnHost returns the arguments that run a check on a server.
func OnHost(login lab.Login) string {
	return fmt.Sprintf("host = %q\n%s\n", login.Host, login.SSHBlock())
}

// ForEachWayToRun calls test with the arguments for this machine, OpenSSH and Dropbear.
func ForEachWayToRun(t *testing.T, test func(t *testing.T, where string)) {
	t.Helper()
	t.Parallel()
	for name, where := range map[string]func(*testing.T) string{
		"local":    func(*testing.T) string { return "local = true\n" },
		"OpenSSH":  func(t *testing.T) string { t.Helper(); return OnHost(lab.Workstation(t).StartSSHD().Login) },
		"Dropbear": func(t *testing.T) string { t.Helper(); return OnHost(lab.NewMachine(t).StartDropbear().Login) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, where(t))
		})
	}
}
