package provider

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh"
)

const httpType = "validate_http"

// client makes Terraform's calls, and writes down what it is answered.
type client struct {
	t        *testing.T
	server   framework
	provider *validateProvider
	log      []string
}

func newClient(t *testing.T, shortcut bool, providerBlock string) *client {
	t.Helper()
	pool := ssh.NewPool()
	t.Cleanup(pool.Close)
	s := newServer("test", pool)
	c := &client{t: t, server: s.framework, provider: s.provider}
	if shortcut {
		c.server = s
	}
	schemas := answer(s.GetProviderSchema(t.Context(), &tfprotov6.GetProviderSchemaRequest{}))
	c.note("schema", schemas.Diagnostics)
	config := answer(dynamic(encode(schemas.Provider.ValueType(), checktest.Parse(t, args.Describe(readSettings), providerBlock))))
	c.note("provider", answer(s.ValidateProviderConfig(t.Context(), &tfprotov6.ValidateProviderConfigRequest{Config: config})).Diagnostics)
	c.note("configure", answer(s.ConfigureProvider(t.Context(), &tfprotov6.ConfigureProviderRequest{Config: config})).Diagnostics)
	return c
}

func answer[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (c *client) note(call string, diagnostics []*tfprotov6.Diagnostic) {
	for _, d := range diagnostics {
		first, _, _ := strings.Cut(strings.TrimSpace(d.Detail), "\n")
		c.log = append(c.log, fmt.Sprintf("%s: %s at %v: %s: %s", call, d.Severity, d.Attribute, d.Summary, first))
	}
}

// noteValue leaves out what differs from run to run.
func (c *client) noteValue(call string, o *offer, value *tfprotov6.DynamicValue) {
	fields := decode(answer(value.Unmarshal(o.objectType()))).Fields
	text := fmt.Sprintf("%s: id %v, passed %v, %d attributes", call, fields["id"].State, fields["passed"], len(fields))
	if hosts := fields["output"].Items; len(hosts) > 0 {
		text += ", body " + hosts[0].Fields["body"].Text
	}
	c.log = append(c.log, text)
}

func (c *client) config(o *offer, source string) *tfprotov6.DynamicValue {
	value := encode(o.objectType(), checktest.Parse(c.t, o.fields(), source))
	if o.form != engine.AsAction { // Terraform sends empty lists of blocks.
		value = storable(o.fields(), value)
	}
	return answer(dynamic(value))
}

// instance is a resource in state.
type instance struct {
	state   *tfprotov6.DynamicValue
	private []byte
}

func (c *client) null() *tfprotov6.DynamicValue {
	return answer(dynamic(tftypes.NewValue(c.provider.resources[httpType].objectType(), nil)))
}

func (c *client) plan(source string, prior instance) *tfprotov6.PlanResourceChangeResponse {
	ctx, r := c.t.Context(), c.provider.resources[httpType]
	config := c.config(r.offer, source)
	c.note("validate", answer(c.server.ValidateResourceConfig(ctx, &tfprotov6.ValidateResourceConfigRequest{
		TypeName: httpType, Config: config, ClientCapabilities: &tfprotov6.ValidateResourceConfigClientCapabilities{WriteOnlyAttributesAllowed: true},
	})).Diagnostics)
	if prior.state == nil {
		prior.state = c.null()
	} else {
		read := answer(c.server.ReadResource(ctx, &tfprotov6.ReadResourceRequest{TypeName: httpType, CurrentState: prior.state, Private: prior.private}))
		c.note("read", read.Diagnostics)
		prior = instance{read.NewState, read.Private}
	}
	planned := answer(c.server.PlanResourceChange(ctx, &tfprotov6.PlanResourceChangeRequest{
		TypeName: httpType, Config: config, ProposedNewState: config, PriorState: prior.state, PriorPrivate: prior.private,
	}))
	c.note("plan", planned.Diagnostics)
	c.noteValue(fmt.Sprint("plan replaces ", planned.RequiresReplace), r.offer, planned.PlannedState)
	return planned
}

// apply creates, or updates if there is a prior instance.
func (c *client) apply(source string, prior instance) instance {
	r, planned := c.provider.resources[httpType], c.plan(source, prior)
	if prior.state == nil {
		prior.state = c.null()
	}
	applied := answer(c.server.ApplyResourceChange(c.t.Context(), &tfprotov6.ApplyResourceChangeRequest{
		TypeName: httpType, Config: c.config(r.offer, source), PriorState: prior.state,
		PlannedState: planned.PlannedState, PlannedPrivate: planned.PlannedPrivate,
	}))
	c.note("apply", applied.Diagnostics)
	c.noteValue(fmt.Sprint("apply with keys ", readPrivate(applied.Private).FirstKeys), r.offer, applied.NewState)
	return instance{applied.NewState, applied.Private}
}

func (c *client) destroy(prior instance) {
	c.note("destroy", answer(c.server.ApplyResourceChange(c.t.Context(), &tfprotov6.ApplyResourceChangeRequest{
		TypeName: httpType, Config: c.null(), PriorState: prior.state, PlannedState: c.null(), PlannedPrivate: prior.private,
	})).Diagnostics)
}

// bothWays runs a script through the shortcut and through the framework alone. The answers must
// be the same, and hold the wanted texts in order.
func bothWays(t *testing.T, providerBlock string, script func(*client), want ...string) {
	t.Helper()
	short, long := newClient(t, true, providerBlock), newClient(t, false, providerBlock)
	script(short)
	script(long)
	answers := strings.Join(short.log, "\n")
	if !slices.Equal(short.log, long.log) {
		t.Fatalf("the shortcut answers:\n%s\n\nThe framework answers:\n%s", answers, strings.Join(long.log, "\n"))
	}
	rest := answers
	for _, text := range want {
		var found bool
		if _, rest, found = strings.Cut(rest, text); !found {
			t.Fatalf("want %q, in its place, in:\n%s", text, answers)
		}
	}
}

func serve(t *testing.T) (config string, status *atomic.Int32) {
	t.Helper()
	status = new(atomic.Int32)
	server := checktest.ServeHTTP(t, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(int(status.Load()))
		_, _ = fmt.Fprint(w, "hello")
	})
	return fmt.Sprintf("url = %q\nlabel = \"web\"\nmax_attempts = 1\n", server.URL), status
}

func TestAResourcesLife(t *testing.T) {
	t.Parallel()
	config, status := serve(t)
	dir := t.TempDir()
	drifts := config + "recheck = \"on_drift\"\nstore_output = true\n"
	bothWays(t, checktest.Setting("report_dir", dir), func(c *client) {
		status.Store(http.StatusOK)
		c.plan(config, instance{})
		c.plan(drifts+`timeout = "soon"`, instance{})
		created := c.apply(drifts, instance{})
		c.plan(drifts, created)
		c.plan(drifts+`method = "HEAD"`, created)
		status.Store(http.StatusBadGateway)
		c.plan(drifts, created)
		c.plan(drifts, c.apply(drifts+`on_failure = "warn"`, instance{}))
		created.private = lastRun{FirstKeys: map[string]string{"bastion:22": "key"}}.private()
		c.destroy(c.apply(drifts, created))
	},
		"does not say when it runs again", `validate: ERROR at AttributeName("timeout")`,
		"apply with keys map[]: id 2, passed {2 true", "body hello", "plan replaces []: id 2", `plan replaces [AttributeName("method")]: id 1`,
		"web no longer passes", `plan replaces [AttributeName("id")]`, "apply: WARNING", `AttributeName("on_failure")`,
		"plan replaces []: id 1", "apply: ERROR", "apply with keys map[bastion:22:key]: id 2, passed {2 false")
	if metrics, _ := filepath.Glob(dir + "/*.prom"); len(metrics) != 2 {
		t.Errorf("want the metrics of the two checks that were not destroyed, got %q", metrics)
	}
}

func TestDataSourcesAndEphemeralResources(t *testing.T) {
	t.Parallel()
	config, status := serve(t)
	bothWays(t, "", func(c *client) {
		ctx, d, e := t.Context(), c.provider.dataSources[httpType], c.provider.ephemerals[httpType]
		for _, code := range []int32{http.StatusOK, http.StatusNotFound} {
			status.Store(code)
			value := c.config(d.offer, config)
			c.note("validate", answer(c.server.ValidateDataResourceConfig(ctx,
				&tfprotov6.ValidateDataResourceConfigRequest{TypeName: httpType, Config: value})).Diagnostics)
			read := answer(c.server.ReadDataSource(ctx, &tfprotov6.ReadDataSourceRequest{TypeName: httpType, Config: value}))
			c.note("read", read.Diagnostics)
			c.noteValue("read", d.offer, read.State)
			for _, when := range []string{"when = false", "when = true"} {
				value = c.config(e.offer, config+when)
				request := &tfprotov6.ValidateEphemeralResourceConfigRequest{TypeName: httpType, Config: value}
				c.note("validate", answer(c.server.ValidateEphemeralResourceConfig(ctx, request)).Diagnostics)
				opened := answer(c.server.OpenEphemeralResource(ctx, &tfprotov6.OpenEphemeralResourceRequest{TypeName: httpType, Config: value}))
				c.note(when, opened.Diagnostics)
				c.noteValue(when, e.offer, opened.Result)
			}
		}
	}, "read: id 2, passed {2 true", "when = false: id 0, passed {2 false", "when = true: id 2, passed {2 true",
		"read: id 2, passed {2 false", "when = false: id 0", "when = true: ERROR", "web did not pass")
}

func TestStateOfEachVersionIsUpgraded(t *testing.T) {
	t.Parallel()
	var released struct {
		Resources []struct {
			Type      string
			Instances [1]struct{ Attributes json.RawMessage }
		}
	}
	if err := json.Unmarshal(answer(os.ReadFile("../testing/acceptance/testdata/state/0.1/terraform.tfstate")), &released); err != nil {
		t.Fatal(err)
	}
	bothWays(t, "", func(c *client) {
		for _, resource := range released.Resources {
			for version := range int64(stateVersion + 2) {
				upgraded := answer(c.server.UpgradeResourceState(t.Context(), &tfprotov6.UpgradeResourceStateRequest{
					TypeName: resource.Type, Version: version, RawState: &tfprotov6.RawState{JSON: resource.Instances[0].Attributes},
				}))
				if c.note("upgrade", upgraded.Diagnostics); upgraded.UpgradedState != nil {
					c.noteValue(fmt.Sprint(resource.Type, " from ", version), c.provider.resources[resource.Type].offer, upgraded.UpgradedState)
				}
			}
		}
	}, "validate_http from 0", `body {"status":"ok","load":0.5}`, "validate_http from 1", "upgrade: ERROR")
}

func TestCallsThatTheShortcutLeavesToTheFramework(t *testing.T) {
	t.Parallel()
	bothWays(t, `recheck = unknown`, func(c *client) {
		const other = "validate_other"
		ctx, s := t.Context(), c.server
		c.note("1", answer(s.ValidateResourceConfig(ctx, &tfprotov6.ValidateResourceConfigRequest{TypeName: other})).Diagnostics)
		c.note("2", answer(s.UpgradeResourceState(ctx, &tfprotov6.UpgradeResourceStateRequest{TypeName: other})).Diagnostics)
		c.note("3", answer(s.ReadResource(ctx, &tfprotov6.ReadResourceRequest{TypeName: other})).Diagnostics)
		c.note("4", answer(s.PlanResourceChange(ctx, &tfprotov6.PlanResourceChangeRequest{TypeName: other})).Diagnostics)
		c.note("5", answer(s.ApplyResourceChange(ctx, &tfprotov6.ApplyResourceChangeRequest{TypeName: other})).Diagnostics)
		c.note("6", answer(s.ReadDataSource(ctx, &tfprotov6.ReadDataSourceRequest{TypeName: other})).Diagnostics)
		c.note("7", answer(s.OpenEphemeralResource(ctx, &tfprotov6.OpenEphemeralResourceRequest{TypeName: other})).Diagnostics)
		c.note("8", answer(s.ImportResourceState(ctx, &tfprotov6.ImportResourceStateRequest{TypeName: httpType})).Diagnostics)
	}, "recheck must be known at plan", "1: ERROR", "2: ERROR", "3: ERROR", "4: ERROR", "5: ERROR", "6: ERROR", "7: ERROR", "cannot be imported")
}

func TestAnActionSaysHowItEnded(t *testing.T) {
	t.Parallel()
	config, status := serve(t)
	bothWays(t, "", func(c *client) {
		ctx, value := t.Context(), c.config(newOffer(c.provider, c.provider.resources[httpType].kind, engine.AsAction), config)
		c.note("validate", answer(c.server.ValidateActionConfig(ctx,
			&tfprotov6.ValidateActionConfigRequest{ActionType: httpType, Config: value})).Diagnostics)
		c.note("plan", answer(c.server.PlanAction(ctx, &tfprotov6.PlanActionRequest{ActionType: httpType, Config: value})).Diagnostics)
		for _, code := range []int32{http.StatusOK, http.StatusNotFound} {
			status.Store(code)
			for event := range answer(c.server.InvokeAction(ctx, &tfprotov6.InvokeActionRequest{ActionType: httpType, Config: value})).Events {
				switch event := event.Type.(type) {
				case tfprotov6.ProgressInvokeActionEventType:
					c.log = append(c.log, event.Message)
				case tfprotov6.CompletedInvokeActionEventType:
					c.note("invoke", event.Diagnostics)
				}
			}
		}
	}, "web passed", "invoke: ERROR", "web did not pass")
}

func TestPrivateStateOfEachVersionIsRead(t *testing.T) {
	t.Parallel()
	want := lastRun{FirstKeys: map[string]string{"a:22": "key"}, Inputs: "b567c200"}
	for _, private := range [][]byte{[]byte(`{"first_keys":{"a:22":"key"},"inputs":"b567c200"}`), want.private()} {
		if got := readPrivate(private); fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("%s is read as %+v", private, got)
		}
	}
}
