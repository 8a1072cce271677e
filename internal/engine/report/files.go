package report

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2/maybe"
)

var formats = []struct {
	extension string
	render    func(run Run, id string) ([]byte, error)
}{
	{".xml", renderJUnit},
	{".json", renderJSON},
	{".prom", renderPrometheus},
}

// Write replaces the report files of the check with the given id. A reader sees
// each file whole, old or new.
func Write(dir, id string, run Run) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, format := range formats {
		content, err := format.render(run, id)
		if err != nil {
			return err
		}
		if err := maybe.WriteFile(fileName(dir, run.Kind, id, format.extension), content, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// Remove deletes the report files of a check, if it has any.
func Remove(dir, kind, id string) error {
	var failures error
	for _, format := range formats {
		// A directory that could never be written gives many kinds of error.
		name := fileName(dir, kind, id, format.extension)
		if _, err := os.Lstat(name); err == nil {
			failures = errors.Join(failures, os.Remove(name))
		}
	}
	return failures
}

func fileName(dir, kind, id, extension string) string {
	return filepath.Join(dir, filepath.Base(kind+"-"+id+extension))
}
