package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
)

// ImportResourceState refuses, since a check in state is one that has run.
func (server) ImportResourceState(context.Context, *tfprotov6.ImportResourceStateRequest) (*tfprotov6.ImportResourceStateResponse, error) {
	return &tfprotov6.ImportResourceStateResponse{Diagnostics: []*tfprotov6.Diagnostic{{
		Severity: tfprotov6.DiagnosticSeverityError,
		Summary:  "A check cannot be imported",
		Detail:   "It exists only in state, as the record of a run. Leave the import out: the next apply runs the check.",
	}}}, nil
}

// MoveResourceState refuses likewise. Terraform does not call it for a rename.
func (server) MoveResourceState(_ context.Context, req *tfprotov6.MoveResourceStateRequest) (*tfprotov6.MoveResourceStateResponse, error) {
	return &tfprotov6.MoveResourceStateResponse{Diagnostics: []*tfprotov6.Diagnostic{{
		Severity: tfprotov6.DiagnosticSeverityError,
		Summary:  "Cannot move a " + req.SourceTypeName + " to a " + req.TargetTypeName,
		Detail:   "A check passes only by running. Remove the moved block: the next apply destroys the old resource and runs the check.",
	}}}, nil
}
