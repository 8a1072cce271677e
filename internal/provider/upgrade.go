package provider

import (
	"encoding/json"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// stateVersion is the version of every resource's schema. In version 0, the stored texts were in observed.
const stateVersion = 1

// upgrade reads a state of any version up to the present one.
func (r checkResource) upgrade(version int64, raw *tfprotov6.RawState) (state tftypes.Value, err error) {
	if version == 0 {
		moved, err := r.moveTextsToOutput(raw.JSON)
		if err != nil {
			return state, err
		}
		raw = &tfprotov6.RawState{JSON: moved}
	}
	options := tfprotov6.UnmarshalOpts{ValueFromJSONOpts: tftypes.ValueFromJSONOpts{IgnoreUndefinedAttributes: true}}
	if state, err = raw.UnmarshalWithOpts(r.objectType(), options); err != nil {
		return state, err
	}
	return storable(r.fields(), state), nil
}

// moveTextsToOutput makes output a copy of observed. Each then keeps only what its type declares.
func (r checkResource) moveTextsToOutput(state []byte) ([]byte, error) {
	var attributes map[string]json.RawMessage
	if err := json.Unmarshal(state, &attributes); err != nil {
		return nil, err
	}
	if string(attributes["store_output"]) == "true" {
		attributes[outputResult] = attributes[observedResult]
	}
	return json.Marshal(attributes)
}
