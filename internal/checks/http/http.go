// Package http is validate_http, and the http block of validate_host.
package http

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine/pace"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// Kind is validate_http.
var Kind = engine.Kind{
	Name: "http",
	Doc: "Requests a URL until the status, headers and body are as wanted. It can log in first, sign requests for AWS, " +
		"and sample many requests to measure errors and latency.",
	Observed: []*args.Field{
		{Name: "status_code", Type: args.Number, Doc: "The response's status code."},
		{Name: "response_time_ms", Type: args.Number, Doc: "The milliseconds from connecting until the response was read. " +
			"With `sample`, it is the median."},
		engine.Output("body", "The response's body."),
	},
	Read: read,
}

func read(s engine.Config) engine.Spec {
	check := readCheck(s.Block)
	sample := args.One(s.Block, "sample", "Makes many requests in each attempt, and checks how many pass and how fast they are. "+
		"After a sample has failed, at least five in a row must pass, so that retrying cannot pass by luck.", readSample)
	if sample.Given() {
		check.sample = &sample.Value
		check.sample.requestTimeout = max(s.AttemptTimeout.Or(engine.DefaultAttemptTimeout), check.want.maxTime)
		check.want.timed = check.want.timed || len(check.sample.limits) > 0
	}
	targets, replaced := s.ReadDialTargetsOr(connection.Target{Name: check.request.url.Host, Address: check.Address()},
		"A machine to connect to in place of the URL's host, like `curl --connect-to`. The URL still sets the `Host` header and the TLS name.")
	check.hostReplaced = replaced
	return engine.Spec{
		Label: check.Label(), Targets: targets, LongAttempts: sample.Given(),
		NewProbe: func(run *engine.Run, _ connection.Target) engine.Probe { return check.NewProbe(run) },
	}
}

// Check is a request and what is wanted of the response, with the steps that lead to it.
type Check struct {
	steps   []step
	request request
	want    expectation
	sample  *sample // Nil for a single request.

	hostReplaced bool   // The target is not the URL's own host.
	socket       string // If set, the Unix socket that stands in for the URL's host.
	onHost       bool   // It is part of validate_host.
	sensitive    bool
}

// Read reads the http block of validate_host.
func Read(b *args.Block) Check {
	check := readCheck(b)
	check.onHost = true
	check.socket = b.Word("unix_socket", "The path of a Unix socket on the checked host, to connect to in place of the URL's host. "+
		"The login user must be allowed to open it, since `sudo` does not apply.").Check(args.HasNoNUL).Check(func(path string) error {
		if !strings.HasPrefix(path, "/") {
			return errors.New(`must be an absolute path, such as "/run/app.sock"`)
		}
		return nil
	}).Value
	return check
}

func readCheck(b *args.Block) Check {
	steps, captured := readSteps(b)
	check := Check{steps: steps, sensitive: b.Sensitive()}
	check.request, check.want = readExchange(b, captured)
	check.want.maxTime = b.Duration("max_response_time", "The longest that a response may take, from connecting to the end of the body. "+
		"By default only `attempt_timeout` limits it.").Value
	check.want.timed = check.want.maxTime > 0
	return check
}

// Address returns the URL's own.
func (c Check) Address() transport.Address { return c.request.address }

// Label names the check in messages.
func (c Check) Label() string {
	label := c.request.shownOrigin()
	if !c.sensitive {
		label = withoutQueryValues(&c.request.url)
	}
	if c.socket != "" {
		label += " at " + c.socket
	}
	return label
}

// safeToRepeat is false of a request that changes something, and of a login that is meant to be refused.
func (c Check) safeToRepeat() bool {
	reads := c.request.method == http.MethodGet || c.request.method == http.MethodHead
	return reads && (!c.want.wantsRefusal() || !c.request.mayHoldCredentials())
}

// loginPause keeps a check that logs in from doing so several times a second.
const loginPause = time.Second

// NewProbe returns the probe of one server, for one run.
func (c Check) NewProbe(run *engine.Run) engine.Probe {
	var s *session // Of the attempt that is under way.
	probe := func(ctx context.Context, _ engine.Site) verdict.Attempt { return s.askAfresh(ctx) }
	switch {
	case c.sample != nil:
		samples := &sampler{sample: *c.sample}
		probe = func(ctx context.Context, _ engine.Site) verdict.Attempt { return samples.attempt(ctx, s) }
	case c.want.negative() && c.safeToRepeat():
		// What was seen to be there is not shown to be gone by one answer, which may be another backend's.
		probe = pace.Confirm(probe, pace.Repeats)
	}
	return func(ctx context.Context, at engine.Site) verdict.Attempt {
		s = newSession(&c, at)
		defer func() { run.Conceal(s.secrets...) }()
		attempt := s.takeSteps(ctx)
		if len(c.steps) == 0 || attempt.Passed() {
			steps := attempt.Findings
			attempt = probe(ctx, at)
			attempt.Add(steps...)
		}
		if len(c.steps) > 0 && !attempt.Passed() {
			attempt.Pause = max(attempt.Pause, loginPause)
		}
		return attempt
	}
}
