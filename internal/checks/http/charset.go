package http

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

var (
	inContentType = lazyPattern(`;\s*charset\s*=\s*["']?([^\s"';,]+)`)
	inDocument    = lazyPattern(`(?i)(?:^<\?xml[^>]+encoding|<meta\s[^>]*charset)\s*=\s*["']?([\w.:-]+)`)
)

// declaredCharset returns the charset that the header names, or else the first 1,024 bytes of HTML or XML.
func declaredCharset(raw, contentType string) string {
	if found := inContentType().FindStringSubmatch(contentType); found != nil && found[1] != "binary" {
		return found[1]
	}
	if strings.Contains(contentType, "html") || strings.Contains(contentType, "xml") {
		// A declaration that can be read as ASCII is not in UTF-16, whatever it says.
		found := inDocument().FindStringSubmatch(raw[:min(len(raw), 1024)])
		if found != nil && !strings.HasPrefix(strings.ToLower(found[1]), "utf-16") {
			return found[1]
		}
	}
	return "utf-8"
}

// decode turns a body into UTF-8, by its byte order mark or the charset that it declares. It never guesses.
func decode(raw, contentType string) (string, error) {
	name := declaredCharset(raw, contentType)
	charset, err := htmlindex.Get(name)
	if err != nil || charset == encoding.Replacement {
		return "", verdict.Advise(fmt.Sprintf("it declares the charset %q, which cannot be read", name),
			"Have the server declare a standard charset, such as utf-8.")
	}
	if charset == unicode.UTF8 {
		charset = encoding.Nop // A binary body keeps its bytes.
	}
	text, _, err := transform.String(unicode.BOMOverride(charset.NewDecoder()), raw)
	if err != nil || strings.Count(text, "\uFFFD") > strings.Count(raw, "\uFFFD") {
		return "", fmt.Errorf("it is not valid in the charset %q, which it declares", name)
	}
	return text, nil
}

// misdeclared returns what was sent, if it may be UTF-8 under another name.
func misdeclared(raw, decoded string) string {
	if raw != decoded && utf8.ValidString(raw) {
		return raw
	}
	return ""
}
