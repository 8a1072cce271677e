package checktest

import (
	"os"
	"path/filepath"
	"strings"
)

// ProcessesWith counts the processes that have a text in their command line.
func ProcessesWith(text string) (count int) {
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range files {
		if line, _ := os.ReadFile(file); strings.Contains(string(line), text) {
			count++
		}
	}
	return count
}
