package provider

import (
	"maps"
	"math/big"
	"strconv"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
)

// decode converts one of Terraform's values. The conversions cannot fail, since
// each is chosen by the value's own type.
func decode(value tftypes.Value) args.Value {
	switch {
	case !value.IsKnown():
		return args.Value{State: args.Unknown}
	case value.IsNull():
		return args.Value{}
	}
	switch value.Type().(type) {
	case tftypes.List:
		var items []tftypes.Value
		_ = value.As(&items)
		decoded := make([]args.Value, len(items))
		for i, item := range items {
			decoded[i] = decode(item)
		}
		return args.ListValue(decoded)
	case tftypes.Object, tftypes.Map:
		decoded := map[string]args.Value{}
		for name, field := range attributes(value) {
			if !field.IsNull() {
				decoded[name] = decode(field)
			}
		}
		return args.ObjectValue(decoded)
	}
	return args.StringValue(scalarText(value))
}

func scalarText(value tftypes.Value) string {
	switch {
	case value.Type().Is(tftypes.Bool):
		var truth bool
		_ = value.As(&truth)
		return strconv.FormatBool(truth)
	case value.Type().Is(tftypes.Number):
		var number big.Float
		_ = value.As(&number)
		if whole, accuracy := number.Int64(); accuracy == big.Exact {
			return strconv.FormatInt(whole, 10)
		}
		return number.Text('f', -1)
	}
	var text string
	_ = value.As(&text)
	return text
}

// attributes returns the entries of an object or map, which must not be changed.
func attributes(value tftypes.Value) map[string]tftypes.Value {
	var entries map[string]tftypes.Value
	_ = value.As(&entries)
	return entries
}

// terraformPrecision is the number of bits with which Terraform reads numbers.
const terraformPrecision = 512

// encode converts a value to one of Terraform's, of the given type.
func encode(kind tftypes.Type, value args.Value) tftypes.Value {
	switch value.State {
	case args.Null:
		return tftypes.NewValue(kind, nil)
	case args.Unknown:
		return tftypes.NewValue(kind, tftypes.UnknownValue)
	case args.Known:
	}
	entries := map[string]tftypes.Value{}
	switch kind := kind.(type) {
	case tftypes.List:
		items := make([]tftypes.Value, len(value.Items))
		for i, item := range value.Items {
			items[i] = encode(kind.ElementType, item)
		}
		return tftypes.NewValue(kind, items)
	case tftypes.Map:
		for name, entry := range value.Fields {
			entries[name] = encode(kind.ElementType, entry)
		}
		return tftypes.NewValue(kind, entries)
	case tftypes.Object:
		for name, attributeType := range kind.AttributeTypes {
			entries[name] = encode(attributeType, value.Fields[name])
		}
		return tftypes.NewValue(kind, entries)
	}
	switch {
	case kind.Is(tftypes.Bool):
		return tftypes.NewValue(kind, value.Text == "true")
	case kind.Is(tftypes.Number):
		number, _, _ := big.ParseFloat(value.Text, 10, terraformPrecision, big.ToNearestEven)
		return tftypes.NewValue(kind, number)
	}
	return tftypes.NewValue(kind, value.Text)
}

// withValues returns an object with those of its attributes replaced that values has.
func withValues(object tftypes.Value, values map[string]args.Value) tftypes.Value {
	entries := maps.Clone(attributes(object))
	for name, value := range values {
		if old, declared := entries[name]; declared {
			entries[name] = encode(old.Type(), value)
		}
	}
	return tftypes.NewValue(object.Type(), entries)
}

// storable returns a block with its secret arguments set to null, and with empty lists for
// repeated blocks that are null, as those are that a state is older than.
func storable(fields []*args.Field, block tftypes.Value) tftypes.Value {
	if block.IsNull() || !block.IsKnown() {
		return block
	}
	entries := maps.Clone(attributes(block))
	for _, field := range fields {
		switch value := entries[field.Name]; {
		case field.Secret:
			entries[field.Name] = tftypes.NewValue(value.Type(), nil)
		case field.Type == args.SingleBlock:
			entries[field.Name] = storable(field.Fields, value)
		case field.Type == args.BlockList && value.IsKnown():
			var items []tftypes.Value
			_ = value.As(&items)
			blanked := make([]tftypes.Value, 0, len(items))
			for _, item := range items {
				blanked = append(blanked, storable(field.Fields, item))
			}
			entries[field.Name] = tftypes.NewValue(value.Type(), blanked)
		}
	}
	return tftypes.NewValue(block.Type(), entries)
}
