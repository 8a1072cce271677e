package provider

import "encoding/json"

// privateKey is where the framework's private state holds a lastRun.
const privateKey = "last_run"

// lastRun is what a run leaves in the resource's private state. It is part of the
// state format: add to it, but never rename or reuse a key.
type lastRun struct {
	FirstKeys map[string]string `json:"first_keys,omitempty"` // Host keys trusted on first use.
	Inputs    string            `json:"inputs,omitempty"`     // See engine.Inputs.
	ReportDir string            `json:"report_dir,omitempty"`
	Secrets   []string          `json:"secrets,omitempty"` // The names of the secret arguments that were set.
}

func (l lastRun) encode() []byte {
	encoded, _ := json.Marshal(l) // It holds only strings.
	return encoded
}

// decodeLastRun returns the zero value if there is none.
func decodeLastRun(encoded []byte) (last lastRun) {
	_ = json.Unmarshal(encoded, &last)
	return last
}

// private returns a whole private state, as the framework writes it.
func (l lastRun) private() []byte {
	encoded, _ := json.Marshal(map[string][]byte{privateKey: l.encode()})
	return encoded
}

// readPrivate reads a whole private state. That of state version 0 is a bare lastRun.
func readPrivate(private []byte) lastRun {
	var keys map[string][]byte
	if json.Unmarshal(private, &keys) == nil && keys[privateKey] != nil {
		return decodeLastRun(keys[privateKey])
	}
	return decodeLastRun(private)
}
