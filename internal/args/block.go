// Package args lets one function declare, validate and read a set of
// arguments, with no knowledge of Terraform.
//
// The function asks a Block for each argument by name. [Describe] runs it on
// an empty block to learn the schema, and [Read] runs it on a configuration.
// It must therefore ask for every argument every time, whatever the values.
//
// An argument is given, absent, or neither: not known until apply, or already
// rejected. Rules that span arguments test [Arg.Given] and [Arg.Absent], so
// they fire as soon as they can be decided and never before.
package args

import (
	"fmt"
	"slices"
)

// MaxBlocks is the most repeated blocks of one name that a block may hold.
const MaxBlocks = 5000

// Step is one step of the path to a block: a name, or else an index.
type Step struct {
	Name  string
	Index int
}

// Problem is a fault in a configuration.
type Problem struct {
	Block    []Step
	Argument string // Empty for a fault of the block as a whole.
	Message  string
	// Deferred marks a fault that stops a check from running, but must not
	// stop a plan, or what it belongs to could not be destroyed.
	Deferred bool
	// IfStored marks a warning that does not apply where arguments are kept out of state.
	IfStored bool
}

// Reading is what came of reading a configuration.
type Reading struct {
	Problems   []Problem
	Warnings   []Problem // What is allowed, but is probably not meant.
	Secrets    []string  // The values of its secret arguments.
	Incomplete bool      // Some value is not known yet.

	sensitive bool
}

// Block hands out the arguments of one block.
type Block struct {
	value    Value
	path     []Step
	reading  *Reading
	declared *[]*Field // Only while describing.
	asked    []string  // The names that were asked for, of those that are set.
}

// Describe returns the fields that read asks for.
func Describe[T any](read func(*Block) T) []*Field {
	var fields []*Field
	read(&Block{reading: &Reading{}, declared: &fields})
	return fields
}

// Read runs read on a configuration. Its result is fit for use only if the
// Reading is complete and has no problems.
func Read[T any](config Value, read func(*Block) T) (T, Reading) {
	block := &Block{value: config, reading: &Reading{}}
	result := readAll(block, read)
	return result, *block.reading
}

// readAll rejects what is set but was not asked for. It would otherwise be an
// assertion that is never judged, or a secret that is never masked.
func readAll[T any](b *Block, read func(*Block) T) T {
	result := read(b)
	var unread []string
	for name, value := range b.value.Fields {
		if value.State != Null && !slices.Contains(b.asked, name) {
			unread = append(unread, name)
		}
	}
	slices.Sort(unread)
	for _, name := range unread {
		source{block: b, name: name}.record("is set, but the provider did not read it. Report this as a fault of the provider.", false)
	}
	return result
}

// Reject records a fault of the block as a whole.
func (b *Block) Reject(message string) {
	b.reading.Problems = append(b.reading.Problems, Problem{Block: b.path, Message: message})
}

// Conceal adds to the reading's secrets a value derived from an argument.
func (b *Block) Conceal(secrets ...string) {
	b.reading.Secrets = append(b.reading.Secrets, secrets...)
}

// Secrets returns those that the reading has so far.
func (b *Block) Secrets() []string { return b.reading.Secrets }

// MarkSensitive says that any value in the configuration may be sensitive.
func (b *Block) MarkSensitive() { b.reading.sensitive = true }

// Sensitive reports whether labels and subjects must be made without values that
// could be sensitive, such as a URL's path or the literals in a JSON path.
func (b *Block) Sensitive() bool { return b.reading.sensitive }

// Incomplete reports whether something that has been read so far is not known yet.
func (b *Block) Incomplete() bool { return b.reading.Incomplete }

// Await marks the reading as incomplete, for want of a value from elsewhere.
func (b *Block) Await() { b.reading.Incomplete = true }

// One reads a block that may appear once.
func One[T any](b *Block, name, doc string, read func(*Block) T) Arg[T] {
	arg := declare[T](b, name, doc, SingleBlock)
	if arg.field != nil {
		arg.field.Fields = Describe(read)
	}
	if arg.Given() {
		arg.Value = readAll(&Block{value: arg.raw(), path: arg.path(), reading: b.reading}, read)
	}
	return arg
}

// Many reads a block that may repeat. With none, it is absent.
func Many[T any](b *Block, name, doc string, read func(*Block) T) Arg[[]T] {
	arg := declare[[]T](b, name, doc, BlockList)
	if arg.field != nil {
		arg.field.Fields = Describe(read)
	}
	items := arg.raw().Items
	switch {
	case arg.Given() && len(items) == 0:
		arg.state = Null
	case len(items) > MaxBlocks:
		return arg.Reject(fmt.Sprintf("has %d blocks, and the limit is %d. Split them among several checks.", len(items), MaxBlocks))
	}
	for i, item := range items {
		if item.State != Known {
			arg.state = Unknown
			b.Await()
			continue
		}
		arg.Value = append(arg.Value, readAll(&Block{value: item, path: append(arg.path(), Step{Index: i}), reading: b.reading}, read))
	}
	return arg
}

// Position returns a repeated block's place among its kind, from 1.
func (b *Block) Position() int {
	if len(b.path) == 0 {
		return 1
	}
	return b.path[len(b.path)-1].Index + 1
}

func declare[T any](b *Block, name, doc string, kind Type) Arg[T] {
	arg := Arg[T]{source: source{block: b, name: name, state: b.value.Fields[name].State}}
	if b.declared != nil {
		arg.field = &Field{Name: name, Doc: doc, Type: kind}
		*b.declared = append(*b.declared, arg.field)
	}
	if arg.state != Null {
		b.asked = append(b.asked, name)
	}
	if arg.state == Unknown {
		b.Await()
	}
	return arg
}

// source is the part of an Arg that does not depend on its type.
type source struct {
	block *Block
	name  string
	state State
	field *Field // Only while describing.
}

func (s source) raw() Value { return s.block.value.Fields[s.name] }

func (s source) path() []Step { return append(slices.Clip(s.block.path), Step{Name: s.name}) }
