package match

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/semaphore"
)

// Value is a decoded JSON value: nil, bool, string, json.Number, []Value or
// map[string]Value. Its type is the JSONPath library's choice.
type Value = any

const maxDepth = 128

// Why a text cannot be decoded. Only ErrNotJSON shows that an assertion does not hold.
var (
	ErrNotJSON = errors.New("not JSON")
	ErrTooDeep = errors.New("the JSON is nested deeper than the 128 levels that can be examined")
)

// Decode reads a text that holds one JSON value.
func Decode(text string) (Value, error) {
	text = trimJSON(text)
	if isContainer(text) && tooDeep(text) {
		return nil, ErrTooDeep
	}
	var value Value
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		return nil, ErrNotJSON
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, ErrNotJSON
	}
	return value, nil
}

// Decoded JSON takes ten times the room of its text, so only decodedBudget of text, or one
// that is longer, is held in that form at once, however many hosts answer. A small text never waits.
const (
	decodedBudget = 2 << 20
	smallDocument = 32 << 10
)

var decoded = semaphore.NewWeighted(decodedBudget)

// WithDecoded passes the result of [Decode] to use, which must not wait for anything.
func WithDecoded(text string, use func(Value, error)) {
	if size := int64(min(len(text), decodedBudget)); size > smallDocument {
		_ = decoded.Acquire(context.Background(), size) // The work of each holder is bounded.
		defer decoded.Release(size)
	}
	use(Decode(text))
}

// WholeJSON reports whether a text is a complete object or array, which shows its own end.
func WholeJSON(text string) bool {
	text = trimJSON(text)
	return isContainer(text) && json.Valid([]byte(text))
}

func trimJSON(text string) string {
	return strings.TrimLeft(strings.TrimPrefix(text, "\uFEFF"), " \t\r\n")
}

func isContainer(text string) bool {
	return strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")
}

func tooDeep(text string) bool {
	depth, inString := 0, false
	for i := 0; i < len(text) && depth <= maxDepth; i++ {
		switch char := text[i]; {
		case char == '"':
			inString = !inString
		case inString && char == '\\':
			i++
		case inString:
		case char == '{' || char == '[':
			depth++
		case char == '}' || char == ']':
			depth--
		}
	}
	return depth > maxDepth
}

// Encode writes a value as JSON. It leaves <, > and & as they are, or contains would not find them.
func Encode(value Value) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // What was decoded can be encoded.
	return strings.TrimSuffix(out.String(), "\n")
}

// Text returns a string's own text, and the JSON of any other value.
func Text(value Value) string {
	if text, isString := value.(string); isString {
		return text
	}
	return Encode(value)
}

// size returns how many members or items a value has.
func size(value Value) int {
	list, _ := value.([]Value)
	object, _ := value.(map[string]Value)
	return len(list) + len(object)
}

// describe shows the least few values, since a wildcard visits an object in no
// fixed order and hosts that fail alike should read alike. Only those are encoded.
func describe(values []Value, selected int) string {
	const shownValues = 3
	var least []Value
	for _, value := range values {
		if at, found := slices.BinarySearchFunc(least, value, compareBriefly); !found && at < shownValues {
			least = slices.Insert(least, at, value)
			least = least[:min(len(least), shownValues)]
		}
	}
	texts := make([]string, len(least))
	for i, value := range least {
		texts[i] = Encode(value)
	}
	shown := strings.Join(texts, ", ")
	if selected > 1 {
		shown += fmt.Sprintf(" (%d of %d values)", len(values), selected)
	}
	return shown
}

// compareBriefly orders values without looking inside arrays and objects.
func compareBriefly(a, b Value) int {
	outline := func(value Value) (kind int, text string) {
		switch value := value.(type) {
		case string:
			return 0, value
		case json.Number:
			return 1, value.String()
		case []Value:
			return 3, ""
		case map[string]Value:
			return 4, ""
		}
		return 2, fmt.Sprint(value)
	}
	kindA, textA := outline(a)
	kindB, textB := outline(b)
	return cmp.Or(kindA-kindB, strings.Compare(textA, textB), size(a)-size(b))
}

// decimal leaves out NaN, infinity, and numbers so far from 1 that exact arithmetic could stall the check.
var decimal = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?$`) })

// exactNumber returns nil unless the text is a finite number.
func exactNumber(text string) *big.Rat {
	if len(text) > 1000 || !decimal().MatchString(text) {
		return nil
	}
	exact, _ := new(big.Rat).SetString(text)
	return exact
}

func sameJSON(a, b Value) bool {
	switch a := a.(type) {
	case json.Number:
		b, _ := b.(json.Number)
		x, y := exactNumber(a.String()), exactNumber(b.String())
		return x != nil && y != nil && x.Cmp(y) == 0
	case []Value:
		b, ok := b.([]Value)
		return ok && slices.EqualFunc(a, b, sameJSON)
	case map[string]Value:
		b, ok := b.(map[string]Value)
		return ok && maps.EqualFunc(a, b, sameJSON)
	}
	return a == b
}
