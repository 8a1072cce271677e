package facts

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// Access is what a user may do with a file.
type Access struct{ Read, Write, Execute State }

// Access asks as the user, so that the directories above the file, its ACL and
// its mount all count.
func (q *Query) Access(user, path string) Fact[Access] { return accessTopic.ask(q, user, path) }

// The letters of a line, for reading, writing and executing.
const (
	allowed      = 'y'
	denied       = 'n'
	modeAllows   = 'm' // And no ACL or flag can forbid it, though the mount may.
	aclDecides   = 'a' // If there is one.
	flagsUnknown = 'f'
	notAsked     = 'u'
)

// accessLine ends in f for a regular file, d for a directory and o for others.
var accessLine = regexp.MustCompile(`^[ynmafu]{3}[fdo]$`)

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
var accessTopic = topic[Access]{
	source: source{function: "try_access", code: accessScript, arguments: func(user string, paths []string) []string {
		return append([]string{user, asUserScript}, paths...)
	}},
	read: func(r reply) ([]answer[Access], error) {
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
		return each(record{text: lines}.lines(), func(line string) (Access, error) {
			if !accessLine.MatchString(line) {
				return Access{}, errGarbled
			}
			mount, _ := mounts.holding(strings.TrimSuffix(r.next().text, "\n"))
			write := line[1]
			if write != allowed && line[3] != 'o' && slices.Contains(mount.Options, "ro") {
				write = denied
			}
			return Access{permission(line[0], mount), permission(write, mount), permission(line[2], mount)}, nil
		}), err
	},
}

// goByModes lists file systems that have no rules of their own, as those of the
// kernel, of a network and of FUSE do.
var goByModes = []string{"btrfs", "devtmpfs", "ext2", "ext3", "ext4", "f2fs", "jffs2", "overlay", "ramfs", "rootfs", "tmpfs", "ubifs", "vfat", "xfs", "zfs"}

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
