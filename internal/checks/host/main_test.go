package host_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }

// auditor makes claims about one host, as one user.
type auditor struct {
	t        *testing.T
	provider *checktest.Provider
	where    string
}

func newAuditor(t *testing.T, login lab.Login, lines ...string) auditor {
	t.Helper()
	where := fmt.Sprintf("host = %q\n%s\n%s\n", login.Host, login.SSHBlock(), strings.Join(lines, "\n"))
	return auditor{t, checktest.NewProvider(t, ""), where}
}

func localAuditor(t *testing.T) auditor {
	t.Helper()
	return auditor{t, checktest.NewProvider(t, ""), "local = true\n"}
}

// in returns the auditor for a subtest, which shares its connection.
func (a auditor) in(t *testing.T) auditor {
	t.Helper()
	a.t = t
	return a
}

// hcl lets a block be written on one line, with "; " between its arguments.
func hcl(blocks ...string) string {
	return strings.NewReplacer("; ", "\n", "{ ", "{\n", " }", "\n}").Replace(strings.Join(blocks, "\n"))
}

func (a auditor) check(blocks ...string) checktest.Outcome {
	a.t.Helper()
	return a.provider.Once(a.t, "host", a.where+hcl(blocks...))
}

// holds claims that all the blocks pass, in one check.
func (a auditor) holds(blocks ...string) {
	a.t.Helper()
	a.check(blocks...).Holds()
}

// await waits until the blocks hold.
func (a auditor) await(blocks ...string) {
	a.t.Helper()
	a.provider.Run(a.t, "host", a.where+hcl(append(blocks, `interval = "50ms"; timeout = "1m"`)...)).Holds()
}

// fails claims that a block is seen not to hold, with a message that has the texts.
func (a auditor) fails(block string, texts ...string) {
	a.t.Helper()
	a.check(block).Fails(texts...)
}

func (a auditor) cannotTell(block string, texts ...string) {
	a.t.Helper()
	a.check(block).CannotTell(texts...)
}

// wantFailed claims that exactly these assertions did not pass on the first host.
func wantFailed(t *testing.T, o checktest.Outcome, subjects ...string) {
	t.Helper()
	if got := failed(o); !slices.Equal(got, subjects) {
		t.Errorf("want %q to fail, got %q:\n%s", subjects, got, o.Message())
	}
}

func failed(o checktest.Outcome) (subjects []string) {
	for _, item := range o.Hosts[0].Latest.Observed["failed"].Items {
		subjects = append(subjects, item.Text)
	}
	return subjects
}
