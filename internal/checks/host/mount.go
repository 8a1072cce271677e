package host

import (
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/host/facts"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

var checkMountOption = nameRule(`[^,\x00]+`, `must be one option, as in ["nodev", "nosuid"]`)

func readMountBlock(b *args.Block, q *facts.Query) factBlock {
	given := readHostPath(b, "The mount point.")
	point := given.Value
	exists := b.Bool("exists", "Whether a file system must be mounted at exactly this path. With `false`, none may be.").Default(true)
	source := b.Word("source", "What must be mounted there: the source as `/proc/mounts` shows it, any path to its block device, "+
		"`UUID=...` or `LABEL=...`.").Check(func(source string) error {
		if args.HasNoNUL(source) != nil || len(source) > maxHostPath {
			return errors.New("must be at most 4,000 bytes, with no NUL character")
		}
		return nil
	})
	filesystem := b.Word("filesystem", "The type of file system, such as `ext4`, `xfs` or `nfs4`.")
	options := readWords(b, "options", "Mount options that must be in effect, as `/proc/mounts` shows them, such as `[\"nodev\", \"nosuid\"]`. "+
		"You can also ask for `dev`, `exec` and `suid`. The mount may have other options too.", checkMountOption)
	maxUsed := b.Int("max_used_percent", "The maximum disk usage in percent, as `df` reports it.", 0, 100)
	needLiteral(given, exists)
	needPresence(exists, source, filesystem, options, maxUsed)

	fact := q.Mount(point)
	isSource := askSource(q, source.Value)
	var usage facts.Fact[int]
	if maxUsed.Given() {
		usage = q.UsedPercent(point)
	}
	return factBlock{named("mount", point), steadyState(exists.Value, func(in judging) {
		mount, found := find(in, fact, exists.Value)
		if !found {
			return
		}
		if mount.Filesystem == "autofs" && !strings.EqualFold(filesystem.Value, "autofs") {
			in.judge(false, "mounted", "an automount point with nothing mounted")
			return
		}
		if source.Given() {
			in.about("source").judge(isSource(in.answers, mount), quoteSource(source.Value), quoteSource(mount.Source))
		}
		if filesystem.Given() {
			in.about("filesystem").judge(strings.EqualFold(filesystem.Value, mount.Filesystem), filesystem.Value, mount.Filesystem)
		}
		for _, option := range options.Value {
			in.about("options").judge(hasMountOption(mount, option), option, strings.Join(mount.Options, ","))
		}
		if usage != nil {
			if percent, known := learn(in.about("used percent"), usage); known {
				if percent > maxUsed.Value {
					in.distrust()
				}
				in.about("used percent").between(args.Arg[int]{}, maxUsed, percent)
			}
		}
	})}
}

// sourcePassword is in sources such as "ftp://user:password@host/" and "//user:password@host/share".
var sourcePassword = regexp.MustCompile(`(//[^/:@]*:).*@`)

func quoteSource(source string) string {
	return verdict.Quote(sourcePassword.ReplaceAllString(source, "${1}...@"))
}

// devicePath returns where a source's device would be, or "".
func devicePath(source string) string {
	tag, value, _ := strings.Cut(source, "=")
	switch {
	case strings.HasPrefix(source, "/dev/"):
		return source
	case slices.Contains([]string{"UUID", "LABEL", "PARTUUID", "PARTLABEL"}, tag):
		return "/dev/disk/by-" + strings.ToLower(tag) + "/" + strings.ReplaceAll(strings.Trim(value, `"`), " ", `\x20`)
	}
	return ""
}

// askSource returns a test of whether a mount is of a source. Btrfs gives its
// mounts numbers that are no device's, so where a link leads counts too.
func askSource(q *facts.Query, source string) func(*facts.Answers, facts.Mount) bool {
	device := devicePath(source)
	if device == "" {
		return func(_ *facts.Answers, mount facts.Mount) bool { return source == mount.Source }
	}
	stat, link := q.Stat(device), q.LinkTarget(device)
	return func(answers *facts.Answers, mount facts.Mount) bool {
		if source == mount.Source {
			return true
		}
		info, err := stat(answers)
		target, linkErr := link(answers)
		if !path.IsAbs(target) {
			target = path.Join(path.Dir(device), target)
		}
		return err == nil && info.Type == facts.BlockDevice && (info.Device == mount.Device || linkErr == nil && target == mount.Source)
	}
}

func hasMountOption(mount facts.Mount, option string) bool {
	if option == "dev" || option == "exec" || option == "suid" { // The kernel lists only their opposites.
		return !slices.Contains(mount.Options, "no"+option)
	}
	if option == "rw" && (slices.Contains(mount.Options, "emergency_ro") || slices.Contains(mount.Options, "shutdown")) {
		return false // After an error, ext4 stays listed as rw.
	}
	return slices.Contains(mount.Options, option)
}
