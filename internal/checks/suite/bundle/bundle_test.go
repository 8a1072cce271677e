package bundle

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func keepAll(string, string, fs.FileInfo) bool { return false }

// made returns a directory, with one beside it named "outside", after a script has run in it.
func made(t testing.TB, script string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "suite")
	run(t, "", `mkdir "$1" "$1/../outside"; cd "$1"; echo secret >../outside/file; `+script, dir)
	return dir
}

func run(t testing.TB, stdin, script string, args ...string) string {
	t.Helper()
	cmd := exec.Command("sh", append([]string{"-ec", script, "sh"}, args...)...)
	cmd.Stdin = strings.NewReader(stdin)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return string(out)
}

func listed(t testing.TB, dir string) *Bundle {
	t.Helper()
	b, err := List(dir, keepAll)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func TestDigest(t *testing.T) {
	t.Parallel()
	digestAfter := func(change string) string {
		digest, err := listed(t, made(t, "mkdir d; printf ab >d/a; printf c >d/b; ln -s d/a link; "+change)).Digest()
		if err != nil {
			t.Fatal(err)
		}
		return digest
	}
	original := digestAfter("")
	for change, counts := range map[string]bool{
		"touch -t 200101010000 d d/a":   false,
		"chmod -R go= d":                false,
		"mkdir empty; mkfifo pipe":      false,
		`ln -sf "$PWD/d/a" link`:        false,
		"printf ax >d/a":                true,
		"printf a >d/a; printf bc >d/b": true,
		"chmod +x d/a":                  true,
		"chmod -w d/a":                  true,
		"mv d/b d/c":                    true,
		"touch new":                     true,
		"ln -sf d/b link":               true,
		"rm link; cp d/a link":          true,
	} {
		if differs := digestAfter(change) != original; differs != counts {
			t.Errorf("after %q the digest differs: %t", change, differs)
		}
	}
}

func TestArchiveUnpacks(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("é", 100)
	dir := made(t, `mkdir -p d/empty; echo a >d/a; chmod 640 d/a; echo x >'-x $y'; chmod 755 ./-x*; ln -s "$PWD/d/a" d/absolute; `+
		`ln -s d to-d; ln -s later dangling; echo long >`+long)
	var archive strings.Builder
	if err := listed(t, dir).Archive(&archive, "top", map[string]string{"beside": "b\n"}); err != nil {
		t.Fatal(err)
	}
	got := run(t, archive.String(), `cd "$1"; tar -xzpf -; cat beside; cd top; ls -ld ../beside . d/a ./-x* | cut -c1-10 | sort
		readlink d/absolute; readlink dangling; cat to-d/a "$2"; test -d d/empty`, t.TempDir(), long)
	if want := "b\n-rw-------\n-rw-r-----\n-rwxr-xr-x\ndrwx------\na\nlater\na\nlong\n"; got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	const leadsOut = "does not lead to a place inside it"
	for script, want := range map[string]string{
		"ln -s ../outside/file link":                 leadsOut,
		"ln -s ../outside link":                      leadsOut,
		`ln -s "$PWD/../outside/file" link`:          leadsOut,
		"ln -s ../missing link":                      leadsOut,
		"ln -s . here; ln -s here/../outside l":      leadsOut,
		"ln -s loop loop":                            leadsOut,
		"dd if=/dev/null of=big bs=1048576 seek=257": `over the limit of 256 MiB, which it passes at "big"`,
		"cd ..; rm -r suite; touch suite":            "is a file",
	} {
		if _, err := List(made(t, "touch test; "+script), keepAll); err == nil || !strings.Contains(err.Error(), want) ||
			errors.Is(err, fs.ErrNotExist) {
			t.Errorf("after %q got %v, want %q", script, err, want)
		}
	}
	for _, dir := range []string{made(t, "mkdir empty"), filepath.Join(t.TempDir(), "missing")} {
		if _, err := List(dir, keepAll); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("got %v for a directory that an apply may yet fill", err)
		}
	}
}

func TestChangeAfterListing(t *testing.T) {
	t.Parallel()
	for _, change := range []string{"echo more >>test", ": >test", "rm test", "ln -sf ../outside/file test"} {
		dir := made(t, "echo 123456 >test")
		b := listed(t, dir)
		run(t, "", `cd "$1"; `+change, dir)
		if err := b.Archive(io.Discard, "top", nil); err == nil || !strings.Contains(err.Error(), `holds "test"`) {
			t.Errorf("after %q got %v", change, err)
		}
	}
}

func BenchmarkListDigestAndArchive(b *testing.B) {
	for _, files := range []int{1_000, 10_000, 100_000} {
		b.Run(fmt.Sprint(files, " files"), func(b *testing.B) {
			dir := b.TempDir()
			for i := range files {
				file := filepath.Join(dir, fmt.Sprint("spec/", i/100), fmt.Sprint(i, "_spec.rb"))
				if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(strings.Repeat(file, 20)), 0o644)); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportAllocs()
			for b.Loop() {
				all := listed(b, dir)
				if _, err := all.Digest(); errors.Join(err, all.Archive(io.Discard, "top", nil)) != nil {
					b.Fatal("the files could not be read")
				}
			}
		})
	}
}
