package http

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args/usertext"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection/tlsclient"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
)

// The values of http_version. By default it is empty.
const (
	version1 = "1.1"
	version2 = "2"
)

// request is what a check or a step sends.
type request struct {
	location
	source          string // The URL as it was written.
	method          string
	headers         http.Header
	secretHeaders   http.Header // These stay with the URL's origin.
	body            string
	bodyFormat      bodyFormat
	secretBody      bool // It stays with the URL's origin.
	followRedirects bool
	tls             *tlsclient.Config // Nil if there is no block.
	version         string
	webSocket       bool
	signer          *signer  // Nil for none.
	filledIn        []string // The captured values that it carries.
}

// readExchange reads a request, and what is wanted of its response.
func readExchange(b *args.Block, captured *scope) (request, expectation) {
	source := b.Word("url", "The `http` or `https` URL to request. Messages never show the values in its query.").Required()
	r := request{location: args.Parse(source, parseURL).Value, source: source.Value}
	source.Check(captured.defines)
	b.Conceal(queryValues(r.url.RawQuery)...)
	r.method = args.Parse(b.Word("method", "The HTTP method. The request is sent again at every attempt, so it should be safe to repeat."),
		parseMethod).Default(http.MethodGet).Value
	r.readHeaders(b, captured)
	r.readCredentials(b)
	r.readBody(b, captured)
	r.followRedirects = b.Bool("follow_redirects", "Follows up to 10 redirects, with their cookies, and checks the last response. "+
		"That may be a login page, so check the body too.").Default(false).Value
	if security := tlsclient.Read(b); security.Given() {
		r.tls = &security.Value
	}
	version := b.Choice("http_version", "The HTTP version that must be used. Without TLS, `\"2\"` means HTTP/2 with prior knowledge (h2c). "+
		"By default, `https` uses whichever version the server prefers, and `http` uses 1.1.", version1, version2)
	r.version = version.Value

	want := readExpectation(b, r.method)
	upgrade := cmp.Or(r.headers.Get("Upgrade"), "websocket")
	r.webSocket = slices.Contains(want.statusCodes, http.StatusSwitchingProtocols) && strings.EqualFold(upgrade, "websocket")
	if r.version == version2 && r.needsVersion1() {
		version.Reject(`cannot be "2" with status_codes = [101], or with a Connection or Upgrade header. Only HTTP/1.1 has those.`)
	}
	return r, want
}

func parseMethod(method string) (string, error) {
	if !httpguts.ValidHeaderFieldName(method) { // Both are tokens.
		return "", errors.New(`must be an HTTP method, such as "GET" or "POST"`)
	}
	return strings.ToUpper(method), nil
}

func (r *request) readHeaders(b *args.Block, captured *scope) {
	plain := b.Map("headers", "Request headers, including `Host`. These are stored in state, so credentials such as `Authorization`, "+
		"`Cookie` and `X-Api-Key` are refused here. Put those in `secret_headers`. A value that a `step` captures is allowed.")
	plain = args.CheckEntries(plain, func(name, value string) error {
		if usertext.SuggestsCredential(name) && !captured.supplies(value) {
			return fmt.Errorf("holds %s, which would be stored in state. Move it to secret_headers", name)
		}
		return captured.defines(value)
	})
	secret := args.Secret(b.Map("secret_headers", "Request headers whose values are secret. They never follow a redirect to another origin."))
	secret = args.CheckEntries(secret, func(_, value string) error { return captured.definesInSecret(value) })
	r.headers = parseHeaders(plain, nil)
	r.secretHeaders = parseHeaders(secret, r.headers)
	b.Conceal(headerValues(r.headers)...)
	if captured.hasSteps && placeholder().MatchString(r.header("Host")) {
		plain.Reject("has a {{name}} in Host. A captured value cannot choose the server.")
	}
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

func (r *request) readCredentials(b *args.Block) {
	login := args.One(b, "basic_auth", "A user name and password for HTTP basic authentication. "+
		"They never follow a redirect to another origin.", readBasicAuth)
	signed := args.One(b, "aws_sigv4", "Signs each request with AWS Signature Version 4. "+
		"The credentials are found as the AWS CLI finds them, on the machine that runs Terraform.", readSigner)
	if r.header("Authorization") != "" {
		args.Forbid("with an Authorization header", login, signed)
	}
	if login.Given() {
		args.Forbid("with basic_auth", signed)
		r.secretHeaders.Set("Authorization", login.Value)
	}
	r.signer = signed.Value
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

func (r *request) readBody(b *args.Block, captured *scope) {
	body := b.Text("request_body", "The request's body, which is stored in state. If you set no `Content-Type` header, "+
		"JSON is sent as `application/json`, and `a=1&b=2` as a form.").Check(captured.defines)
	secret := args.Secret(b.Text("secret_request_body", "Use this in place of `request_body` for a body that holds a password or a token. "+
		"It never follows a redirect to another origin.")).Check(captured.definesInSecret)
	if r.secretBody = secret.Given(); r.secretBody {
		args.Forbid("with secret_request_body", body)
		body = secret
	}
	r.body, r.bodyFormat = body.Value, formatOf(r.header("Content-Type"), body.Value)
	if name := credentialField(r.body); name != "" && !r.secretBody {
		body.WarnOfCredential(name, "secret_request_body")
	}
	b.Conceal(bodyValues(r.body, r.bodyFormat, r.secretBody)...)
	if captured.hasSteps {
		body.Check(r.bodyFormat.keepsValuesText)
	}
}

// header returns the value that the user gave a header.
func (r *request) header(name string) string {
	return cmp.Or(r.headers.Get(name), r.secretHeaders.Get(name))
}

func (r *request) needsVersion1() bool {
	return r.webSocket || r.header("Upgrade") != "" || r.header("Connection") != ""
}

// mayHoldCredentials reports whether a refusal could count as a failed login.
func (r *request) mayHoldCredentials() bool {
	return len(r.secretHeaders) > 0 || r.signer != nil || r.body != "" || queryHasCredential(r.url.RawQuery)
}

// sameHost reports whether a URL names the request's server. One that is sent a
// Host header redirects to that name, and means itself.
func (r *request) sameHost(other location) bool {
	virtual, _ := transport.ParseAddress(r.headers.Get("Host"))
	return other.address.Host == r.address.Host || other.address.Host == virtual.Host
}

func (r *request) sameOrigin(other location) bool {
	return r.sameHost(other) && other.url.Scheme == r.url.Scheme && other.address.Port == r.address.Port
}
