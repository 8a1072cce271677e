package args

import (
	"maps"
	"slices"
)

// Type is the type of a Field.
type Type uint8

// The types of a Field.
const (
	String Type = iota
	Bool
	Number
	StringList
	NumberList
	StringMap
	SingleBlock
	BlockList
)

// Field declares an argument, a block or a result.
type Field struct {
	Name     string
	Doc      string // Markdown.
	Type     Type
	Default  string // As it would be written in HCL; empty if Doc explains it.
	Required bool
	Secret   bool     // Must never be stored.
	Fields   []*Field // Of a block.
}

// IsBlock reports whether the field is written as a block.
func (f *Field) IsBlock() bool { return f.Type == SingleBlock || f.Type == BlockList }

// HoldsText reports whether the field's values may be any text.
func (f *Field) HoldsText() bool { return f.Type != Bool && f.Type != Number && f.Type != NumberList }

// WithoutSecrets returns the part of a block's value that may be stored. Null
// arguments and empty lists of blocks are left out, so that a value stored
// before a field existed equals one that does not use the field.
func WithoutSecrets(fields []*Field, block Value) Value {
	if block.State != Known {
		return block
	}
	kept := make(map[string]Value, len(block.Fields))
	for _, field := range fields {
		value := block.Fields[field.Name]
		switch {
		case field.Secret || value.State == Null:
		case field.Type == SingleBlock:
			kept[field.Name] = WithoutSecrets(field.Fields, value)
		case field.Type != BlockList || value.State == Unknown:
			kept[field.Name] = value
		case len(value.Items) > 0:
			items := make([]Value, len(value.Items))
			for i, item := range value.Items {
				items[i] = WithoutSecrets(field.Fields, item)
			}
			kept[field.Name] = ListValue(items)
		}
	}
	return ObjectValue(kept)
}

// SetSecrets returns the names of the secret arguments that a block sets, at any depth, each once.
func SetSecrets(fields []*Field, block Value) (names []string) {
	for _, field := range fields {
		value := block.Fields[field.Name]
		if field.Secret && value.State != Null {
			names = append(names, field.Name)
		}
		if !field.IsBlock() || value.State != Known {
			continue
		}
		for _, inner := range append([]Value{value}, value.Items...) {
			for _, name := range SetSecrets(field.Fields, inner) {
				names = append(names, field.Name+"."+name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// WithSecretsOf returns a block with the secret arguments that another has in the same places.
func WithSecretsOf(fields []*Field, block, other Value) Value {
	if block.State != Known {
		return block
	}
	merged := maps.Clone(block.Fields)
	for _, field := range fields {
		switch value, others := block.Fields[field.Name], other.Fields[field.Name]; {
		case field.Secret:
			merged[field.Name] = others
		case field.Type == SingleBlock:
			merged[field.Name] = WithSecretsOf(field.Fields, value, others)
		case field.Type == BlockList:
			value.Items = slices.Clone(value.Items)
			for i := range min(len(value.Items), len(others.Items)) {
				value.Items[i] = WithSecretsOf(field.Fields, value.Items[i], others.Items[i])
			}
			merged[field.Name] = value
		}
	}
	return ObjectValue(merged)
}
