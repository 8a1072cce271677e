package tfcli

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"github.com/gofrs/flock"
)

// ModuleRoot returns the checkout that the working directory lies in.
var ModuleRoot = sync.OnceValues(func() (string, error) {
	out, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("go env GOMOD: %w", err)
	}
	return filepath.Dir(strings.TrimSpace(string(out))), nil
})

// BuildProvider builds the provider, once for each process, and returns the program's path. It has the race
// detector if this program does.
var BuildProvider = sync.OnceValues(func() (string, error) { return build(".", "provider") })

// build keeps its result in the checkout's .tools, so that an unchanged provider is not linked again.
func build(pkg, name string) (string, error) {
	root, err := ModuleRoot()
	if err != nil {
		return "", err
	}
	args := []string{"build"}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args, name = append(args, "-race"), name+"-race"
	} else {
		args = append(args, "-ldflags=-s -w") // As it is released.
	}
	dir := filepath.Join(root, ".tools", name)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	lock := flock.New(dir + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()

	program := filepath.Join(dir, "terraform-provider-validate")
	if runtime.GOOS == "windows" {
		program += ".exe"
	}
	cmd := exec.Command("go", append(args, "-o", program, pkg)...)
	cmd.Dir = root
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building the provider: %w\n%s", err, out)
	}
	return program, dependOnSources(root)
}

// dependOnSources looks at the provider's sources, since go test reuses a result until a file changes that the
// test process itself imported or looked at.
func dependOnSources(root string) error {
	_, _ = os.Stat(filepath.Join(root, "main.go"))
	_, _ = os.Stat(filepath.Join(root, "go.mod"))
	return filepath.WalkDir(filepath.Join(root, "internal"), func(path string, _ fs.DirEntry, _ error) error {
		_, _ = os.Stat(path)
		return nil
	})
}
