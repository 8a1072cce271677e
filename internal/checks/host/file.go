package host

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/host/facts"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/match"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

type fileBlock struct {
	exists, patterned  bool
	kind, owner, group args.Arg[string]
	linkTarget, sha256 args.Arg[string]
	mode, maxMode      args.Arg[int]
	minSize, maxSize   args.Arg[int]
	content            *match.Matcher
	grants             []grant

	// Those that are not needed are nil.
	link, file           facts.Fact[facts.FileInfo]
	target, digest, text facts.Fact[string]
}

// grant is one user's one use of a file.
type grant struct {
	property string
	allowed  facts.Fact[facts.State]
}

var (
	checkOwner  = nameRule(`[^:\x00\r\n]+`, "must be one name or number, with no colon")
	checkDigest = nameRule(`[0-9a-fA-F]{64}`, "must be 64 hexadecimal digits, as filesha256() gives")
)

func readFileBlock(b *args.Block, q *facts.Query) factBlock {
	given := readHostPath(b, "The path.")
	exists := b.Bool("exists", "Whether the path must exist. With `false`, nothing may be there, not even a broken link. "+
		"With `true`, a broken link passes only if the block asserts nothing but `type = \"symlink\"` or `link_target`.").Default(true)
	path := given.Value
	f := &fileBlock{
		exists: exists.Value, patterned: isPattern(path),
		kind: b.Choice("type", "The kind of file that it must be.",
			"file", "directory", "symlink", "socket", "pipe", "block_device", "character_device"),
		mode: readMode(b, "mode", "The exact permissions in octal, including the setuid, setgid and sticky bits, "+
			"such as `\"0644\"` or `\"1777\"`."),
		maxMode: readMaxMode(b),
		owner:   b.Word("owner", "The owner's name or numeric id.").Check(checkOwner),
		group:   b.Word("group", "The group's name or numeric id.").Check(checkOwner),
		linkTarget: args.Parse(b.String("link_target", "The path must be a symbolic link with this target, exactly as `readlink` prints it."),
			func(target string) (string, error) { return strings.TrimRight(target, "\r\n"), nil }),
		minSize: b.Int("min_size", "The minimum size in bytes.", 0, args.NoLimit),
		maxSize: b.Int("max_size", "The maximum size in bytes.", 0, args.NoLimit),
		sha256: b.Word("sha256", "The SHA-256 checksum of the content, in hexadecimal, as `filesha256()` returns it. "+
			"It is computed on the host, so the file can be of any size.").Check(checkDigest),
	}
	ofFile := append(f.readGrants(b, q, path), f.mode, f.maxMode, f.owner, f.group, f.minSize, f.maxSize, f.sha256)
	content := args.One(b, "content", "Assertions on the text of a regular file of up to 16 MiB. Since files can hold secrets, "+
		"messages name a failed assertion by its position, and quote neither it nor the file.", match.Read)
	f.content, ofFile = content.Value, append(ofFile, content)

	needLiteral(given, exists)
	needPresence(exists, append(ofFile, f.kind, f.linkTarget)...)
	needOrder(f.minSize, f.maxSize)
	if f.mode.Given() && f.maxMode.Given() && f.mode.Value&^f.maxMode.Value != 0 {
		f.maxMode.Reject("forbids a permission that mode requires, so the check could never pass.")
	}
	isLink := f.kind.Value == string(facts.Symlink)
	if f.kind.Given() && !isLink && f.kind.Value != string(facts.RegularFile) {
		args.Forbid(fmt.Sprintf("with type = %q", f.kind.Value), f.sha256, content)
	}

	if !f.exists || isLink || f.linkTarget.Given() {
		f.link = q.Lstat(path)
	}
	if f.link == nil || !args.AllAbsent(ofFile...) || f.kind.Given() && !isLink {
		f.file = q.Stat(path)
	}
	if f.linkTarget.Given() {
		f.target = q.LinkTarget(path)
	}
	if f.sha256.Given() {
		f.digest = q.SHA256(path)
	}
	if content.Given() {
		f.text = q.Content(path)
	}
	return factBlock{named("file", path), steadyState(f.exists, f.judge)}
}

func (f *fileBlock) readGrants(b *args.Block, q *facts.Query, path string) (all []args.Presence) {
	for _, use := range []struct {
		name, doc string
		ask       func(user, path string) facts.Fact[facts.State]
	}{
		{"readable_by", "read the file, or list and enter the directory.", q.Readable},
		{"writable_by", "write to the file, or create files in the directory.", q.Writable},
		{"executable_by", "run the file, or enter the directory. A script's interpreter must be there, " +
			"and a program must be built for the host's processor.", q.Executable},
	} {
		users := readWords(b, use.name, "Users who must be able to "+use.doc+" The host is asked as each of them, so ACLs, mounts and "+
			"parent directories count. Asking as another user needs root.", checkAccountName)
		for _, user := range users.Value {
			f.grants = append(f.grants, grant{named(use.name, user), use.ask(user, path)})
		}
		all = append(all, users)
	}
	return all
}

func (f *fileBlock) judge(in judging) {
	if f.link != nil && !f.judgeLink(in) || f.file == nil {
		return
	}
	info, err := f.file(in.answers)
	if errors.Is(err, facts.ErrMissing) {
		f.judgeMissing(in, err)
		return
	}
	if !in.told(err) {
		return
	}
	in.judge(true, "", "")
	if f.kind.Given() && f.kind.Value != string(facts.Symlink) {
		in.about("type").judge(f.kind.Value == string(info.Type), f.kind.Value, string(info.Type))
	}
	if f.mode.Given() {
		in.about("mode").judge(f.mode.Value == info.Mode, fmt.Sprintf("%04o", f.mode.Value), fmt.Sprintf("%04o", info.Mode))
	}
	judgeMaxMode(in, f.maxMode, info.Mode)
	judgeIdentity(in, f.owner, info.Owner)
	judgeIdentity(in, f.group, info.Group)
	if f.maxSize.Given() && info.Size > f.maxSize.Value {
		in.distrust()
	}
	in.about("size").between(f.minSize, f.maxSize, info.Size)
	for _, g := range f.grants {
		if allowed, known := learn(in.about(g.property), g.allowed); known {
			in.about(g.property).state(allowed, true, "allowed", "denied")
		}
	}
	if f.digest != nil {
		if digest, known := learnContent(in.about("sha256"), f.digest); known {
			in.about("sha256").judge(strings.EqualFold(f.sha256.Value, digest), strings.ToLower(f.sha256.Value), digest)
		}
	}
	if f.text != nil {
		if text, known := learnContent(in.about("content"), f.text); known {
			f.judgeContent(in.about("content"), text)
		}
	}
}

func (f *fileBlock) judgeMissing(in judging, err error) {
	if errors.Is(err, facts.ErrBrokenLink) {
		in.judge(false, "present", "a broken link")
		return
	}
	in.absent()
	hint := ""
	if f.patterned {
		hint = "Wildcards are not expanded in a file block. To check all files that match a pattern, use a files block."
	}
	in.advise(false, "present", "absent", hint)
}

func (f *fileBlock) judgeContent(in judging, text string) {
	findings := f.content.JudgeWithheld(in.subject, text)
	// A file that is being rewritten is empty for an instant.
	if !verdict.AllHold(findings) && verdict.AllHold(f.content.JudgeWithheld(in.subject, "")) {
		in.distrust()
	}
	in.attempt.Add(findings...)
}

// judgeLink judges the path itself, and reports whether there is more to judge.
func (f *fileBlock) judgeLink(in judging) bool {
	info, found := find(in, f.link, f.exists)
	if !found {
		return false
	}
	if info.Type != facts.Symlink {
		in.about("type").judge(false, string(facts.Symlink), string(info.Type))
	} else if f.target != nil {
		if target, known := learn(in.about("link_target"), f.target); known {
			in.text(f.linkTarget, target)
		}
	}
	return true
}

func judgeIdentity(in judging, want args.Arg[string], got facts.Identity) {
	if want.Given() {
		in.about(want.Name()).judge(want.Value == got.Name || want.Value == strconv.FormatInt(got.ID, 10), want.Value, got.String())
	}
}

// learnContent is learn for what only a regular file has.
func learnContent[T any](in judging, fact facts.Fact[T]) (content T, known bool) {
	content, err := fact(in.answers)
	if errors.Is(err, facts.ErrMissing) || errors.Is(err, facts.ErrNotRegular) {
		in.attempt.Add(verdict.Failed(in.subject, err))
		return content, false
	}
	return content, in.told(err)
}
