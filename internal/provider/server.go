package provider

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/ssh"
)

// framework is the plugin framework's server.
type framework = tfprotov6.ProviderServerWithActions //nolint:staticcheck // Nothing has replaced it yet.

// server is the framework's, with a shortcut for the calls that Terraform makes for each
// check. In those the framework walks the schema from its root for every argument of every
// block, many times over, in search of validators, defaults and plan modifiers. We have none,
// and the search would take longer than the checks. Both give the same answers, but that
// only the shortcut reads the private state of version 0.
type server struct {
	framework
	provider *validateProvider
}

// NewServer returns the provider, whose checks connect through pool.
func NewServer(version string, pool *ssh.Pool) tfprotov6.ProviderServer {
	return newServer(version, pool)
}

func newServer(version string, pool *ssh.Pool) server {
	p := newProvider(version, pool)
	whole, _ := providerserver.NewProtocol6(p)().(framework)
	return server{whole, p}
}

func dynamic(value tftypes.Value) (*tfprotov6.DynamicValue, error) {
	encoded, err := tfprotov6.NewDynamicValue(value.Type(), value)
	return &encoded, err
}

func (s server) ValidateResourceConfig(
	ctx context.Context, req *tfprotov6.ValidateResourceConfigRequest,
) (*tfprotov6.ValidateResourceConfigResponse, error) {
	check, known := s.provider.resources[req.TypeName]
	if !known {
		return s.framework.ValidateResourceConfig(ctx, req)
	}
	config, err := req.Config.Unmarshal(check.objectType())
	if err != nil {
		return nil, err
	}
	diags := check.validate(config)
	if req.ClientCapabilities == nil || !req.ClientCapabilities.WriteOnlyAttributesAllowed {
		diags.Append(secretErrors(check.fields(), decode(config), nil)...)
	}
	return &tfprotov6.ValidateResourceConfigResponse{Diagnostics: forProtocol(diags)}, nil
}

func (s server) UpgradeResourceState(
	ctx context.Context, req *tfprotov6.UpgradeResourceStateRequest,
) (*tfprotov6.UpgradeResourceStateResponse, error) {
	check, known := s.provider.resources[req.TypeName]
	if !known || req.Version > stateVersion {
		return s.framework.UpgradeResourceState(ctx, req)
	}
	state, err := check.upgrade(req.Version, req.RawState)
	if err != nil {
		return nil, err
	}
	upgraded, err := dynamic(state)
	return &tfprotov6.UpgradeResourceStateResponse{UpgradedState: upgraded}, err
}

func (s server) ReadResource(
	ctx context.Context, req *tfprotov6.ReadResourceRequest,
) (*tfprotov6.ReadResourceResponse, error) {
	check, known := s.provider.resources[req.TypeName]
	if !known {
		return s.framework.ReadResource(ctx, req)
	}
	state, err := req.CurrentState.Unmarshal(check.objectType())
	if err != nil {
		return nil, err
	}
	check.refresh(state)
	return &tfprotov6.ReadResourceResponse{NewState: req.CurrentState, Private: readPrivate(req.Private).private()}, nil
}

func (s server) PlanResourceChange(
	ctx context.Context, req *tfprotov6.PlanResourceChangeRequest,
) (*tfprotov6.PlanResourceChangeResponse, error) {
	check, known := s.provider.resources[req.TypeName]
	if !known {
		return s.framework.PlanResourceChange(ctx, req)
	}
	resp := &tfprotov6.PlanResourceChangeResponse{PlannedState: req.ProposedNewState, PlannedPrivate: req.PriorPrivate}
	if destroying, err := req.ProposedNewState.IsNull(); destroying || err != nil {
		return resp, err
	}
	config, configErr := req.Config.Unmarshal(check.objectType())
	prior, err := req.PriorState.Unmarshal(check.objectType())
	if err = errors.Join(configErr, err); err != nil {
		return nil, err
	}
	change, diags := check.plan(ctx, config, prior, readPrivate(req.PriorPrivate))
	for _, name := range change.replace {
		resp.RequiresReplace = append(resp.RequiresReplace, tftypes.NewAttributePath().WithAttributeName(name))
	}
	resp.Diagnostics = forProtocol(diags)
	resp.PlannedState, err = dynamic(change.planned)
	return resp, err
}

func (s server) ApplyResourceChange(
	ctx context.Context, req *tfprotov6.ApplyResourceChangeRequest,
) (*tfprotov6.ApplyResourceChangeResponse, error) {
	check, known := s.provider.resources[req.TypeName]
	if !known {
		return s.framework.ApplyResourceChange(ctx, req)
	}
	config, configErr := req.Config.Unmarshal(check.objectType())
	prior, priorErr := req.PriorState.Unmarshal(check.objectType())
	planned, err := req.PlannedState.Unmarshal(check.objectType())
	if err = errors.Join(configErr, priorErr, err); err != nil {
		return nil, err
	}
	last := readPrivate(req.PlannedPrivate)
	if planned.IsNull() {
		return &tfprotov6.ApplyResourceChangeResponse{NewState: req.PlannedState, Diagnostics: forProtocol(check.destroy(prior, last))}, nil
	}
	state, next, diags := check.apply(ctx, config, planned, prior, last)
	applied, err := dynamic(state)
	return &tfprotov6.ApplyResourceChangeResponse{NewState: applied, Private: next.private(), Diagnostics: forProtocol(diags)}, err
}

func (s server) ValidateDataResourceConfig(
	ctx context.Context, req *tfprotov6.ValidateDataResourceConfigRequest,
) (*tfprotov6.ValidateDataResourceConfigResponse, error) {
	check, known := s.provider.dataSources[req.TypeName]
	if !known {
		return s.framework.ValidateDataResourceConfig(ctx, req)
	}
	config, err := req.Config.Unmarshal(check.objectType())
	if err != nil {
		return nil, err
	}
	return &tfprotov6.ValidateDataResourceConfigResponse{Diagnostics: forProtocol(check.validate(config))}, nil
}

func (s server) ValidateEphemeralResourceConfig(
	ctx context.Context, req *tfprotov6.ValidateEphemeralResourceConfigRequest,
) (*tfprotov6.ValidateEphemeralResourceConfigResponse, error) {
	check, known := s.provider.ephemerals[req.TypeName]
	if !known {
		return s.framework.ValidateEphemeralResourceConfig(ctx, req)
	}
	config, err := req.Config.Unmarshal(check.objectType())
	if err != nil {
		return nil, err
	}
	return &tfprotov6.ValidateEphemeralResourceConfigResponse{Diagnostics: forProtocol(check.validate(config))}, nil
}

func (s server) ReadDataSource(
	ctx context.Context, req *tfprotov6.ReadDataSourceRequest,
) (*tfprotov6.ReadDataSourceResponse, error) {
	check, known := s.provider.dataSources[req.TypeName]
	if !known {
		return s.framework.ReadDataSource(ctx, req)
	}
	config, err := req.Config.Unmarshal(check.objectType())
	if err != nil {
		return nil, err
	}
	results, diags := check.results(ctx, config)
	encoded, err := dynamic(results)
	return &tfprotov6.ReadDataSourceResponse{State: encoded, Diagnostics: forProtocol(diags)}, err
}

func (s server) OpenEphemeralResource(
	ctx context.Context, req *tfprotov6.OpenEphemeralResourceRequest,
) (*tfprotov6.OpenEphemeralResourceResponse, error) {
	check, known := s.provider.ephemerals[req.TypeName]
	if !known {
		return s.framework.OpenEphemeralResource(ctx, req)
	}
	config, err := req.Config.Unmarshal(check.objectType())
	if err != nil {
		return nil, err
	}
	results, diags := check.results(ctx, config)
	encoded, err := dynamic(results)
	return &tfprotov6.OpenEphemeralResourceResponse{Result: encoded, Diagnostics: forProtocol(diags)}, err
}
