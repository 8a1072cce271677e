package facts

import (
	"cmp"
	_ "embed"
	"errors"
	"path"
	"regexp"
	"strconv"
	"strings"
)

// Mount is a mounted file system.
type Mount struct {
	Source, Filesystem string
	Device             string   // As "major:minor".
	Options            []string // The mount's own, and its file system's.

	id string
}

// Mount returns what is seen at a path, or [ErrMissing] if that is no mount
// point. A mount that another one covers is not seen.
func (q *Query) Mount(path string) Fact[Mount] {
	listed, stat := mountTopic.ask(q, "", path), q.Stat(path)
	return func(a *Answers) (Mount, error) {
		mount, err := listed(a)
		// A path that cannot be followed may lead to one that is listed, and a
		// mount stays listed when it has gone stale or lost its server.
		if _, statErr := stat(a); errors.Is(err, ErrMissing) || err == nil && !errors.Is(statErr, errDenied) {
			err = cmp.Or(statErr, err)
		}
		return mount, err
	}
}

//go:embed scripts/mounts.sh
var mountsScript string

// Entering a directory resolves its links, and brings on an automatic mount.
var mountTopic = topic[Mount]{
	source: source{function: "list_mounts", code: mountsScript},
	read: func(r reply) ([]answer[Mount], error) {
		resolved := make([]string, len(r.keys))
		for i, key := range r.keys {
			resolved[i] = path.Clean(cmp.Or(strings.TrimSuffix(r.next().text, "\n"), key))
		}
		tree, err := parseMounts(r.next())
		return each(resolved, func(path string) (Mount, error) {
			if mount, isPoint := tree.holding(path); isPoint {
				return mount, nil
			}
			return Mount{}, ErrMissing
		}), err
	},
}

// mountTree holds each mount by where it is attached.
type mountTree map[attachment]Mount

// attachment is a path within a parent mount, whose id is "" if it is not listed.
type attachment struct{ parent, path string }

func parseMounts(mountinfo record) (mountTree, error) {
	if err := mountinfo.check("cat"); err != nil {
		return nil, err
	}
	lines, listed := mountinfo.lines(), map[string]bool{}
	for _, line := range lines {
		id, _, _ := strings.Cut(line, " ")
		listed[id] = true
	}
	tree := mountTree{}
	for _, line := range lines {
		before, after, _ := strings.Cut(line, " - ")
		own, shared := strings.Split(before, " "), strings.Split(after, " ")
		if len(own) < 6 || len(shared) < 3 {
			return nil, errGarbled
		}
		// Both lists begin with rw or ro, and ro wins.
		options, more := strings.Split(own[5], ","), strings.Split(unescapeMount(shared[2]), ",")
		if options = append(options, more[1:]...); more[0] == "ro" {
			options[0] = "ro"
		}
		at := attachment{own[1], unescapeMount(own[4])}
		if !listed[at.parent] || at.parent == own[0] {
			at.parent = ""
		}
		tree[at] = Mount{id: own[0], Device: own[2], Filesystem: shared[0], Source: unescapeMount(shared[1]), Options: options}
	}
	return tree, nil
}

var octalEscape = regexp.MustCompile(`\\[0-3][0-7][0-7]`)

func unescapeMount(text string) string {
	return octalEscape.ReplaceAllStringFunc(text, func(escape string) string {
		code, _ := strconv.ParseUint(escape[1:], 8, 8)
		return string([]byte{byte(code)})
	})
}

// holding walks down to a path as the kernel does, entering each mount on the way.
func (t mountTree) holding(target string) (current Mount, isPoint bool) {
	for end := 1; end <= len(target); end++ {
		if end > 1 && end < len(target) && target[end] != '/' {
			continue
		}
		isPoint = false
		for range len(t) {
			mount, found := t[attachment{current.id, target[:end]}]
			if !found {
				break
			}
			current, isPoint = mount, true
		}
	}
	return current, isPoint
}
