package match

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"sync"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
)

type pattern struct {
	source   string
	compiled *regexp.Regexp
	seesEnds bool           // It spells out line ends, so it is tried on the untouched text too.
	withLF   *regexp.Regexp // Nil unless it may be a heredoc.
}

var lineEnd = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\r\n]|\\[rn]|\\x0[aAdD]`) })

func readPatterns(b *args.Block, name, doc string) args.Arg[[]pattern] {
	return args.ParseEach(b.Strings(name, doc), func(source string) (pattern, error) {
		compiled, err := CompilePattern(source)
		if err != nil {
			return pattern{}, fmt.Errorf("%w. For literal text, use contains", err)
		}
		p := pattern{source: source, compiled: compiled, seesEnds: lineEnd().MatchString(source)}
		if mayBeHeredoc(source) {
			p.withLF, err = CompilePattern(withLF(source))
		}
		return p, err
	})
}

func (p pattern) String() string { return "/" + p.source + "/" }

func (p pattern) match(text, lines string) bool {
	return p.compiled.MatchString(lines) || p.seesEnds && p.compiled.MatchString(text)
}

func (p pattern) find(text, lines string) sighting {
	if at := p.compiled.FindStringIndex(lines); at != nil {
		return sightingAt(lines, at[0])
	}
	if p.seesEnds {
		if at := p.compiled.FindStringIndex(text); at != nil {
			return sightingAt(text, at[0])
		}
	}
	return sighting{butForLineEnds: p.withLF != nil && p.withLF.MatchString(withLF(text))}
}

// CompilePattern compiles a pattern in which ^ and $ work per line. Errors continue an argument's name.
func CompilePattern(source string) (*regexp.Regexp, error) {
	compiled, err := regexp.Compile("(?m)" + source)
	if invalid, ok := errors.AsType[*syntax.Error](err); ok {
		return nil, fmt.Errorf("is not a valid RE2 pattern: %s", invalid.Code)
	}
	return compiled, err
}

// lasts reports whether a pattern that matches a text would still, whatever were appended.
func (p pattern) lasts(text string) bool {
	if parsed, err := syntax.Parse(p.source, syntax.Perl); err == nil && !looksAhead(parsed) {
		return true
	}
	endsEarly := func(text string) bool {
		match := p.compiled.FindStringIndex(text)
		return match != nil && match[1] < len(text)
	}
	return endsEarly(withLF(text)) || p.seesEnds && endsEarly(text)
}

func looksAhead(pattern *syntax.Regexp) bool {
	return slices.Contains([]syntax.Op{syntax.OpEndLine, syntax.OpEndText, syntax.OpWordBoundary, syntax.OpNoWordBoundary}, pattern.Op) ||
		slices.ContainsFunc(pattern.Sub, looksAhead)
}
