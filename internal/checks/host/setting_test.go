package host_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

func TestSettingsInFiles(t *testing.T) {
	t.Parallel()
	lab.Need(t, "/proc/self/exe")
	path := filepath.Join(t.TempDir(), "app.yaml")
	text := "days: 90\nratio: 0.50\nversion: '1.10'\nmask: 027\nsize: 10M\ndb:\n  password: NeverToBeSeen\n  api_token: 73519046\n"
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	setting := func(key, rest string) string {
		return fmt.Sprintf(`setting { path = %q; format = "YAML"; key = %q; %s }`, path, key, rest)
	}
	a := localAuditor(t)
	a.holds(setting("days", `equals = 90; one_of = [60, 90]; min = 90; max = 90; matches = ["^9"]; not_matches = ["^0"]`),
		setting("ratio", "equals = 0.5"), setting("mask", `equals = "027"; min = 20`), setting("password", `section = "db"`),
		setting("none", "exists = false"), setting("none", "equals = 1; if_present = true"))
	a.fails(setting("days", "max = 89; min = 1"), "want at most 89 got 90 on line 1")
	a.fails(setting("days", "exists = false"), "want not set")
	a.fails(setting("none", "max = 1"), "want set got not set")
	a.fails(setting("version", "equals = 1.1"))
	a.fails(setting("mask", "equals = 27"))
	a.fails(setting("size", "max = 100"), "a number of at most 100")
	a.cannotTell(setting("mask", "min = 25"), "octal")
	a.check(setting("db.password", `equals = "WantedUnseen"; one_of = ["WantedUnseen"]; matches = ["WantedUnseen"]; not_matches = ["Never"]`),
		setting("db.api_token", "max = 1"), setting("db", `equals = ""`)).
		Fails("another value on line 7", "not_matches[0]").Withholds("Never", "WantedUnseen", "73519046")
	a.fails(`setting { path = "/none"; format = "ini"; key = "a"; exists = false }`, "no such file")
}
