package facts

import (
	_ "embed"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/match"
)

// ErrNotRegular says that a path leads to something that has no content to read.
var ErrNotRegular = errors.New("is not a regular file")

// errPassedOver says that a path did not pass the test of its topic.
var errPassedOver = errors.New("changed while it was examined")

// Content returns a file's text. Its error may be [ErrMissing] or [ErrNotRegular].
func (q *Query) Content(path string) Fact[string] {
	return derive(q.explained(path, contentTopic.ask(q, readLimit, path)), withinLimit)
}

func withinLimit(text string) (string, error) {
	if len(text) > match.MaxText {
		return "", fmt.Errorf("the file is %w", match.ErrTooLong)
	}
	return text, nil
}

// SHA256 returns a file's digest in lower case, with the errors of Content.
func (q *Query) SHA256(path string) Fact[string] {
	return q.explained(path, digestTopic.ask(q, "", path))
}

// LinkTarget returns the text of a symbolic link.
func (q *Query) LinkTarget(path string) Fact[string] { return linkTopic.ask(q, "", path) }

// explained says why a file was not opened.
func (q *Query) explained(path string, fact Fact[string]) Fact[string] {
	stat := q.Stat(path)
	return func(a *Answers) (string, error) {
		text, err := fact(a)
		if !errors.Is(err, errPassedOver) {
			return text, err
		}
		switch info, err := stat(a); {
		case err != nil:
			return "", err
		case info.Type != RegularFile:
			return "", ErrNotRegular
		}
		return "", errDenied
	}
}

// contentScript defines "examine TEST ALL ONE PATH...". It says which paths pass
// TEST, and gives those to ALL. If that fails there is no telling which path was
// at fault, so it gives each to ONE. Only regular files are opened, since a pipe
// or a device may never end.
//
//go:embed scripts/content.sh
var contentScript string

// readLimit is how much of a file is read: enough to see that it is too long.
var readLimit = strconv.Itoa(match.MaxText + 1)

var contentTopic = topic[string]{
	source: source{function: "read_files", code: contentScript},
	read: func(r reply) ([]answer[string], error) {
		return readExamined(r, "head", func(output string, paths []string) []string {
			texts := splitHeadings(output, r.disguise)
			if len(texts) != len(paths) {
				return nil
			}
			for i, path := range paths {
				var found bool
				if texts[i], found = strings.CutPrefix(texts[i], path+headingEnd); !found {
					return nil
				}
			}
			return texts
		}, func(text string) (string, bool) { return text, true })
	},
}

const headingEnd = " <==\n"

// splitHeadings divides what "head -v" printed of disguised paths. Each part is a
// path, headingEnd and a text. An imitated heading makes one part too many.
func splitHeadings(output, disguise string) []string {
	rest, found := strings.CutPrefix(output, "==> "+disguise)
	if !found {
		return nil
	}
	return strings.Split(rest, "\n==> "+disguise)
}

var digestTopic = topic[string]{
	source: source{function: "digest_files", code: contentScript},
	read: func(r reply) ([]answer[string], error) {
		return readExamined(r, "sha256sum", func(output string, paths []string) []string {
			if len(paths) == 1 {
				return []string{output}
			}
			return record{text: output}.lines()
		}, func(line string) (string, bool) {
			digest, _, _ := strings.Cut(strings.TrimPrefix(line, `\`), " ")
			raw, err := hex.DecodeString(digest)
			return digest, err == nil && len(raw) == 32
		})
	},
}

var linkTopic = topic[string]{
	source: source{function: "read_links", code: contentScript},
	read: func(r reply) ([]answer[string], error) {
		return readExamined(r, "readlink", func(output string, _ []string) []string {
			targets := strings.SplitAfter(output, "\x00")
			return targets[:len(targets)-1]
		}, func(target string) (string, bool) { return target[:max(0, len(target)-1)], len(target) > 1 })
	},
}

// readExamined reads what "examine" printed. split divides the output for all
// paths into what would have been printed for each, and parse reads that.
func readExamined(r reply, program string, split func(output string, paths []string) []string,
	parse func(string) (string, bool),
) ([]answer[string], error) {
	passed := r.next().text
	if len(passed) != len(r.keys) || strings.Trim(passed, "yn") != "" {
		return nil, errGarbled
	}
	var paths []string
	for i, path := range r.keys {
		if passed[i] == 'y' {
			paths = append(paths, path)
		}
	}
	if all := r.next(); all.status == 0 {
		r.records = nil
		for _, text := range split(all.text, paths) {
			r.records = append(r.records, record{text: text})
		}
	}
	if len(r.records) != len(paths) {
		return nil, errGarbled
	}
	answers := make([]answer[string], len(r.keys))
	for i := range answers {
		if passed[i] != 'y' {
			answers[i].err = errPassedOver
			continue
		}
		one := r.next()
		if one.status != 0 {
			answers[i].err = record{status: one.status}.failure(program)
		} else if value, ok := parse(one.text); ok {
			answers[i].value = value
		} else {
			answers[i].err = errGarbled
		}
	}
	return answers, nil
}
