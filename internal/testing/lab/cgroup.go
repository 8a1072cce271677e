package lab

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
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

// claimCgroup names a control group for this process below its own, and removes those left by killed runs.
func claimCgroup() string {
	groups, _ := os.ReadFile("/proc/self/cgroup")
	_, own, _ := strings.Cut("\n"+string(groups), "\n0::")
	prefix := filepath.Join(cgroupRoot(), strings.TrimSpace(own), "validate-lab-")
	claimed, _ := filepath.Glob(prefix + "*")
	for _, group := range claimed {
		if pid, err := strconv.Atoi(strings.TrimPrefix(group, prefix)); err == nil && !alive(pid) {
			removeCgroup(group)
		}
	}
	return prefix + strconv.Itoa(os.Getpid())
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
