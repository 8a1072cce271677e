package checktest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

// Saved writes a private temporary file, and returns its path.
func Saved(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(lab.Dir(t), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// ContentOf returns a file's text.
func ContentOf(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// AsPeopleSaveIt returns a text in the forms that editors and heredocs give it.
func AsPeopleSaveIt(text string) []string {
	return []string{
		text, strings.TrimSpace(text), strings.ReplaceAll(text, "\n", "\r\n"), "\uFEFF" + text,
		"\n    " + strings.ReplaceAll(text, "\n", " \n    "),
	}
}

// WriteTemporary writes a file that every account can read, and returns its path.
func WriteTemporary(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(lab.Dir(t), "file")
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}
