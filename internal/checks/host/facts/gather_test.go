package facts

import (
	"context"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/shell"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil { // A flag on the command line overrides it.
		panic(err)
	}
	os.Exit(m.Run())
}

func needLinux(t testing.TB) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("facts are gathered from Linux only")
	}
}

func runHere(ctx context.Context, command shell.Command) (int, error) {
	cmd := exec.CommandContext(ctx, command.Argv[0], command.Argv[1:]...)
	cmd.Stdin, cmd.Stdout = strings.NewReader(command.Stdin), command.Stdout
	return 0, cmd.Run()
}

// fatal is what testing.T and rapid.T share.
type fatal interface {
	Fatalf(format string, args ...any)
}

func validName(name string) bool {
	return name != "" && len(name) < 200 && !strings.ContainsAny(name, "/\x00")
}

// checkFiles makes files in an empty directory, and wants each described as it is.
func checkFiles(t fatal, directory string, files map[string]string) {
	var q Query
	var checks []func(*Answers)
	for name, content := range files {
		path, link := filepath.Join(directory, "f"+name), filepath.Join(directory, "l"+name)
		if err := errors.Join(os.WriteFile(path, []byte(content), 0o600), os.Symlink(name, link)); err != nil {
			t.Fatalf("%v", err)
		}
		stat, text, digest, target := q.Stat(path), q.Content(path), q.SHA256(path), q.LinkTarget(link)
		missing := q.Content(filepath.Join(directory, "m"+name))
		checks = append(checks, func(a *Answers) {
			got := []string{fmt.Sprint(derive(stat, func(info FileInfo) (int, error) { return info.Size, nil })(a))}
			want := []string{fmt.Sprint(len(content), nil)}
			for i, fact := range []Fact[string]{text, digest, target} {
				got = append(got, fmt.Sprint(fact(a)))
				want = append(want, fmt.Sprint([]string{content, fmt.Sprintf("%x", sha256.Sum256([]byte(content))), name}[i], nil))
			}
			if _, err := missing(a); !slices.Equal(got, want) || !errors.Is(err, ErrMissing) {
				t.Fatalf("%q: want %q and a missing file, got %q and %v", name, want, got, err)
			}
		})
	}
	answers, err := q.Gather(context.Background(), runHere)
	if err != nil {
		t.Fatalf("%v", err)
	}
	for _, check := range checks {
		check(answers)
	}
}

var hostilePieces = []string{
	"'", `"`, `\`, "$(exit)", "`exit`", "$HOME", "*", "?", "~", "-", " ", "\t", "\n", "\r", ";", "}", "#", "%s", ":", "\x81", "\xff", "a",
	"\n==> ", " <==\n", "stat: ", ": No such file or directory", "@MARKER 1 0 0\n",
}

func TestAnyBytesStayData(t *testing.T) {
	needLinux(t)
	t.Parallel()
	anyByte := rapid.Map(rapid.Byte(), func(b byte) string { return string([]byte{b}) })
	text := rapid.Map(rapid.SliceOfN(rapid.OneOf(rapid.SampledFrom(hostilePieces), anyByte), 0, 6),
		func(pieces []string) string { return strings.Join(pieces, "") })
	rapid.Check(t, func(r *rapid.T) {
		checkFiles(r, t.TempDir(), rapid.MapOfN(text.Filter(validName), text, 1, 5).Draw(r, "files"))
	})
}

func FuzzFiles(f *testing.F) {
	needLinux(f)
	for _, piece := range hostilePieces {
		f.Add(piece, piece+"\x00")
	}
	f.Fuzz(func(t *testing.T, name, content string) {
		if validName(name) {
			checkFiles(t, t.TempDir(), map[string]string{name: content, "neighbour": "text\n"})
		}
	})
}

// recording is a query on every topic, and what this machine answered.
type recording struct {
	query  *Query
	facts  []func(*Answers) error
	frame  frame
	output string
}

func errorOf[T any](fact Fact[T]) func(*Answers) error {
	return func(a *Answers) error {
		_, err := fact(a)
		return err
	}
}

func newRecording(t testing.TB) recording {
	t.Helper()
	needLinux(t)
	q := &Query{}
	r := recording{query: q, frame: newFrame(), facts: []func(*Answers) error{
		errorOf(q.Stat("/etc")), errorOf(q.Lstat("/none")), errorOf(q.Content("/etc/group")),
		errorOf(q.SHA256("/etc/group")), errorOf(q.LinkTarget("/proc/self")),
		errorOf(q.Executable("root", "/")), errorOf(q.UsedPercent("/")), errorOf(q.Mount("/proc")),
		errorOf(q.Package("", "bash")), errorOf(q.Service("none", true, nil)),
		errorOf(q.Listeners("tcp", 1)), errorOf(q.Listening("tcp", 1)), errorOf(q.AllListeners("udp")),
		errorOf(q.Processes("sh")), errorOf(q.Member("root", "root", true)), errorOf(q.AuthorizedKeys("nobody")),
		errorOf(q.Interface("lo")), errorOf(q.Routes(anyIPv4)), errorOf(q.Module("none")), errorOf(q.CronJob("@daily x", "")), errorOf(q.Architecture()),
		errorOf(q.MemoryMiB()), errorOf(q.OSID()), errorOf(q.SELinux()), errorOf(q.CloudInit()),
	}}
	r.output = run(t, q, r.frame)
	return r
}

var anyIPv4, _ = ParsePrefix("0.0.0.0/0")

func run(t testing.TB, q *Query, f frame) string {
	t.Helper()
	var output strings.Builder
	if _, err := runHere(t.Context(), shell.Command{Argv: collector, Stdin: q.script(f), Stdout: &output}); err != nil {
		t.Fatal(err)
	}
	return output.String()
}

// records divides the output after each record's last line.
func (r recording) records() (records []string) {
	for rest := r.output; rest != ""; {
		at := strings.Index(rest, r.frame.marker)
		end := at + strings.IndexByte(rest[at:], '\n') + 1
		records, rest = append(records, rest[:end]), rest[end:]
	}
	return records
}

func TestDamagedFramingIsNoticed(t *testing.T) {
	t.Parallel()
	r := newRecording(t)
	if _, err := r.query.parse(r.frame, r.output); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		records := r.records()
		i, j := rapid.IntRange(0, len(records)-1).Draw(t, "i"), rapid.IntRange(0, len(records)-1).Draw(t, "j")
		swapped := slices.Clone(records)
		swapped[i], swapped[j] = swapped[j], swapped[i]
		for damage, output := range map[string]string{
			"cut short":    r.output[:rapid.IntRange(0, len(r.output)-1).Draw(t, "end")],
			"begun late":   r.output[rapid.IntRange(1, len(r.output)).Draw(t, "start"):],
			"dropped":      strings.Join(slices.Delete(slices.Clone(records), i, i+1), ""),
			"repeated":     strings.Join(slices.Insert(slices.Clone(records), j, records[i]), ""),
			"swapped":      strings.Join(swapped, ""),
			"another mark": strings.ReplaceAll(r.output, r.frame.marker, newFrame().marker),
			"script":       r.query.script(r.frame),
		} {
			if _, err := r.query.parse(r.frame, output); err == nil && output != r.output {
				t.Fatalf("%s: not noticed", damage)
			}
		}
	})
}

// A file's owner can see the disguise on head's command line, and be quick enough to use it.
func TestImitatedHeadingIsNoticed(t *testing.T) {
	needLinux(t)
	t.Parallel()
	f, forger, victim := newFrame(), filepath.Join(t.TempDir(), "forger"), filepath.Join(t.TempDir(), "victim")
	forged := "\n==> " + f.disguise + victim + headingEnd + "forged"
	if err := errors.Join(os.WriteFile(forger, []byte(forged), 0o600), os.WriteFile(victim, []byte("true"), 0o600)); err != nil {
		t.Fatal(err)
	}
	var q Query
	q.Content(forger)
	content := q.Content(victim)
	answers, err := q.parse(f, run(t, &q, f))
	if err != nil {
		t.Fatal(err)
	}
	if text, err := content(answers); !errors.Is(err, errGarbled) {
		t.Errorf("got %q, %v", text, err)
	}
}

// FuzzRecord puts any text and status in place of one record. The reading must not
// panic, and no answer of another batch may change.
func FuzzRecord(f *testing.F) {
	r := newRecording(f)
	whole, err := r.query.parse(r.frame, r.output)
	if err != nil {
		f.Fatal(err)
	}
	for i := range r.records() {
		for _, text := range []string{"", "y", "systemd", "openrc", "rpm", "a b c d e f g h i j\n\n", "\naccess\nrwxf\nrwxf\n"} {
			f.Add(uint8(i), text, uint8(i%2))
		}
	}
	f.Fuzz(func(t *testing.T, index uint8, text string, status uint8) {
		records := r.records()
		i := int(index) % len(records)
		_, last, _ := strings.Cut(records[i], r.frame.marker)
		trailer := strings.Fields(r.frame.marker + last)
		records[i] = fmt.Sprintf("%s%s %d\n", text, strings.Join(trailer[:3], " "), status)
		answers, err := r.query.parse(r.frame, strings.Join(records, ""))
		if err != nil {
			return
		}
		for _, fact := range r.facts {
			_ = fact(answers)
		}
		for number := range answers.records {
			if fmt.Sprint(number) != trailer[2] && !slices.Equal(answers.records[number], whole.records[number]) {
				t.Errorf("batch %d changed with a record of batch %s", number, trailer[2])
			}
		}
	})
}

func TestShiftedStatLinesAreNoticed(t *testing.T) {
	t.Parallel()
	const a, b, missing = "81a4:0:0:0:0:0:root:root:/a\n", "81a4:0:0:0:0:0:root:root:/b\n", "stat: cannot statx '/b': No such file or directory\n"
	for _, output := range []record{{b + a, 0}, {a, 0}, {missing + a, 1}, {a + missing, 0}, {a + missing, 137}, {"warning\n" + a + b, 0}, {"", 0}} {
		if answers, err := statTopic.read(reply{keys: []string{"/a", "/b"}, records: []record{output}}); err == nil {
			t.Errorf("%q gave %v", output.text, answers)
		}
	}
}
