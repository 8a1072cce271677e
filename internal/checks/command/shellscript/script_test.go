//go:build unix

package shellscript

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/local"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/shell"
)

// realShell is the path of a link named sh, under which bash and BusyBox act as they do as /bin/sh.
type realShell string

func forEachShell(t *testing.T, test func(*testing.T, realShell), names ...string) {
	t.Helper()
	t.Parallel()
	if names == nil {
		names = []string{"dash", "bash", "busybox"}
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			link := filepath.Join(t.TempDir(), "sh")
			if err := os.Symlink(lab.Need(t, name), link); err != nil {
				t.Fatal(err)
			}
			test(t, realShell(link))
		})
	}
}

type ending struct {
	status         int
	stdout, stderr string
}

func (sh realShell) run(t *testing.T, command shell.Command, text string) ending {
	t.Helper()
	stdout, stderr := shell.Capture{Limit: 1 << 20}, shell.Capture{Limit: 1 << 20}
	command.Argv, command.Stdout, command.Stderr = []string{string(sh), "-e", "-c", text}, &stdout, &stderr
	command.Dir, command.Stdin = t.TempDir(), "one\ntwo\n"
	status, err := shell.Run(t.Context(), local.Machine(), shell.Sudo{}, command)
	if err != nil {
		t.Fatalf("%v, from:\n%s", err, text)
	}
	return ending{status, stdout.Text(), stderr.Text()}
}

// watch returns how a rewritten script ended, and each lost failure as a line of text.
func (sh realShell) watch(t *testing.T, text string) (_ ending, lost string) {
	t.Helper()
	script, err := New(text)
	if err != nil {
		t.Fatalf("%v:\n%s", err, text)
	}
	command, log := script.Watch(shell.Command{})
	end := sh.run(t, command, script.Text)
	for _, finding := range log.Failures() {
		lost += finding.Subject + ": " + finding.Reason + "\n"
	}
	return end, lost
}

// compare fails the test unless the script ends as it does unchanged.
func (sh realShell) compare(t *testing.T, text string) (_ ending, lost string) {
	t.Helper()
	got, lost := sh.watch(t, text)
	if want := sh.run(t, shell.Command{}, text); got != want {
		t.Errorf("got %+v, but the shell alone gives %+v, for:\n%s", got, want, text)
	}
	return got, lost
}

// samples returns the scripts of a file, which a line of dashes separates.
func samples(t *testing.T, name string) []string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(string(content), "---\n")
}

func TestCorrectScriptsRunAsTheyDid(t *testing.T) {
	passes := func(file string) func(*testing.T, realShell) {
		return func(t *testing.T, sh realShell) {
			t.Helper()
			for _, text := range samples(t, file) {
				if end, lost := sh.compare(t, text); end.status != 0 || lost != "" {
					t.Errorf("%+v\n%sfrom:\n%s", end, lost, text)
				}
			}
		}
	}
	t.Parallel()
	t.Run("POSIX", func(t *testing.T) { forEachShell(t, passes("correct.txt")) })
	t.Run("bash", func(t *testing.T) { forEachShell(t, passes("correct-in-bash.txt"), "bash") })
}

// Each sample marks the line that fails with "# fails".
func TestNoFailureIsLost(t *testing.T) {
	forEachShell(t, func(t *testing.T, sh realShell) {
		t.Helper()
		for _, text := range samples(t, "failing.txt") {
			before, _, _ := strings.Cut(text, "# fails")
			line := fmt.Sprintf("line %d:", 1+strings.Count(before, "\n"))
			if end, lost := sh.compare(t, text); !strings.Contains(lost, line) && (end.status == 0 || lost != "") {
				t.Errorf("want a failure at %s %+v\n%sfrom:\n%s", line, end, lost, text)
			}
		}
	})
}

func TestBashsRedirectionKeepsItsStatusInAnyShell(t *testing.T) {
	forEachShell(t, func(t *testing.T, sh realShell) {
		t.Helper()
		if end, _ := sh.watch(t, "ls -d / /nosuch &>out || echo failed; echo more &>>out; wc -l <out; false &>/dev/null; true"); end.status != 1 ||
			strings.Join(strings.Fields(end.stdout+end.stderr), " ") != "failed 3" {
			t.Errorf("%+v", end)
		}
	})
}

func TestTheLastLinesStatusIsLeftToExitCodes(t *testing.T) {
	forEachShell(t, func(t *testing.T, sh realShell) {
		t.Helper()
		for _, text := range []string{
			"true\n! true\n# The end.", "true\nfalse && true", "if true; then ! true; fi", "echo a | grep b",
			"f() { ! true; }; f",
		} {
			if end, lost := sh.compare(t, text); end.status != 1 || lost != "" {
				t.Errorf("%+v\n%sfrom:\n%s", end, lost, text)
			}
		}
	})
}

func TestTracingDoesNotShowTheNotes(t *testing.T) {
	forEachShell(t, func(t *testing.T, sh realShell) {
		t.Helper()
		end, lost := sh.watch(t, "set -x\necho \"$(false)\"\nseq 3 | cat\n! false\nset; env")
		if strings.Contains(end.stderr, "_validate") || !strings.Contains(end.stderr, "cat") || !strings.HasPrefix(lost, "line 2") {
			t.Errorf("%s\n%s", end.stderr, lost)
		}
	})
}

// generator nests the shell's constructs around one command, in places where its status matters.
type generator struct {
	*rand.Rand
	names int
}

func (g *generator) around(inner string, depth int) string {
	if depth == 0 {
		return inner
	}
	forms := []string{
		"{ %s\n} | cat", "{ %s\n} | cat | wc -l", "seq 2 | { %s\n}", "( %s\n) && echo then", "true && { %s\n}", "%s\necho next",
		"echo \"$( %s\n)\"", "export V=\"$( %s\n)\"", "V=$( %s\n)", "for i in 1 2; do %s\ndone", "if true; then %s\nfi",
		"case a in (a) %s\n;; esac", "NAME() { %s\n}\nNAME", "{ %s\n} >out 2>&1", "{ %s\n} || exit 9", "false || { %s\n}", "( %s\n)",
		"for word in $( %s\n); do :; done", "! ( ! { %s\n} )",
	}
	g.names++
	form := strings.ReplaceAll(forms[g.IntN(len(forms))], "NAME", fmt.Sprint("f", g.names))
	return g.around(fmt.Sprintf(form, inner), depth-1)
}

func TestGeneratedScriptsPassOnlyIfTheirCommandDoes(t *testing.T) {
	forEachShell(t, func(t *testing.T, sh realShell) {
		t.Helper()
		g := generator{Rand: rand.New(rand.NewPCG(1, 2))}
		for range 60 {
			text := g.around("COMMAND", 1+g.IntN(4)) + "\necho end"
			for command, passes := range map[string]bool{"expr 1": true, "expr 1 / 0": false, "if expr 1 / 0 | cat; then :; fi": true} {
				text := strings.Replace(text, "COMMAND", command, 1)
				if end, lost := sh.compare(t, text); (end.status == 0 && lost == "") != passes {
					t.Errorf("%+v\n%sfrom:\n%s", end, lost, text)
				}
			}
		}
	})
}

func TestSyntaxErrorsHaveALine(t *testing.T) {
	t.Parallel()
	for text, line := range map[string]uint{"true\nif true; then\n": 2, "echo 'a": 1, "true\n\ncat <<E\n  E\nfalse": 3, "a |": 1} {
		_, err := New(text)
		if fault, ok := errors.AsType[*SyntaxError](err); !ok || fault.Line != line {
			t.Errorf("got %v, want line %d, for:\n%s", err, line, text)
		}
	}
}

// Whatever dash can read, it must still be able to read once it is rewritten.
func FuzzRewritingKeepsAScriptValid(f *testing.F) {
	for _, seed := range []string{"a | b && c\n! d <e", "f() { a <<E | b\n$(c)\nE\n}; f || `g`", "for i in $(a); do b && break; done >c & wait"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		script, err := New(text)
		if err != nil || strings.ContainsAny(text, "\r\x00") { // The parser takes a stray CR for a space, and the shell then refuses the script.
			return
		}
		if strings.Count(script.Text, "\n") != strings.Count(text, "\n") {
			t.Errorf("lines were added:\n%s", script.Text)
		}
		valid := func(text string) bool { return exec.Command(lab.Need(t, "dash"), "-n", "-c", text).Run() == nil }
		if script.Text != text && !valid(script.Text) && valid(text) {
			t.Errorf("%q became %q", text, script.Text)
		}
	})
}
