package bind

import (
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
)

// Compact returns the schema in the small dialect that every model provider takes,
// without the members named in omit. A member is required unless it is [Shape.Optional].
// Those tagged schema:"-" are left out too, unless all is set.
//
// Properties come in the order declared, which is the order in which models tend to fill them.
func (s Shape) Compact(omit []string, all bool) []byte { return s.appendJSON(nil, omit, all) }

func (s Shape) appendJSON(b []byte, omit []string, all bool) []byte {
	if own, ok := reflect.New(s.base()).Interface().(Schemer); ok {
		return append(b, own.JSONSchema()...)
	}
	b = append(b, '{')
	kind := s.Type()
	if kind != "" {
		b = appendValue(appendKey(b, "type"), kind)
	}
	if s.has("desc") {
		b = appendValue(appendKey(b, "description"), s.tag.Get("desc"))
	}
	if s.has("enum") {
		b = appendValue(appendKey(b, "enum"), s.Enum())
	}
	switch {
	case s.IsStruct():
		b = s.appendMembers(b, omit, all)
	case kind == "array":
		b = s.Items().appendJSON(appendKey(b, "items"), nil, false)
	case kind == "object":
		b = s.Items().appendJSON(appendKey(b, "additionalProperties"), nil, false)
	}
	return append(b, '}')
}

func (s Shape) appendMembers(b []byte, omit []string, all bool) []byte {
	var required []string
	b = append(appendKey(b, "properties"), '{')
	for _, m := range s.Members() {
		if !all && m.has("schema") || slices.Contains(omit, m.Key) {
			continue
		}
		b = m.appendJSON(appendKey(b, m.Key), nil, false)
		if !m.Optional() {
			required = append(required, m.Key)
		}
	}
	b = append(b, '}')
	if required != nil {
		b = appendValue(appendKey(b, "required"), required)
	}
	return b
}

func appendKey(b []byte, key string) []byte {
	if b[len(b)-1] != '{' {
		b = append(b, ',')
	}
	return append(strconv.AppendQuote(b, key), ':')
}

func appendValue[T string | []string](b []byte, v T) []byte {
	encoded, _ := json.Marshal(v) // strings always encode
	return append(b, encoded...)
}
