package provider

import "encoding/json"

// memo is what a run leaves in the resource's private state. It is part of the
// state format: add to it, but never rename or reuse a key.
type memo struct {
	FirstKeys map[string]string `json:"first_keys,omitempty"` // Host keys trusted on first use.
	Inputs    string            `json:"inputs,omitempty"`     // See engine.Check.Inputs.
	ReportDir string            `json:"report_dir,omitempty"`
}

func (m memo) encode() []byte {
	encoded, _ := json.Marshal(m) // It holds only strings.
	return encoded
}

// recall returns an empty memo if there is none.
func recall(private []byte) memo {
	var m memo
	_ = json.Unmarshal(private, &m)
	return m
}
