// Package bundle lists a directory, digests it, and streams it as an archive.
// It never follows a link, and holds no file in memory.
package bundle

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// The limits of a bundle.
const (
	MaxBytes   = 256 << 20
	maxEntries = 200_000
)

const shrinkHint = "Point directory at the tests alone, or list in exclude what they do not need."

// Bundle is the listing of a directory.
type Bundle struct {
	dir     string
	entries []entry // Each directory comes before what it holds.
	size    int64
	files   int
}

type entry struct {
	name     string // With slashes, from the directory.
	mode     fs.FileMode
	size     int64
	modified time.Time
	link     string
}

// Skip reports whether to leave out a file, or a directory and all in it. The
// name has slashes, and starts from the directory dir.
type Skip func(dir, name string, info fs.FileInfo) bool

// List lists a directory. An error continues the directory's name. It is
// fs.ErrNotExist if the directory is missing or has no file yet.
func List(dir string, skip Skip) (*Bundle, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, notYetError("does not exist")
	} else if err != nil {
		return nil, unreadable(".", err)
	}
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return nil, errors.New("is a file, not a directory")
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, unreadable(".", err)
	}
	defer root.Close()

	b := &Bundle{dir: dir}
	err = filepath.WalkDir(dir, func(full string, item fs.DirEntry, err error) error {
		relative, _ := filepath.Rel(dir, full)
		name := filepath.ToSlash(relative)
		var info fs.FileInfo
		if err == nil {
			info, err = item.Info()
		}
		switch {
		case errors.Is(err, fs.ErrNotExist): // Gone since it was listed, as lock files go.
			return nil
		case err != nil:
			return unreadable(name, err)
		case name == ".":
			return nil
		case !skip(dir, name, info):
			return b.add(root, name, info)
		case info.IsDir():
			return fs.SkipDir
		}
		return nil
	})
	if err == nil && b.files == 0 {
		err = notYetError("holds no file")
	}
	return b, err
}

func (b *Bundle) add(root *os.Root, name string, info fs.FileInfo) (err error) {
	e := entry{name: name, mode: info.Mode() & (fs.ModeType | fs.ModePerm), modified: info.ModTime()}
	if runtime.GOOS == "windows" {
		e.mode = e.mode.Type() | 0o755 // Nothing there says which files are scripts.
	}
	switch e.mode.Type() {
	case fs.ModeDir:
		e.mode |= 0o700 // Or it could not be filled, nor removed.
	case fs.ModeSymlink:
		e.link, err = innerTarget(root, name)
	case 0:
		e.size = info.Size()
		b.files++
	default:
		return nil // A socket, pipe or device.
	}
	b.entries = append(b.entries, e)
	switch b.size += e.size; {
	case b.size > MaxBytes:
		return verdict.Advise(fmt.Sprintf("is over the limit of %d MiB, which it passes at %q", MaxBytes>>20, name), shrinkHint)
	case len(b.entries) > maxEntries:
		return verdict.Advise(fmt.Sprintf("is over the limit of %d files and directories, which it passes at %q", maxEntries, name), shrinkHint)
	}
	return err
}

// innerTarget returns a link's target in a form that holds in a copy. A link
// that leads out is refused: without it, tests could go missing unnoticed.
func innerTarget(root *os.Root, name string) (string, error) {
	target, err := root.Readlink(name)
	if err != nil {
		return "", unreadable(name, err)
	}
	if _, err := root.Stat(name); err == nil || errors.Is(err, fs.ErrNotExist) && filepath.IsLocal(filepath.Join(path.Dir(name), target)) {
		return filepath.ToSlash(target), nil
	}
	link := filepath.Join(root.Name(), name)
	if end, err := filepath.EvalSymlinks(link); err == nil {
		if inside, err := filepath.Rel(root.Name(), end); err == nil && filepath.IsLocal(inside) {
			target, err = filepath.Rel(filepath.Dir(link), end)
			return filepath.ToSlash(target), err
		}
	}
	return "", verdict.Advise(fmt.Sprintf("holds the link %q, which does not lead to a place inside it", name),
		"Put a copy in the link's place, point directory at one that holds both ends, or list the link in exclude.")
}

// notYetError is a fault that the rest of an apply may mend.
type notYetError string

func (n notYetError) Error() string { return string(n) }
func (notYetError) Unwrap() error   { return fs.ErrNotExist }

func unreadable(name string, err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	if name == "." {
		return fmt.Errorf("cannot be read: %w", err)
	}
	return fmt.Errorf("holds %q, which cannot be read: %w", name, err)
}
