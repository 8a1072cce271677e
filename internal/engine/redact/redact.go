// Package redact takes secrets out of text that is about to be shown or kept.
package redact

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Mask stands where a secret was.
const Mask = "[secret]"

// minPart is the length from which a piece of a secret counts as a secret.
// Shorter ones, like the "Bearer" of a header, are ordinary words.
const minPart = 8

// Set holds secrets in the forms in which they are likely to come back.
type Set struct {
	forms   []string
	longest int
}

// New returns the set of the given secrets.
func New(secrets ...string) Set { return Set{}.With(secrets...) }

// With returns a set that has further secrets.
func (s Set) With(secrets ...string) Set {
	forms := slices.Clone(s.forms)
	for _, secret := range secrets {
		for _, part := range parts(secret) {
			for _, form := range encodings(part) {
				// Messages quote what they saw, whichever way it was encoded.
				forms = append(forms, form, unquoted(strconv.Quote(form)))
			}
		}
	}
	slices.Sort(forms)
	set := Set{forms: slices.Compact(forms)}
	for _, form := range set.forms {
		set.longest = max(set.longest, len(form))
	}
	return set
}

// parts returns a secret and those pieces that may be echoed alone: the lines
// of a key, the token after "Bearer", the value of a cookie.
func parts(secret string) []string {
	whole := strings.TrimSpace(secret)
	if whole == "" {
		return nil
	}
	found := []string{whole}
	for _, word := range strings.FieldsFunc(whole, func(r rune) bool { return strings.ContainsRune(" \t\r\n;=", r) }) {
		if len(word) >= minPart && word != whole {
			found = append(found, word)
		}
	}
	return found
}

// dialects are how the usual languages and shells escape a text, where Go does otherwise.
var dialects = []struct {
	escape func(string) string
	amend  *strings.Replacer
}{
	{asJSON, strings.NewReplacer(`\u003c`, "<", `\u003e`, ">", `\u0026`, "&")},
	{asJSON, strings.NewReplacer(`\u003c`, "<", `\u003e`, ">", `\u0026`, "&", "/", `\/`)}, // PHP.
	{url.QueryEscape, strings.NewReplacer("+", "%20")},
	{url.QueryEscape, strings.NewReplacer("+", "%20", "%2F", "/")},                                                 // Python.
	{url.QueryEscape, strings.NewReplacer("+", "%20", "%21", "!", "%27", "'", "%28", "(", "%29", ")", "%2A", "*")}, // JavaScript.
	{html.EscapeString, strings.NewReplacer("&#34;", "&quot;")},                                                    // Ruby.
	{html.EscapeString, strings.NewReplacer("&#34;", "&quot;", "&#39;", "&#x27;")},                                 // Python.
	{html.EscapeString, strings.NewReplacer("&#34;", "&quot;", "&#39;", "&#039;")},                                 // PHP.
	{strings.Clone, strings.NewReplacer(`\`, `\\`, "'", `\'`)},                                                     // Python's repr.
	{strings.Clone, strings.NewReplacer("'", `'\''`)},                                                              // bash.
	{strings.Clone, strings.NewReplacer("'", `'"'"'`)},                                                             // dash.
}

func encodings(text string) []string {
	forms := []string{text, url.PathEscape(text)}
	for _, dialect := range dialects {
		escaped := dialect.escape(text)
		amended := dialect.amend.Replace(escaped)
		forms = append(forms, escaped, amended, asciiJSON(amended))
	}
	if len(text) >= minPart {
		forms = append(forms, base64Forms(text)...)
	}
	slices.Sort(forms)
	return slices.Compact(forms)
}

func asJSON(text string) string {
	quoted, _ := json.Marshal(text) // Cannot fail on a string.
	return unquoted(string(quoted))
}

// asciiJSON escapes what is not ASCII, as Python and PHP do.
func asciiJSON(text string) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		if unit < utf8.RuneSelf {
			out = append(out, byte(unit))
		} else {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	return string(out)
}

// base64Forms returns the characters that text alone decides, at each of the
// three offsets that it can have in a longer encoded text.
func base64Forms(text string) []string {
	var forms []string
	for offset := range 3 {
		encoded := base64.RawStdEncoding.EncodeToString([]byte(strings.Repeat("\x00", offset) + text))
		forms = append(forms, encoded[(offset*8+5)/6:(offset+len(text))*8/6])
	}
	return forms
}

func unquoted(quoted string) string { return quoted[1 : len(quoted)-1] }

// All returns text with its secrets masked.
func (s Set) All(text string) string { return s.Slice(text, 0, len(text)) }

// Slice returns a copy of text[from:to] with its secrets masked, also those
// that the bounds cut through.
func (s Set) Slice(text string, from, to int) string {
	hidden := s.cover(text, from, to)
	if hidden == nil {
		return strings.Clone(text[from:to])
	}
	var out strings.Builder
	for i, isHidden := range hidden {
		if !isHidden {
			out.WriteByte(text[from+i])
		} else if i == 0 || !hidden[i-1] {
			out.WriteString(Mask)
		}
	}
	return out.String()
}

// cover marks the bytes of text[from:to] that belong to a secret. It returns
// nil if none does.
func (s Set) cover(text string, from, to int) []bool {
	var hidden []bool
	for _, form := range s.forms {
		end := min(len(text), to+len(form)-1)
		marked := from
		for at := max(0, from-len(form)+1); at < end; at++ {
			offset := strings.Index(text[at:end], form)
			if offset < 0 {
				break
			}
			if hidden == nil {
				hidden = make([]bool, to-from)
			}
			at += offset
			for marked = max(marked, at); marked < min(to, at+len(form)); marked++ {
				hidden[marked-from] = true
			}
		}
	}
	return hidden
}

// SafeEnd returns how much of a text that was cut short can be shown: all of
// it, unless it ends in the beginning of a secret.
func (s Set) SafeEnd(text string) int {
	for start := max(0, len(text)-s.longest); start < len(text); start++ {
		next, _ := slices.BinarySearch(s.forms, text[start:])
		if next < len(s.forms) && strings.HasPrefix(s.forms[next], text[start:]) {
			return start
		}
	}
	return len(text)
}
