package match

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/theory/jsonpath"
	"golang.org/x/sync/semaphore"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// node is a decoded JSON value. Its type is the JSONPath library's choice.
type node = any

// condition is one thing that each selected value must satisfy.
type condition struct {
	want string
	fits func(node) bool
}

type jsonAssertion struct {
	source     string
	path       *jsonpath.Path
	exists     bool
	conditions []condition
}

func readJSON(b *args.Block) jsonAssertion {
	source := b.Word("path", "An RFC 9535 JSONPath, such as `$.status`. Every value that it selects must fit, and selecting none fails.").Required()
	path := args.Parse(source, parsePath)
	equals := b.Text("equals", "A string's exact text, a number's value, or JSON for anything else.")
	matches := readPatterns(b, "matches", "RE2 patterns that must all match a string's text, or any other value's JSON.")
	low := b.Number("min", "The least that a number may be.")
	high := b.Number("max", "The most that a number may be.")
	exists := b.Bool("exists", "Whether the path must select something, or nothing.").Default(true)

	if exists.Given() && !exists.Value {
		args.Forbid("with exists = false", equals, matches, low, high)
	}
	if low.Given() && high.Given() && low.Value.Cmp(high.Value) > 0 {
		low.Reject("must not be above max.")
	}

	assertion := jsonAssertion{source: source.Value, path: path.Value, exists: exists.Value}
	if equals.Given() {
		assertion.conditions = append(assertion.conditions, equalTo(equals.Value))
	}
	for _, p := range matches.Value {
		assertion.conditions = append(assertion.conditions, condition{"a match of " + p.String(), func(value node) bool {
			text, isString := value.(string)
			if !isString {
				text = Encode(value)
			}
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
	wanted, isJSON := decode(want)
	shown := verdict.Quote(want)
	if _, isString := wanted.(string); isJSON && !isString {
		shown = want
	}
	return condition{shown, func(value node) bool {
		if text, isString := value.(string); isString {
			return text == want
		}
		return isJSON && sameJSON(value, wanted)
	}}
}

// bound is satisfied by a number that does not lie on the wrong side of limit.
func bound(words string, limit *big.Rat, wrongSide int) condition {
	digits, _ := limit.FloatPrec()
	return condition{"a number of " + words + " " + limit.FloatString(digits), func(value node) bool {
		number := exactNumber(value)
		return number != nil && number.Cmp(limit) != wrongSide
	}}
}

// Decoded JSON takes ten times the room of its text, so only this much text, or
// one that is longer, is held in that form at once, however many hosts answer.
const decodedBudget = 2 << 20

var decoded = semaphore.NewWeighted(decodedBudget)

// document returns the text as JSON, which must not be used after release.
func (m *Matcher) document(text string) (document node, isJSON bool, release func()) {
	if len(m.json) == 0 {
		return nil, false, func() {}
	}
	size := int64(min(len(text), decodedBudget))
	_ = decoded.Acquire(context.Background(), size) // Holders wait for nothing but the CPU.
	document, isJSON = decode(strings.TrimPrefix(text, "\uFEFF"))
	return document, isJSON, func() { decoded.Release(size) }
}

func (a jsonAssertion) judge(document node, isJSON bool) verdict.Finding {
	if !isJSON {
		return verdict.Judge(a.source, false, "JSON", "text that is not JSON")
	}
	selected := a.path.Select(document)
	switch {
	case len(selected) == 0 && len(a.conditions) > 0:
		return verdict.Judge(a.source, false, a.conditions[0].want, "nothing at that path")
	case len(selected) == 0:
		return verdict.Judge(a.source, !a.exists, "a value", "nothing at that path")
	case !a.exists:
		return verdict.Judge(a.source, false, "nothing at that path", describe(selected, len(selected)))
	}
	for _, c := range a.conditions {
		if misfits := slices.DeleteFunc(slices.Clone(selected), c.fits); len(misfits) > 0 {
			return verdict.Judge(a.source, false, c.want, describe(misfits, len(selected)))
		}
	}
	return verdict.Finding{Subject: a.source, Outcome: verdict.Holds}
}

// describe shows the first few values. They are sorted, since a wildcard
// visits an object in no fixed order and hosts that fail alike should read alike.
func describe(values []node, selected int) string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = Encode(value)
	}
	slices.Sort(texts)
	texts = slices.Compact(texts)
	shown := strings.Join(texts[:min(len(texts), 3)], ", ")
	if selected > 1 {
		shown += fmt.Sprintf(" (%d of %d values)", len(values), selected)
	}
	return shown
}

func decode(text string) (value node, ok bool) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		return nil, false
	}
	_, err := decoder.Token()
	return value, errors.Is(err, io.EOF)
}

// Encode writes a value as JSON. It leaves <, > and & as they are, or contains would not find them.
func Encode(value node) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // What was decoded can be encoded.
	return strings.TrimSuffix(out.String(), "\n")
}

// exactNumber returns nil for what is not a number, and for a number so long or
// so far from 1 that exact arithmetic on it could stall the check.
func exactNumber(value node) *big.Rat {
	number, ok := value.(json.Number)
	_, exponent, _ := strings.Cut(strings.ToLower(number.String()), "e")
	if !ok || len(number) > 1000 || len(exponent) > 5 {
		return nil
	}
	exact, _ := new(big.Rat).SetString(number.String())
	return exact
}

func sameJSON(a, b node) bool {
	switch a := a.(type) {
	case json.Number:
		x, y := exactNumber(a), exactNumber(b)
		return x != nil && y != nil && x.Cmp(y) == 0
	case []node:
		b, ok := b.([]node)
		return ok && slices.EqualFunc(a, b, sameJSON)
	case map[string]node:
		b, ok := b.(map[string]node)
		return ok && maps.EqualFunc(a, b, sameJSON)
	}
	return a == b
}
