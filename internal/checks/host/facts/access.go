package facts

import (
	"cmp"
	_ "embed"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// Readable asks as the user, so that the directories above the file, its ACL and
// its mount all count. A directory must also let the user in.
func (q *Query) Readable(user, path string) Fact[State] {
	return derive(accessTopic.ask(q, user, path), func(a access) (State, error) { return a.inside(a.read), nil })
}

// Writable is Readable for writing to a file, or creating one in a directory.
func (q *Query) Writable(user, path string) Fact[State] {
	findAccess, stat := accessTopic.ask(q, user, path), q.Stat(path)
	return func(answers *Answers) (State, error) {
		a, err := findAccess(answers)
		if err != nil || !a.write.Yes || !kernelFile.MatchString(path) {
			return a.inside(a.write), err
		}
		info, err := stat(answers)
		if a.isDirectory || info.Mode&0o222 == 0 {
			return State{}, cmp.Or(err, errors.New("the kernel tells root that anything in /proc and /sys is writable, and decides when it is written"))
		}
		return a.write, err
	}
}

var kernelFile = regexp.MustCompile(`^/(proc|sys)(/|$)`)

// Executable is Readable for running a file, or entering a directory.
func (q *Query) Executable(user, path string) Fact[State] {
	findAccess := accessTopic.ask(q, user, path)
	findHeader := q.explained(path, contentTopic.ask(q, strconv.Itoa(elfHeaderStart), path))
	findNative := contentTopic.ask(q, strconv.Itoa(elfHeaderStart), "/proc/self/exe")
	return func(answers *Answers) (State, error) {
		a, err := findAccess(answers)
		if err != nil || !a.execute.Yes || a.isDirectory {
			return a.execute, err
		}
		header, err := findHeader(answers)
		switch {
		case errors.Is(err, ErrNotRegular):
			return stateOf(false, "not a regular file"), nil
		case err != nil:
			return State{}, err
		case strings.HasPrefix(header, elfMagic):
			native, err := findNative(answers)
			return runsNatively(header, native), required("/proc/self/exe", err)
		case !a.read.Yes:
			return stateOf(false, "a script that the user cannot read"), nil
		case !strings.HasPrefix(header, "#!") && (strings.Contains(header, "\x00") || strings.HasPrefix(header, "\uFEFF")):
			return stateOf(false, "neither a Linux program nor a script that begins with #!"), nil
		}
		return a.interpreter, nil
	}
}

const (
	elfMagic = "\x7fELF"
	// elfHeaderStart is the length of what tells a program's processor, in its last two bytes.
	elfHeaderStart = 20
)

func runsNatively(header, native string) State {
	if len(header) != elfHeaderStart || len(native) != elfHeaderStart || header[elfHeaderStart-2:] != native[elfHeaderStart-2:] {
		return State{Err: verdict.Advise("the program is built for another processor than the host's own programs",
			"If the host can run it all the same, check that with a command block.")}
	}
	return stateOf(true, "allowed")
}

// access is what the kernel lets a user do with a file.
type access struct {
	read, write, execute State
	interpreter          State // Whether what a #! line names can be run.
	isDirectory          bool
}

// inside returns a permission that is of no use in a directory that cannot be entered.
func (a access) inside(permission State) State {
	switch {
	case !a.isDirectory || !permission.Yes || a.execute.Yes:
		return permission
	case a.execute.No:
		return stateOf(false, "denied, since the user cannot enter the directory")
	}
	return a.execute
}

// The letters of a line, for reading, writing and executing.
const (
	allowed      = 'y'
	denied       = 'n'
	modeAllows   = 'm' // And no ACL or flag can forbid it, though the mount may.
	aclDecides   = 'a' // If there is one.
	flagsUnknown = 'f'
	notAsked     = 'u'
)

// accessLine goes on with f for a regular file, d for a directory, v for a device and o for
// others, and ends in a letter for the interpreter.
var accessLine = regexp.MustCompile(`^[ynmafu]{3}[fdvo][ynu]$`)

// asUserScript is run as the user, with the command "[" or, if that would look only
// at modes, "" as its first argument. Its lines come after one of their own, since
// PAM may print too.
//
// An ACL binds neither root nor the owner, and grants nothing that the mode
// withholds from both group and others. No file is opened for writing: whatever
// watches it would take that for a change.
//
//go:embed scripts/access-as-user.sh
var asUserScript string

//go:embed scripts/access.sh
var accessScript string

// BusyBox's test does not ask the kernel. That of coreutils may be there beside it.
var accessTopic = topic[access]{
	source: source{function: "try_access", code: accessScript, arguments: func(user string, paths []string) []string {
		return append([]string{user, asUserScript}, paths...)
	}},
	read: func(r reply) ([]answer[access], error) {
		output := r.next()
		if output.text == "unprivileged" {
			return nil, verdict.Advise("only root can try access as another user", sudoHint)
		}
		_, lines, began := strings.Cut(output.text, "\naccess\n")
		if output.status != 0 || !began {
			return nil, output.failure("runuser or su")
		}
		var mounts mountTree
		var err error
		if len(r.records) > 0 {
			mounts, err = parseMounts(r.next())
		}
		return each(record{text: lines}.lines(), func(line string) (access, error) {
			mount, _ := mounts.holding(strings.TrimSuffix(r.next().text, "\n"))
			return readAccess(line, mount)
		}), err
	},
}

func readAccess(line string, mount Mount) (access, error) {
	if !accessLine.MatchString(line) {
		return access{}, errGarbled
	}
	read, write, kind := line[0], line[1], line[3]
	switch {
	case kind == 'v' && slices.Contains(mount.Options, "nodev"):
		read, write = denied, denied
	case write != allowed && (kind == 'f' || kind == 'd') && slices.Contains(mount.Options, "ro"):
		write = denied
	}
	a := access{permission(read, mount), permission(write, mount), permission(line[2], mount), stateOf(true, "allowed"), kind == 'd'}
	switch line[4] {
	case denied:
		a.interpreter = stateOf(false, "a script whose #! line names nothing that the user can run, or ends in CR")
	case notAsked:
		a.interpreter = State{Err: verdict.Advise("the interpreter that its #! line gives to env is not on the PATH of this check",
			"If the user's own PATH has it, run the script with a command block.")}
	}
	return a, nil
}

// goByModes lists file systems that have no rules of their own, as those of the
// kernel, of a network and of FUSE do.
var goByModes = []string{
	"btrfs", "devtmpfs", "ext2", "ext3", "ext4", "f2fs", "jffs2", "overlay", "ramfs", "rootfs", "tmpfs", "ubifs",
	"vfat", "xfs", "zfs",
}

func permission(letter byte, mount Mount) State {
	unknown := func(reason string) State {
		return State{Err: verdict.Advise(reason, "Install coreutils on the host, or assert mode, owner and group.")}
	}
	switch {
	case letter == allowed:
		return stateOf(true, "allowed")
	case letter == denied:
		return stateOf(false, "denied")
	case letter == notAsked:
		return unknown("this BusyBox's find has no -executable, and its test does not see ACLs")
	case letter == aclDecides:
		return unknown("an ACL may decide it, and BusyBox does not see ACLs")
	case !slices.Contains(goByModes, mount.Filesystem):
		return unknown("the file system has rules of its own, and BusyBox sees only modes")
	case letter == flagsUnknown:
		return unknown("it may be immutable, and lsattr is missing or could not say")
	}
	return stateOf(letter == modeAllows, "allowed")
}
