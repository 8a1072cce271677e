package facts

import (
	"cmp"
	"path"
	"regexp"
	"slices"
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
func (q *Query) Mount(path string) Fact[Mount] { return mountTopic.ask(q, "", path) }

// Entering a directory resolves its links, and brings on an automatic mount.
var mountTopic = topic[Mount]{
	source: source{function: "list_mounts", code: `list_mounts() {
	for path do cd -P "$path" 2>/dev/null && printf %s "$PWD"; end; done
	cd /
	cat /proc/self/mountinfo; end
}
`},
	read: func(r reply) ([]answer[Mount], error) {
		resolved := make([]string, len(r.keys))
		for i, key := range r.keys {
			resolved[i] = path.Clean(cmp.Or(r.next().text, key))
		}
		output := r.next()
		if err := output.check("cat"); err != nil {
			return nil, err
		}
		tree, err := parseMounts(output.lines())
		return each(resolved, tree.at), err
	},
}

// mountTree holds each mount by where it is attached.
type mountTree map[attachment]Mount

// attachment is a path within a parent mount, whose id is "" if it is not listed.
type attachment struct{ parent, path string }

func parseMounts(lines []string) (mountTree, error) {
	listed := map[string]bool{}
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
		options := strings.Split(own[5]+","+unescapeMount(shared[2]), ",")
		if slices.Contains(options, "ro") { // In either list, it wins.
			options = slices.DeleteFunc(options, func(option string) bool { return option == "rw" })
		}
		if i := slices.Index(options[min(1, len(options)):], options[0]); i >= 0 {
			options = slices.Delete(options, i+1, i+2)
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

// at walks down to a path as the kernel does, entering each mount on the way.
func (t mountTree) at(target string) (Mount, error) {
	var current Mount
	entered := false
	for end := 1; end <= len(target); end++ {
		if end > 1 && end < len(target) && target[end] != '/' {
			continue
		}
		entered = false
		for range len(t) {
			mount, found := t[attachment{current.id, target[:end]}]
			if !found {
				break
			}
			current, entered = mount, true
		}
	}
	if !entered {
		return Mount{}, ErrMissing
	}
	return current, nil
}
