package report

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine/gate"
)

func TestJUnitIsRedExactlyWhenTheCheckIs(t *testing.T) {
	tolerated, incomplete, notRun := failedFleet(), failedFleet(), Run{NotRun: "hosts is empty"}
	tolerated.Ending = gate.Passed
	incomplete.Hosts = []gate.Host{{Attempts: 2, Streak: 2}}
	for want, run := range map[string]Run{
		`tests="8" failures="4" errors="1" skipped="0"`:  failedFleet(),
		`tests="8" failures="0" errors="0" skipped="5"`:  tolerated,
		`tests="1" failures="0" errors="1" skipped="0" `: incomplete,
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
				if err := Write(dir, "same", failedFleet()); err != nil {
					t.Error(err)
				}
				if content, err := os.ReadFile(filepath.Join(dir, "validate_http-same.json")); err != nil || !json.Valid(content) {
					t.Errorf("%v: %s", err, content)
				}
			}
		})
	}
	writers.Wait()
	for range 2 {
		if err := Remove(dir, "validate_http", "same"); err != nil {
			t.Error(err)
		}
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}
