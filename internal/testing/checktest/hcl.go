package checktest

import (
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
)

// Quote writes any text as an HCL string.
func Quote[T ~string](text T) string {
	return string(hclwrite.TokensForValue(cty.StringVal(string(text))).Bytes())
}

// QuoteAll writes texts as an HCL list.
func QuoteAll(texts ...string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = Quote(text)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// Parse reads the inside of a block. The variable "unknown" stands for a value
// that is not known until apply.
func Parse(t testing.TB, fields []*args.Field, source string) args.Value {
	t.Helper()
	file, diags := hclsyntax.ParseConfig([]byte(source+"\n"), "test.tf", hcl.InitialPos)
	body, ok := file.Body.(*hclsyntax.Body)
	if diags.HasErrors() || !ok {
		t.Fatalf("%v in:\n%s", diags, source)
	}
	return parseBody(t, fields, body)
}

func parseBody(t testing.TB, fields []*args.Field, body *hclsyntax.Body) args.Value {
	t.Helper()
	find := func(name string, isBlock bool) *args.Field {
		i := slices.IndexFunc(fields, func(f *args.Field) bool { return f.Name == name && f.IsBlock() == isBlock })
		if i < 0 {
			t.Fatalf("%s is not expected here", name)
		}
		return fields[i]
	}
	values := map[string]args.Value{}
	for name, attribute := range body.Attributes {
		find(name, false)
		value, diags := attribute.Expr.Value(&hcl.EvalContext{Variables: map[string]cty.Value{"unknown": cty.DynamicVal}})
		if diags.HasErrors() {
			t.Fatal(diags)
		}
		values[name] = fromCty(value)
	}
	for _, block := range body.Blocks {
		field := find(block.Type, true)
		value := parseBody(t, field.Fields, block.Body)
		if field.Type == args.BlockList {
			value = args.ListValue(append(values[field.Name].Items, value))
		}
		values[field.Name] = value
	}
	return args.ObjectValue(values)
}

func fromCty(value cty.Value) args.Value {
	switch {
	case !value.IsKnown():
		return args.Value{State: args.Unknown}
	case value.IsNull():
		return args.Value{}
	case value.Type().IsObjectType():
		entries := map[string]args.Value{}
		for key, entry := range value.AsValueMap() {
			entries[key] = fromCty(entry)
		}
		return args.ObjectValue(entries)
	case value.Type().IsTupleType():
		var items []args.Value
		for _, item := range value.AsValueSlice() {
			items = append(items, fromCty(item))
		}
		return args.ListValue(items)
	}
	text, _ := convert.Convert(value, cty.String) // Any primitive converts.
	return args.StringValue(text.AsString())
}
