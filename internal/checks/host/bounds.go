package host

import (
	"math/big"
	"regexp"
	"strings"
	"sync"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// bounds are the min and max of a value that the host gives as text.
type bounds struct{ least, most args.Arg[*big.Rat] }

// readBounds takes the words that follow "The least" and "The greatest".
func readBounds(b *args.Block, doc string) bounds {
	limits := bounds{b.Number("min", "The least "+doc), b.Number("max", "The greatest "+doc)}
	if limits.least.Given() && limits.most.Given() && limits.least.Value.Cmp(limits.most.Value) > 0 {
		limits.most.Reject("is less than min, so the check could never pass.")
	}
	return limits
}

// The lengths keep exact arithmetic quick.
var plainNumber = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[+-]?[0-9]{1,40}(\.[0-9]{1,40})?([eE][+-]?[0-9]{1,3})?$`)
})

// parseNumber returns nil for anything but a decimal number.
func parseNumber(text string) *big.Rat {
	if !plainNumber().MatchString(text) {
		return nil
	}
	number, _ := new(big.Rat).SetString(text)
	return number
}

// judge wants each of the texts to be a number within the bounds that are given.
func (b bounds) judge(in judging, texts []string, got string) {
	for _, bound := range []struct {
		limit     args.Arg[*big.Rat]
		words     string
		wrongSide int
	}{{b.least, "at least ", -1}, {b.most, "at most ", +1}} {
		if !bound.limit.Given() {
			continue
		}
		digits, _ := bound.limit.Value.FloatPrec()
		want, holds, certain := bound.words+bound.limit.Value.FloatString(digits), true, true
		for _, text := range texts {
			number := parseNumber(text)
			if number == nil {
				want, holds, certain = "a number of "+want, false, true
				break
			}
			fits := number.Cmp(bound.limit.Value) != bound.wrongSide
			holds = holds && fits
			if octal, isOctal := new(big.Int).SetString(text, 8); isOctal && strings.HasPrefix(strings.TrimLeft(text, "+-"), "0") {
				certain = certain && fits == (new(big.Rat).SetInt(octal).Cmp(bound.limit.Value) != bound.wrongSide)
			}
		}
		if certain {
			in.judge(holds, want, got)
		} else {
			in.told(verdict.Advise("the number begins with 0, and fits in only one of octal and decimal", "Use equals or one_of."))
		}
	}
}
