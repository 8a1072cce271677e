package facts

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/match"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// Entry is a path that a pattern matches. Its owners have no names, and it has no size.
type Entry struct {
	Path string
	// FileInfo is of what a link leads to. Of a link that leads nowhere, it is the link's own.
	FileInfo
	IsLink bool
}

// Tree is what a search found.
type Tree struct {
	Entries []Entry
	// Doubt, if set, says why there may be more.
	Doubt error
}

// maxTreeOutput is the most that one pattern's entries, or their contents, may come to.
const maxTreeOutput = 64 << 20

var errTreeTooLarge = verdict.Advise("the search was cut short at its limit of 64 MiB of paths or content",
	"Use narrower patterns, or leave out large directories with exclude.")

//go:embed scripts/tree.sh
var treeScript string

// treeKey joins the arguments of a search. Its line end keeps it in a batch of its own.
func treeKey(pattern Pattern, exclude []Pattern) string {
	start, steps, tests := pattern.search(exclude)
	return start + "\x00" + steps + "\x00" + tests + "\n"
}

func treeArguments(_ string, keys []string) []string {
	search := strings.Split(strings.TrimSuffix(keys[0], "\n"), "\x00")
	return slices.Concat([]string{strconv.Itoa(maxTreeOutput)}, search, []string{strconv.Itoa(match.MaxText + 1)})
}

// Tree returns what a pattern matches and no exclusion does, hidden files too. A ** does
// not follow links to directories, and at the end it does not match the directory before it.
func (q *Query) Tree(pattern Pattern, exclude []Pattern) Fact[Tree] {
	listed := listingTopic.ask(q, "", treeKey(pattern, exclude))
	return func(a *Answers) (Tree, error) {
		if isBelowHome(string(pattern)) && !strings.HasPrefix(a.home, "/") {
			return Tree{}, errNoHome
		}
		found, err := listed(a)
		if err != nil {
			return Tree{}, err
		}
		wanted := pattern.at(a.home)
		if wanted.isSubtree() {
			wanted += "/*"
		}
		unwanted := make([]Pattern, len(exclude))
		for i, excluded := range exclude {
			unwanted[i] = excluded.at(a.home)
		}
		tree := Tree{Entries: make([]Entry, 0, len(found.entries))}
		for _, entry := range found.entries {
			if !wanted.matches(entry.Path) || slices.ContainsFunc(unwanted, func(p Pattern) bool { return p.matches(entry.Path) }) {
				continue
			}
			if entry.Type == Symlink && found.linkDoubt != nil {
				tree.Doubt = fmt.Errorf("the link %s could not be followed: %w", verdict.Quote(entry.Path), found.linkDoubt)
			}
			tree.Entries = append(tree.Entries, entry)
		}
		for _, gap := range found.gaps {
			if gap.path == "" || !slices.ContainsFunc(unwanted, func(p Pattern) bool { return p.isSubtree() && p.matches(gap.path) }) {
				tree.Doubt = gap.err
				break
			}
		}
		return tree, nil
	}
}

type listing struct {
	entries   []Entry
	gaps      []gap
	linkDoubt error // Why a link that seems to lead nowhere may not.
}

// gap is a part of a tree that was not searched. Its path is empty if it is not known.
type gap struct {
	path string
	err  error
}

// linkLoop matches the words of glibc and of musl.
var linkLoop = lazyPattern(`: (Too many levels of symbolic links|Symbolic link loop)( \(os error \d+\))?$`)

var listingTopic = topic[listing]{
	source: source{function: "list_tree", code: treeScript, arguments: treeArguments},
	read: func(r reply) ([]answer[listing], error) {
		output, complaints, err := readSearch(r)
		if err != nil {
			return nil, err
		}
		var found listing
		for _, line := range complaints {
			switch err := pathError(line); {
			case errors.Is(err, ErrMissing) || linkLoop().MatchString(line):
			case strings.HasPrefix(line, "stat: ") && (strings.Contains(output, "\n//l") || strings.HasPrefix(output, "//l")):
				found.linkDoubt = err // GNU find describes entries itself, and runs stat only on links.
			default:
				found.gaps = append(found.gaps, parseGap(line, err))
			}
		}
		found.entries, err = parseEntryLines(output)
		return only(found), err
	},
}

// readSearch returns what find printed, and the lines of its complaints.
func readSearch(r reply) (output string, complaints []string, _ error) {
	printed, said := r.next(), r.next()
	if printed.status != 0 {
		return "", nil, record{status: printed.status}.failure("head")
	}
	if len(printed.text) >= maxTreeOutput {
		return "", nil, errTreeTooLarge
	}
	complaints = said.lines()
	if len(complaints) == 0 {
		return "", nil, errGarbled
	}
	last := len(complaints) - 1
	status, err := strconv.Atoi(strings.TrimPrefix(complaints[last], "status "))
	if complaints = complaints[:last]; err != nil {
		return "", nil, errGarbled
	}
	if status > 1 || status == 1 && last == 0 {
		return "", nil, record{strings.Join(complaints, "\n"), status}.failure("find")
	}
	for _, line := range complaints {
		// A program that find cannot run has "No such file", like a file that has gone.
		for _, program := range []string{"stat", "head", "test"} {
			if strings.HasPrefix(line, "find: '"+program+"'") || strings.HasPrefix(line, "find: "+program+":") {
				return "", nil, notInstalled(program)
			}
		}
	}
	return printed.text, complaints, nil
}

// parseGap takes a path only from GNU's "find: '/path': reason", which escapes all that could mislead.
func parseGap(line string, reason error) gap {
	_, rest, _ := strings.Cut(line, ": ")
	where := strings.Trim(rest[:max(0, strings.LastIndex(rest, ": "))], "'")
	found := gap{err: fmt.Errorf("%s could not be searched: %w", verdict.Quote(cmp.Or(where, "a directory")), reason)}
	if strings.HasPrefix(line, "find: '/") && !strings.ContainsAny(where, `\'`) {
		found.path = where
	}
	return found
}

// findTypes are the letters of find's %y, each at the place of its type in fileTypes.
const findTypes = ".pc.d.b.f.l.s"

func parseEntryLines(output string) ([]Entry, error) {
	if output == "" {
		return nil, nil
	}
	output, begins := strings.CutPrefix(output, "//")
	output, ends := strings.CutSuffix(output, "\n")
	if !begins || !ends {
		return nil, errGarbled
	}
	entries, targets := make([]Entry, 0, strings.Count(output, "\n")+1), map[string]FileInfo{}
	for line := range strings.SplitSeq(output, "\n//") {
		mode, rest, _ := strings.Cut(line, ":")
		owner, rest, _ := strings.Cut(rest, ":")
		group, path, _ := strings.Cut(rest, ":")
		if mode == "" || !strings.HasPrefix(path, "/") {
			return nil, errGarbled
		}
		base, letter := 16, strings.IndexByte(findTypes, mode[0])
		if letter > 0 {
			base = 8
		}
		bits, modeErr := strconv.ParseUint(mode[1:], base, 16)
		uid, ownerErr := strconv.ParseInt(owner, 10, 64)
		gid, groupErr := strconv.ParseInt(group, 10, 64)
		info := FileInfo{Type: fileTypes[max(letter, int(bits>>12))], Mode: int(bits & 0o7777), Owner: Identity{ID: uid}, Group: Identity{ID: gid}}
		if cmp.Or(modeErr, ownerErr, groupErr) != nil || info.Type == "" {
			return nil, errGarbled
		}
		if path = singleRoot(path); mode[0] == '>' {
			targets[path] = info
		} else {
			entries = append(entries, Entry{Path: path, FileInfo: info, IsLink: info.Type == Symlink})
		}
	}
	for i := range entries {
		if target, found := targets[entries[i].Path]; found {
			entries[i].FileInfo = target
		}
	}
	return entries, nil
}

// singleRoot undoes what a home directory that ends in a slash does to a path.
func singleRoot(path string) string { return strings.ReplaceAll(path, "//", "/") }

// Contents holds the texts of a tree's regular files.
type Contents struct{ byPath map[string]string }

// Of returns the text of an entry.
func (c Contents) Of(entry Entry) (string, error) {
	if slices.ContainsFunc(hashFiles, func(p Pattern) bool { return p.matches(entry.Path) }) {
		return "", verdict.Advise("it is not read, since it may hold password hashes", "Leave it out with exclude.")
	}
	text, found := c.byPath[entry.Path]
	if !found {
		return "", verdict.Advise("it could not be opened", sudoHint)
	}
	return withinLimit(text)
}

// hashFiles stay on the host, even if a wide pattern matches them.
var hashFiles = []Pattern{
	"/etc/shadow*", "/etc/gshadow*", "/etc/security/opasswd*", "/var/backups/shadow*", "/var/backups/gshadow*",
}

// TreeContents reads the regular files of [Query.Tree].
func (q *Query) TreeContents(pattern Pattern, exclude []Pattern) Fact[Contents] {
	return contentsTopic.ask(q, "", treeKey(pattern, slices.Concat(exclude, hashFiles)))
}

var contentsTopic = topic[Contents]{
	source: source{function: "read_tree", code: treeScript, arguments: treeArguments},
	read: func(r reply) ([]answer[Contents], error) {
		output, complaints, err := readSearch(r)
		if err != nil {
			return nil, err
		}
		for _, line := range complaints {
			// Any other fault may have cut a text short.
			opening := strings.HasPrefix(line, "find: ") || !strings.Contains(line, "error reading")
			if err := pathError(line); !opening || !errors.Is(err, ErrMissing) && !errors.Is(err, errDenied) {
				return nil, fmt.Errorf("a file could not be read: %w", err)
			}
		}
		byPath := map[string]string{}
		restart := "==> " + r.disguise + "/dev/null" + headingEnd
		for run := range strings.SplitSeq(output, restart) {
			for _, part := range strings.Split(run, "\n==> "+r.disguise)[1:] {
				path, text, whole := strings.Cut(part, headingEnd)
				if _, twice := byPath[singleRoot(path)]; twice || !whole {
					return nil, errGarbled
				}
				byPath[singleRoot(path)] = text
			}
		}
		return only(Contents{byPath}), nil
	},
}
