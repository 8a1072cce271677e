package host

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/host/facts"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/match"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

type filesBlock struct {
	kind                facts.FileType // Empty for any.
	least               int
	most, maxMode       args.Arg[int]
	owner, group        args.Arg[string]
	content, anyContent *match.Matcher
	searches            []fileSearch
	ownerID, groupID    facts.Fact[int64] // Nil unless asserted.
}

// fileSearch is the facts of one pattern. contents is nil unless it is needed.
type fileSearch struct {
	tree     facts.Fact[facts.Tree]
	contents facts.Fact[facts.Contents]
}

// foundFile is an entry, and where its text can be had.
type foundFile struct {
	*facts.Entry
	search *fileSearch
}

const (
	maxPatterns = 200
	// maxNamed is how many files, accounts or ports one finding names.
	maxNamed = 5
)

func readFilesBlock(b *args.Block, q *facts.Query) factBlock {
	texts := b.Strings("paths", "Patterns that begin with `/` or `~/`. `*`, `?`, `[a-z]` and `{a,b}` work as in a shell, and also match hidden "+
		"files. `**` matches any number of directories, without following links to them, so `/srv/**` is everything below `/srv`.").Required()
	paths := readPatterns(texts, false)
	exclude := readPatterns(b.Strings("exclude", "Patterns of paths to leave out. They may also begin with `**/`. "+
		"To leave out a directory and all that is in it, end the pattern with `/**`, as in `/proc/**`."), true)
	kind := b.Choice("type", "Selects only files of this type. A link counts as what it leads to, and also as a `symlink`. "+
		"The default is any type, or `file` with `content` or `any_content`.",
		"file", "directory", "symlink", "socket", "pipe", "block_device", "character_device")
	least := b.Int("min_count", "The least number of files that all the patterns together must select. "+
		"Defaults to 1, or to 0 with `max_count = 0`.", 0, args.NoLimit)
	f := &filesBlock{
		most:    b.Int("max_count", "The greatest number of files that may be selected. `0` asserts that there are none.", 0, args.NoLimit),
		maxMode: readMaxMode(b),
		owner:   b.Word("owner", "The name or number of the user who must own every selected file.").Check(checkOwner),
		group:   b.Word("group", "The name or number of the group that every selected file must have.").Check(checkOwner),
	}
	content := args.One(b, "content", "Assertions that the text of every selected file must satisfy. Messages quote none of the text.", match.Read)
	anyContent := args.One(b, "any_content", "Assertions that the text of at least one selected file must satisfy, all in that one file.",
		match.Read)
	f.content, f.anyContent, f.kind, f.least = content.Value, anyContent.Value, facts.FileType(kind.Value), least.Or(1)

	needOrder(least, f.most)
	none := f.most.Given() && f.most.Value == 0
	if none {
		f.least = 0
		args.Forbid("with max_count = 0", f.maxMode, f.owner, f.group, content, anyContent)
	}
	if least.Given() && least.Value == 0 && args.AllAbsent(f.most, f.maxMode, f.owner, f.group, content, anyContent) {
		b.Reject("With min_count = 0, this block asserts nothing. Set max_count, max_mode, owner, group or content.")
	}
	reads := content.Given() || anyContent.Given()
	if reads {
		f.kind = cmp.Or(f.kind, facts.RegularFile)
	}
	if f.kind != facts.RegularFile {
		args.Forbid(fmt.Sprintf("with type = %q", f.kind), content, anyContent)
	}

	for _, pattern := range paths {
		search := fileSearch{tree: q.Tree(pattern, exclude)}
		if reads {
			search.contents = q.TreeContents(pattern, exclude)
		}
		f.searches = append(f.searches, search)
	}
	f.ownerID = askID(f.owner, q.User, func(user facts.User) int64 { return user.UID })
	f.groupID = askID(f.group, q.Group, func(group facts.Group) int64 { return group.GID })

	subject := "files"
	if len(texts.Value) > 0 {
		subject = named(subject, strings.TrimRight(texts.Value[0], "\r\n"))
	}
	if len(texts.Value) > 1 {
		subject += fmt.Sprintf(" and %d more", len(texts.Value)-1)
	}
	return factBlock{subject, steadyState(!none, f.judge)}
}

func readPatterns(texts args.Arg[[]string], anywhere bool) []facts.Pattern {
	parsed := args.ParseEach(texts, func(text string) ([]facts.Pattern, error) {
		text = strings.TrimRight(text, "\r\n")
		absolute := text
		if anywhere && strings.HasPrefix(text, "**/") {
			absolute = "/" + text
		}
		switch _, err := parseHostPath(absolute); {
		case err != nil && anywhere && text != "" && !strings.ContainsAny(text[:1], "/~"):
			return nil, errors.New(`must begin with /, ~/ or **/, as in "**/*.gz"`)
		case err != nil:
			return nil, err
		case text == "~" || text != "/" && strings.HasSuffix(text, "/"):
			return nil, errors.New(`must end in a name or a wildcard. For what is in a directory, end it with /* or /**`)
		}
		return facts.ParsePatterns(text)
	})
	patterns := slices.Concat(parsed.Value...)
	if len(patterns) > maxPatterns {
		parsed.Reject("has more than 200 patterns, counting each choice in braces.")
	}
	return patterns
}

// askID returns the number of a user or group, or nil if none is given.
func askID[T any](name args.Arg[string], ask func(string) facts.Fact[T], id func(T) int64) facts.Fact[int64] {
	if number, err := strconv.ParseInt(name.Value, 10, 64); err == nil {
		return func(*facts.Answers) (int64, error) { return number, nil }
	}
	if !name.Check(checkAccountName).Given() {
		return nil
	}
	account := ask(name.Value)
	return func(a *facts.Answers) (int64, error) {
		found, err := account(a)
		return id(found), err
	}
}

func (f *filesBlock) judge(in judging) {
	files, broken, doubt := f.selection(in.answers)
	if doubt == nil && len(files)+len(broken) == 0 {
		in.absent()
	}
	if in.told(doubt) {
		in.about("count").judge(len(files) >= f.least, "at least "+strconv.Itoa(f.least), strconv.Itoa(len(files)))
	}
	if f.most.Given() && len(files)+len(broken) > f.most.Value {
		want := "at most " + strconv.Itoa(f.most.Value)
		if f.most.Value == 0 {
			want = "none"
		}
		in.about("count").judge(false, want, describeFiles(slices.Concat(files, broken), func(foundFile) string { return "" }))
	}
	if f.maxMode.Given() {
		judgeEachFile(in.about("mode"), files, fmt.Sprintf("%04o or stricter", f.maxMode.Value),
			func(file foundFile) bool { return file.Mode&^f.maxMode.Value == 0 },
			func(file foundFile) string { return fmt.Sprintf(" (%04o)", file.Mode) })
	}
	judgeOwnership(in, files, f.owner, f.ownerID, "uid", func(file foundFile) int64 { return file.Owner.ID })
	judgeOwnership(in, files, f.group, f.groupID, "gid", func(file foundFile) int64 { return file.Group.ID })
	if f.content == nil && f.anyContent == nil {
		return
	}
	sortFiles(files)
	if f.content != nil {
		f.judgeContent(in, files)
	}
	if f.anyContent != nil {
		f.judgeAnyContent(in.about("any_content"), files, doubt)
	}
}

// selection returns each selected file once. Links that lead nowhere are apart, unless links
// are what is selected: they have nothing to judge, but are not nothing.
func (f *filesBlock) selection(answers *facts.Answers) (files, broken []foundFile, doubt error) {
	seen := map[string]bool{}
	for i := range f.searches {
		tree, err := f.searches[i].tree(answers)
		doubt = cmp.Or(doubt, err, tree.Doubt)
		for n := range tree.Entries {
			file := foundFile{&tree.Entries[n], &f.searches[i]}
			if len(f.searches) > 1 {
				if seen[file.Path] {
					continue
				}
				seen[file.Path] = true
			}
			switch {
			case f.kind == facts.Symlink && file.IsLink, f.kind == file.Type, f.kind == "" && file.Type != facts.Symlink:
				files = append(files, file)
			case f.kind == "":
				broken = append(broken, file)
			}
		}
	}
	return files, broken, doubt
}

func sortFiles(files []foundFile) {
	slices.SortFunc(files, func(a, b foundFile) int { return strings.Compare(a.Path, b.Path) })
}

// describeFiles names the first few in order, so that hosts that fail alike read alike.
func describeFiles(files []foundFile, detail func(foundFile) string) string {
	sortFiles(files)
	return someOf(files, func(file foundFile) string { return quoteIfOdd(file.Path) + detail(file) })
}

// someOf writes the first few of a list as a value for Got.
func someOf[T any](items []T, describe func(T) string) string {
	var texts []string
	for _, item := range items[:min(len(items), maxNamed)] {
		texts = append(texts, describe(item))
	}
	if len(items) > maxNamed {
		return fmt.Sprintf("%s and %d more", listed(texts), len(items)-maxNamed)
	}
	return listed(texts)
}

func judgeEachFile(in judging, files []foundFile, want string, fits func(foundFile) bool, detail func(foundFile) string) {
	var misfits []foundFile
	for _, file := range files {
		if !fits(file) {
			misfits = append(misfits, file)
		}
	}
	in.judge(len(misfits) == 0, want, describeFiles(misfits, detail))
}

func judgeOwnership(in judging, files []foundFile, want args.Arg[string], wantID facts.Fact[int64], unit string, id func(foundFile) int64) {
	if wantID == nil || len(files) == 0 {
		return
	}
	in = in.about(want.Name())
	number, err := wantID(in.answers)
	if errors.Is(err, facts.ErrMissing) {
		in.judge(false, want.Value, "no such name on the host")
	} else if in.told(err) {
		judgeEachFile(in, files, want.Value, func(file foundFile) bool { return id(file) == number },
			func(file foundFile) string { return fmt.Sprintf(" (%s %d)", unit, id(file)) })
	}
}

func (file foundFile) judgeText(answers *facts.Answers, matcher *match.Matcher) []verdict.Finding {
	subject := named("file", file.Path) + " content"
	contents, err := file.search.contents(answers)
	var text string
	if err == nil {
		text, err = contents.Of(*file.Entry)
	}
	if err != nil {
		return []verdict.Finding{verdict.Undecided(subject, err)}
	}
	return matcher.JudgeWithheld(subject, text)
}

func (f *filesBlock) judgeContent(in judging, files []foundFile) {
	misfits := 0
	for _, file := range files {
		findings := slices.DeleteFunc(file.judgeText(in.answers, f.content), func(f verdict.Finding) bool { return !f.Blocks() })
		if len(findings) == 0 {
			continue
		}
		if misfits++; misfits <= maxNamed {
			in.attempt.Add(findings...)
		}
	}
	if misfits == 0 || misfits > maxNamed {
		in.about("content").judge(misfits == 0, "every file to pass", fmt.Sprintf("%d more that do not", misfits-maxNamed))
	}
}

func (f *filesBlock) judgeAnyContent(in judging, files []foundFile, doubt error) {
	for _, file := range files {
		findings := file.judgeText(in.answers, f.anyContent)
		if verdict.AllHold(findings) {
			in.judge(true, "", "")
			return
		}
		if i := slices.IndexFunc(findings, func(f verdict.Finding) bool { return f.Outcome == verdict.CannotTell }); i >= 0 && doubt == nil {
			doubt = verdict.Advise(quoteIfOdd(file.Path)+": "+cmp.Or(findings[i].Reason, "its text could not be judged"), findings[i].Hint)
		}
	}
	if in.told(doubt) {
		in.judge(false, "one file that passes", fmt.Sprintf("none among %d", len(files)))
	}
}
