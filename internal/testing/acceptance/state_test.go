package acceptance

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/tfcli"
)

type storedCheck struct {
	Version    int `json:"schema_version"`
	Attributes json.RawMessage
	Private    []byte
}

// lastRun returns what the provider keeps in private state.
func (s storedCheck) lastRun() []byte {
	var keys map[string][]byte
	if s.Version > 0 && json.Unmarshal(s.Private, &keys) == nil {
		return keys["last_run"]
	}
	return s.Private
}

// storedText matches the paths that version 1 moved from observed to output.
var storedText = regexp.MustCompile(`\.observed(\[\*\]\.(body|stdout|stderr|response|result))$`)

// lostSince returns the paths of the values of an earlier state that are neither in place nor where an upgrade puts them.
func (s storedCheck) lostSince(kind string, earlier storedCheck) []string {
	lost := lostValues(kind, earlier.Attributes, s.Attributes)
	if earlier.Version == 0 {
		var before, after struct{ Observed, Output []map[string]json.RawMessage }
		_, _ = json.Unmarshal(earlier.Attributes, &before), json.Unmarshal(s.Attributes, &after)
		lost = slices.DeleteFunc(lost, func(path string) bool {
			match := storedText.FindStringSubmatch(path)
			for i := 0; match != nil && i < len(before.Observed); i++ {
				if text := string(before.Observed[i][match[2]]); text != "null" && (after.Output == nil || text != string(after.Output[i][match[2]])) {
					return false
				}
			}
			return match != nil
		})
	}
	return append(lost, lostValues(kind+" private", earlier.lastRun(), s.lastRun())...)
}

// storedChecks returns the one resource of each type in a directory's state.
func storedChecks(t *testing.T, dir string) map[string]storedCheck {
	t.Helper()
	var state struct {
		Resources []struct {
			Type      string
			Instances [1]storedCheck
		}
	}
	text, err := os.ReadFile(filepath.Join(dir, "terraform.tfstate"))
	if err == nil {
		err = json.Unmarshal(text, &state)
	}
	if err != nil {
		t.Fatal(err)
	}
	stored := map[string]storedCheck{}
	for _, resource := range state.Resources {
		stored[resource.Type] = resource.Instances[0]
	}
	return stored
}

// lostValues returns the paths at which later differs from earlier, but for attributes that it adds.
func lostValues(path string, earlier, later json.RawMessage) (lost []string) {
	var fields, laterFields map[string]json.RawMessage
	var items, laterItems []json.RawMessage
	switch {
	case json.Unmarshal(earlier, &fields) == nil && json.Unmarshal(later, &laterFields) == nil && fields != nil:
		for name, value := range fields {
			lost = append(lost, lostValues(path+"."+name, value, laterFields[name])...)
		}
	case json.Unmarshal(earlier, &items) == nil && json.Unmarshal(later, &laterItems) == nil && items != nil && len(items) == len(laterItems):
		for i, item := range items {
			lost = append(lost, lostValues(path+"[*]", item, laterItems[i])...)
		}
	case string(earlier) != string(later):
		lost = append(lost, path)
	}
	return lost
}

// Each directory holds a configuration, and the state that a release wrote for it.
func TestAccReleasedStateOpensWholeAndPlansNoChange(t *testing.T) {
	t.Parallel()
	releases, _ := filepath.Glob("testdata/state/*")
	covered := map[string]bool{}
	for _, release := range releases {
		p := tfcli.New(t, "")
		if err := os.Remove(filepath.Join(p.Dir, "main.tf")); err != nil {
			t.Fatal(err)
		}
		if err := os.CopyFS(p.Dir, os.DirFS(release)); err != nil {
			t.Fatal(err)
		}
		if strings.HasPrefix(filepath.Base(release), "0.1") { // The changelog's upgrade step.
			p.PlanFails("does not say when it runs again")
			p.WriteFile("upgrade_override.tf", `provider "validate" { recheck = "on_change" }`)
		}
		p.PlanIsEmpty()
		// Something has to change, for the state to be written again.
		p.WriteFile("output.tf", `output "opened" { value = true }`)
		p.Apply("0 added, 0 changed, 0 destroyed")

		reopened := storedChecks(t, p.Dir)
		for kind, stored := range storedChecks(t, release) {
			covered[kind] = true
			if lost := reopened[kind].lostSince(kind, stored); len(lost) > 0 {
				t.Errorf("%s: changed or lost: %v", release, lost)
			}
		}
	}
	for _, kind := range checks.Kinds {
		if !covered[kind.TypeName()] {
			t.Errorf("no state in testdata holds a %s", kind.TypeName())
		}
	}
}
