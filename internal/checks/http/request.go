package http

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/net/idna"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection/tlsclient"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
)

// httpRequest is what an HTTP check sends.
type httpRequest struct {
	url             url.URL
	address         transport.Address // The URL's own.
	method          string
	headers         http.Header
	secretHeaders   http.Header // These stay with the URL's origin.
	body            string
	followRedirects bool
	tls             tlsclient.Config
	useProxy        bool
}

var (
	schemePorts       = map[string]int{"http": 80, "https": 443}
	credentialHeaders = []string{"Authorization", "Proxy-Authorization", "Cookie"}
)

// minConcealedQuery is the length from which a query value is masked where a
// server echoes it. A shorter one is no token, and is found in ordinary words.
const minConcealedQuery = 8

func readHTTPRequest(b *args.Block) httpRequest {
	request := args.Parse(b.Word("url", "The `http` or `https` URL to request. Messages leave out its query's values.").Required(), parseURL).Value
	for _, values := range request.url.Query() {
		b.Conceal(slices.DeleteFunc(values, func(value string) bool { return len(value) < minConcealedQuery })...)
	}
	request.method = args.Parse(b.Word("method", "The request's method. It is sent again at each attempt."), func(method string) (string, error) {
		if !httpguts.ValidHeaderFieldName(method) { // Both are tokens.
			return "", errors.New(`must be an HTTP method, such as "GET" or "POST"`)
		}
		return strings.ToUpper(method), nil
	}).Default(http.MethodGet).Value

	plain := b.Map("headers", "Request headers. `Host` is honoured. `Authorization`, `Proxy-Authorization` and `Cookie` belong in `secret_headers`.")
	plain = args.CheckEntries(plain, func(name, _ string) error {
		if slices.Contains(credentialHeaders, http.CanonicalHeaderKey(name)) {
			return fmt.Errorf("holds %s, which would be stored in state. Move it to secret_headers", name)
		}
		return nil
	})
	secret := args.Secret(b.Map("secret_headers", "Request headers whose values are secret. They never follow a redirect to another origin."))
	request.headers = parseHeaders(plain, nil)
	request.secretHeaders = parseHeaders(secret, request.headers)

	if login := args.One(b, "basic_auth", "HTTP basic authentication. It never follows a redirect to another origin.", readBasicAuth); login.Given() {
		if request.secretHeaders.Get("Authorization") != "" {
			login.Reject("cannot be used with an Authorization header.")
		}
		request.secretHeaders.Set("Authorization", login.Value)
	}
	request.body = b.Text("request_body", "The request's body. By default there is none.").Value
	request.followRedirects = b.Bool("follow_redirects", "Follows up to 10 redirects, and judges the last response. That may be a login page, so assert on the body too.").Default(false).Value
	request.tls = tlsclient.Read(b).Value
	return request
}

func parseURL(text string) (httpRequest, error) {
	parsed, err := url.Parse(text)
	if !strings.Contains(text, "://") || err == nil && schemePorts[parsed.Scheme] == 0 {
		return httpRequest{}, errors.New("must begin with http:// or https://")
	}
	if err != nil {
		return httpRequest{}, errors.New("is not a valid URL. Check its host and port, and write a literal % as %25")
	}
	if parsed.User != nil {
		return httpRequest{}, errors.New("holds a user or password, which would be stored in state. Use a basic_auth block")
	}
	if strings.Contains(parsed.RawQuery, " ") {
		return httpRequest{}, errors.New("has a space in its query. Use urlencode() on the value")
	}
	name, _ := idna.Punycode.ToASCII(strings.ToLower(parsed.Hostname())) // What is wrong with it is found below.
	address, err := transport.ParseAddress(strings.Replace(parsed.Host, parsed.Hostname(), name, 1))
	if err != nil {
		return httpRequest{}, fmt.Errorf("has a host that %w", err)
	}
	return httpRequest{url: *parsed, address: address.OrPort(schemePorts[parsed.Scheme])}, nil
}

// parseHeaders rejects a name that taken has too.
func parseHeaders(arg args.Arg[map[string]string], taken http.Header) http.Header {
	headers := http.Header{}
	args.CheckEntries(arg, func(name, value string) error {
		value = strings.TrimSpace(value)
		switch {
		case !httpguts.ValidHeaderFieldName(name):
			return fmt.Errorf("has the key %q, which is not a header's name", name)
		case !httpguts.ValidHeaderFieldValue(value):
			return fmt.Errorf("has a line break or control character in the value of %s", name)
		case headers.Values(name) != nil || taken.Values(name) != nil:
			return fmt.Errorf("sets %s a second time", name)
		}
		headers.Set(name, value)
		return nil
	})
	return headers
}

// readBasicAuth returns the value of the Authorization header.
func readBasicAuth(b *args.Block) string {
	username := b.Word("username", "The user's name.").Required().Check(func(name string) error {
		if strings.Contains(name, ":") {
			return errors.New("must not hold a colon")
		}
		return nil
	})
	password := b.Password("password", "The password. By default it is empty.")
	request := http.Request{Header: http.Header{}}
	request.SetBasicAuth(username.Value, password.Value)
	b.Conceal(request.Header.Get("Authorization"))
	return request.Header.Get("Authorization")
}

func (r httpRequest) shownURL() string { return withoutQueryValues(&r.url) }

// withoutQueryValues writes a URL for a message. A key with no value may itself
// be a token.
func withoutQueryValues(u *url.URL) string {
	shown := (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath}).String()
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
