package args

import (
	"fmt"
	"maps"
	"slices"
)

// Arg is one argument that has been read.
type Arg[T any] struct {
	// Value is the zero value unless the argument is given or has a default.
	// A list or map that is known in part holds that part.
	Value T
	source
}

// Presence is what rules that span arguments need to know of each.
type Presence interface {
	Name() string
	Given() bool
	Absent() bool
	record(message string, deferred bool)
}

// Name returns the argument's name.
func (s source) Name() string { return s.name }

// Given reports whether the user set the argument to a known, valid value.
func (s source) Given() bool { return s.state == Known }

// Absent reports whether the user left the argument out, or set it to null.
func (s source) Absent() bool { return s.state == Null }

// Known reports whether Value is final: given, or absent and so the default.
func (s source) Known() bool { return s.state != Unknown }

func (s source) record(message string, deferred bool) {
	problem := Problem{Block: s.block.path, Argument: s.name, Message: s.name + " " + message, Deferred: deferred}
	s.block.reading.Problems = append(s.block.reading.Problems, problem)
}

// Reject records a fault. The message continues the argument's name: "must
// be ...". It must not quote the value, which may be sensitive.
func (a Arg[T]) Reject(message string) Arg[T] {
	a.record(message, false)
	a.state = Unknown
	return a
}

// RejectAtApply records a fault that is only a warning until the check runs.
func (a Arg[T]) RejectAtApply(message string) { a.record(message, true) }

// Warn records something that is probably not meant. The message is as for Reject.
func (a Arg[T]) Warn(message string) { a.warn(message, false) }

// WarnOfCredential records that a stored argument seems to hold a secret, which belongs in another.
func (a Arg[T]) WarnOfCredential(name, instead string) {
	a.warn(fmt.Sprintf("holds %s, which looks like a credential, and is stored in state. Use %s.", name, instead), true)
}

func (s source) warn(message string, ifStored bool) {
	warning := Problem{Block: s.block.path, Argument: s.name, Message: s.name + " " + message, IfStored: ifStored}
	s.block.reading.Warnings = append(s.block.reading.Warnings, warning)
}

// Required rejects the argument if it is absent.
func (a Arg[T]) Required() Arg[T] {
	if a.field != nil {
		a.field.Required = true
	}
	if a.Absent() {
		return a.Reject("is required.")
	}
	return a
}

// Default sets the value of an absent argument, and documents it.
func (a Arg[T]) Default(value T) Arg[T] {
	if a.field != nil {
		a.field.Default = fmt.Sprint(value)
		if a.field.Type == String {
			a.field.Default = `"` + a.field.Default + `"`
		}
	}
	if a.Absent() {
		a.Value = value
	}
	return a
}

// Or returns the value if it is given, and otherwise a default that the
// argument's own text has to explain.
func (a Arg[T]) Or(fallback T) T {
	if a.Given() {
		return a.Value
	}
	return fallback
}

// Secret keeps an argument out of state and of all output.
func Secret[T string | []string | map[string]string](a Arg[T]) Arg[T] {
	if a.field != nil {
		if a.field.IsBlock() {
			panic("the block " + a.name + " cannot be secret: mark its arguments")
		}
		a.field.Secret = true
	}
	a.block.Conceal(a.raw().Text)
	for _, part := range slices.AppendSeq(slices.Clone(a.raw().Items), maps.Values(a.raw().Fields)) {
		a.block.Conceal(part.Text)
	}
	return a
}

// Check rejects a given value for which valid returns an error.
func (a Arg[T]) Check(valid func(T) error) Arg[T] {
	if a.Given() {
		if err := valid(a.Value); err != nil {
			return a.Reject(err.Error() + ".")
		}
	}
	return a
}

// Parse converts a given value, and rejects it if parse returns an error.
func Parse[T, U any](a Arg[T], parse func(T) (U, error)) Arg[U] {
	parsed := Arg[U]{source: a.source}
	a = a.Check(func(value T) (err error) {
		parsed.Value, err = parse(value)
		return err
	})
	parsed.state = a.state
	return parsed
}

// ParseEach converts a list's known items, even while others are not known.
func ParseEach[T, U any](a Arg[[]T], parse func(T) (U, error)) Arg[[]U] {
	parsed := Arg[[]U]{source: a.source}
	next := 0
	for position, item := range a.raw().Items {
		if item.State != Known || next == len(a.Value) {
			continue
		}
		value, err := parse(a.Value[next])
		if err != nil {
			return parsed.Reject(fmt.Sprintf("item %d %v.", position+1, err))
		}
		parsed.Value = append(parsed.Value, value)
		next++
	}
	return parsed
}

// CheckEntries validates a map's entries. A value that is not known yet is
// passed as "", so that its key is still checked at plan time.
func CheckEntries(a Arg[map[string]string], valid func(key, value string) error) Arg[map[string]string] {
	for _, key := range slices.Sorted(maps.Keys(a.Value)) {
		if err := valid(key, a.Value[key]); err != nil {
			return a.Reject(err.Error() + ".")
		}
	}
	return a
}

// AllAbsent reports whether the user set none of the arguments.
func AllAbsent(all ...Presence) bool {
	return !slices.ContainsFunc(all, func(p Presence) bool { return !p.Absent() })
}

// Forbid rejects each of the arguments that is given. The reason completes
// "NAME cannot be used ...".
func Forbid(reason string, all ...Presence) {
	for _, p := range all {
		if p.Given() {
			p.record("cannot be used "+reason+".", false)
		}
	}
}

// Inherit returns the fallback for an argument that is unset or null.
func Inherit[T any](own, fallback Arg[T]) Arg[T] {
	if own.Absent() {
		return fallback
	}
	return own
}
