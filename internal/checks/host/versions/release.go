package versions

import (
	"errors"
	"slices"
	"strings"
)

// AllowsRelease is Allows for the release of a distribution, which is compared in as many
// parts as a bound has: 12.5 is "12", and is not "> 12". A bound with more parts than the
// release may leave it open.
func (c Constraint) AllowsRelease(release string) (bool, error) {
	var doubt error
	known := strings.Split(release, ".")
	for _, b := range c.bounds {
		wanted := strings.Split(b.version, ".")
		shared := min(len(known), len(wanted))
		sign, err := compareDpkg(strings.Join(known[:shared], "."), strings.Join(wanted[:shared], "."))
		// No point release is before zero.
		fromStart := (b.operator == ">=" || b.operator == "<") &&
			!slices.ContainsFunc(wanted[shared:], func(part string) bool { return strings.Trim(part, "0") != "" })
		switch {
		case err != nil:
			return false, errors.New("the host's release is not a number that can be compared")
		case sign == 0 && len(wanted) > shared && !fromStart:
			doubt = errors.New("the host gives its release only as " + release + ", with no further part to compare")
		case !b.admits(sign):
			return false, nil
		}
	}
	return doubt == nil, doubt
}
