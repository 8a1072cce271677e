package dbclient

import (
	"bytes"
	"encoding/json"
	"regexp"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/match"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// Rows is a result, written as a JSON array of objects while it arrives.
type Rows struct {
	Count   int
	columns []json.RawMessage
	text    bytes.Buffer
}

// JSON returns the rows, with their columns in order.
func (r *Rows) JSON() string { return "[" + r.text.String() + "]" }

var errSameName = verdict.GiveUp("two columns have the same name, so one would hide the other", "Name each column with AS.")

func (r *Rows) setColumns(names []string) error {
	seen := map[string]bool{}
	for _, name := range names {
		key := jsonString(name)
		if seen[string(key)] {
			return errSameName
		}
		seen[string(key)] = true
		r.columns = append(r.columns, key)
	}
	return nil
}

// add appends a row that has a value for each column.
func (r *Rows) add(values []json.RawMessage) error {
	if len(values) != len(r.columns) {
		return ErrProtocol
	}
	if r.Count++; r.Count > 1 {
		r.text.WriteByte(',')
	}
	r.text.WriteByte('{')
	for i, value := range values {
		if i > 0 {
			r.text.WriteByte(',')
		}
		r.text.Write(r.columns[i])
		r.text.WriteByte(':')
		r.text.Write(value)
	}
	r.text.WriteByte('}')
	if r.text.Len() > match.MaxText {
		return match.ErrTooLong
	}
	return nil
}

var jsonNull = json.RawMessage("null")

func jsonString(text string) json.RawMessage { return json.RawMessage(match.Encode(text)) }

var paddedNumber = regexp.MustCompile(`^0+(\d.*)$`)

// jsonLiteral returns a number or a JSON document with all its digits. What JSON
// has no way to write, such as NaN, becomes a string.
func jsonLiteral(text string) json.RawMessage {
	var out bytes.Buffer
	if json.Compact(&out, []byte(paddedNumber.ReplaceAllString(text, "$1"))) != nil {
		return jsonString(text)
	}
	return out.Bytes()
}
