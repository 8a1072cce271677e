// Package usertext reads paths and key material as people type and paste them.
package usertext

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// TidyPEM undoes what editors and heredocs do to keys and certificates: a byte
// order mark, CRLF, indentation and a missing final newline.
func TidyPEM(text string) string {
	var out strings.Builder
	for line := range strings.Lines(strings.TrimSpace(strings.TrimPrefix(text, "\uFEFF"))) {
		out.WriteString(strings.TrimSpace(line) + "\n")
	}
	return out.String()
}

// ExpandHome gives a leading ~ its meaning on this machine.
func ExpandHome(path string) (string, error) {
	if path != "~" && !strings.HasPrefix(filepath.ToSlash(path), "~/") {
		return path, nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", err
	}
	return filepath.Join(home, path[1:]), nil
}

// AbsolutePath returns a path that holds in any working directory.
func AbsolutePath(path string) (string, error) {
	path, err := ExpandHome(path)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

// VariableName matches the names that shells and Ansible allow for variables.
var VariableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
