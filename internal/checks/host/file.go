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
	exists             bool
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

// grant is one user's one way to use a file.
type grant struct {
	property string
	access   facts.Fact[facts.Access]
	way      func(facts.Access) facts.State
}

var (
	checkOwner  = nameRule(`[^:\x00\r\n]+`, "must be one name or number, with no colon")
	checkDigest = nameRule(`[0-9a-fA-F]{64}`, "must be 64 hexadecimal digits, as filesha256() gives")
)

func readFileBlock(b *args.Block, q *facts.Query) factBlock {
	path := readHostPath(b, "The path.").Value
	exists := b.Bool("exists", "Whether the path must exist. A link that leads nowhere satisfies neither value, unless `type = \"symlink\"` or `link_target` is all that is asserted.").Default(true)
	f := &fileBlock{
		exists:  exists.Value,
		kind:    b.Choice("type", "What it must be.", "file", "directory", "symlink", "socket", "pipe", "block_device", "character_device"),
		mode:    readMode(b, "mode", "The exact permissions in octal, including the setuid, setgid and sticky bits, such as `\"0644\"` or `\"1777\"`."),
		maxMode: readMaxMode(b),
		owner:   b.Word("owner", "The owner's name or number.").Check(checkOwner),
		group:   b.Word("group", "The group's name or number.").Check(checkOwner),
		linkTarget: args.Parse(b.String("link_target", "The text of the symbolic link at the path, as `readlink` prints it."), func(target string) (string, error) {
			return strings.TrimRight(target, "\r\n"), nil
		}),
		minSize: b.Int("min_size", "The least size in bytes.", 0, args.NoLimit),
		maxSize: b.Int("max_size", "The greatest size in bytes.", 0, args.NoLimit),
		sha256:  b.Word("sha256", "The SHA-256 digest of the content, in hexadecimal. It is computed on the host, for a file of any size.").Check(checkDigest),
	}
	ofFile := append(f.readGrants(b, q, path), f.mode, f.maxMode, f.owner, f.group, f.minSize, f.maxSize, f.sha256)
	content := args.One(b, "content", "Assertions on the text of a regular file of up to 16 MiB. Messages name them by position, and quote nothing wanted or seen.", match.Read)
	f.content, ofFile = content.Value, append(ofFile, content)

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
	return factBlock{named("file", path), f.judge}
}

func (f *fileBlock) readGrants(b *args.Block, q *facts.Query, path string) (all []args.Presence) {
	for _, way := range []struct {
		name, verb string
		pick       func(facts.Access) facts.State
	}{
		{"readable_by", "read", func(a facts.Access) facts.State { return a.Read }},
		{"writable_by", "write to", func(a facts.Access) facts.State { return a.Write }},
		{"executable_by", "execute or enter", func(a facts.Access) facts.State { return a.Execute }},
	} {
		users := readWords(b, way.name, "Names of users who must be able to "+way.verb+" it. It is tried as each of them, which for another user needs root.", checkAccountName)
		for _, user := range users.Value {
			f.grants = append(f.grants, grant{named(way.name, user), q.Access(user, path), way.pick})
		}
		all = append(all, users)
	}
	return all
}

func (f *fileBlock) judge(in judging) {
	if f.link != nil && !f.judgeLink(in) || f.file == nil {
		return
	}
	info, found := find(in, f.file, true)
	if !found {
		return
	}
	if f.kind.Given() && f.kind.Value != string(facts.Symlink) {
		in.about("type").judge(f.kind.Value == string(info.Type), f.kind.Value, string(info.Type))
	}
	if f.mode.Given() {
		in.about("mode").judge(f.mode.Value == info.Mode, fmt.Sprintf("%04o", f.mode.Value), fmt.Sprintf("%04o", info.Mode))
	}
	judgeMaxMode(in, f.maxMode, info.Mode)
	judgeIdentity(in, f.owner, info.Owner)
	judgeIdentity(in, f.group, info.Group)
	in.about("size").between(f.minSize, f.maxSize, info.Size)
	for _, g := range f.grants {
		if access, known := learn(in.about(g.property), g.access); known {
			in.about(g.property).state(g.way(access), true, "allowed", "denied")
		}
	}
	if f.digest != nil {
		if digest, known := learnContent(in.about("sha256"), f.digest); known {
			in.about("sha256").judge(strings.EqualFold(f.sha256.Value, digest), strings.ToLower(f.sha256.Value), digest)
		}
	}
	if f.text != nil {
		if text, known := learnContent(in.about("content"), f.text); known {
			in.attempt.Add(f.content.JudgeWithheld(in.about("content").subject, text)...)
		}
	}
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
func learnContent(in judging, fact facts.Fact[string]) (text string, known bool) {
	text, err := fact(in.answers)
	if errors.Is(err, facts.ErrMissing) || errors.Is(err, facts.ErrNotRegular) {
		in.attempt.Add(verdict.Failed(in.subject, err))
		return "", false
	}
	return text, in.told(err)
}
