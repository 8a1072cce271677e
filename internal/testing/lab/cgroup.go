package lab

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// cgroupRoot returns where the version 2 hierarchy is mounted.
func cgroupRoot() string {
	const besideVersion1 = "/sys/fs/cgroup/unified"
	if _, err := os.Stat(besideVersion1); err == nil {
		return besideVersion1
	}
	return "/sys/fs/cgroup"
}

// ownCgroup returns this process's place below cgroupRoot.
func ownCgroup() string {
	groups, _ := os.ReadFile("/proc/self/cgroup")
	_, path, _ := strings.Cut("\n"+string(groups), "\n0::")
	return strings.TrimSpace(path)
}

// removeCgroup removes a tree of control groups that hold no process. No namespace does that by ending.
func removeCgroup(root string) {
	var groups []string
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			groups = append(groups, path)
		}
		return nil
	})
	for _, group := range slices.Backward(groups) {
		_ = os.Remove(group)
	}
}
