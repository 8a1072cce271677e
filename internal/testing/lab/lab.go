// Package lab gives tests and benchmarks real machines: network namespaces with real firewalls, OpenSSH,
// Dropbear, nginx and a Debian booted with systemd.
//
//	func TestMain(m *testing.M) { lab.Main(m) }
//
//	func TestThroughBastion(t *testing.T) {
//		t.Parallel()
//		bastion := lab.NewMachine(t)    // the workstation reaches it
//		private := bastion.NewMachine() // only the bastion reaches it
//		sshd := bastion.StartSSHD()
//		go http.Serve(private.Listen(80), handler)
//		rule := private.Drop(80)
//		config := `provider "validate" {` + "\n" + sshd.BastionBlock() + "}"
//		...
//		rule.Remove()
//	}
//
// The test process and all that it starts are "the workstation". Machines have networks and host names of their
// own, but share the workstation's files, accounts and process list; only a [Debian] has its own. Everything ends
// with the test that made it. Methods report failure with t.Fatal, so call them from the test's goroutine.
package lab

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

const (
	stageVariable  = "VALIDATE_LAB_STAGE"
	cgroupVariable = "VALIDATE_LAB_CGROUP"
	imagesVariable = "VALIDATE_LAB_IMAGES"

	stageInit  = "init"
	stageTests = "tests"

	homesDir = "/run/lab/home"

	// patience is generous because it only runs out when something is broken, while a loaded machine is merely slow.
	patience = time.Minute
)

// Main runs the tests and exits. As root on Linux it runs them in network, mount and PID namespaces of their own,
// with private copies of /etc and /var, an empty home directory and a resolver that knows no name. Elsewhere they
// run in place, and those that need a machine are skipped.
func Main(m interface{ Run() int }) {
	isolate()
	os.Exit(m.Run())
}

// Need returns the path of a program. Without it the test is skipped, or fails in CI.
func Need(t testing.TB, program string) string {
	t.Helper()
	path, err := lookPath(program)
	if err != nil {
		unavailable(t, program+" is not installed")
	}
	return path
}

// NeedIsolation skips the test, or fails it in CI, unless [Main] has put it into namespaces.
func NeedIsolation(t testing.TB) {
	t.Helper()
	if !isolated() {
		unavailable(t, "this test needs root on Linux, and lab.Main in TestMain")
	}
}

// Dir returns a temporary directory which, unlike t.TempDir, every account can read.
func Dir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "lab") //nolint:usetesting // t.TempDir lies in a directory closed to other accounts.
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	must(t, os.Chmod(dir, 0o755))
	return dir
}

// Eventually waits until done returns true, and fails the test if that takes a minute.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func isolated() bool { return os.Getenv(stageVariable) == stageTests }

func lookPath(program string) (string, error) {
	for _, dir := range []string{"/usr/local/sbin", "/usr/sbin", "/sbin"} {
		if path, err := exec.LookPath(filepath.Join(dir, program)); err == nil {
			return path, nil
		}
	}
	return exec.LookPath(program)
}

func unavailable(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFile(t testing.TB, path, content string, mode os.FileMode) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(content), mode))
}

func output(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}
