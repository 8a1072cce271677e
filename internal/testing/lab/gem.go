package lab

import (
	"os/exec"
	"testing"
)

// NeedGem skips the test, or fails it in CI, unless Ruby can require a library.
func NeedGem(t testing.TB, library string) {
	t.Helper()
	if exec.Command(Need(t, "ruby"), "-r", library, "-e", "").Run() != nil {
		unavailable(t, "Ruby's "+library+" is not installed")
	}
}
