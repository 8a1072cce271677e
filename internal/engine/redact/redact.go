// Package redact takes secrets out of text that is about to be shown or kept.
//
// Escapes, line wrapping and hex dumps can be undone, so a text is searched as it is and in each such view of it.
// Base64 and plain hexadecimal cannot be told from other text, so secrets are looked for in those forms too.
package redact

import "strings"

// Mask stands where a secret was.
const Mask = "[secret]"

// margin is how far one piece of a secret can stretch in a text, once it is escaped several times or dumped.
const margin = 16 * maxPiece

// Set holds secrets in the forms in which they are likely to come back. It is safe for concurrent use.
// Masking takes time in proportion to the text, however many secrets there are.
type Set struct{ index *index }

// New returns the set of the given secrets.
func New(secrets ...string) Set { return Set{}.With(secrets...) }

// With returns a set that has further secrets. It copies nothing, so s may gain them too.
func (s Set) With(secrets ...string) Set {
	var all []string
	for _, secret := range secrets {
		for _, part := range parts(secret) {
			all = append(all, forms(part)...)
		}
	}
	if len(all) == 0 {
		return s
	}
	if s.index == nil {
		s.index = &index{capacity: tableCapacity}
	}
	s.index.add(all)
	return s
}

// All returns text with its secrets masked.
func (s Set) All(text string) string { return s.Slice(text, 0, len(text)) }

// Slice returns a copy of text[from:to] with its secrets masked, also those
// that the bounds cut through.
func (s Set) Slice(text string, from, to int) string {
	if s.index == nil || from == to {
		return strings.Clone(text[from:to])
	}
	// At each byte, the number of secrets that begin there less the number that have just ended.
	var changes []int32
	base := max(0, from-margin)
	for v := range views(text[base:min(len(text), to+margin)]) {
		mark := func(start, end int) {
			found := v.source(start, end)
			if start, end := max(base+found.start, from), min(base+found.end, to); start < end {
				if changes == nil {
					changes = make([]int32, to-from+1)
				}
				changes[start-from]++
				changes[end-from]--
			}
		}
		s.index.read(func(t *table) { t.find(v.text, mark) })
	}
	if changes == nil {
		return strings.Clone(text[from:to])
	}
	var out strings.Builder
	var depth int32
	for i, change := range changes[:to-from] {
		if depth+change == 0 {
			out.WriteByte(text[from+i])
		} else if depth == 0 {
			out.WriteString(Mask)
		}
		depth += change
	}
	return out.String()
}

// SafeEnd returns how much of a text that was cut short can be shown: all of
// it, unless it ends in the beginning of a secret.
func (s Set) SafeEnd(text string) int {
	safe, base := len(text), max(0, len(text)-margin)
	if s.index == nil {
		return safe
	}
	for v := range views(text[base:]) {
		s.index.read(func(t *table) {
			if start, found := t.findUnfinished(v.text); found {
				safe = min(safe, base+v.source(start, start+1).start)
			}
		})
	}
	return safe
}
