package tfcli

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"
)

// State is a workspace's state. Values are given as text: a string as itself, and anything else as JSON, such as
// true, 200, null or ["a"].
type State struct {
	*tfjson.State
}

// State reads the state with "show -json".
func (w *Workspace) State(ctx context.Context) (State, error) {
	result, err := w.Run(ctx, "show", "-json")
	if err != nil {
		return State{}, err
	}
	if result.ExitCode != 0 {
		return State{}, fmt.Errorf("reading the state: %s", result.Output)
	}
	state := new(tfjson.State)
	state.UseJSONNumber(true)
	if err := json.Unmarshal([]byte(result.Stdout), state); err != nil {
		return State{}, err
	}
	if state.Values == nil {
		state.Values = &tfjson.StateValues{RootModule: &tfjson.StateModule{}}
	}
	return State{state}, nil
}

// Resource returns the current object at an address such as module.app.validate_http.health[0], or nil.
func (s State) Resource(address string) *tfjson.StateResource {
	for modules := []*tfjson.StateModule{s.Values.RootModule}; len(modules) > 0; modules = modules[1:] {
		for _, resource := range modules[0].Resources {
			if resource.Address == address && resource.DeposedKey == "" {
				return resource
			}
		}
		modules = append(modules, modules[0].ChildModules...)
	}
	return nil
}

// Has reports whether there is an object at address.
func (s State) Has(address string) bool { return s.Resource(address) != nil }

// Tainted reports whether there is a tainted object at address.
func (s State) Tainted(address string) bool { return s.Has(address) && s.Resource(address).Tainted }

// Missing is the text of a value that does not exist.
const Missing = "(missing)"

// Attribute returns the value at a path such as "observed.0.status_code".
func (s State) Attribute(address, path string) string {
	resource := s.Resource(address)
	if resource == nil {
		return Missing
	}
	return textAt(resource.AttributeValues, strings.Split(path, "."))
}

// Output returns the value of an output.
func (s State) Output(name string) string {
	output, ok := s.Values.Outputs[name]
	if !ok {
		return Missing
	}
	return textAt(output.Value, nil)
}

// textAt follows a path through decoded JSON.
func textAt(value any, path []string) string {
	if len(path) == 0 {
		if text, ok := value.(string); ok {
			return text
		}
		encoded, _ := json.Marshal(value) // It was decoded from JSON.
		return string(encoded)
	}
	switch parent := value.(type) {
	case map[string]any:
		if child, ok := parent[path[0]]; ok {
			return textAt(child, path[1:])
		}
	case []any:
		if i, err := strconv.Atoi(path[0]); err == nil && i >= 0 && i < len(parent) {
			return textAt(parent[i], path[1:])
		}
	}
	return Missing
}
