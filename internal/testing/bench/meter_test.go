package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/tfcli"
)

// metered is a project whose provider notes what each of its processes used.
type metered struct {
	*tfcli.Project
	usageFile string
}

func newMetered(b *testing.B, config string) metered {
	b.Helper()
	m := metered{Project: tfcli.New(b, config), usageFile: filepath.Join(b.TempDir(), "usage")}
	provider, release := emptyRelease(b, m.Project)
	wrapper := shellescape.QuoteCommand([]string{lab.Need(b, "time"), "--append", "--output", m.usageFile, "--format", "%U %S %M", provider})
	must(b, os.WriteFile(release, []byte("#!/bin/sh\nexec "+wrapper), 0o755))
	installed(m.Project, m.Mirror)
	return m
}

// takeUsage returns the provider's CPU time and peak memory since the last call.
func (m metered) takeUsage(b *testing.B) (cpu time.Duration, peakMiB float64) {
	b.Helper()
	lines, err := os.ReadFile(m.usageFile)
	must(b, err)
	must(b, os.Remove(m.usageFile))
	for line := range strings.Lines(string(lines)) {
		var user, system, kibibytes float64
		_, err := fmt.Sscan(line, &user, &system, &kibibytes)
		must(b, err)
		cpu, peakMiB = cpu+time.Duration((user+system)*float64(time.Second)), max(peakMiB, kibibytes/1024)
	}
	return cpu, peakMiB
}

// dependent gives an apply something to do.
const dependent = `resource "terraform_data" "cutover" {}`

// measure reports the median times of a check in each of its forms, and what the
// provider used in the resource's apply.
func measure(b *testing.B, settings, kind, arguments string) {
	b.Helper()
	resource := newMetered(b, settings+fmt.Sprintf("resource \"validate_%s\" \"it\" {\n%s\n}", kind, arguments))
	data := newMetered(b, settings+fmt.Sprintf("data \"validate_%s\" \"it\" {\n%s\n%s\n}", kind, arguments, mustPass))
	ephemeral := newMetered(b, settings+fmt.Sprintf("ephemeral \"validate_%s\" \"it\" {\nwhen = terraform.applying\n%s\n}\n%s", kind,
		arguments, dependent))
	action := newMetered(b, settings+fmt.Sprintf("action \"validate_%s\" \"it\" {\nconfig {\n%s\n}\n}", kind, arguments))
	times := map[string][]time.Duration{}
	note := func(name string, work func()) { times[name] = append(times[name], timed(work)) }
	var peak float64
	for b.Loop() {
		note("apply-s", func() { resource.Apply() })
		cpu, mebibytes := resource.takeUsage(b)
		times["provider-cpu-s"], peak = append(times["provider-cpu-s"], cpu), max(peak, mebibytes)
		note("plan-s", func() { resource.PlanIsEmpty() })
		note("destroy-s", func() { resource.Destroy() })
		resource.takeUsage(b)
		forgetState(b, data.Project)
		note("data-s", func() { data.Apply() })
		forgetState(b, ephemeral.Project)
		note("ephemeral-s", func() { ephemeral.Apply("Opening complete") })
		note("action-s", func() { action.StartApply("-invoke=action.validate_"+kind+".it").Wait().Want(0, "1 invoked") })
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(peak, "provider-MiB")
	for name, all := range times {
		b.ReportMetric(median(all), name)
	}
}
