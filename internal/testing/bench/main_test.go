// Package bench times whole runs of the real CLI, for this provider and for its
// peers, in turns. "make bench" runs it.
package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/tfcli"
)

func TestMain(m *testing.M) { lab.Main(m) }

// contender does the work once, and returns how long that took.
type contender struct {
	name string
	run  func() time.Duration
}

// inTurns reports each contender's median time, and its ratio to the first's.
func inTurns(b *testing.B, contenders ...contender) {
	b.Helper()
	times := make([][]time.Duration, len(contenders))
	for b.Loop() {
		for i, c := range contenders {
			times[i] = append(times[i], c.run())
		}
	}
	b.ReportMetric(0, "ns/op")
	for i, c := range contenders {
		b.ReportMetric(median(times[i]), c.name+"-s")
		if i > 0 {
			b.ReportMetric(median(times[i])/median(times[0]), c.name+"-x")
		}
	}
}

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return (times[(len(times)-1)/2] + times[len(times)/2]).Seconds() / 2
}

func timed(work func()) time.Duration {
	began := time.Now()
	work()
	return time.Since(began)
}

// applying times an apply from no state.
func applying(b *testing.B, name string, p *tfcli.Project) contender {
	b.Helper()
	return contender{name, func() time.Duration {
		forgetState(b, p)
		return timed(func() { p.Apply() })
	}}
}

func forgetState(b *testing.B, p *tfcli.Project) {
	b.Helper()
	must(b, os.RemoveAll(filepath.Join(p.Dir, "terraform.tfstate")))
}

// ours returns a project that uses this provider.
func ours(b *testing.B, config string) *tfcli.Project {
	b.Helper()
	p := tfcli.New(b, config)
	must(b, os.Symlink(emptyRelease(b, p)))
	return installed(p, p.Mirror)
}

// emptyRelease returns the provider's program, and a free path for it in the project's mirror.
func emptyRelease(b *testing.B, p *tfcli.Project) (provider, release string) {
	b.Helper()
	provider, err := tfcli.BuildProvider()
	must(b, err)
	release = filepath.Join(p.Mirror, "registry.terraform.io/terraformprovidervalidate/validate/0.1.0", runtime.GOOS+"_"+runtime.GOARCH, filepath.Base(provider))
	must(b, os.Remove(release))
	return provider, release
}

// peer returns a project that does without this provider.
func peer(b *testing.B, config string) *tfcli.Project {
	b.Helper()
	p := tfcli.New(b, config)
	p.WriteFile("versions.tf", "")
	mirror := os.Getenv("PEER_PROVIDERS")
	if mirror == "" {
		b.Fatal(`PEER_PROVIDERS must name a mirror that has hashicorp/http, as it does under "make bench"`)
	}
	return installed(p, mirror)
}

// installed has providers installed by init, as users' are. Terraform then
// checksums them at every run, which it spares a development override.
func installed(p *tfcli.Project, mirror string) *tfcli.Project {
	p.WriteFile("bench.tfrc", fmt.Sprintf("provider_installation {\nfilesystem_mirror { path = %q }\n}", mirror))
	p.Setenv("TF_CLI_CONFIG_FILE", filepath.Join(p.Dir, "bench.tfrc"))
	p.Init()
	return p
}

// each joins what format gives for each item, with %[1]v for the item.
func each[T any](items []T, format string) string {
	var text strings.Builder
	for _, item := range items {
		fmt.Fprintf(&text, format+"\n", item)
	}
	return text.String()
}

func numbered(count int, format string) []string {
	texts := make([]string, count)
	for i := range texts {
		texts[i] = fmt.Sprintf(format, i)
	}
	return texts
}

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}
