//go:build unix

package shell

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
)

type starter func(context.Context, string) (transport.Session, error)

func (s starter) Start(ctx context.Context, commandLine string) (transport.Session, error) {
	return s(ctx, commandLine)
}

func (starter) Ping(context.Context) error { return nil }

// startWith runs argv in place of the command line that Run asks for.
func startWith(t *testing.T, argv ...string) starter {
	t.Helper()
	program := lab.Need(t, argv[0])
	return func(context.Context, string) (transport.Session, error) {
		cmd := exec.Command(program, argv[1:]...)
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		stdin, _ := cmd.StdinPipe()
		stdout, _ := cmd.StdoutPipe()
		stderr, _ := cmd.StderrPipe()
		t.Cleanup(func() { _ = cmd.Wait() })
		return transport.Session{Stdin: stdin, Stdout: stdout, Stderr: stderr, Close: func() { _ = stdin.Close() }}, cmd.Start()
	}
}

func forEachShell(t *testing.T, test func(*testing.T, starter)) {
	t.Helper()
	for _, argv := range [][]string{{"dash", "-s"}, {"bash", "--posix", "-s"}, {"busybox", "sh", "-s"}} {
		t.Run(argv[0], func(t *testing.T) {
			t.Parallel()
			test(t, startWith(t, argv...))
		})
	}
}

func capture(ctx context.Context, start starter, command Command) (status int, stdout, stderr string, err error) {
	out, errOut := &Capture{Limit: 1 << 20}, &Capture{Limit: 1 << 20}
	command.Stdout, command.Stderr = out, errOut
	status, err = Run(ctx, start, Sudo{}, command)
	return status, out.Text(), errOut.Text(), err
}

func TestAnyBytesStayData(t *testing.T) {
	pieces := []string{
		"'", `"`, `\`, `\c`, `\0101`, "$(exit 9)", "`", "\n", "\r", "}", "%s", "!", "*", " ", "-n", "@", "\x01", "\x7f",
		"\x81", "\xff", "é", "7",
	}
	forEachShell(t, func(t *testing.T, start starter) {
		t.Helper()
		random := rand.New(rand.NewPCG(3, 4))
		text := func() (s string) {
			for range random.IntN(12) {
				s += pieces[random.IntN(len(pieces))]
			}
			return s
		}
		for range 40 {
			argument, variable, input := text(), text(), text()+"\x00"+text()
			status, stdout, stderr, err := capture(t.Context(), start, Command{
				Argv: []string{"/bin/sh", "-c", `printf %s "$1"; cat; printf %s "$V" >&2; exit 3`, "sh", argument},
				Env:  map[string]string{"V": variable}, Stdin: input,
			})
			if err != nil || status != 3 || stdout != argument+input || stderr != variable {
				t.Fatalf("sent %q %q %q; got %d %q %q %v", argument, input, variable, status, stdout, stderr, err)
			}
		}
	})
}

func TestACommandThatNeverRanOrFinishedHasNoStatus(t *testing.T) {
	forEachShell(t, func(t *testing.T, start starter) {
		t.Helper()
		for want, command := range map[string]Command{
			"working directory is missing":  {Argv: []string{"true"}, Dir: "/no/such/directory"},
			"no-such-program was not found": {Argv: []string{"no-such-program"}},
			"is not executable":             {Argv: []string{"/etc/passwd"}},
			ErrUnfinished.Error():           {Argv: []string{"/bin/sh", "-c", "kill -KILL 0"}},
		} {
			if _, _, _, err := capture(t.Context(), start, command); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("want %q, got %v", want, err)
			}
		}
	})
}

func TestTheShellDoesNotQuoteACommandThatASignalEnded(t *testing.T) {
	forEachShell(t, func(t *testing.T, start starter) {
		t.Helper()
		if status, _, stderr, err := capture(t.Context(), start, Command{Argv: []string{"/bin/sh", "-c", "kill -KILL $$"}}); err != nil ||
			status != 137 || stderr != "" {
			t.Errorf("%d %q %v", status, stderr, err)
		}
	})
}

func TestAScriptCutShortRunsNothing(t *testing.T) {
	witness := t.TempDir() + "/ran"
	whole := script(Command{Argv: []string{"touch", witness}}, Sudo{}, newMarker())
	for end := strings.Index(whole, "(exec "); end < len(whole)-1; end += 7 {
		shell := exec.Command("/bin/sh", "-s")
		shell.Stdin = strings.NewReader(whole[:end])
		_ = shell.Run()
		if _, err := os.Stat(witness); err == nil {
			t.Fatalf("the first %d of %d bytes ran the command", end, len(whole))
		}
	}
}

func TestAHostThatEchoesTheScriptHasNotRunIt(t *testing.T) {
	_, _, _, err := capture(t.Context(), startWith(t, "sed", "/^}/q"), Command{Argv: []string{"echo", "private-text"}})
	if err == nil || !strings.Contains(err.Error(), "before the command began") || strings.Contains(err.Error(), "private-text") {
		t.Error(err)
	}
}

func TestAWriterCanEndTheCommand(t *testing.T) {
	full := errors.New("full")
	_, err := Run(t.Context(), startWith(t, "sh", "-s"), Sudo{}, Command{Argv: []string{"yes"}, Stdout: &Capture{Limit: 1000, Overflow: full}})
	if !errors.Is(err, full) {
		t.Error(err)
	}
}

func TestCaptureKeepsBothEnds(t *testing.T) {
	c := &Capture{Limit: 4}
	for _, part := range []string{"hea", "d", strings.Repeat(".", 5*tailSize), "the ", "end"} {
		_, _ = io.WriteString(c, part)
	}
	if c.Text() != "head" || !strings.HasSuffix(c.Tail(), "..the end") || len(c.Tail()) > 2*tailSize {
		t.Errorf("%q, and a tail of %d bytes", c.Text(), len(c.Tail()))
	}
}

func FuzzStreamFindsTheMarkerInAnyPieces(f *testing.F) {
	const m = marker("@MARKER2345")
	for _, seed := range []string{"", "@", "@MARK", "@@MARKER234", "text\n@MARKER234@"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, string(m)) {
			t.Skip("a host cannot know the marker")
		}
		for _, split := range []func(io.Reader) io.Reader{iotest.OneByteReader, iotest.HalfReader, iotest.DataErrReader} {
			var got strings.Builder
			s := newStream(split(strings.NewReader(text+string(m)+"0\n"+text)), m)
			word, err := s.next(&got)
			_, cut := s.next(&got)
			if word != "0" || err != nil || cut == nil || got.String() != text+text {
				t.Errorf("word %q, %v, then %v, text %q", word, err, cut, got.String())
			}
		}
	})
}
