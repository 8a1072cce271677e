// Package http is validate_http.
package http

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection/tlsclient"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine/report"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/match"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// Kind is validate_http.
var Kind = engine.Kind{
	Name: "http",
	Doc:  "Requests a URL until the status, headers and body are as wanted.",
	Observed: []*args.Field{
		{Name: "status_code", Type: args.Number, Doc: "The response's status code."},
		{Name: "response_time_ms", Type: args.Number, Doc: "Milliseconds from dialling to the end of the body."},
		engine.Output("body", "The response's body."),
	},
	Read: read,
}

func read(s engine.Config) engine.Spec {
	check := Read(s.Block)
	targets, replaced := s.ReadDialTargetsOr(connection.Target{Name: check.request.url.Host, Address: check.Address()},
		"A machine to dial in place of the URL's host, which still sets `Host` and the TLS name.")
	check.request.useProxy = !replaced && !s.HasBastion()
	return engine.Spec{Label: check.Label(), Targets: targets, NewProbe: func(run *engine.Run, _ connection.Target) engine.Probe {
		return check.NewProbe(run)
	}}
}

// Check is a request and what is wanted of the response.
type Check struct {
	request     httpRequest
	statusCodes []int
	headers     []headerAssertion
	body        *match.Matcher
	maxTime     time.Duration
}

// Address returns the URL's own.
func (c Check) Address() transport.Address { return c.request.address }

// Label names the check in messages.
func (c Check) Label() string { return c.request.shownURL() }

// NewProbe returns the probe of one server, for one run.
func (c Check) NewProbe(*engine.Run) engine.Probe { return c.run }

// Read reads a request, and what is wanted of the response.
func Read(b *args.Block) Check {
	request := readHTTPRequest(b)
	body := args.One(b, "body", "Assertions on the body.", match.Read)
	if request.method == http.MethodHead {
		args.Forbid("with the method HEAD, whose response has none", body)
	}
	return Check{
		request:     request,
		statusCodes: b.Ints("status_codes", "The status codes that pass. Defaults to any 2xx.", 100, 599).Value,
		headers:     args.Many(b, "header", "Assertions on a response header. A header that is sent several times is judged as its values joined by `, `.", readHeaderAssertion).Value,
		body:        body.Value,
		maxTime:     b.Duration("max_response_time", "The longest time from dialling to the end of the body. By default only `attempt_timeout` bounds it.").Value,
	}
}

type headerAssertion struct {
	name    string
	exists  bool
	matcher *match.Matcher
}

func readHeaderAssertion(b *args.Block) headerAssertion {
	name := b.Word("name", "The header's name, in any letter case.").Required().Check(func(name string) error {
		if !httpguts.ValidHeaderFieldName(name) {
			return errors.New("must be a header's name alone, with no colon or space")
		}
		return nil
	})
	exists := b.Bool("exists", "Whether the header must be sent, or must not. One that is not sent satisfies no matcher.").Default(true)
	matcher := match.ReadPart(b)
	if exists.Given() && !exists.Value && matcher.Given() {
		exists.Reject("= false cannot be used with assertions on the header's text.")
	}
	return headerAssertion{name: http.CanonicalHeaderKey(name.Value), exists: exists.Value, matcher: matcher}
}

func (h headerAssertion) judge(headers http.Header) []verdict.Finding {
	subject := "header " + h.name
	values, sent := headers[h.name]
	switch {
	case !h.exists:
		return []verdict.Finding{verdict.Judge(subject, !sent, "none", "one")}
	case !sent || h.matcher.Empty():
		return []verdict.Finding{verdict.Judge(subject, sent, "one", "none")}
	}
	findings, _ := h.matcher.Judge(subject, strings.Join(values, ", "))
	return findings
}

func (c Check) run(ctx context.Context, at engine.Site) verdict.Attempt {
	began := time.Now()
	response, err := c.request.send(ctx, at)
	if errors.Is(err, http.ErrSchemeMismatch) {
		return verdict.Aborted(transport.ConnectionSubject, verdict.Advise("the port speaks plain HTTP, not TLS", "Use http:// in url, or the port on which the server has TLS."))
	}
	if err != nil {
		return tlsclient.ConnectionFailure(ctx, err)
	}
	defer func() { _ = response.Body.Close() }()
	text, err := readBody(response, c.body)
	took := time.Since(began)

	attempt := verdict.Attempt{RetryAfter: retryAfter(response)}
	attempt.Observe("status_code", args.IntValue(response.StatusCode))
	attempt.Add(c.judgeStatus(response))
	for _, header := range c.headers {
		attempt.Add(header.judge(response.Header)...)
	}
	if err != nil {
		attempt.Add(verdict.Undecided("body", transport.Plain(ctx, err)))
		return attempt
	}
	attempt.Observe("response_time_ms", args.IntValue(int(took.Milliseconds())))
	c.body.JudgeOutput(&attempt, verdict.Output{Name: "body", Text: text})
	if c.maxTime > 0 {
		// Few digits, so that attempts and hosts that are slow alike read alike.
		shown, _ := strconv.ParseFloat(fmt.Sprintf("%.2g", took.Seconds()), 64)
		attempt.Add(verdict.Judge("response time", took <= c.maxTime, "at most "+report.Duration(c.maxTime), fmt.Sprintf("about %gs", shown)))
	}
	return attempt
}

func (c Check) judgeStatus(response *http.Response) verdict.Finding {
	holds, want := response.StatusCode/100 == 2, "2xx"
	if c.statusCodes != nil {
		holds, want = slices.Contains(c.statusCodes, response.StatusCode), verdict.OneOf(c.statusCodes)
	}
	finding := verdict.Judge("status", holds, want, strconv.Itoa(response.StatusCode))
	if location, err := response.Location(); err == nil && !holds && response.StatusCode/100 == 3 {
		finding.Got += " to " + withoutQueryValues(location)
		finding.Hint = "Redirects are not followed unless follow_redirects = true."
	}
	return finding
}
