package facts

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

var pipSeparators = regexp.MustCompile(`[-_.]+`)

func foldPip(name string) string { return pipSeparators.ReplaceAllString(strings.ToLower(name), "-") }

func listPip(output record) (inventory, error) {
	lines := output.lines()
	at := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "[{") || line == "[]" })
	var packages []struct{ Name, Version string }
	if output.status != 0 || at < 0 || json.Unmarshal([]byte(lines[at]), &packages) != nil {
		return nil, output.failure("python3 -m pip")
	}
	installed := inventory{}
	for _, p := range packages {
		installed.add(p.Version, foldPip(p.Name))
	}
	return installed, nil
}

func listNPM(output record) (inventory, error) {
	var tree struct {
		Dependencies map[string]struct{ Version string }
		Error        struct{ Summary string }
	}
	if err := json.Unmarshal([]byte(output.text), &tree); err != nil || output.status != 0 {
		return nil, record{tree.Error.Summary, output.status}.failure("npm")
	}
	installed := inventory{}
	for name, p := range tree.Dependencies {
		if p.Version == "" {
			installed[name] = Package{Unfinished: "a directory with no version"}
		} else {
			installed.add(p.Version, name)
		}
	}
	return installed, nil
}

// gemLine matches "json (2.7.1 ruby java, default: 2.6.1)".
var gemLine = regexp.MustCompile(`^(\S+) \((.+)\)$`)

func listGems(output record) (inventory, error) {
	installed := inventory{}
	for _, line := range output.lines() {
		if found := gemLine.FindStringSubmatch(line); found != nil {
			for item := range strings.SplitSeq(found[2], ", ") {
				version, _, _ := strings.Cut(strings.TrimPrefix(item, "default: "), " ")
				installed.add(version, found[1])
			}
		}
	}
	return installed, output.check("gem")
}
