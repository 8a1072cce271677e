package http

import (
	"errors"
	"fmt"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/http/httpguts"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/match"
)

func lazyPattern(source string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
}

var (
	placeholder = lazyPattern(`\{\{ *([A-Za-z_][\w-]*) *\}\}`)
	// onlyPlaceholder allows an authentication scheme or a cookie's name before it.
	onlyPlaceholder = lazyPattern(`^([\w-]+[ =])?\{\{[\w -]+\}\}$`)
	formShape       = lazyPattern(`^[\w.%\[\]-]+=[^\s&]*(&[\w.%\[\]-]+=[^\s&]*)*\s*$`)
)

// scope is what the steps so far capture.
type scope struct {
	hasSteps bool // Otherwise {{name}} is plain text.
	unknown  bool // Some names are not known until apply.
	names    []string
}

// missing returns a name that a text uses and nothing captures, or "".
func (s *scope) missing(text string) string {
	if !s.hasSteps || s.unknown {
		return ""
	}
	for _, use := range placeholder().FindAllStringSubmatch(text, -1) {
		if !slices.Contains(s.names, use[1]) {
			return use[1]
		}
	}
	return ""
}

func (s *scope) defines(text string) error {
	if name := s.missing(text); name != "" {
		return s.undefined("{{" + name + "}}")
	}
	return nil
}

// definesInSecret quotes nothing, since the braces may be part of a password.
func (s *scope) definesInSecret(text string) error {
	if s.missing(text) != "" {
		return s.undefined("a {{name}}")
	}
	return nil
}

func (s *scope) undefined(use string) error {
	if len(s.names) == 0 {
		return fmt.Errorf("uses %s, which no earlier step captures. Add a capture block to an earlier step", use)
	}
	return fmt.Errorf("uses %s, which no earlier step captures. The captured names are: %s", use, strings.Join(s.names, ", "))
}

// supplies reports whether a header's value holds no secret but what a step captures.
func (s *scope) supplies(value string) bool {
	return s.hasSteps && onlyPlaceholder().MatchString(strings.TrimSpace(value))
}

// bodyFormat decides how a value is escaped in a body.
type bodyFormat uint8

const (
	plainBody bodyFormat = iota
	jsonBody
	formBody
	xmlBody
)

const formType = "application/x-www-form-urlencoded"

// formatOf goes by the declared type, and without one by the body's shape.
func formatOf(contentType, body string) bodyFormat {
	contentType, _, _ = strings.Cut(strings.ToLower(contentType), ";")
	shape := strings.TrimSpace(placeholder().ReplaceAllString(body, "0"))
	switch {
	case strings.Contains(contentType, formType):
		return formBody
	case strings.Contains(contentType, "json"), match.WholeJSON(shape):
		return jsonBody
	case strings.Contains(contentType, "xml"), contentType == "" && strings.HasPrefix(shape, "<"):
		return xmlBody
	case contentType == "" && formShape().MatchString(shape):
		return formBody
	}
	return plainBody
}

// contentType returns the header of a body that declares none, or "".
func (f bodyFormat) contentType() string {
	return [...]string{jsonBody: "application/json", formBody: formType, xmlBody: ""}[f]
}

func (f bodyFormat) escape(value string) string {
	switch f {
	case jsonBody:
		quoted := match.Encode(value)
		return quoted[1 : len(quoted)-1]
	case formBody:
		return queryEscape(value)
	case xmlBody:
		return html.EscapeString(value)
	default:
		return value
	}
}

var jsonString = lazyPattern(`"(?:[^"\\]|\\.)*"`)

// keepsValuesText refuses a body in which a captured value could become structure.
func (f bodyFormat) keepsValuesText(body string) error {
	if f == jsonBody && placeholder().MatchString(jsonString().ReplaceAllString(body, `""`)) {
		return errors.New(`has a {{name}} outside a JSON string. A captured value is always text, so write "{{name}}" in quotes`)
	}
	return nil
}

// queryEscape avoids "+", which not every server reads as a space.
func queryEscape(value string) string { return strings.ReplaceAll(url.QueryEscape(value), "+", "%20") }

// with returns the request with captured values in place of its placeholders. What
// carries one stays with the URL's origin.
func (r *request) with(values map[string]string) (request, error) {
	filled := *r
	if len(values) == 0 {
		return filled, nil
	}
	var failure error
	fill := func(text string, escape func(string) string, fits func(string) bool, place string) string {
		return placeholder().ReplaceAllStringFunc(text, func(use string) string {
			name := strings.Trim(use, "{ }")
			if fits != nil && !fits(values[name]) {
				failure = fmt.Errorf("the value captured as %s cannot stand in %s", name, place)
			}
			filled.filledIn = append(filled.filledIn, values[name])
			return escape(values[name])
		})
	}

	// Servers resolve dot segments, also escaped ones, and some take an escaped slash for a real one.
	staysInPlace := func(value string) bool { return value != "." && !slices.Contains(strings.Split(value, "/"), "..") }
	path, query, hasQuery := strings.Cut(r.source, "?")
	source := fill(path, queryEscape, staysInPlace, "a URL's path")
	if hasQuery {
		source += "?" + fill(query, queryEscape, nil, "")
	}
	filled.headers, filled.secretHeaders = r.headers.Clone(), r.secretHeaders.Clone()
	for name := range r.headers {
		if placeholder().MatchString(r.headers.Get(name)) {
			filled.secretHeaders[name] = filled.headers[name]
			delete(filled.headers, name)
		}
	}
	for name := range filled.secretHeaders {
		fits := func(value string) bool {
			return httpguts.ValidHeaderFieldValue(value) && (name != "Cookie" || !strings.Contains(value, ";"))
		}
		filled.secretHeaders.Set(name, fill(filled.secretHeaders.Get(name), strings.Clone, fits, "the header "+name))
	}
	filled.secretBody = r.secretBody || placeholder().MatchString(r.body)
	filled.body = fill(r.body, r.bodyFormat.escape, nil, "")
	if failure != nil {
		return request{}, failure
	}
	filled.location, failure = parseURL(source)
	return filled, failure
}
