package facts

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"pgregory.net/rapid"
)

// The search on the host is only a narrowing, so it must never lose what a plain walk would match.
func TestTreeAgreesWithAWalk(t *testing.T) {
	t.Parallel()
	needLinux(t)
	root := t.TempDir()
	names := []string{"a", ".a", "..b", "é", "a b", "*", "[a]", "-x\n", `\`}
	for _, first := range names {
		for _, second := range names[:5] {
			path := filepath.Join(root, first, second, names[len(first+second)%len(names)])
			if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(path), 0o600) != nil {
				t.Fatal("could not make", path)
			}
		}
	}
	var all []string
	if err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		all = append(all, path)
		return err
	}); err != nil {
		t.Fatal(err)
	}
	parts := rapid.SampledFrom([]string{"*", "**", "?", "a", ".*", "*b", "[!a]", "[é.]*", "{a,é}", "{a/*,*a}", `\*`, `\[a\]`, `\\`, "-x\n", "a b"})
	pattern := rapid.Map(rapid.SliceOfN(parts, 1, 3), func(parts []string) string { return root + "/" + strings.Join(parts, "/") })
	rapid.Check(t, func(r *rapid.T) {
		included, excluded := pattern.Draw(r, "paths"), pattern.Draw(r, "exclude")
		if rapid.Bool().Draw(r, "anywhere") {
			excluded = "**" + strings.TrimPrefix(excluded, root)
		}
		patterns, err := ParsePatterns(included)
		exclude, excludeErr := ParsePatterns(excluded)
		if err != nil || excludeErr != nil {
			r.Fatal(err, excludeErr)
		}
		var q Query
		var trees []Fact[Tree]
		var contents []Fact[Contents]
		for _, p := range patterns {
			trees, contents = append(trees, q.Tree(p, exclude)), append(contents, q.TreeContents(p, exclude))
		}
		answers, err := q.Gather(t.Context(), runHere)
		if err != nil {
			r.Fatal(err)
		}
		var got []string
		for i, fact := range trees {
			tree, err := fact(answers)
			texts, textsErr := contents[i](answers)
			if err != nil || tree.Doubt != nil || textsErr != nil {
				r.Fatal(err, tree.Doubt, textsErr)
			}
			for _, entry := range tree.Entries {
				if text, err := texts.Of(entry); entry.Type == RegularFile && text != entry.Path {
					r.Fatalf("%q holds %q (%v)", entry.Path, text, err)
				}
				got = append(got, entry.Path)
			}
		}
		if strings.HasSuffix(included, "/**") {
			included += "/*"
		}
		want := slices.DeleteFunc(slices.Clone(all), func(path string) bool {
			return !doublestar.MatchUnvalidated(included, path) || slices.ContainsFunc(exclude, func(p Pattern) bool { return p.matches(path) })
		})
		slices.Sort(want)
		if slices.Sort(got); !slices.Equal(slices.Compact(got), want) {
			r.Fatalf("want %q, got %q", want, got)
		}
	})
}
