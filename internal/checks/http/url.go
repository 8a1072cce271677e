package http

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"golang.org/x/net/idna"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
)

var schemePorts = map[string]int{"http": 80, "https": 443}

// location is a valid http or https URL.
type location struct {
	url     url.URL
	address transport.Address
}

func parseURL(text string) (location, error) {
	parsed, err := url.Parse(text)
	switch {
	case err == nil && (parsed.Scheme == "ws" || parsed.Scheme == "wss"):
		return location{}, errors.New("must begin with http:// or https://. For a WebSocket, also set status_codes = [101]")
	case !strings.Contains(text, "://") || err == nil && schemePorts[parsed.Scheme] == 0:
		return location{}, errors.New("must begin with http:// or https://")
	case err != nil && placeholderInHost(text):
		return location{}, errors.New("has a {{name}} in its host or port. A captured value can stand only in the path or the query")
	case err != nil:
		return location{}, errors.New("is not a valid URL. Check its host and port, and write a literal % as %25")
	case parsed.User != nil:
		return location{}, errors.New("holds a user or password, which would be stored in state. Use a basic_auth block")
	case strings.Contains(parsed.RawQuery, " "):
		return location{}, errors.New("has a space in its query. Use urlencode() on the value")
	}
	name, _ := idna.Punycode.ToASCII(strings.ToLower(parsed.Hostname())) // What is wrong with it is found below.
	address, err := transport.ParseAddress(strings.Replace(parsed.Host, parsed.Hostname(), name, 1))
	if err != nil {
		return location{}, fmt.Errorf("has a host that %w", err)
	}
	return location{url: *parsed, address: address.OrPort(schemePorts[parsed.Scheme])}, nil
}

func placeholderInHost(text string) bool {
	_, rest, _ := strings.Cut(text, "://")
	host, _, _ := strings.Cut(rest, "/")
	return placeholder().MatchString(host)
}

func (l location) shownOrigin() string { return l.url.Scheme + "://" + l.url.Host }

// withoutQueryValues writes a URL for a message. A key with no value may itself
// be a token.
func withoutQueryValues(u *url.URL) string {
	shown := (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath}).String()
	shown = strings.NewReplacer("%7B%7B", "{{", "%7D%7D", "}}").Replace(shown)
	var pairs []string
	for pair := range strings.FieldsFuncSeq(u.RawQuery, func(r rune) bool { return r == '&' }) {
		key, value, _ := strings.Cut(pair, "=")
		if strings.Trim(value, "=") == "" {
			pairs = append(pairs, "...")
		} else {
			pairs = append(pairs, key+"=...")
		}
	}
	if pairs == nil {
		return shown
	}
	return shown + "?" + strings.Join(pairs, "&")
}
