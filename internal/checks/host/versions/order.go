package versions

import (
	"cmp"
	"errors"
	"strings"

	pep440 "github.com/aquasecurity/go-pep440-version"
	rpm "github.com/knqyf263/go-rpm-version"
	"golang.org/x/mod/semver"
	debian "pault.ag/go/debian/version"
)

// Order is one package manager's order of versions.
type Order struct {
	name string
	// compare ignores the parts of version that bound leaves out.
	compare func(version, bound string) (int, error)
}

// The orders of the package managers.
var (
	Dpkg   = Order{"dpkg", compareDpkg}
	RPM    = Order{"rpm", compareRPM}
	APK    = Order{"apk", compareAPK}
	Pacman = Order{"pacman", comparePacman}
	Pip    = Order{"pip", comparePip}
	NPM    = Order{"npm", compareNPM}
	Gem    = Order{"gem", compareGem}
)

var errInvalid = errors.New("not a valid version")

func compareDpkg(version, bound string) (int, error) {
	a, errA := debian.Parse(version)
	b, errB := debian.Parse(bound)
	if !strings.Contains(bound, ":") {
		a.Epoch = 0
	}
	if b.Revision == "" {
		a.Revision = ""
	}
	return debian.Compare(a, b), cmp.Or(errA, errB)
}

func compareRPM(version, bound string) (int, error) {
	return rpm.NewVersion(trimLike(version, bound, ":", "-")).Compare(rpm.NewVersion(bound)), nil
}

func comparePip(version, bound string) (int, error) {
	a, errA := pep440.Parse(trimLike(version, bound, "!", "+"))
	b, errB := pep440.Parse(bound)
	if err := cmp.Or(errA, errB); err != nil {
		return 0, err
	}
	return a.Compare(b), nil
}

func compareNPM(version, bound string) (int, error) {
	if !semver.IsValid("v"+version) || !semver.IsValid("v"+bound) {
		return 0, errInvalid
	}
	return semver.Compare("v"+version, "v"+bound), nil
}

// trimLike takes off a version's epoch and revision, unless bound has them.
func trimLike(version, bound, epochEnd, revisionStart string) string {
	if _, rest, found := strings.Cut(version, epochEnd); found && !strings.Contains(bound, epochEnd) {
		version = rest
	}
	if i := strings.LastIndex(version, revisionStart); i >= 0 && !strings.Contains(bound, revisionStart) {
		version = version[:i]
	}
	return version
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isLetter(c byte) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }

// span splits off the bytes at the start of a text that fit.
func span(text string, fits func(byte) bool) (start, rest string) {
	n := 0
	for n < len(text) && fits(text[n]) {
		n++
	}
	return text[:n], text[n:]
}

// compareNumbers compares runs of digits of any length. An empty one is zero.
func compareNumbers(a, b string) int {
	a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
	return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}
