package versions

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// go-apk-version is not used: it puts 6.0_pre1 after 6.0, and knows no commit hashes.

// apkVersion is the grammar of apk-package(5).
var apkVersion = regexp.MustCompile(`^([0-9]+(?:\.[0-9]+)*)([a-z]?)((?:_(?:alpha|beta|pre|rc|cvs|svn|git|hg|p)[0-9]*)*)` +
	`(~[0-9a-f]+)?(?:-r([0-9]+))?$`)

// apkKinds orders what may come next in a version: 1_rc < 1 < 1-r1 < 1_p < 1a < 1.0.
var apkKinds = []string{
	"alpha", "beta", "pre", "rc", "end", "revision", "hash", "suffix number", "cvs", "svn", "git", "hg", "p",
	"letter", "later number", "first number",
}

type apkPart struct{ kind, text string }

func compareAPK(version, bound string) (int, error) {
	a, b := apkParts(trimLike(version, bound, ":", "-r")), apkParts(bound)
	if a == nil || b == nil {
		return 0, errInvalid
	}
	return slices.CompareFunc(a, b, func(a, b apkPart) int {
		switch {
		case a.kind != b.kind:
			return cmp.Compare(slices.Index(apkKinds, a.kind), slices.Index(apkKinds, b.kind))
		case a.kind == "letter", a.kind == "hash", a.kind == "later number" && (a.text[0] == '0' || b.text[0] == '0'):
			return strings.Compare(a.text, b.text)
		}
		return compareNumbers(a.text, b.text)
	}), nil
}

func apkParts(version string) (parts []apkPart) {
	found := apkVersion.FindStringSubmatch(version)
	if found == nil {
		return nil
	}
	add := func(kind, text string) {
		if text != "" {
			parts = append(parts, apkPart{kind, text})
		}
	}
	for number := range strings.SplitSeq(found[1], ".") {
		add("later number", number)
	}
	parts[0].kind = "first number"
	add("letter", found[2])
	for _, suffix := range strings.Split(found[3], "_")[1:] {
		word, number := span(suffix, isLetter)
		parts = append(parts, apkPart{kind: word})
		add("suffix number", number)
	}
	add("hash", found[4])
	add("revision", found[5])
	return append(parts, apkPart{kind: "end"})
}
