package versions

import (
	"regexp"
	"slices"
	"strings"
)

var (
	gemVersion = regexp.MustCompile(`^[0-9]+([.-][0-9A-Za-z]+)*$`)
	gemSegment = regexp.MustCompile(`[0-9]+|[A-Za-z]+`)
)

// compareGem compares segment by segment. A word is before any number, and a
// missing segment is zero. go-gem-version is not used: it puts 1.0.a after 1.0.ab.
func compareGem(version, bound string) (int, error) {
	if !gemVersion.MatchString(version) || !gemVersion.MatchString(bound) {
		return 0, errInvalid
	}
	a, b := gemSegments(version), gemSegments(bound)
	padding := func(count int) []string { return slices.Repeat([]string{"0"}, max(0, count)) }
	a, b = append(a, padding(len(b)-len(a))...), append(b, padding(len(a)-len(b))...)
	return slices.CompareFunc(a, b, func(a, b string) int {
		switch wordA, wordB := isLetter(a[0]), isLetter(b[0]); {
		case wordA && wordB:
			return strings.Compare(a, b)
		case wordA:
			return -1
		case wordB:
			return 1
		}
		return compareNumbers(a, b)
	}), nil
}

// gemSegments leaves out zeros before the first word: 1.0.rc is 1.rc.
func gemSegments(version string) []string {
	segments := gemSegment.FindAllString(strings.ReplaceAll(version, "-", ".pre."), -1)
	word := slices.IndexFunc(segments, func(segment string) bool { return isLetter(segment[0]) })
	for ; word > 0 && compareNumbers(segments[word-1], "0") == 0; word-- {
		segments = slices.Delete(segments, word-1, word)
	}
	return segments
}
