// Package staging keeps files in a private temporary directory on a machine.
//
// A shell on that machine holds the directory, and removes it when its input
// ends. So the directory goes however we do: also if this process is killed, or
// the connection is lost.
package staging

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/shell"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// Options say what to put in a directory.
type Options struct {
	Sudo shell.Sudo
	// Parent is where to make the directory. By default it is the first of the
	// usual places that allows programs to run.
	Parent string
	// Replaces is a directory of an earlier connection. Its holder may not learn
	// for hours that the connection is gone.
	Replaces string
	// Archive writes a gzipped tar archive of the files, given the directory's path.
	Archive func(w io.Writer, path string) error
}

// Dir is a directory that is being filled, or has been.
type Dir struct {
	cancel context.CancelFunc

	made   chan struct{} // Closed once path is set.
	path   string
	filled chan struct{} // Closed once failure is set.
	// failure is why the directory could not be filled.
	failure error

	input    *io.PipeWriter // The holder's.
	released chan struct{}  // Closed once the holder has ended, and holdErr is set.
	holdErr  error
}

// Start begins to make and fill a directory, which the caller must remove.
func Start(machine transport.Executor, options Options) *Dir {
	ctx, cancel := context.WithCancel(context.Background())
	reader, writer := io.Pipe()
	d := &Dir{cancel: cancel, input: writer, made: make(chan struct{}), filled: make(chan struct{}), released: make(chan struct{})}
	go func() {
		defer close(d.released)
		defer reader.Close()
		d.holdErr = d.hold(ctx, machine, options, reader)
	}()
	go func() {
		defer close(d.filled)
		select {
		case <-d.made:
			d.failure = d.fill(ctx, machine, options)
		case <-d.released:
			d.failure = d.holdErr
		}
	}()
	return d
}

// Wait returns the directory's path once it is filled. If ctx ends first, the
// upload goes on.
func (d *Dir) Wait(ctx context.Context) (string, error) {
	select {
	case <-d.filled:
		return d.Path(), d.failure
	case <-ctx.Done():
		return "", fmt.Errorf("the files were still being sent: %w", context.Cause(ctx))
	}
}

// Path returns the directory's path, or "" if it has not been made.
func (d *Dir) Path() string {
	if !closed(d.made) {
		return ""
	}
	return d.path
}

// Lost reports whether the directory is gone, or could not be filled.
func (d *Dir) Lost() bool { return closed(d.released) || closed(d.filled) && d.failure != nil }

// Remove has the directory removed, and waits for that as long as ctx allows.
// Unless it is idle, a program that is being ended may yet write there, so the
// host removes it once more a little later.
func (d *Dir) Remove(ctx context.Context, idle bool) {
	defer d.cancel()
	defer context.AfterFunc(ctx, d.cancel)()
	if idle && closed(d.filled) {
		_, _ = io.WriteString(d.input, "\n") // Fails only if the holder has ended.
	}
	_ = d.input.Close()
	<-d.released
}

func closed(event <-chan struct{}) bool {
	select {
	case <-event:
		return true
	default:
		return false
	}
}

//go:embed holder.sh
var holder string

func (d *Dir) hold(ctx context.Context, machine transport.Executor, options Options, input io.Reader) error {
	stderr := shell.Capture{Limit: 4 << 10}
	status, err := shell.Run(ctx, machine, options.Sudo, shell.Command{
		Argv:  []string{"/bin/sh", "-c", holder, "sh", options.Parent, options.Replaces},
		Env:   plainMessages,
		Input: input, Stdout: &pathWriter{dir: d}, Stderr: &stderr,
	})
	switch {
	case err != nil:
		return err
	case status == 127:
		return verdict.Advise(stderr.Text()+" was not found", "The files are sent as an archive, so the host needs tar, gzip and mktemp.")
	}
	return explain("no temporary directory could be made", stderr.Text())
}

// pathWriter takes the holder's output: a path, and then a NUL.
type pathWriter struct {
	dir  *Dir
	text string
}

func (w *pathWriter) Write(p []byte) (int, error) {
	if !closed(w.dir.made) {
		w.text += string(p)
		if path, _, whole := strings.Cut(w.text, "\x00"); whole {
			w.dir.path = path
			close(w.dir.made)
		}
	}
	return len(p), nil
}

func (d *Dir) fill(ctx context.Context, machine transport.Executor, options Options) error {
	reader, writer := io.Pipe()
	written := make(chan error, 1)
	go func() {
		written <- options.Archive(writer, d.path)
		_ = writer.Close()
	}()
	stderr := shell.Capture{Limit: 4 << 10}
	status, err := shell.Run(ctx, machine, options.Sudo, shell.Command{
		Argv: []string{"tar", "-xzpf", "-"}, Dir: d.path, Env: plainMessages, Input: reader, Stderr: &stderr,
	})
	_ = reader.Close()
	if failure := <-written; failure != nil && !errors.Is(failure, io.ErrClosedPipe) {
		return failure
	}
	if err == nil && status != 0 {
		return explain("the files could not be unpacked", stderr.Text())
	}
	return err
}

var plainMessages = map[string]string{"LC_ALL": "C"}

const elsewhereHint = "To use another place, set TMPDIR in environment."

// explain gives up on a full disk, since trying again would fill it again.
func explain(what, stderr string) error {
	// GNU tar says only how much it wrote of the block that filled the disk.
	for _, sign := range []string{"No space left on device", "quota exceeded", "Wrote only"} {
		if strings.Contains(stderr, sign) {
			return verdict.GiveUp(what+": the host's disk, or the user's quota, is full",
				"Free some space, or list in exclude what the tests do not need. "+elsewhereHint)
		}
	}
	first, _, _ := strings.Cut(strings.TrimSpace(stderr), "\n")
	return verdict.GiveUp(what+": "+cmp.Or(first, "no reason was given"), elsewhereHint)
}
