// Package versions compares the versions of packages, each in the order of its
// own package manager.
package versions

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Constraint is a set of bounds, such as ">= 1.22, < 2".
type Constraint struct {
	text   string
	bounds []bound
}

type bound struct{ operator, version string }

var boundPattern = regexp.MustCompile(`^(==?|!=|>=?|<=?)?\s*([0-9A-Za-z][0-9A-Za-z.+~^_:!-]*)$`)

// ParseConstraint reads bounds that commas separate. One with no operator is exact.
func ParseConstraint(text string) (Constraint, error) {
	constraint := Constraint{text: text}
	for part := range strings.SplitSeq(text, ",") {
		found := boundPattern.FindStringSubmatch(strings.TrimSpace(part))
		if found == nil || strings.HasSuffix(strings.ToLower(found[2]), ".x") {
			return Constraint{}, errors.New(`must be a version, or comparisons with =, !=, <, <=, > and >= such as ">= 1.22, < 2". ` +
				`There are no wildcards, ^ or ~>`)
		}
		version := found[2]
		// Tags are written so, and a letter would sort before or after every number.
		if len(version) > 1 && (version[0] == 'v' || version[0] == 'V') && isDigit(version[1]) {
			version = version[1:]
		}
		constraint.bounds = append(constraint.bounds, bound{found[1], version})
	}
	return constraint, nil
}

func (c Constraint) String() string { return c.text }

// Check returns an error if a bound is no version in the order.
func (c Constraint) Check(order Order) error {
	for _, b := range c.bounds {
		if _, err := order.compare(b.version, b.version); err != nil {
			return fmt.Errorf("has a bound that is not a valid %s version", order.name)
		}
	}
	return nil
}

// Allows reports whether a version is within every bound. An epoch or revision
// that a bound leaves out is ignored.
func (c Constraint) Allows(order Order, version string) (bool, error) {
	if err := c.Check(order); err != nil {
		return false, fmt.Errorf("the constraint %w", err)
	}
	for _, b := range c.bounds {
		sign, err := order.compare(version, b.version)
		if err != nil {
			return false, fmt.Errorf("the version on the host is not a valid %s version", order.name)
		}
		if !b.admits(sign) {
			return false, nil
		}
	}
	return true, nil
}

// Excludes reports whether a bound with != names a version.
func (c Constraint) Excludes(order Order, version string) bool {
	return slices.ContainsFunc(c.bounds, func(b bound) bool {
		sign, err := order.compare(version, b.version)
		return b.operator == "!=" && (sign == 0 || err != nil)
	})
}

func (b bound) admits(sign int) bool {
	switch b.operator {
	case "!=":
		return sign != 0
	case "<":
		return sign < 0
	case "<=":
		return sign <= 0
	case ">":
		return sign > 0
	case ">=":
		return sign >= 0
	}
	return sign == 0
}
