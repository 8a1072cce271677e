package lab

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// processTree lists a process and its descendants, parents first.
func processTree(t testing.TB, root int) []int {
	t.Helper()
	children := map[int][]int{}
	for pair := range slices.Chunk(parsePIDs(t, Workstation(t).Run("ps", "-A", "-o", "ppid=", "-o", "pid=")), 2) {
		children[pair[0]] = append(children[pair[0]], pair[1])
	}
	tree := []int{root}
	for i := 0; i < len(tree); i++ {
		tree = append(tree, children[tree[i]]...)
	}
	return tree
}

func parsePIDs(t testing.TB, text string) []int {
	t.Helper()
	var pids []int
	for field := range strings.FieldsSeq(text) {
		pid, err := strconv.Atoi(field)
		must(t, err)
		pids = append(pids, pid)
	}
	return pids
}

func kill(pids []int) {
	for _, pid := range pids {
		send(pid, syscall.SIGKILL)
	}
}

func alive(pid int) bool { return send(pid, 0) }

func send(pid int, signal syscall.Signal) (delivered bool) {
	process, err := os.FindProcess(pid)
	if err != nil {
		return false
	}
	defer func() { _ = process.Release() }()
	return process.Signal(signal) == nil
}
