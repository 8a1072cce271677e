package http

import (
	"encoding/json"
	"html"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args/usertext"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/match"
)

// What is masked of a request, in case a server echoes it.

const (
	// minMasked is the length below which a value is found in any text.
	minMasked = 4
	// minToken is the length from which even a plain word in a query is masked.
	minToken = 8
)

func worthMasking(name, value string) bool {
	return usertext.WorthMasking(value) || usertext.SuggestsCredential(name) && len(value) >= minMasked
}

// spellings returns a part of a query as it was written, and as servers decode it.
func spellings(raw string) []string {
	inPath, _ := url.PathUnescape(raw)
	inQuery, _ := url.QueryUnescape(raw)
	return []string{raw, inPath, inQuery}
}

// queryValues returns the values of a query or a form. Some servers also split them at semicolons.
func queryValues(query string) (values []string) {
	pairs := slices.Concat(strings.Split(query, "&"), strings.FieldsFunc(query, func(r rune) bool { return r == '&' || r == ';' }))
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		if strings.Trim(value, "=") == "" {
			key, value = "", pair
		}
		for _, spelling := range spellings(value) {
			switch {
			case len(spelling) >= minToken || worthMasking(key, spelling):
				values = append(values, spelling)
			case key != "" && spelling != "":
				// A short value is known by the end of its key. A whole long key would count as a secret by itself.
				values = append(values, key[max(0, len(key)-minToken+1):]+"="+spelling)
			}
		}
	}
	return values
}

func queryHasCredential(query string) bool {
	return slices.ContainsFunc(strings.Split(query, "&"), func(pair string) bool {
		key, _, _ := strings.Cut(pair, "=")
		return usertext.SuggestsCredential(key)
	})
}

// addressingHeaders hold names that messages must be able to show.
var addressingHeaders = []string{"Host", "Origin", "X-Forwarded-Host", "X-Amz-Target"}

func headerValues(headers http.Header) (values []string) {
	for name := range headers {
		if value := headers.Get(name); usertext.WorthMasking(value) && !slices.Contains(addressingHeaders, name) {
			values = append(values, value)
		}
	}
	return values
}

var xmlField = lazyPattern(`<([\w:.-]+)[^<>]*>([^<]+)<`)

// bodyValues returns the fields of a JSON, form or XML body, which may be echoed one by one, or else the whole body.
func bodyValues(body string, format bodyFormat, secret bool) (values []string) {
	add := func(name, value string) {
		// In a secret body, even a PIN counts. A plain word, such as a scope, would garble messages.
		isWord := strings.Trim(value, "abcdefghijklmnopqrstuvwxyz") == ""
		if worthMasking(name, value) || secret && len(value) >= minMasked && !isWord {
			values = append(values, value)
		}
	}
	switch document, err := match.Decode(body); {
	case format == jsonBody && err == nil:
		eachField("", document, add)
	case format == formBody:
		values = queryValues(strings.TrimSpace(body))
		form, _ := url.ParseQuery(strings.TrimSpace(body)) // What it cannot read is covered above.
		for name := range form {
			add(name, form.Get(name))
		}
	case format == xmlBody:
		for _, field := range xmlField().FindAllStringSubmatch(body, -1) {
			add(field[1], html.UnescapeString(strings.TrimSpace(field[2])))
		}
		fallthrough
	default:
		add("", body)
	}
	return values
}

// credentialField returns the name of a JSON or form field that seems to hold a credential, or "".
func credentialField(body string) (found string) {
	note := func(name, value string) {
		if usertext.SuggestsCredential(name) && len(value) >= minMasked && !strings.Contains(value, "{{") {
			found = max(found, name)
		}
	}
	if document, err := match.Decode(body); err == nil {
		eachField("", document, note)
	} else if form, err := url.ParseQuery(strings.TrimSpace(body)); err == nil {
		for name := range form {
			note(name, form.Get(name))
		}
	}
	return found
}

func eachField(name string, value match.Value, visit func(name, text string)) {
	switch value := value.(type) {
	case map[string]match.Value:
		for name, member := range value {
			eachField(name, member, visit)
		}
	case []match.Value:
		for _, item := range value {
			eachField(name, item, visit)
		}
	case string, json.Number:
		visit(name, match.Text(value))
	}
}
