package provider

import (
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
)

// secretPolicy is what becomes of secret arguments in a schema.
type secretPolicy uint8

const (
	secretsSensitive secretPolicy = iota
	secretsWriteOnly
	secretsOmitted // The framework cannot protect them on an action.
)

// body is the attributes and blocks of a schema. It is built from the resource
// package's types, which the other schemas accept too.
type body struct {
	attributes map[string]schema.Attribute
	blocks     map[string]schema.Block
	results    map[string]bool // The names of the attributes that the provider sets.
}

// Arguments nest as blocks, never as attributes, in which Terraform would drop a
// mistyped key in silence. They are lists, since sets cost quadratic time.
func newBody(fields []*args.Field, secrets secretPolicy) body {
	return buildBody(fields, secrets, false)
}

func buildBody(fields []*args.Field, secrets secretPolicy, inSingleBlock bool) body {
	b := body{attributes: map[string]schema.Attribute{}, blocks: map[string]schema.Block{}, results: map[string]bool{}}
	for _, field := range fields {
		switch {
		case field.Secret && secrets == secretsOmitted:
		case field.Type == args.SingleBlock:
			inner := buildBody(field.Fields, secrets, true)
			b.blocks[field.Name] = schema.SingleNestedBlock{MarkdownDescription: field.Doc, Attributes: inner.attributes, Blocks: inner.blocks}
		case field.Type == args.BlockList:
			inner := buildBody(field.Fields, secrets, false)
			b.blocks[field.Name] = schema.ListNestedBlock{
				MarkdownDescription: field.Doc,
				NestedObject:        schema.NestedBlockObject{Attributes: inner.attributes, Blocks: inner.blocks},
			}
		default:
			b.attributes[field.Name] = argument(field, secrets, inSingleBlock)
		}
	}
	return b
}

// traits are the settings that attributes of every type have.
type traits struct {
	doc                                                string
	required, optional, computed, sensitive, writeOnly bool
}

func argument(field *args.Field, secrets secretPolicy, inSingleBlock bool) schema.Attribute {
	t := traits{doc: field.Doc, sensitive: field.Secret, writeOnly: field.Secret && secrets == secretsWriteOnly}
	// The framework would demand it even where the block is left out, so there
	// only package args does.
	t.required = field.Required && !inSingleBlock
	t.optional = !t.required
	if field.Required && inSingleBlock {
		t.doc = "Required. " + t.doc
	}
	if field.Default != "" {
		t.doc += " Defaults to `" + field.Default + "`."
	}
	return attribute(field, t)
}

// addResults adds attributes that the provider sets.
func (b body) addResults(fields []*args.Field) body {
	for _, field := range fields {
		b.results[field.Name] = true
		b.attributes[field.Name] = attribute(field, traits{doc: field.Doc, computed: true, sensitive: field.Secret})
	}
	return b
}

func attribute(field *args.Field, t traits) schema.Attribute {
	switch field.Type {
	case args.Bool:
		return schema.BoolAttribute{
			MarkdownDescription: t.doc,
			Required:            t.required, Optional: t.optional, Computed: t.computed, Sensitive: t.sensitive, WriteOnly: t.writeOnly,
		}
	case args.Number:
		return schema.NumberAttribute{
			MarkdownDescription: t.doc,
			Required:            t.required, Optional: t.optional, Computed: t.computed, Sensitive: t.sensitive, WriteOnly: t.writeOnly,
		}
	case args.NumberList:
		return schema.ListAttribute{
			ElementType: types.NumberType, MarkdownDescription: t.doc,
			Required: t.required, Optional: t.optional, Computed: t.computed, Sensitive: t.sensitive, WriteOnly: t.writeOnly,
		}
	case args.StringList:
		return schema.ListAttribute{
			ElementType: types.StringType, MarkdownDescription: t.doc,
			Required: t.required, Optional: t.optional, Computed: t.computed, Sensitive: t.sensitive, WriteOnly: t.writeOnly,
		}
	case args.StringMap:
		return schema.MapAttribute{
			ElementType: types.StringType, MarkdownDescription: t.doc,
			Required: t.required, Optional: t.optional, Computed: t.computed, Sensitive: t.sensitive, WriteOnly: t.writeOnly,
		}
	case args.BlockList: // Only among results.
		items := newBody(nil, secretsSensitive).addResults(field.Fields)
		return schema.ListNestedAttribute{
			MarkdownDescription: t.doc, Computed: true, Sensitive: t.sensitive, NestedObject: schema.NestedAttributeObject{Attributes: items.attributes},
		}
	default:
		return schema.StringAttribute{
			MarkdownDescription: t.doc,
			Required:            t.required, Optional: t.optional, Computed: t.computed, Sensitive: t.sensitive, WriteOnly: t.writeOnly,
		}
	}
}

// attributesAs gives the attributes another schema package's name for the same interface.
func attributesAs[A schema.Attribute](b body) map[string]A { return retype[A](b.attributes) }

func blocksAs[B schema.Block](b body) map[string]B { return retype[B](b.blocks) }

func retype[To, From any](from map[string]From) map[string]To {
	to := make(map[string]To, len(from))
	for name, value := range from {
		to[name] = any(value).(To) //nolint:forcetypeassert // The interfaces have the same methods.
	}
	return to
}
