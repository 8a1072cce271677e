package facts

import (
	"context"
	"crypto/rand"
	_ "embed"
	"fmt"
	"strconv"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/shell"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// maxOutput is the most that one host may send in one attempt.
const maxOutput = 256 << 20

var errTooMuch = verdict.Advise("the host's answers come to more than 256 MiB",
	"Check large files by sha256, or split them among several checks.")

// collector is the shell that runs the script. Its last argument tells it, and
// those of other checks, from the host's own processes.
var collector = []string{"/bin/sh", "-s", "validate-facts"}

// Runner runs a command on a host.
type Runner func(context.Context, shell.Command) (int, error)

// Answers is what one host said. It is not safe for concurrent use.
type Answers struct {
	frame
	home    string
	records [][]record // By batch.
	read    []any      // By batch: its topic's answers, once one has been needed.
}

// Gather puts the query to a host.
func (q *Query) Gather(ctx context.Context, run Runner) (*Answers, error) {
	f := newFrame()
	output := &shell.Capture{Limit: maxOutput, Overflow: errTooMuch}
	if _, err := run(ctx, shell.Command{Argv: collector, Stdin: q.script(f), Stdout: output}); err != nil {
		return nil, err
	}
	return q.parse(f, output.Text())
}

// frame is what sets answers apart. It is new for each execution.
type frame struct {
	// marker ends each record. It is on no command line and in no environment.
	marker string
	// disguise is a random way to write the root directory, such as "/.//./.".
	// Before a path, it keeps a file from imitating the heading that head prints.
	disguise string
}

func newFrame() frame {
	steps := []string{"/."}
	for _, random := range []byte(rand.Text()[:16]) {
		steps = append(steps, [...]string{"//", "/.", "//.", "/./"}[random%4])
	}
	return frame{marker: "@" + rand.Text(), disguise: strings.Join(steps, "")}
}

// prologue defines "end", which closes a record, and "has".
//
//go:embed scripts/prologue.sh
var prologue string

// script returns one compound command, so that the shell has read all of it
// before anything runs.
func (q *Query) script(f frame) string {
	var s strings.Builder
	fmt.Fprintf(&s, "{\n_marker=%s _disguise=%s\n%s", f.marker, f.disguise, compact(prologue))
	defined := map[string]bool{}
	for _, b := range q.batches {
		if !defined[b.code] {
			defined[b.code] = true
			s.WriteString(compact(b.code))
		}
		fmt.Fprintf(&s, "_batch=%d; %s\n", b.number, b.call())
	}
	s.WriteString("_batch=done; end\nexit\n}\n")
	return s.String()
}

// parse accepts only records that are numbered in a row, up to the closing one.
func (q *Query) parse(f frame, output string) (*Answers, error) {
	a := &Answers{frame: f, records: make([][]record, len(q.batches)), read: make([]any, len(q.batches))}
	for count, current := 0, 0; ; count++ {
		text, rest, _ := strings.Cut(output, f.marker)
		trailer, rest, whole := strings.Cut(rest, "\n")
		fields := strings.Fields(trailer)
		if !whole || len(fields) != 3 || fields[0] != strconv.Itoa(count) {
			return nil, errGarbled
		}
		output = rest
		number, numberErr := strconv.Atoi(fields[1])
		status, statusErr := strconv.Atoi(fields[2])
		switch {
		case count == 0:
			system, home, _ := strings.Cut(text, "\n")
			if a.home = home; system != "Linux" {
				return nil, verdict.GiveUp("the host's system is "+verdict.Quote(system)+", not Linux",
					"On other systems, only command, connect and http blocks work.")
			}
		case fields[1] == "done" && text == "" && output == "":
			return a, nil
		case numberErr != nil || statusErr != nil || number < current || number >= len(a.records):
			return nil, errGarbled
		default:
			current, a.records[number] = number, append(a.records[number], record{text, status})
		}
	}
}

// reply is what a host said to one batch.
type reply struct {
	group    string
	keys     []string // With ~ replaced.
	records  []record
	disguise string
}

func (a *Answers) reply(b *batch) reply {
	keys := make([]string, len(b.keys))
	for i, key := range b.keys {
		if keys[i] = key; isBelowHome(key) {
			keys[i] = a.home + key[1:]
		}
	}
	return reply{group: b.group, keys: keys, records: a.records[b.number], disguise: a.disguise}
}

// next takes the next record. One that is missing has failed.
func (r *reply) next() record {
	if len(r.records) == 0 {
		return record{status: statusMissing}
	}
	first := r.records[0]
	r.records = r.records[1:]
	return first
}

// compact leaves out the comment lines and indentation of our own code. A script that fits in
// TCP's first window, about 14 KB, arrives a round trip sooner.
func compact(code string) string {
	var kept strings.Builder
	for line := range strings.Lines(code) {
		if line = strings.TrimLeft(line, "\t"); !strings.HasPrefix(line, "# ") {
			kept.WriteString(line)
		}
	}
	return kept.String()
}
