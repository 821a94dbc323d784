package proof

import (
	"encoding/json"
	"strings"
)

// prose is a tool's argument in a model's own words. A list or a number says
// the same as a sentence would, so it is taken as text and costs no turn.
type prose string

// JSONSchema implements [bind.Schemer].
func (*prose) JSONSchema() json.RawMessage { return json.RawMessage(`{"type":"string"}`) }

// UnmarshalJSON implements [json.Unmarshaler].
func (p *prose) UnmarshalJSON(data []byte) error {
	var items []string
	switch {
	case json.Unmarshal(data, (*string)(p)) == nil, string(data) == "false":
	case json.Unmarshal(data, &items) == nil:
		*p = prose(strings.Join(items, "; "))
	default:
		*p = prose(data)
	}
	return nil
}
