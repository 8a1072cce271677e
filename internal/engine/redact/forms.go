package redact

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
)

const (
	// minPart is the length from which a piece of a secret counts as a secret.
	// Shorter ones, like the "Bearer" of a header, are ordinary words.
	minPart = 8
	// minEncoded is the length from which a secret's encoded forms would not turn up by chance.
	minEncoded = 6
)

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

// forms returns what a secret may look like in one of a text's views.
func forms(secret string) []string {
	var all []string
	// What looks like an escape in the secret itself is undone in the views too.
	for _, spelling := range []string{
		secret, strings.ReplaceAll(secret, " ", "+"), strings.ReplaceAll(secret, "'", `'\''`), strings.ReplaceAll(secret, "'", `'"'"'`),
	} {
		if !slices.Contains(all, spelling) {
			for v := range unescaped(spelling) {
				all = append(all, v.text)
			}
		}
	}
	if len(secret) >= minEncoded {
		all = append(all, encodings(secret)...)
	}
	for _, form := range all {
		if squeezed := (view{text: form}).squeezed().text; len(squeezed) >= minEncoded {
			all = append(all, squeezed)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func encodings(secret string) []string {
	digits, quoted := hex.EncodeToString([]byte(secret)), strconv.Quote(secret)
	all := []string{digits, strings.ToUpper(digits)}
	var wide []byte // As PowerShell encodes a command.
	for _, unit := range utf16.Encode([]rune(secret)) {
		wide = binary.LittleEndian.AppendUint16(wide, unit)
	}
	for _, text := range slices.Compact([]string{quoted[1 : len(quoted)-1], secret, url.QueryEscape(secret), string(wide)}) {
		// These are the characters that text alone decides, at each offset that it can have in a longer one.
		for offset := range 3 {
			for _, alphabet := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
				encoded := alphabet.EncodeToString([]byte(strings.Repeat("\x00", offset) + text))
				all = append(all, encoded[(offset*8+5)/6:(offset+len(text))*8/6])
			}
		}
	}
	return all
}
