package provider

import (
	"context"
	"encoding/json"

	"github.com/hashicorp/terraform-plugin-framework/diag"
)

const memoKey = "run"

// memo is what a run leaves in the resource's private state. It is part of the
// state format: add to it, but never rename or reuse a key.
type memo struct {
	FirstKeys map[string]string `json:"first_keys,omitempty"` // Host keys trusted on first use.
	Inputs    string            `json:"inputs,omitempty"`     // See checks.Check.Inputs.
	ReportDir string            `json:"report_dir,omitempty"`
}

type privateState interface {
	GetKey(ctx context.Context, key string) ([]byte, diag.Diagnostics)
}

// recall returns an empty memo if there is none.
func recall(ctx context.Context, private privateState) memo {
	var m memo
	encoded, _ := private.GetKey(ctx, memoKey)
	_ = json.Unmarshal(encoded, &m)
	return m
}
