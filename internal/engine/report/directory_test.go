package report

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine/gate"
)

func TestJUnitIsRedExactlyWhenTheCheckIs(t *testing.T) {
	tolerated, incomplete, notRun := failedFleet(), failedFleet(), Run{NotRun: "hosts is empty"}
	tolerated.Ending = gate.Passed
	interrupted := Run{Result: gate.Result{Ending: gate.Interrupted, Holding: true, Hosts: failedFleet().Hosts[1:2]}}
	incomplete.Hosts = []gate.Host{{Attempts: 2, Streak: 2}}
	for want, run := range map[string]Run{
		`tests="8" failures="4" errors="1" skipped="0"`:  failedFleet(),
		`tests="8" failures="0" errors="0" skipped="5"`:  tolerated,
		`tests="1" failures="0" errors="1" skipped="0" `: incomplete,
		`tests="2" failures="0" errors="1" skipped="0"`:  interrupted,
		`tests="5" failures="2" errors="0" skipped="2"`:  audited(),
		`errors="1"`: notRun,
	} {
		if got, err := renderJUnit(run, "id"); err != nil || !strings.Contains(string(got), want) {
			t.Errorf("want %s, got %v:\n%s", want, err, got)
		}
	}
}

func TestReadersNeverSeeHalfAFile(t *testing.T) {
	dir := t.TempDir()
	var writers sync.WaitGroup
	for range 4 {
		writers.Go(func() {
			for range 5 {
				if err := NewDirectory(dir).Write(Record{Kind: "validate_http", ID: "same"}, failedFleet()); err != nil {
					t.Error(err)
				}
				if content, err := os.ReadFile(filepath.Join(dir, "validate_http-same.json")); err != nil || !json.Valid(content) {
					t.Errorf("%v: %s", err, content)
				}
			}
		})
	}
	writers.Wait()
}

func wantFiles(t *testing.T, dir string, want ...string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	var got []string
	for _, entry := range entries {
		got = append(got, strings.NewReplacer("validate_http-", "", "0", "", "-", "").Replace(entry.Name()))
	}
	if slices.Sort(want); err != nil || !slices.Equal(got, want) {
		t.Fatalf("want %q, got %q, %v", want, got, err)
	}
}

func resourceRecord(series, run string) Record {
	prefix := "0000000" + series + "-0000"
	return Record{Kind: "validate_http", ID: prefix + "-0000-0000-00000000000" + run, Series: prefix, InState: true}
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// Each Directory stands for one run of Terraform.
func TestRecordsStayUntilALaterRunTakesTheirPlace(t *testing.T) {
	dir, run := t.TempDir(), failedFleet()
	first, twin, other := resourceRecord("a", "1"), resourceRecord("a", "2"), resourceRecord("b", "1")
	apply := NewDirectory(dir)
	must(t, apply.Write(first, run), apply.Write(twin, run), apply.Write(other, run))
	destroy := NewDirectory(dir)
	must(t, destroy.Retire(first), destroy.Retire(other))
	wantFiles(t, dir, "a1.xml", "a1.json", "a2.xml", "a2.json", "a2.prom", "b1.xml", "b1.json")

	must(t, NewDirectory(dir).Write(resourceRecord("a", "3"), run))
	wantFiles(t, dir, "a2.xml", "a2.json", "a2.prom", "a3.xml", "a3.json", "a3.prom", "b1.xml", "b1.json")

	// Replacements under other labels, in either order.
	destroyFirst, createFirst := NewDirectory(dir), NewDirectory(dir)
	must(t, destroyFirst.Retire(twin), destroyFirst.Write(resourceRecord("c", "1"), run))
	must(t, createFirst.Write(resourceRecord("d", "1"), run), createFirst.Retire(resourceRecord("a", "3")))
	wantFiles(t, dir, "b1.xml", "b1.json", "c1.xml", "c1.json", "c1.prom", "d1.xml", "d1.json", "d1.prom")
}

func TestOnlyOurOldRecordsWithNoResourceArePruned(t *testing.T) {
	dir, run := t.TempDir(), failedFleet()
	stateless := func(id string) Record { return Record{Kind: "validate_http", ID: strings.Repeat("0", 31) + id} }
	earlier := NewDirectory(dir)
	must(t, earlier.Write(resourceRecord("a", "1"), run), earlier.Write(resourceRecord("b", "1"), run), earlier.Write(stateless("c"), run))
	must(t, NewDirectory(dir).Retire(resourceRecord("b", "1")), os.WriteFile(filepath.Join(dir, "validate_http-mine.json"), nil, 0o644))
	files, _ := filepath.Glob(filepath.Join(dir, "*"))
	for _, file := range files {
		must(t, os.Chtimes(file, time.Time{}, time.Now().Add(-maxRecordAge-time.Hour)))
	}
	must(t, NewDirectory(dir).Update(stateless("0"), run))
	wantFiles(t, dir, ".json", "a1.xml", "a1.json", "a1.prom", "mine.json")
}
