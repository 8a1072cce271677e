//go:build release

package release

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

func TestInstall(t *testing.T) {
	t.Parallel()
	lab.NeedIsolation(t) // A CLI that finds no build asks the public registry.
	clone, home := freshClone(t), newHome(t)
	install := func() (version string) {
		out := run(t, clone, home, "make", "install")
		found := regexp.MustCompile(`Installed \S+ (\S+)`).FindStringSubmatch(out)
		if found == nil || !strings.Contains(out, "init -upgrade") {
			t.Fatalf("make install did not name the version and the way to get it:\n%s", out)
		}
		return found[1]
	}

	first := install()
	var projects []project
	for _, cli := range clis {
		p := newProject(t, cli, providerPath, home)
		p.want(0, "Installed "+providerPath+" v"+first, "init")
		p.applies()
		projects = append(projects, p)
	}
	if again := install(); again != first {
		t.Errorf("the same build was installed as %s, then as %s", first, again)
	}

	changed := bytes.Replace(read(t, clone, "main.go"), []byte(`"dev"`), []byte(`"changed"`), 1)
	must(t, os.WriteFile(filepath.Join(clone, "main.go"), changed, 0o644))
	second := install()
	for _, p := range projects {
		p.applies()
		p.want(0, "Using previously-installed "+providerPath+" v"+first, "init")
		p.want(0, "Installed "+providerPath+" v"+second, "init", "-upgrade")
		p.applies()
	}

	run(t, clone, home, "make", "uninstall")
	for _, p := range projects {
		p.want(1, "Required plugins are not installed", "plan")
	}
}
