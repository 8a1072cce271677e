package versions

import (
	"cmp"
	"strings"
)

// comparePacman differs from rpm's order: 1.0rc is before 1.0, a tilde is an
// ordinary separator, and the length of a separator counts.
func comparePacman(version, bound string) (int, error) {
	epochA, a, releaseA := splitPacman(trimLike(version, bound, ":", "-"))
	epochB, b, releaseB := splitPacman(bound)
	return cmp.Or(compareNumbers(epochA, epochB), comparePacmanPart(a, b), comparePacmanPart(releaseA, releaseB)), nil
}

func splitPacman(text string) (epoch, version, release string) {
	version = text
	if digits, rest := span(text, isDigit); strings.HasPrefix(rest, ":") {
		epoch, version = digits, rest[1:]
	}
	if i := strings.LastIndexByte(version, '-'); i >= 0 {
		version, release = version[:i], version[i+1:]
	}
	return epoch, version, release
}

func comparePacmanPart(a, b string) int {
	isSeparator := func(c byte) bool { return !isDigit(c) && !isLetter(c) }
	for a != "" && b != "" {
		var gapA, gapB, segmentA, segmentB string
		gapA, a = span(a, isSeparator)
		gapB, b = span(b, isSeparator)
		if a == "" || b == "" {
			break
		}
		kind, compare, ifOtherKind := isLetter, strings.Compare, -1
		if isDigit(a[0]) {
			kind, compare, ifOtherKind = isDigit, compareNumbers, 1
		}
		segmentA, a = span(a, kind)
		segmentB, b = span(b, kind)
		sign := compare(segmentA, segmentB)
		if segmentB == "" {
			sign = ifOtherKind
		}
		if sign = cmp.Or(cmp.Compare(len(gapA), len(gapB)), sign); sign != 0 {
			return sign
		}
	}
	// Letters that are left over mark a prerelease, and anything else a later version.
	weight := func(rest string) int {
		switch {
		case rest == "":
			return 0
		case isLetter(rest[0]):
			return -1
		}
		return 1
	}
	return cmp.Compare(weight(a), weight(b))
}
