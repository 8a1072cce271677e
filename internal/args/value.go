package args

import (
	"maps"
	"slices"
	"strconv"
)

// State says whether a Value holds anything.
type State uint8

// The states of a Value.
const (
	Null    State = iota
	Unknown       // Not known until apply.
	Known
)

// Value is a piece of configuration or of a result. Its Field gives its type.
type Value struct {
	State  State
	Text   string           // A string, or a number or bool written out.
	Items  []Value          // A list, or repeated blocks.
	Fields map[string]Value // A map, or a block's arguments.
}

// StringValue returns a known string.
func StringValue(s string) Value { return Value{State: Known, Text: s} }

// IntValue returns a known number.
func IntValue(n int) Value { return StringValue(strconv.Itoa(n)) }

// BoolValue returns a known bool.
func BoolValue(b bool) Value { return StringValue(strconv.FormatBool(b)) }

// ListValue returns a known list.
func ListValue(items []Value) Value { return Value{State: Known, Items: items} }

// StringsValue returns a known list of strings.
func StringsValue(texts []string) Value {
	items := make([]Value, len(texts))
	for i, text := range texts {
		items[i] = StringValue(text)
	}
	return ListValue(items)
}

// ObjectValue returns a known map or block.
func ObjectValue(fields map[string]Value) Value { return Value{State: Known, Fields: fields} }

// Equal reports whether both values are wholly known and the same.
func (v Value) Equal(other Value) bool {
	return v.State != Unknown && v.State == other.State && v.Text == other.Text &&
		slices.EqualFunc(v.Items, other.Items, Value.Equal) &&
		maps.EqualFunc(v.Fields, other.Fields, Value.Equal)
}
