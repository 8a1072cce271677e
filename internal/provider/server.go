package provider

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh"
)

// server is the framework's, but for the calls that Terraform makes for each
// check's resource or data source. In those the framework walks the schema from
// its root for every argument of every block, set or not, many times over, in
// search of validators, defaults and plan modifiers. We have none, and the search
// would take longer than the checks.
type server struct {
	tfprotov6.ProviderServerWithActions
	resources   map[string]checkResource
	dataSources map[string]checkDataSource
}

// NewServer returns the provider, whose checks connect through pool.
func NewServer(version string, pool *ssh.Pool) tfprotov6.ProviderServer {
	p := &validateProvider{version: version, pool: pool, resources: map[string]checkResource{}, dataSources: map[string]checkDataSource{}}
	for _, kind := range checks.Kinds {
		p.resources[kind.TypeName()] = newCheckResource(newForm(p, kind, engine.AsResource))
		p.dataSources[kind.TypeName()] = newCheckDataSource(newForm(p, kind, engine.AsDataSource))
	}
	framework, _ := providerserver.NewProtocol6(p)().(tfprotov6.ProviderServerWithActions) //nolint:staticcheck // Nothing has replaced it yet.
	return server{framework, p.resources, p.dataSources}
}

func (s server) ValidateResourceConfig(_ context.Context, req *tfprotov6.ValidateResourceConfigRequest) (*tfprotov6.ValidateResourceConfigResponse, error) {
	r := s.resources[req.TypeName]
	config, err := req.Config.Unmarshal(r.objectType())
	if err != nil {
		return nil, err
	}
	diags := r.validate(config)
	if req.ClientCapabilities == nil || !req.ClientCapabilities.WriteOnlyAttributesAllowed {
		diags.Append(secretErrors(r.fields(), decode(config), nil)...)
	}
	return &tfprotov6.ValidateResourceConfigResponse{Diagnostics: forProtocol(diags)}, nil
}

func (s server) ReadResource(_ context.Context, req *tfprotov6.ReadResourceRequest) (*tfprotov6.ReadResourceResponse, error) {
	r := s.resources[req.TypeName]
	state, err := req.CurrentState.Unmarshal(r.objectType())
	if err != nil {
		return nil, err
	}
	r.refresh(idOf(state))
	return &tfprotov6.ReadResourceResponse{NewState: req.CurrentState, Private: req.Private}, nil
}

func (s server) PlanResourceChange(ctx context.Context, req *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	resp := &tfprotov6.PlanResourceChangeResponse{PlannedState: req.ProposedNewState, PlannedPrivate: req.PriorPrivate}
	if destroying, err := req.ProposedNewState.IsNull(); destroying || err != nil {
		return resp, err
	}
	r := s.resources[req.TypeName]
	config, configErr := req.Config.Unmarshal(r.objectType())
	state, stateErr := req.PriorState.Unmarshal(r.objectType())
	if err := errors.Join(configErr, stateErr); err != nil {
		return nil, err
	}
	replace, diags := r.plan(ctx, decode(config), decode(state), recall(req.PriorPrivate))
	resp.RequiresReplace, resp.Diagnostics = replace, forProtocol(diags)
	if !state.IsNull() && len(replace) == 0 {
		resp.PlannedState = req.PriorState
		return resp, nil
	}
	planned, err := r.stored(config, unknownResults(r.kind))
	resp.PlannedState = planned
	return resp, err
}

func (s server) ApplyResourceChange(ctx context.Context, req *tfprotov6.ApplyResourceChangeRequest) (*tfprotov6.ApplyResourceChangeResponse, error) {
	r := s.resources[req.TypeName]
	config, configErr := req.Config.Unmarshal(r.objectType())
	state, stateErr := req.PriorState.Unmarshal(r.objectType())
	destroying, planErr := req.PlannedState.IsNull()
	switch err := errors.Join(configErr, stateErr, planErr); {
	case err != nil:
		return nil, err
	case destroying:
		return &tfprotov6.ApplyResourceChangeResponse{NewState: req.PlannedState, Diagnostics: forProtocol(r.destroy(idOf(state), recall(req.PlannedPrivate)))}, nil
	case !state.IsNull():
		return nil, errors.New("a check cannot be updated, and every change should replace it. This is a fault in the provider; -replace gets past it")
	}
	results, note, diags := r.create(ctx, decode(config))
	created, err := r.stored(config, results)
	return &tfprotov6.ApplyResourceChangeResponse{NewState: created, Private: note.encode(), Diagnostics: forProtocol(diags)}, err
}

func (s server) ValidateDataResourceConfig(ctx context.Context, req *tfprotov6.ValidateDataResourceConfigRequest) (*tfprotov6.ValidateDataResourceConfigResponse, error) {
	d, isCheck := s.dataSources[req.TypeName]
	if !isCheck {
		return s.ProviderServerWithActions.ValidateDataResourceConfig(ctx, req)
	}
	config, err := req.Config.Unmarshal(d.objectType())
	if err != nil {
		return nil, err
	}
	return &tfprotov6.ValidateDataResourceConfigResponse{Diagnostics: forProtocol(d.validate(config))}, nil
}

func (s server) ReadDataSource(ctx context.Context, req *tfprotov6.ReadDataSourceRequest) (*tfprotov6.ReadDataSourceResponse, error) {
	d, isCheck := s.dataSources[req.TypeName]
	if !isCheck {
		return s.ProviderServerWithActions.ReadDataSource(ctx, req)
	}
	config, err := req.Config.Unmarshal(d.objectType())
	if err != nil {
		return nil, err
	}
	results, diags := d.results(ctx, decode(config))
	state, err := d.stored(config, results)
	return &tfprotov6.ReadDataSourceResponse{State: state, Diagnostics: forProtocol(diags)}, err
}

// stored returns a configuration without its secrets, and with results.
func (f form) stored(config tftypes.Value, results map[string]args.Value) (*tfprotov6.DynamicValue, error) {
	encoded, err := tfprotov6.NewDynamicValue(config.Type(), withValues(blankSecrets(f.fields(), config), results))
	return &encoded, err
}

func idOf(state tftypes.Value) string { return scalarText(attributes(state)["id"]) }

func attributePath(name string) *tftypes.AttributePath {
	return tftypes.NewAttributePath().WithAttributeName(name)
}
