package http

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"time"

	"golang.org/x/net/publicsuffix"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection/tlsclient"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// session is what the requests of one attempt share. It is not safe for concurrent use.
type session struct {
	check   *Check
	at      engine.Site
	values  map[string]string // What steps have captured.
	cookies []receivedCookies
	secrets []string // What has turned up that must be masked.
	// loggingIn is set once a request may have carried credentials.
	loggingIn bool
	// dialTime is how long a connection took that was made ahead of its request.
	dialTime time.Duration
}

type receivedCookies struct {
	from    *url.URL
	cookies []*http.Cookie
}

func newSession(check *Check, at engine.Site) *session {
	return &session{check: check, at: at, values: map[string]string{}}
}

// fork returns a session that starts where this one stands, and shares nothing from then on.
func (s *session) fork() *session {
	return &session{check: s.check, at: s.at, values: maps.Clone(s.values), cookies: slices.Clip(s.cookies), loggingIn: s.loggingIn}
}

func (s *session) conceal(secrets ...string) { s.secrets = append(s.secrets, secrets...) }

func (s *session) capture(name, value string) {
	if s.values[name] = value; len(value) >= minMasked {
		s.conceal(value)
	}
}

// cookiesFor fills a new jar each time, since a jar cannot be copied for a fork.
func (s *session) cookiesFor(to *url.URL) []*http.Cookie {
	jar, _ := cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List}) // It never fails.
	for _, received := range s.cookies {
		jar.SetCookies(received.from, received.cookies)
	}
	return jar.Cookies(to)
}

// response is the last one of a request, after any redirects.
type response struct {
	status     int
	header     http.Header
	redirect   *url.URL // Where a 3xx points, if anywhere.
	retryAfter time.Duration
	body       body
	bodyErr    error
	took       time.Duration
}

// result is how a request went.
type result struct {
	attempt  verdict.Attempt
	response *response // Nil if none came.
}

// ask makes a request and judges the response.
func (s *session) ask(ctx context.Context, template request, want expectation) result {
	if s.check.sample != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, s.check.sample.requestTimeout, verdict.ErrAttemptTimeout)
		defer cancel()
	}
	filled, err := template.with(s.values)
	if err != nil {
		return result{attempt: verdict.Aborted("request", err)}
	}
	s.loggingIn = s.loggingIn || filled.mayHoldCredentials()
	c := &client{session: s, request: filled}
	if filled.signer != nil {
		if c.sign, err = filled.signer.prepare(ctx, filled.body, s.conceal); err != nil {
			return result{attempt: verdict.Aborted("aws_sigv4", err)}
		}
	}
	answer, err := c.fetch(ctx, want)
	if err != nil {
		return result{attempt: connectionFailure(ctx, err)}
	}
	attempt := want.judge(answer)
	switch answer.status {
	case http.StatusUnauthorized, http.StatusForbidden:
		attempt.Denied = s.loggingIn && !want.acceptsStatus(answer.status)
	case http.StatusProxyAuthRequired:
		attempt.Denied = (s.loggingIn || c.plan.logsInToProxy()) && !want.acceptsStatus(answer.status)
	}
	return result{attempt: attempt, response: answer}
}

// askAfresh makes the check's own request. A repeat does not see its cookies, which could tie it to one backend.
func (s *session) askAfresh(ctx context.Context) verdict.Attempt {
	fork := s.fork()
	defer func() { s.conceal(fork.secrets...) }()
	return fork.ask(ctx, s.check.request, s.check.want).attempt
}

// protocolError is a server's answer that shows an assertion not to hold, before there is a response to judge.
type protocolError struct{ verdict.Finding }

func (e *protocolError) Error() string { return e.Subject + " does not hold" }

func connectionFailure(ctx context.Context, err error) verdict.Attempt {
	if wrong, ok := errors.AsType[*protocolError](err); ok {
		return verdict.Attempt{Findings: []verdict.Finding{wrong.Finding}}
	}
	if errors.Is(err, http.ErrSchemeMismatch) {
		return verdict.Aborted(transport.ConnectionSubject,
			verdict.Advise("the port speaks plain HTTP, not TLS", "Use http:// in url, or the port on which the server has TLS."))
	}
	return tlsclient.ConnectionFailure(ctx, err)
}
