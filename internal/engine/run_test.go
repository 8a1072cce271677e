package engine_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// runKind runs a kind of our own making, whose Spec change may alter.
func runKind(t *testing.T, config string, probe func(*engine.Run) verdict.Attempt, change func(*engine.Spec)) (result engine.Result) {
	t.Helper()
	kind := engine.Kind{Name: "made", Observed: []*args.Field{engine.Output("body", "")}, Read: func(c engine.Config) engine.Spec {
		c.Password("password", "")
		spec := engine.Spec{
			Targets: c.Dialled([]connection.Target{{Name: "one"}}, true, 1),
			NewProbe: func(run *engine.Run, _ connection.Target) engine.Probe {
				return func(context.Context, engine.Site) verdict.Attempt { return probe(run) }
			},
		}
		if change != nil {
			change(&spec)
		}
		return spec
	}}
	defaults, _ := args.Read(args.Value{}, engine.ReadDefaults)
	check, reading := args.Read(checktest.Parse(t, checktest.Fields(kind, engine.AsResource), config), func(b *args.Block) *engine.Check {
		return engine.ReadCheck(b, kind, engine.AsResource, defaults)
	})
	if len(reading.Problems) > 0 {
		t.Fatalf("%+v", reading.Problems)
	}
	synctest.Test(t, func(t *testing.T) {
		pool := ssh.NewPool()
		defer pool.Close()
		result = check.Run(t.Context(), engine.Options{Pool: pool})
	})
	return result
}

func findings(all ...verdict.Finding) func(*engine.Run) verdict.Attempt {
	return func(*engine.Run) verdict.Attempt { return verdict.Attempt{Findings: all} }
}

func wantMessage(t *testing.T, result engine.Result, want ...string) {
	t.Helper()
	for _, text := range want {
		if !strings.Contains(result.Message(), text) {
			t.Errorf("want %q in:\n%s", text, result.Message())
		}
	}
}

func TestSecretsAreMaskedWhereverAnAttemptPutsThem(t *testing.T) {
	const both = "given-7f3a9c found-1e5b2d"
	result := runKind(t, "password = \"given-7f3a9c\"\nmax_attempts = 1\nstore_output = true", func(run *engine.Run) verdict.Attempt {
		run.Conceal("found-1e5b2d")
		value := args.StringValue(both)
		return verdict.Attempt{
			Findings: []verdict.Finding{{Subject: both, Outcome: verdict.Fails, Want: both, Got: both, Reason: both, Hint: both, Label: both}},
			Outputs:  []verdict.Output{{Name: "body", Text: strings.Repeat("line\n", 50) + both, Excerpt: verdict.LastLines}},
			Observed: map[string]args.Value{"list": args.ListValue([]args.Value{value}), "map": args.ObjectValue(map[string]args.Value{"key": value})},
		}
	}, nil)
	wantMessage(t, result, "want [secret] [secret]", "...\n")
	if all := fmt.Sprint(result); strings.Contains(all, "7f3a9c") || strings.Contains(all, "1e5b2d") {
		t.Error(all)
	}
}

func TestOnlyWhatWasExaminedPasses(t *testing.T) {
	holds, skipped := verdict.Judge("a", true, "", ""), verdict.Finding{Subject: "b", Outcome: verdict.Skipped}
	waived := verdict.Finding{Subject: "c", Outcome: verdict.Fails, Waiver: "known"}
	for want, probe := range map[string]func(*engine.Run) verdict.Attempt{
		"made passed":             findings(skipped, waived, holds),
		"every block was skipped": findings(skipped, skipped),
		"could not handle":        func(*engine.Run) verdict.Attempt { panic("index out of range") },
	} {
		wantMessage(t, runKind(t, "max_attempts = 1", probe, nil), want)
	}
}

func TestAHoldFailsACheckThatACountWouldPass(t *testing.T) {
	flaps := func() func(*engine.Run) verdict.Attempt {
		made := 0
		return func(*engine.Run) verdict.Attempt {
			made++
			return findings(verdict.Judge("status", made%2 == 1 || made > 15, "2xx", "500"))(nil)
		}
	}
	wantMessage(t, runKind(t, "consecutive_passes = 60", flaps(), nil), "made passed")
	wantMessage(t, runKind(t, `hold_for = "1m"`, flaps(), nil), "did not keep passing for 1m", "1 attempt in the hold", "ended 1s into the 1m")
	wantMessage(t, runKind(t, "hold_for = \"10m\"\nmax_failures = 7", flaps(), nil), "made passed")
	wantMessage(t, runKind(t, "hold_for = \"10m\"\nmax_failures = 6", flaps(), nil), "ended 13s into", "may fail 6 attempts")
}

func TestTheEnvironmentOnlyShortensATimeout(t *testing.T) {
	t.Setenv("VALIDATE_TIMEOUT", " 20S\n")
	fails := findings(verdict.Judge("status", false, "2xx", "500"))
	wantMessage(t, runKind(t, "consecutive_passes = 60", fails, nil), "within 20s")
	wantMessage(t, runKind(t, `timeout = "3s"`, fails, nil), "within 3s")
	t.Setenv("VALIDATE_TIMEOUT", "20")
	if _, reading := args.Read(args.Value{}, engine.ReadDefaults); len(reading.Problems) != 1 {
		t.Errorf("%+v", reading)
	}
}

func TestTargetsThatAreListed(t *testing.T) {
	ended := 0
	listing := func(err error, targets ...connection.Target) func(*engine.Spec) {
		return func(spec *engine.Spec) {
			spec.Targets.List, spec.Targets.Selection, spec.Targets.End = nil, "the pods", func(*connection.Session) { ended++ }
			spec.Targets.Discover = func(context.Context, *connection.Session) ([]connection.Target, error) { return targets, err }
		}
	}
	holds := findings(verdict.Judge("a", true, "", ""))
	wantMessage(t, runKind(t, "", holds, listing(nil, connection.Target{Name: "pod"})), "made passed")
	wantMessage(t, runKind(t, "", holds, listing(nil)), "did not pass within 5m", "the pods", "want at least one")
	wantMessage(t, runKind(t, "", holds, listing(errors.New("forbidden"), connection.Target{Name: "pod"})), "could not tell: forbidden")
	if ended != 3 {
		t.Errorf("%d of 3 runs let go of their targets", ended)
	}
}

func TestACleanupCannotHoldACheck(t *testing.T) {
	var allowed time.Duration
	runKind(t, `timeout = "5s"`, func(run *engine.Run) verdict.Attempt {
		began := time.Now()
		run.AtEnd(func(ctx context.Context) {
			<-ctx.Done()
			allowed = time.Since(began)
		})
		return findings(verdict.Judge("a", true, "", ""))(run)
	}, nil)
	if allowed < 5*time.Second || allowed > 6*time.Second {
		t.Errorf("it was given %v", allowed)
	}
}
