package host

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args/usertext"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/host/facts"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/host/settings"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/match"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// wantedSetting is what a setting block asserts, wherever the value comes from.
type wantedSetting struct {
	exists              bool
	equals              args.Arg[string]
	oneOf               []string
	matches, notMatches []*regexp.Regexp
	bounds              bounds
}

// seenSetting is a value, and the rules of the place that it came from.
type seenSetting struct {
	values []string // Several for a keyword that may be repeated.
	same   func(want, got string) bool
	// commaList says that a value lists algorithms.
	commaList bool
	// withheld, if set, stands for the value in messages, which then quote nothing wanted either.
	withheld string
	where    string // Follows a value that is shown.
}

func readSettingBlock(b *args.Block, q *facts.Query) factBlock {
	var formats []string
	for _, format := range settings.Formats {
		formats = append(formats, format.Name)
	}
	key := b.Word("key", "The setting's name. In JSON, YAML and TOML it is a path with dots, such as `server.tls.enabled` or `servers.0.port`. "+
		"With `whitespace` it may be several words, such as `* hard core`.").Required()
	program := b.Choice("of", "The program to ask for the value in force, with its defaults and included files. Asking `sshd` needs root.",
		"sshd", "ssh")
	connection := b.Word("connection", "With `of`, the connection that the value is wanted for: for `sshd`, what `sshd -C` takes, such as "+
		"`user=deploy,addr=10.0.0.5`; for `ssh`, a destination. Without it, sshd's value must also fit in every `Match` block.").Check(args.HasNoNUL)
	path := args.Parse(b.String("path", "The file to read, in place of `of`. Files that it includes are not read."+hostPathDoc), parseHostPath)
	if strings.ContainsAny(path.Value, "*?") {
		path.Reject("must be one file, with no wildcard. To search several, use a files block with content or any_content.")
	}
	formatName := b.Choice("format", "The file's format. `env` has a shell's assignments, and `whitespace` has lines such as `UMASK 027`.",
		formats...)
	section := b.Word("section", "The section of an INI file that holds the key. In JSON, YAML and TOML, it is put before `key`.")
	want := readWantedSetting(b)

	switch {
	case args.AllAbsent(program, path):
		b.Reject("Set either of, or path and format.")
	case program.Given():
		args.Forbid("with of", path, formatName, section)
		key.Check(checkSSHKeyword)
		fact := q.OpenSSH(program.Value, connection.Value)
		return factBlock{"setting " + named(program.Value, key.Value), steadyState(want.exists, func(in judging) {
			judgeOpenSSH(in, program.Value, fact, strings.ToLower(key.Value), want)
		})}
	case path.Given() && formatName.Absent():
		formatName.Reject("is required with path.")
	}
	if path.Given() {
		args.Forbid("with path", connection)
	}
	var format settings.Format
	if formatName.Given() {
		format = settings.Formats[slices.Index(formats, formatName.Value)]
		checkSettingKey(format, key, section)
	}
	name := key.Value
	if section.Given() {
		name = "[" + section.Value + "] " + name
	}
	content := q.Content(path.Value)
	return factBlock{named("setting", path.Value) + " " + name, steadyState(want.exists, func(in judging) {
		if _, err := content(in.answers); errors.Is(err, facts.ErrMissing) {
			in.absent()
			in.judge(false, "the file", "no such file")
		} else if text, known := learnContent(in, content); known {
			value, err := format.Find(text, section.Value, key.Value)
			want.judgeFound(in, fileSetting(key.Value, value), err)
		}
	})}
}

var (
	checkSSHKeyword   = nameRule(`[A-Za-z][A-Za-z0-9]*`, `must be one keyword, such as "PermitRootLogin"`)
	checkVariableName = nameRule(`[A-Za-z_]\w*`, "must be a variable's name, with only letters, digits and underscores")
	checkDottedKey    = nameRule(`(\$[^.\[]|[^$.\[*])[^\[*]*`, `must be names with dots between them, such as "servers.0.port", not a JSONPath`)
	checkFlatKey      = nameRule(`[^=\x00-\x1f]+`, "must be only the setting's name, with no = or value")
)

// checkSettingKey rejects what no file could set, or exists = false would always hold.
func checkSettingKey(format settings.Format, key, section args.Arg[string]) {
	switch {
	case format.Nested:
		key.Check(checkDottedKey)
	case format.Name == "env":
		key.Check(checkVariableName)
	default:
		key.Check(checkFlatKey)
	}
	if !format.Nested && !format.HasSections {
		args.Forbid(fmt.Sprintf("with format = %q", format.Name), section)
	} else if section.Given() && strings.HasPrefix(section.Value, "[") {
		section.Reject("must be written without its brackets.")
	}
}

func readWantedSetting(b *args.Block) *wantedSetting {
	exists := b.Bool("exists", "Whether the key must be set. The file itself must exist either way.").Default(true)
	withoutLineEnd := func(text string) (string, error) { return strings.TrimRight(text, "\r\n"), nil }
	equals := args.Parse(b.Text("equals", "The exact value, without its quotes. A list or a table is compared as `jsonencode` writes it. "+
		"Of a keyword that `sshd` or `ssh` reports several times, give all the values, with spaces between them."), withoutLineEnd)
	oneOf := args.ParseEach(b.List("one_of", "The values that are allowed. For a list of SSH algorithms, such as `Ciphers`, "+
		"every algorithm in force must be among them."), withoutLineEnd)
	if oneOf.Given() && len(oneOf.Value) == 0 {
		oneOf.Reject("must not be an empty list. To leave it unset, use null.")
	}
	matches := args.ParseEach(b.Strings("matches", "RE2 patterns that must all match the value."), match.CompilePattern)
	notMatches := args.ParseEach(b.Strings("not_matches", "RE2 patterns of which none may match the value, "+
		"or any one of a list of SSH algorithms."), match.CompilePattern)
	limits := readBounds(b, "number that the value may be. A value with a unit, such as `10M`, is not a number.")
	needPresence(exists, equals, oneOf, matches, notMatches, limits.least, limits.most)
	return &wantedSetting{exists.Value, equals, oneOf.Value, matches.Value, notMatches.Value, limits}
}

// longestHarmlessNumber is too short to be a secret, whatever its key is called.
const longestHarmlessNumber = 5

func fileSetting(key string, value settings.Value) seenSetting {
	number := parseNumber(value.Text)
	seen := seenSetting{values: []string{value.Text}, same: func(want, got string) bool {
		wanted := parseNumber(want)
		return want == got || value.Number && number != nil && wanted != nil && wanted.Cmp(number) == 0
	}}
	if value.Line > 0 {
		seen.where = fmt.Sprintf(" on line %d", value.Line)
	}
	if number == nil || len(value.Text) > longestHarmlessNumber && usertext.SuggestsCredential(key) {
		seen.withheld = "another value"
	}
	return seen
}

// judgeFound judges the result of looking a key up.
func (w *wantedSetting) judgeFound(in judging, seen seenSetting, err error) {
	if errors.Is(err, settings.ErrNotSet) {
		in.absent()
		in.judge(!w.exists, "set", "not set")
	} else if in.told(err) && in.judge(w.exists, "not set", "set"+seen.where) {
		w.judge(in, seen)
	}
}

func (w *wantedSetting) judge(in judging, seen seenSetting) {
	whole := strings.Join(seen.values, " ")
	got := quoteIfOdd(whole)
	if whole == "" {
		got = `""`
	}
	if seen.withheld != "" {
		got = seen.withheld
	}
	got += seen.where
	// wanted names an argument in place of quoting it, where a file's content would not be quoted.
	wanted := func(argument, text string) string {
		if seen.withheld != "" {
			return "what " + argument + " says"
		}
		return text
	}
	if w.equals.Given() {
		in.judge(seen.same(w.equals.Value, whole), wanted("equals", quoteIfOdd(w.equals.Value)), got)
	}
	if w.oneOf != nil {
		misfits := w.notAllowed(seen)
		if seen.commaList {
			in.judge(len(misfits) == 0, "only those in one_of", "also "+listed(misfits)+seen.where)
		} else {
			in.judge(len(misfits) == 0, wanted("one_of", strings.Join(w.oneOf, " or ")), got)
		}
	}
	source := func(pattern *regexp.Regexp) string { return "/" + strings.TrimPrefix(pattern.String(), "(?m)") + "/" }
	for i, pattern := range w.matches {
		holds := len(matching(pattern, seen.values)) == len(seen.values)
		in.judge(holds, wanted(fmt.Sprintf("matches[%d]", i), "a match of "+source(pattern)), got)
	}
	for i, pattern := range w.notMatches {
		want := wanted(fmt.Sprintf("not_matches[%d]", i), "no match of "+source(pattern))
		if items := matching(pattern, strings.Split(whole, ",")); seen.commaList && len(items) > 0 {
			in.judge(false, want, listed(items))
		} else {
			in.judge(len(matching(pattern, seen.values)) == 0, want, got)
		}
	}
	w.bounds.judge(in, seen.values, got)
}

func matching(pattern *regexp.Regexp, texts []string) []string {
	return slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return !pattern.MatchString(text) })
}

func (w *wantedSetting) notAllowed(seen seenSetting) (misfits []string) {
	allowed := func(got string) bool {
		return slices.ContainsFunc(w.oneOf, func(want string) bool { return seen.same(want, got) })
	}
	for _, value := range seen.values {
		switch {
		case allowed(value):
		case seen.commaList:
			misfits = append(misfits, slices.DeleteFunc(strings.Split(value, ","), allowed)...)
		default:
			misfits = append(misfits, value)
		}
	}
	return misfits
}

// fits reports whether a value would pass.
func (w *wantedSetting) fits(seen seenSetting) bool {
	var trial verdict.Attempt
	w.judge(judging{attempt: &trial}, seen)
	return w.exists && verdict.AllHold(trial.Findings)
}
