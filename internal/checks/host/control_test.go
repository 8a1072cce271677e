package host_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

const passing = `file { path = "/" }`

func wantObserved(t *testing.T, o checktest.Outcome, result string, want ...string) {
	t.Helper()
	var got []string
	for _, item := range o.Hosts[0].Latest.Observed[result].Items {
		got = append(got, item.Text)
	}
	if !slices.Equal(got, want) {
		t.Errorf("want %s to be %q, got %q:\n%s", result, want, got, o.Message())
	}
}

func TestFindingsAreInTheOrderWritten(t *testing.T) {
	t.Parallel()
	lab.Need(t, "/proc/self/exe")
	o := localAuditor(t).check(
		`command { label = "1.2 first"; command = "false" }`,
		`sysctl { label = "1.9 second"; name = "no.such"; value = 1 }`,
		`file { label = "1.10 third"; path = "/none/a" }`,
		`sysctl { label = "2 fourth"; name = "no.other"; value = 1 }`,
		`file { label = "9 fifth"; path = "/none/b" }`,
		`file { label = "3 sixth, whatever its number"; path = "/none/c" }`,
	)
	wantFailed(t, o, `command "1.2 first" exit code`, "1.9 second: sysctl no.such", "1.10 third: file /none/a", "2 fourth: sysctl no.other",
		"9 fifth: file /none/b", "3 sixth, whatever its number: file /none/c")
}

func TestIfPresent(t *testing.T) {
	t.Parallel()
	lab.Need(t, "/proc/self/exe")
	a := localAuditor(t)
	absent := []string{
		`file { path = "/none"; mode = "0600"; if_present = true }`,
		`files { paths = ["/none/*"]; max_mode = "0600"; if_present = true }`,
		`setting { path = "/none"; format = "env"; key = "A"; equals = "1"; if_present = true }`,
		`users { min_uid = 2000000000; unique_uids = true; if_present = true }`,
		`sysctl { name = "no.such"; min = 1; if_present = true }`,
	}
	wantObserved(t, a.check(append(absent, passing)...).Holds(), "skipped", "file /none", "files /none/*", "setting /none A", "users", "sysctl no.such")
	a.check(absent...).DoesNotPass("every block was skipped")
	a.check(passing, `file { path = "/"; type = "file"; if_present = true }`).Fails("want file")
	a.check(passing, `command { command = "no-such-program"; if_present = true }`).DoesNotPass()
}

func TestWaivers(t *testing.T) {
	t.Parallel()
	lab.Need(t, "/proc/self/exe")
	a := localAuditor(t)
	waived := func(block, until string) string {
		return fmt.Sprintf(`%s; waive { reason = "ticket 7"; until = %s } }`, block, until)
	}
	const missing = `file { label = "L"; path = "/none"`
	o := a.check(passing, waived(missing, `"2999-01-01"`), waived(`command { command = "false"`, "null"), waived(`file { path = "/"`, "null")).Holds()
	wantObserved(t, o, "waived", "command 1 exit code", "L: file /none")
	wantObserved(t, o, "failed")

	wantFailed(t, a.check(waived(missing, "null"), `file { label = "L"; path = "/none/b" }`).Fails(), "L: file /none/b")
	a.check(waived(missing, `"2001-02-03"`)).Fails("waiver ran out after 2001-02-03")
	a.check(waived(`file { path = "/"`, `"2001-02-03"`)).Holds()

	day := func(offset int) string {
		return time.Now().UTC().AddDate(0, 0, offset).Format(`"` + time.DateOnly + `"`)
	}
	a.check(waived(missing, day(-1))).Fails("ran out")
	today := day(0)
	if o := a.check(waived(missing, today)); day(0) == today {
		o.Holds()
	}
}

func TestAWaiverDoesNotCoverAHostThatWasNotExamined(t *testing.T) {
	t.Parallel()
	m := lab.NewMachine(t)
	a := newAuditor(t, m.StartSSHD("ForceCommand echo closed").Login)
	a.check(`file { path = "/none"; waive { reason = "r" } }`).CannotTell()
}
