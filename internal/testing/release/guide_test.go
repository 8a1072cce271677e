//go:build release

package release

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

var codeBlock = regexp.MustCompile("(?s)```(\\w+)\n(.*?)```")

// The page's blocks are followed in order: a configuration is saved, commands are run, and text must have been printed.
func TestGettingStartedRunsAsWritten(t *testing.T) {
	t.Parallel()
	lab.NeedIsolation(t)
	page, _, _ := strings.Cut(string(read(t, checkout, "docs/guides/getting-started.md")), "## Try a check quickly")
	dir, env := freshClone(t), append(os.Environ(), append(newHome(t), "TF_CLI_CONFIG_FILE=", "TF_CLI_ARGS=-no-color")...)
	printed, compared := "", 0
	for _, block := range codeBlock.FindAllStringSubmatch(page, -1) {
		switch language, text := block[1], block[2]; language {
		case "terraform":
			dir = t.TempDir()
			must(t, os.WriteFile(filepath.Join(dir, "main.tf"), []byte(text), 0o644))
		case "shell":
			cmd := exec.Command("sh", "-ec", text)
			cmd.Dir, cmd.Env = dir, env
			out, _ := cmd.CombinedOutput() // One apply is meant to fail.
			printed = string(out)
		default:
			compared++
			for line := range strings.Lines(text) {
				if !strings.Contains(printed, line) {
					t.Fatalf("want %q in:\n%s", line, printed)
				}
			}
		}
	}
	if compared != 2 {
		t.Errorf("the page shows %d outputs, want a failure and a pass", compared)
	}
}
