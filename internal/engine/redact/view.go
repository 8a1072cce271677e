package redact

import (
	"encoding/hex"
	"html"
	"iter"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// span is a range of bytes.
type span struct{ start, end int }

// view is a text with some encoding undone.
type view struct {
	text    string
	origins []span // Where each byte came from. Nil for the original text.
}

// source returns the part of the original text that a part of the view came from.
func (v view) source(start, end int) span {
	if v.origins == nil {
		return span{start, end}
	}
	return span{v.origins[start].start, v.origins[end-1].end}
}

type viewBuilder struct {
	text    strings.Builder
	origins []span
}

func (b *viewBuilder) add(text string, origin span) {
	b.text.WriteString(text)
	for range len(text) {
		b.origins = append(b.origins, origin)
	}
}

func (b *viewBuilder) view() view { return view{b.text.String(), b.origins} }

// views returns the text itself, and each other reading of it.
func views(text string) iter.Seq[view] {
	return func(yield func(view) bool) {
		for plain := range unescaped(text) {
			for _, v := range []view{plain, plain.undumped()} {
				if !yield(v) {
					return
				}
				if squeezed := v.squeezed(); len(squeezed.text) < len(v.text) && !yield(squeezed) {
					return
				}
			}
		}
	}
}

// maxNesting allows for a URL in a URL, in JSON, in a quoted message, and for the same in a secret itself.
const maxNesting = 5

// unescaped returns the text, and what is left each time that one kind of escape is undone.
func unescaped(text string) iter.Seq[view] {
	return func(yield func(view) bool) {
		v := view{text: text}
		if !yield(v) {
			return
		}
		for depth, before := 0, ""; depth < maxNesting && v.text != before; depth++ {
			before = v.text
			for _, kind := range []escape{{`\`, readBackslash}, {"%", readPercent}, {"&", readEntity}} {
				if next := v.replaced(kind); next.text != v.text {
					if v = next; !yield(v) {
						return
					}
				}
			}
		}
	}
}

// escape is a way to write characters.
type escape struct {
	marks string // Each begins with one of these bytes.
	// read is given a text that begins with a mark. The length is zero if no escape begins there.
	read func(text string) (meaning string, length int)
}

func (v view) replaced(kind escape) view {
	if !strings.ContainsAny(v.text, kind.marks) {
		return v
	}
	out := viewBuilder{origins: make([]span, 0, len(v.text))}
	for at := 0; at < len(v.text); {
		meaning, length := v.text[at:at+1], 1
		if strings.IndexByte(kind.marks, v.text[at]) >= 0 {
			if read, n := kind.read(v.text[at:]); n > 0 {
				meaning, length = read, n
			}
		}
		out.add(meaning, v.source(at, at+length))
		at += length
	}
	return out.view()
}

// squeezed leaves out what programs put into a text to wrap, indent, group or quote it, and the NULs of UTF-16.
func (v view) squeezed() view {
	return v.replaced(escape{" \t\r\n\x00+:,'\"\\>|#", func(string) (string, int) { return "", 1 }})
}

// readBackslash reads the escapes of JSON, of shells, and of C and the languages after it.
func readBackslash(text string) (meaning string, length int) {
	if high, low := utf16Unit(text), utf16Unit(text[min(len(text), len(`\u0000`)):]); utf16.DecodeRune(high, low) != unicode.ReplacementChar {
		return string(utf16.DecodeRune(high, low)), len(`\u0000\u0000`)
	}
	char, multibyte, rest, err := strconv.UnquoteChar(text, 0)
	switch {
	case err == nil && multibyte:
		return string(char), len(text) - len(rest)
	case err == nil:
		return string([]byte{byte(char)}), len(text) - len(rest)
	case len(text) > 1 && text[1] < utf8.RuneSelf && !unicode.IsLetter(rune(text[1])) && !unicode.IsDigit(rune(text[1])):
		return text[1:2], 2
	}
	return "", 0
}

// utf16Unit returns the value of a \u escape at the start of a text, or zero.
func utf16Unit(text string) rune {
	if len(text) < len(`\u0000`) || !strings.HasPrefix(text, `\u`) {
		return 0
	}
	unit, _ := strconv.ParseUint(text[2:6], 16, 16)
	return rune(unit)
}

func readPercent(text string) (meaning string, length int) {
	if char, err := hex.DecodeString(text[1:min(len(text), 3)]); err == nil && len(char) == 1 {
		return string(char), 3
	}
	return "", 0
}

func readEntity(text string) (meaning string, length int) {
	const longest = len("&#x0010ffff;")
	length = strings.IndexByte(text[:min(len(text), longest)], ';') + 1
	if meaning = html.UnescapeString(text[:length]); utf8.RuneCountInString(meaning) != 1 {
		return "", 0
	}
	return meaning, length
}
