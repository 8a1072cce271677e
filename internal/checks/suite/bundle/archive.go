package bundle

import (
	"archive/tar"
	"bufio"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"time"
)

// Digest identifies the files' names, content and owner's permissions, and the
// links. It takes no notice of what differs between two checkouts: times, empty
// directories, and the permissions that a umask decides.
func (b *Bundle) Digest() (string, error) {
	sum := sha256.New()
	err := b.stream(sum, func(e entry) error {
		if e.mode.IsRegular() {
			_, _ = fmt.Fprintf(sum, "%q %o %d\n", e.name, e.mode&0o700, e.size)
		} else if !e.mode.IsDir() {
			_, _ = fmt.Fprintf(sum, "%q -> %q\n", e.name, e.link)
		}
		return nil
	})
	return hex.EncodeToString(sum.Sum(nil)), err
}

// Archive writes a compressed tar archive that has the directory under the name
// top and, beside it, some private files by name.
func (b *Bundle) Archive(w io.Writer, top string, beside map[string]string) error {
	buffered := bufio.NewWriterSize(w, 32<<10) // The compressor writes a few bytes at a time.
	compressed, _ := gzip.NewWriterLevel(buffered, gzip.BestSpeed)
	archive := tar.NewWriter(compressed)
	for _, name := range slices.Sorted(maps.Keys(beside)) {
		if err := archive.WriteHeader(header(entry{name: name, mode: 0o600, size: int64(len(beside[name]))}, "")); err != nil {
			return err
		}
		if _, err := io.WriteString(archive, beside[name]); err != nil {
			return err
		}
	}
	if err := archive.WriteHeader(header(entry{mode: fs.ModeDir | 0o700}, top)); err != nil {
		return err
	}
	if err := b.stream(archive, func(e entry) error { return archive.WriteHeader(header(e, top)) }); err != nil {
		return err
	}
	return errors.Join(archive.Close(), compressed.Close(), buffered.Flush())
}

func header(e entry, top string) *tar.Header {
	h := &tar.Header{Name: path.Join(top, e.name), Mode: int64(e.mode.Perm()), Size: e.size, Linkname: e.link, Format: tar.FormatGNU}
	h.ModTime = time.Unix(max(1, e.modified.Unix()), 0)
	switch e.mode.Type() {
	case fs.ModeDir:
		h.Typeflag = tar.TypeDir
	case fs.ModeSymlink:
		h.Typeflag = tar.TypeSymlink
	default:
		h.Typeflag = tar.TypeReg
	}
	return h
}

// stream announces each entry, and then copies its content to w.
func (b *Bundle) stream(w io.Writer, announce func(entry) error) error {
	// Should a file have become a link since it was listed, this keeps us inside.
	root, err := os.OpenRoot(b.dir)
	if err != nil {
		return unreadable(".", err)
	}
	defer root.Close()
	buffer := make([]byte, 64<<10)
	for _, e := range b.entries {
		if err := announce(e); err != nil {
			return err
		}
		if e.mode.IsRegular() {
			if err := copyFile(w, root, e, buffer); err != nil {
				return err
			}
		}
	}
	return nil
}

func copyFile(w io.Writer, root *os.Root, e entry, buffer []byte) error {
	file, err := root.Open(e.name)
	if err != nil {
		return unreadable(e.name, err)
	}
	defer file.Close()
	copied, err := io.CopyBuffer(w, io.LimitReader(file, e.size), buffer)
	if _, reading := errors.AsType[*fs.PathError](err); reading {
		return unreadable(e.name, err)
	} else if err != nil {
		return err
	}
	if more, _ := file.Read(buffer); more > 0 || copied < e.size {
		return fmt.Errorf("holds %q, which changed while the check ran", e.name)
	}
	return nil
}
