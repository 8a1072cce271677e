package http

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine/report"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/match"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// expectation is what is wanted of a response.
type expectation struct {
	statusCodes []int
	headers     []headerAssertion
	body        *match.Matcher
	maxTime     time.Duration
	timed       bool // The time to the body's end is judged.
	captured    bool // A value is taken from the body.
}

func readExpectation(b *args.Block, method string) expectation {
	codes := b.Ints("status_codes", "The status codes that pass. By default any 2xx does. "+
		"With `[101]`, the request asks for a WebSocket upgrade, and the server's handshake is verified.", 100, 599)
	headers := args.Many(b, "header", "Checks a response header. If the server sends it several times, the values are joined by `, `.",
		readHeaderAssertion)
	body := args.One(b, "body", "Checks the response's body, which is decoded by the charset that it declares. "+
		"Without this block, only the beginning of a large file or a stream is read.", match.Read)
	switch {
	case method == http.MethodHead:
		args.Forbid("with the method HEAD, whose response has none", body)
	case slices.Contains(codes.Value, http.StatusSwitchingProtocols):
		args.Forbid("with the status 101, whose response has none", body)
	}
	return expectation{statusCodes: codes.Value, headers: headers.Value, body: body.Value}
}

func (e expectation) needsText() bool { return !e.body.Empty() || e.captured }

func (e expectation) wantsRefusal() bool {
	return e.statusCodes != nil && slices.Min(e.statusCodes) >= http.StatusBadRequest
}

// negative reports whether something must be absent or refused.
func (e expectation) negative() bool {
	return e.body.Negative() || e.wantsRefusal() ||
		slices.ContainsFunc(e.headers, func(h headerAssertion) bool { return !h.exists || h.matcher.Negative() })
}

func (e expectation) judge(r *response) verdict.Attempt {
	attempt := verdict.Attempt{RetryAfter: r.retryAfter}
	attempt.Observe("status_code", args.IntValue(r.status))
	status := e.judgeStatus(r)
	attempt.Add(status)
	for _, header := range e.headers {
		attempt.Add(header.judge(r.header)...)
	}
	if r.bodyErr != nil {
		attempt.Add(verdict.Undecided("body", r.bodyErr))
		return attempt
	}
	attempt.Observe("response_time_ms", args.IntValue(int(r.took.Milliseconds())))

	output := verdict.Output{Name: "body", Text: r.body.text, Partial: r.body.stopped}
	e.body.JudgeUnended(&attempt, output, r.body.doubt)
	if r.body.asUTF8 != "" && attempt.Passed() && e.body.Forbids(r.body.asUTF8) {
		attempt.Add(verdict.Undecided("body", verdict.Advise("it declares another charset, but read as UTF-8 it holds what must not appear",
			"Have the server declare the charset that it really sends.")))
	}
	if status.Blocks() && r.status >= http.StatusBadRequest {
		attempt.Outputs[0].Excerpt = verdict.FirstBytes // It is an error's text, and not the document that json blocks pick from.
	}
	if e.timed && r.body.doubt != nil {
		attempt.Add(verdict.Undecided("response time", r.body.doubt))
	} else if e.maxTime > 0 {
		attempt.Add(verdict.Judge("response time", r.took <= e.maxTime, "at most "+report.Duration(e.maxTime), "about "+roughly(r.took)))
	}
	return attempt
}

// roughly keeps two digits, so that attempts and hosts that are slow alike read alike.
func roughly(took time.Duration) string {
	seconds, _ := strconv.ParseFloat(fmt.Sprintf("%.2g", took.Seconds()), 64)
	return time.Duration(seconds * float64(time.Second)).Round(time.Microsecond).String()
}

func (e expectation) acceptsStatus(status int) bool {
	return slices.Contains(e.statusCodes, status) || e.statusCodes == nil && status/100 == 2
}

func (e expectation) judgeStatus(r *response) verdict.Finding {
	want := "2xx"
	if e.statusCodes != nil {
		want = verdict.OneOf(e.statusCodes)
	}
	finding := verdict.Judge("status", e.acceptsStatus(r.status), want, strconv.Itoa(r.status))
	if finding.Blocks() && r.redirect != nil {
		finding.Got += " to " + withoutQueryValues(r.redirect)
		finding.Hint = "Redirects are not followed unless follow_redirects = true."
	}
	return finding
}

type headerAssertion struct {
	name    string
	exists  bool
	matcher *match.Matcher
}

func parseHeaderName(name string) (string, error) {
	if !httpguts.ValidHeaderFieldName(name) {
		return "", errors.New("must be a header's name alone, with no colon or space")
	}
	return http.CanonicalHeaderKey(name), nil
}

func readHeaderAssertion(b *args.Block) headerAssertion {
	name := args.Parse(b.Word("name", "The header's name, in any letter case.").Required(), parseHeaderName)
	exists := b.Bool("exists", "Set it to `false` to require that the header is not sent. "+
		"Otherwise a missing header fails, even under `not_contains`.").Default(true)
	matcher := match.ReadPart(b)
	if exists.Given() && !exists.Value && matcher.Given() {
		exists.Reject("= false cannot be used with assertions on the header's text.")
	}
	return headerAssertion{name: name.Value, exists: exists.Value, matcher: matcher}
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
