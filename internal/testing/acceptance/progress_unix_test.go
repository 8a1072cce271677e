//go:build unix

package acceptance

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/creack/pty"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/tfcli"
)

const waitsForTwo = `
resource "validate_http" "health" {
  url            = %q
  secret_headers = { X-Token = "7f3a9c1e5b" }
}
resource "validate_command" "hung" {
  local   = true
  label   = "migration"
  command = "until test -e done; do sleep 0.1; done"
}
resource "validate_command" "failing" {
  local   = true
  label   = "smoke"
  command = "cat done"
}`

// newWaitingProject has three checks that wait until release is called.
func newWaitingProject(t *testing.T, providerBlock string) (p *tfcli.Project, release func()) {
	t.Helper()
	var ready atomic.Bool
	url := checktest.ServeHTTP(t, func(w http.ResponseWriter, r *http.Request) {
		if !ready.Load() {
			http.Error(w, "warming up for "+r.Header.Get("X-Token"), http.StatusServiceUnavailable)
		}
	}).URL
	p = tfcli.New(t, providerBlock+fmt.Sprintf(waitsForTwo, url))
	if !p.CLI.HasWriteOnly() {
		t.Skip("this CLI has no write-only arguments")
	}
	return p, func() {
		ready.Store(true)
		p.WriteFile("done", "")
	}
}

var reasonsToWait = []string{
	"status: want 2xx, got 503 (body: warming up for [secret])",
	"waiting for migration: the first attempt has not ended",
	"waiting for smoke: exit code: want 0, got 1 (stderr: ",
}

func hasEveryReason(path string) bool {
	text, _ := os.ReadFile(path)
	return !slices.ContainsFunc(reasonsToWait, func(reason string) bool { return !strings.Contains(string(text), reason) })
}

func TestAccAWaitingCheckSaysWhyOnTheTerminalAndInTheLog(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		providerBlock, automation string
		shown                     bool
	}{
		"by default":    {"", "", true},
		"in automation": {"", "1", false},
		"turned off":    {`provider "validate" { progress = false }`, "", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, release := newWaitingProject(t, c.providerBlock)
			log, screen := filepath.Join(p.Dir, "log"), filepath.Join(p.Dir, "screen")
			cmd := exec.CommandContext(t.Context(), p.CLI.Path, "apply", "-auto-approve", "-no-color")
			cmd.Dir, cmd.Env = p.Dir, append(p.Environ(), "TF_IN_AUTOMATION="+c.automation, "TF_LOG_PROVIDER=warn", "TF_LOG_PATH="+log)
			terminal, startErr := pty.Start(cmd)
			file, err := os.Create(screen)
			if err = errors.Join(startErr, err); err != nil {
				t.Fatal(err)
			}
			defer terminal.Close()
			defer file.Close()
			go func() { _, _ = io.Copy(file, terminal) }()

			lab.Eventually(t, "the log's lines", func() bool { return hasEveryReason(log) })
			release()
			lab.Eventually(t, "the apply's end", func() bool { return strings.Contains(checktest.ContentOf(t, screen), "Apply complete") })
			shown := checktest.ContentOf(t, screen)
			t.Log(shown)
			if err := cmd.Wait(); err != nil || hasEveryReason(screen) != c.shown || strings.Contains(shown, "validate: waiting") != c.shown {
				t.Errorf("want lines to be shown: %v; %v", c.shown, err)
			}
		})
	}
}

func TestAccTheJSONReportIsCurrentWhileACheckWaits(t *testing.T) {
	t.Parallel()
	p, release := newWaitingProject(t, `provider "validate" { report_dir = "reports" }`)
	waiting := func() (count int) {
		for _, file := range filesIn(t, p.Dir, "reports/*.json") {
			count += strings.Count(checktest.ContentOf(t, file), `"waiting": true`)
		}
		return count
	}
	apply := p.StartApply()
	lab.Eventually(t, "three reports of waiting", func() bool { return waiting() == 3 })
	release()
	if apply.Wait().Want(0); waiting() != 0 {
		t.Error("a report still says that its check waits")
	}
}
