package facts

import (
	_ "embed"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// FileType is a kind of file, in the word that users write.
type FileType string

// The kinds of file that have a part in gathering.
const (
	RegularFile FileType = "file"
	Symlink     FileType = "symlink"
	BlockDevice FileType = "block_device"
)

var fileTypes = [16]FileType{
	0o01: "pipe", 0o02: "character_device", 0o04: "directory", 0o06: BlockDevice, 0o10: RegularFile,
	0o12: Symlink, 0o14: "socket",
}

// FileInfo describes a file.
type FileInfo struct {
	Type         FileType
	Mode         int // With the setuid, setgid and sticky bits.
	Size         int
	Owner, Group Identity
	Device       string // Of a device file, as "major:minor".
}

// Identity is a user or group. The name is empty if the id has none.
type Identity struct {
	ID   int64
	Name string
}

func (i Identity) String() string {
	if i.Name == "" {
		return strconv.FormatInt(i.ID, 10)
	}
	return i.Name
}

// ErrBrokenLink is [ErrMissing] for a link that is itself there.
var ErrBrokenLink = fmt.Errorf("is a link to something that %w", ErrMissing)

// Stat describes what a path leads to, or gives [ErrMissing].
func (q *Query) Stat(path string) Fact[FileInfo] { return statTopic.ask(q, "-Lc", path) }

// Lstat is Stat, but does not follow a link at the path itself.
func (q *Query) Lstat(path string) Fact[FileInfo] { return statTopic.ask(q, "-c", path) }

//go:embed scripts/stat.sh
var statScript string

// Only stat's message tells a missing file from one in a closed directory.
var statTopic = topic[FileInfo]{
	source: source{function: "describe_files", code: statScript},
	read: func(r reply) ([]answer[FileInfo], error) {
		answers, err := readStat(&r, statFields, parseFileInfo)
		isLink := r.next().text
		for i := range min(len(answers), len(isLink)) {
			if isLink[i] == 'y' && errors.Is(answers[i].err, ErrMissing) {
				answers[i].err = ErrBrokenLink
			}
		}
		return answers, err
	},
}

const statFields = 8

// readStat reads a line for each path: an error, or so many fields and the path.
func readStat[T any](r *reply, count int, parse func(fields []string) (T, error)) ([]answer[T], error) {
	output := r.next()
	lines := output.lines()
	if len(r.keys) == 1 {
		lines = []string{strings.TrimSuffix(output.text, "\n")}
	}
	if output.status != 0 && output.status != 1 || len(lines) != len(r.keys) {
		return nil, output.failure("stat")
	}
	answers := make([]answer[T], len(lines))
	for i, line := range lines {
		switch fields := strings.SplitN(line, ":", count+1); {
		case fields[0] == "stat" && output.status == 1:
			answers[i].err = pathError(line)
		case len(fields) > count && fields[count] == r.keys[i]:
			answers[i].value, answers[i].err = parse(fields[:count])
		default:
			return nil, unexpected("stat", line)
		}
	}
	return answers, nil
}

func parseFileInfo(fields []string) (FileInfo, error) {
	var numbers [6]int64
	for i, base := range [...]int{16, 10, 10, 10, 16, 16} {
		var err error
		if numbers[i], err = strconv.ParseInt(fields[i], base, 64); err != nil {
			return FileInfo{}, errGarbled
		}
	}
	identity := func(id int64, name string) Identity {
		if name == "UNKNOWN" {
			name = ""
		}
		return Identity{id, name}
	}
	return FileInfo{
		Type: fileTypes[numbers[0]>>12&0o17], Mode: int(numbers[0] & 0o7777), Size: int(min(numbers[1], math.MaxInt)),
		Owner: identity(numbers[2], fields[6]), Group: identity(numbers[3], fields[7]),
		Device: fmt.Sprintf("%d:%d", numbers[4], numbers[5]),
	}, nil
}

// UsedPercent returns how full the file system at a path is, as df gives it.
func (q *Query) UsedPercent(path string) Fact[int] { return usageTopic.ask(q, "", path) }

var usageTopic = topic[int]{
	source: source{function: "describe_space", code: statScript},
	read: func(r reply) ([]answer[int], error) {
		return readStat(&r, 3, func(fields []string) (int, error) {
			var total, free, available uint64
			if _, err := fmt.Sscan(strings.Join(fields, " "), &total, &free, &available); err != nil || free > total {
				return 0, errGarbled
			}
			// Blocks that are kept for root count as neither.
			used, usable := total-free, total-free+available
			if usable == 0 {
				return 0, errNoSize
			}
			return int((100*used + usable - 1) / usable), nil
		})
	},
}
