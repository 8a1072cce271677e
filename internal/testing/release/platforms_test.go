//go:build release

package release

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

var targetList = regexp.MustCompile(`targets: \[(.+)\]`)

// TestPlatformsTypeCheck checks the provider and all that it imports, function bodies too, for each platform of
// the release. It generates no code, which would take many times longer, so it misses faults in assembly and linking.
func TestPlatformsTypeCheck(t *testing.T) {
	t.Parallel()
	targets := targetList.FindSubmatch(read(t, checkout, ".goreleaser.yml"))
	if targets == nil {
		t.Fatal(".goreleaser.yml has no list of targets on one line")
	}
	for target := range strings.SplitSeq(string(targets[1]), ", ") {
		t.Run(target, func(t *testing.T) {
			goos, goarch, _ := strings.Cut(target, "_")
			config := &packages.Config{
				// With NeedDeps, imports are read from source and not compiled.
				Mode: packages.NeedName | packages.NeedImports | packages.NeedDeps | packages.NeedTypes | packages.NeedTypesSizes,
				Dir:  checkout,
				Env:  append(os.Environ(), "GOOS="+goos, "GOARCH="+goarch, "CGO_ENABLED=0"),
			}
			pattern := "."
			if target == "darwin_arm64" { // Contributors run the demo and the tests there.
				pattern, config.Tests = "./...", true
			}
			loaded, err := packages.Load(config, pattern)
			must(t, err)
			if len(loaded) == 0 {
				t.Fatal("no package was loaded")
			}
			for pkg := range packages.Postorder(loaded) {
				for _, err := range pkg.Errors {
					t.Error(err)
				}
			}
		})
	}
}
