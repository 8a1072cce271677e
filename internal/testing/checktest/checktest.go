// Package checktest runs checks from HCL without Terraform, which is much
// faster when a test has many cases.
//
//	checktest.Once(t, "port", `host = "127.0.0.1:22"`).Holds()
//	p := checktest.NewProvider(t, sshd.BastionBlock())
//	p.Once(t, "http", config).Fails("want 2xx got 503")
//	checktest.Rejects(t, "port", "port = 0", "from 1 to 65535")
package checktest

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// Provider is a configured provider. Its checks share SSH connections.
type Provider struct {
	Pool     *ssh.Pool
	defaults engine.Defaults
}

// NewProvider returns a provider with the given inside of its block.
func NewProvider(t testing.TB, config string) *Provider {
	t.Helper()
	defaults, reading := args.Read(Parse(t, args.Describe(engine.ReadDefaults), config), engine.ReadDefaults)
	if len(reading.Problems) > 0 {
		t.Fatalf("provider block: %+v", reading.Problems)
	}
	pool := ssh.NewPool()
	t.Cleanup(pool.Close)
	return &Provider{Pool: pool, defaults: defaults}
}

// Read reads the inside of a resource of a kind such as "http".
func (p *Provider) Read(t testing.TB, kind, config string) (*engine.Check, args.Reading) {
	t.Helper()
	return p.read(t, kind, config, engine.AsResource)
}

func (p *Provider) read(t testing.TB, name, config string, use engine.Form) (*engine.Check, args.Reading) {
	t.Helper()
	i := slices.IndexFunc(checks.Kinds, func(kind engine.Kind) bool { return kind.Name == name })
	if i < 0 {
		t.Fatalf("there is no kind %q", name)
	}
	kind := checks.Kinds[i]
	return args.Read(Parse(t, Fields(kind, use), config), func(b *args.Block) *engine.Check { return engine.ReadCheck(b, kind, use, p.defaults) })
}

// Fields returns a kind's arguments, less those that only Terraform gives a meaning.
func Fields(kind engine.Kind, form engine.Form) []*args.Field {
	return args.Describe(func(b *args.Block) *engine.Check { return engine.ReadCheck(b, kind, form, engine.Defaults{}) })
}

// Run runs a check as a resource does, with retries.
func (p *Provider) Run(t testing.TB, kind, config string) Outcome {
	t.Helper()
	return p.Start(t.Context(), t, kind, config)()
}

// Once runs a check as a data source does: one attempt, unless it asks for more.
func (p *Provider) Once(t testing.TB, kind, config string) Outcome {
	t.Helper()
	return p.start(t.Context(), t, kind, config, engine.AsDataSource)()
}

// Start begins what Run does, and returns a function that waits for its end.
func (p *Provider) Start(ctx context.Context, t testing.TB, kind, config string) (wait func() Outcome) {
	t.Helper()
	return p.start(ctx, t, kind, config, engine.AsResource)
}

func (p *Provider) start(ctx context.Context, t testing.TB, kind, config string, use engine.Form) func() Outcome {
	t.Helper()
	check, reading := p.read(t, kind, config, use)
	if len(reading.Problems) > 0 || reading.Incomplete {
		t.Fatalf("cannot be run: %+v\n%s", reading.Problems, config)
	}
	done := make(chan engine.Result, 1)
	go func() { done <- check.Run(ctx, engine.Options{Pool: p.Pool, ListHolding: true}) }()
	return func() Outcome { return Outcome{<-done, t} }
}

// Rejects fails the test unless a resource's configuration has a problem whose
// message holds want.
func (p *Provider) Rejects(t testing.TB, kind, config, want string) {
	t.Helper()
	_, reading := p.Read(t, kind, config)
	if !slices.ContainsFunc(reading.Problems, func(p args.Problem) bool { return strings.Contains(p.Message, want) }) {
		t.Errorf("want a problem with %q, got %+v, for:\n%s", want, reading.Problems, config)
	}
}

// Unhurried is a line for a check that moves many megabytes, which on a busy machine can outlast the default.
const Unhurried = "\nattempt_timeout = \"2m\"\n"

// Run is [Provider.Run] with an empty provider block.
func Run(t testing.TB, kind, config string) Outcome {
	t.Helper()
	return NewProvider(t, "").Run(t, kind, config)
}

// Once is [Provider.Once] with an empty provider block.
func Once(t testing.TB, kind, config string) Outcome {
	t.Helper()
	return NewProvider(t, "").Once(t, kind, config)
}

// Rejects is [Provider.Rejects] with an empty provider block.
func Rejects(t testing.TB, kind, config, want string) {
	t.Helper()
	NewProvider(t, "").Rejects(t, kind, config, want)
}

// Outcome is a result that a test can make claims about. Texts are looked for
// in the message, with any run of white space as one space.
type Outcome struct {
	engine.Result
	t testing.TB
}

// Holds fails the test unless the check passed.
func (o Outcome) Holds() Outcome {
	o.t.Helper()
	if !o.Passed() {
		o.t.Errorf("want a pass, got:\n%s", o.Message())
	}
	return o
}

// Fails fails the test unless an assertion was seen not to hold.
func (o Outcome) Fails(texts ...string) Outcome {
	o.t.Helper()
	if o.Passed() || !o.Has(verdict.Fails) {
		o.t.Errorf("want an assertion that does not hold, got:\n%s", o.Message())
	}
	return o.Says(texts...)
}

// CannotTell fails the test unless the check did not pass, and only because
// something could not be told.
func (o Outcome) CannotTell(texts ...string) Outcome {
	o.t.Helper()
	if o.Passed() || o.Has(verdict.Fails) || !o.Has(verdict.CannotTell) {
		o.t.Errorf("want \"could not tell\", got:\n%s", o.Message())
	}
	return o.Says(texts...)
}

// DoesNotPass fails the test if the check passed.
func (o Outcome) DoesNotPass(texts ...string) Outcome {
	o.t.Helper()
	if o.Passed() {
		o.t.Errorf("%s, and should not have", o.Summary())
	}
	return o.Says(texts...)
}

// Has reports whether some host's last failure has a finding with the outcome.
func (o Outcome) Has(outcome verdict.Outcome) bool {
	for _, host := range o.Hosts {
		if slices.ContainsFunc(host.Failure.Findings, func(f verdict.Finding) bool { return f.Outcome == outcome }) {
			return true
		}
	}
	return false
}

// Says fails the test unless the message holds each text.
func (o Outcome) Says(texts ...string) Outcome {
	o.t.Helper()
	for _, text := range texts {
		if !strings.Contains(flat(o.Message()), flat(text)) {
			o.t.Errorf("want %q in:\n%s", text, o.Message())
		}
	}
	return o
}

// Withholds fails the test if the message holds any of the texts.
func (o Outcome) Withholds(texts ...string) Outcome {
	o.t.Helper()
	for _, text := range texts {
		if strings.Contains(flat(o.Message()), flat(text)) {
			o.t.Errorf("want no %q in:\n%s", text, o.Message())
		}
	}
	return o
}

// Observed returns a result of the first host as text, or "null".
func (o Outcome) Observed(name string) string {
	if value := o.Hosts[0].Latest.Observed[name]; value.State == args.Known {
		return value.Text
	}
	return "null"
}

func flat(text string) string { return strings.Join(strings.Fields(text), " ") }
