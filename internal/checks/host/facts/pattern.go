package facts

import (
	"errors"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/bmatcuk/doublestar/v4"
)

// Pattern selects paths, in the syntax of doublestar less its braces. It begins with
// "/", "~/" or "**/", and has no empty, "." or ".." part.
type Pattern string

const (
	anyDepth        = "**"
	maxAlternatives = 100
)

// ParsePatterns returns a pattern for each choice among a text's braces. Errors continue an argument's name.
func ParsePatterns(text string) ([]Pattern, error) {
	if !doublestar.ValidatePattern(text) {
		return nil, errors.New(`has a [ or { that is not closed, or a \ at its end. To match such a character itself, put \ before it`)
	}
	var patterns []Pattern
	for queue := []string{text}; len(queue) > 0; queue = queue[1:] {
		if choices := expandFirstBraces(queue[0]); choices != nil {
			if queue = append(queue, choices...); len(queue)-1+len(patterns) > maxAlternatives {
				return nil, errors.New("has more than 100 alternatives in braces")
			}
			continue
		}
		parts := strings.Split(queue[0], "/")
		parts = append(parts[:1], slices.DeleteFunc(parts[1:], func(part string) bool { return part == "" })...)
		for _, part := range parts {
			switch name, _ := literal(part); {
			case name == "." || name == "..":
				return nil, errors.New("must not have . or .. as a part")
			case part != anyDepth && strings.Contains(strings.ReplaceAll(part, `\*`, "x"), anyDepth):
				return nil, errors.New(`must have ** alone between slashes, as in "/var/log/**/*.gz"`)
			case !doublestar.ValidatePattern(part):
				return nil, errors.New(`must not have a slash within [ ] or after \`)
			}
		}
		if len(parts) == 1 && parts[0] == "" {
			parts = append(parts, "")
		}
		patterns = append(patterns, Pattern(strings.Join(parts, "/")))
	}
	return patterns, nil
}

// expandFirstBraces returns nil for a text that has none.
func expandFirstBraces(text string) (choices []string) {
	var marks []int // Of the opening brace, and its own commas.
	depth, inClass := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case inClass || c == '[':
			inClass = c != ']'
		case c == '{':
			if depth++; depth == 1 {
				marks = append(marks, i)
			}
		case c == ',' && depth == 1:
			marks = append(marks, i)
		case c == '}' && depth > 0:
			if depth--; depth > 0 {
				continue
			}
			marks = append(marks, i)
			for n := 1; n < len(marks); n++ {
				choices = append(choices, text[:marks[0]]+text[marks[n-1]+1:marks[n]]+text[i+1:])
			}
			return choices
		}
	}
	return nil
}

// literal returns the one name that a part matches, if it has no wildcard.
func literal(part string) (name string, isLiteral bool) {
	var text strings.Builder
	for i := 0; i < len(part); i++ {
		if strings.IndexByte("*?[", part[i]) >= 0 {
			return "", false
		}
		if part[i] == '\\' && i+1 < len(part) {
			i++
		}
		text.WriteByte(part[i])
	}
	return text.String(), true
}

var wildcardEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`)

// at returns the pattern on a host with this home directory.
func (p Pattern) at(home string) Pattern {
	if isBelowHome(string(p)) {
		return Pattern(wildcardEscaper.Replace(strings.TrimRight(home, "/"))) + p[1:]
	}
	return p
}

func (p Pattern) matches(path string) bool { return doublestar.MatchUnvalidated(string(p), path) }

func (p Pattern) isSubtree() bool { return strings.HasSuffix(string(p), "/"+anyDepth) }

// findKnows reports whether find reads a pattern as doublestar does. In the C locale, its ? and [ ] match bytes.
func findKnows(pattern string) bool {
	return !strings.ContainsAny(pattern, "?[") && !strings.Contains(pattern, anyDepth)
}

var finerThanStar = lazyPattern(`(?s)\\.|\[(\\.|[^\]\\])*\]|\?`)

// widened returns a part with * as its only wildcard, which every shell and find read alike.
func widened(part string) string { return finerThanStar().ReplaceAllString(part, "*") }

// search returns the arguments of the functions in tree.sh. They select at least what the
// pattern does, less what they can of the exclusions.
func (p Pattern) search(exclude []Pattern) (start, steps, tests string) {
	parts := strings.Split(string(p), "/")
	start, parts = parts[0], parts[1:]
	last := parts[len(parts)-1]
	_, isLiteral := literal(last)
	switch deep := slices.Index(parts, anyDepth); {
	case deep >= 0:
		parts, tests = append(parts[:deep], ""), "-mindepth 1"
	case isLiteral:
		tests = "-maxdepth 0"
	default:
		parts, tests = append(parts[:len(parts)-1], ""), "-mindepth 1 -maxdepth 1"
	}
	// A step is "=" and a name, or "?" and a pattern. The last is "=" alone if find is to look inside.
	for _, part := range parts {
		if name, isLiteral := literal(part); isLiteral {
			steps += "/=" + name
		} else {
			steps += "/?" + widened(part)
		}
	}
	for _, excluded := range exclude {
		tests += excluded.exclusion()
	}
	if name := widened(last); strings.Trim(name, "*") != "" {
		tests += " -name " + shellescape.Quote(name)
	}
	return start, steps, tests
}

// exclusion returns find's tests for leaving out what the pattern matches, or "" if it has none that are exact.
func (p Pattern) exclusion() string {
	text, subtree := strings.CutSuffix(string(p), "/"+anyDepth)
	// The * of -path matches slashes too, so their number is bounded.
	path := func(pattern string) string {
		deeper := strings.Repeat("/*", strings.Count(pattern, "/")+1)
		return `-path "$top"` + shellescape.Quote(pattern) + ` ! -path "$top"` + shellescape.Quote(deeper)
	}
	var test string
	switch name, anywhere := strings.CutPrefix(text, anyDepth+"/"); {
	case anywhere && findKnows(name) && !strings.Contains(name, "/"):
		test = "-name " + shellescape.Quote(name)
	case !strings.HasPrefix(text, "/") || !findKnows(text):
		return ""
	case subtree:
		test = path(text) + " -o " + path(text+"/*")
	default:
		test = path(text)
	}
	if subtree {
		return ` ! \( \( ` + test + ` \) -prune \)`
	}
	return ` ! \( ` + test + ` \)`
}
