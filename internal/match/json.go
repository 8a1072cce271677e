package match

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"slices"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// condition is one thing that each selected value must satisfy.
type condition struct {
	want string
	fits func(Value, *meter) bool
}

// JSONAssertion is one json block.
type JSONAssertion struct {
	subject    string
	path       Path
	exists     bool
	conditions []condition
}

// ReadJSON reads the inside of a json block.
func ReadJSON(b *args.Block) JSONAssertion {
	path := ReadPath(b, "path", "A JSONPath (RFC 9535), such as `$.status` or `$.nodes[*].healthy`. "+
		"Every value that it selects must pass. If it selects nothing, the check fails, unless `exists = false`.").Required()
	equals := b.Text("equals", "The value that is wanted. A string is compared by its exact text, and a number by its value. "+
		"Give an array or object with `jsonencode()`.")
	matches := readPatterns(b, "matches",
		"Regular expressions (RE2) that must all match. A string is matched by its text, and any other value by its JSON.")
	low := b.Number("min", "The value must be a number, at least this large. A string that holds a finite number, such as `\"0.5\"`, counts.")
	high := b.Number("max", "The value must be a number, at most this large. A string that holds a finite number, such as `\"0.5\"`, counts.")
	exists := b.Bool("exists", "Set it to `false` to require that the path selects nothing.").Default(true)

	if exists.Given() && !exists.Value {
		args.Forbid("with exists = false", equals, matches, low, high)
	}
	if low.Given() && high.Given() && low.Value.Cmp(high.Value) > 0 {
		low.Reject("must not be above max.")
	}

	assertion := JSONAssertion{subject: path.Value.Or(fmt.Sprintf("json[%d]", b.Position()-1)), path: path.Value, exists: exists.Value}
	if equals.Given() {
		assertion.conditions = append(assertion.conditions, equalTo(equals.Value))
	}
	for _, p := range matches.Value {
		assertion.conditions = append(assertion.conditions, condition{"a match of " + p.String(), func(value Value, work *meter) bool {
			text := Text(value)
			work.charge(len(text) / bytesPerStep)
			return p.match(text, plainLines(text))
		}})
	}
	if low.Given() {
		assertion.conditions = append(assertion.conditions, bound("at least", low.Value, -1))
	}
	if high.Given() {
		assertion.conditions = append(assertion.conditions, bound("at most", high.Value, +1))
	}
	return assertion
}

func equalTo(want string) condition {
	wanted, err := Decode(want)
	isJSON, shown := err == nil, verdict.Quote(want)
	if _, isString := wanted.(string); isJSON && !isString {
		shown = want
	}
	return condition{shown, func(value Value, _ *meter) bool {
		if text, isString := value.(string); isString {
			return text == want
		}
		return isJSON && sameJSON(value, wanted)
	}}
}

// bound is satisfied by a number that does not lie on the wrong side of limit.
func bound(words string, limit *big.Rat, wrongSide int) condition {
	digits, _ := limit.FloatPrec()
	return condition{"a number of " + words + " " + limit.FloatString(digits), func(value Value, _ *meter) bool {
		text, _ := value.(string)
		if number, ok := value.(json.Number); ok {
			text = number.String()
		}
		number := exactNumber(text)
		return number != nil && number.Cmp(limit) != wrongSide
	}}
}

// Judge judges a document from [Decode]. The finding's subject is the path, or in
// a sensitive check the block's position.
func (a JSONAssertion) Judge(document Value) (finding verdict.Finding) {
	if err := a.path.examine(document, func(selected []Value, work *meter) { finding = a.judgeSelected(selected, work) }); err != nil {
		return verdict.Undecided(a.subject, err)
	}
	return finding
}

// judgeDecoded judges the result of [Decode].
func (a JSONAssertion) judgeDecoded(document Value, err error) verdict.Finding {
	switch {
	case errors.Is(err, ErrNotJSON):
		return verdict.Judge(a.subject, false, "JSON", "text that is not JSON")
	case err != nil:
		return verdict.Undecided(a.subject, err)
	}
	return a.Judge(document)
}

func (a JSONAssertion) judgeSelected(selected []Value, work *meter) verdict.Finding {
	switch {
	case len(selected) == 0 && len(a.conditions) > 0:
		return verdict.Judge(a.subject, false, a.conditions[0].want, "nothing at that path")
	case len(selected) == 0:
		return verdict.Judge(a.subject, !a.exists, "a value", "nothing at that path")
	case !a.exists:
		return verdict.Judge(a.subject, false, "nothing at that path", describe(selected, len(selected)))
	}
	for _, c := range a.conditions {
		work.charge(conditionCost * len(selected))
		if misfits := slices.DeleteFunc(slices.Clone(selected), func(value Value) bool { return c.fits(value, work) }); len(misfits) > 0 {
			return verdict.Judge(a.subject, false, c.want, describe(misfits, len(selected)))
		}
	}
	return verdict.Finding{Subject: a.subject, Outcome: verdict.Holds}
}
