package tool

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/sys/bind"
)

// maxMendDepth ends the walk of a schema that refers to itself.
const maxMendDepth = 32

// Mend returns a call's arguments with the slips put right whose meaning the
// tool's schema makes plain: "10" for 10, JSON as text where an object is wanted
// and the reverse, one item for a list, and null for an argument that was left out.
//
// It never refuses. What it cannot mend it leaves byte for byte, for Bind or the
// tool's server to judge, and so large numbers and the order of members are kept.
func (t *Tool) Mend(scope *Scope, args string) string {
	value := json.RawMessage(strings.TrimSpace(args))
	if !json.Valid(value) {
		return args
	}
	var encoded []byte
	if t.accepts != nil {
		encoded = t.accepts()
	} else {
		encoded = t.Spec(scope).Schema
	}
	var m mender
	if json.Unmarshal(encoded, &m.root) != nil {
		return args
	}
	if mended := m.mend(value, m.choices(m.root, 0), 0); !bytes.Equal(mended, value) && kindOf(mended) == "object" {
		return string(mended)
	}
	return args
}

// node is a JSON Schema, as decoded.
type node = map[string]any

type mender struct{ root node }

// choices returns the typed schemas of which a value must fit one. It returns
// nil if the schema lets a value of any type through, or cannot be followed.
func (m mender) choices(schema any, depth int) []node {
	n, _ := schema.(node)
	if n == nil || depth > maxMendDepth {
		return nil
	}
	if n["type"] != nil {
		return []node{n}
	}
	if ref, ok := n["$ref"].(string); ok {
		return m.choices(bind.Referenced(m.root, ref), depth+4)
	}
	if all, _ := n["allOf"].([]any); len(all) == 1 { // how generators attach a description to a reference
		return m.choices(all[0], depth+4)
	}
	anyOf, _ := n["anyOf"].([]any)
	oneOf, _ := n["oneOf"].([]any)
	var found []node
	for _, alternative := range slices.Concat(anyOf, oneOf) {
		more := m.choices(alternative, depth+8)
		if more == nil || len(found) > 64 {
			return nil
		}
		found = append(found, more...)
	}
	return found
}

// fitting returns the choices that take a value of this kind.
func fitting(choices []node, kind string) []node {
	return slices.DeleteFunc(slices.Clone(choices), func(n node) bool {
		types, several := n["type"].([]any)
		if !several {
			types = []any{n["type"]}
		}
		takes := func(t any) bool { return t == kind || t == "integer" && kind == "number" }
		return !slices.ContainsFunc(types, takes) && (kind != "null" || n["nullable"] != true)
	})
}

func kindOf(value json.RawMessage) string {
	switch value[0] {
	case '{':
		return "object"
	case '[':
		return "array"
	case '"':
		return "string"
	case 't', 'f':
		return "boolean"
	case 'n':
		return "null"
	}
	return "number"
}

// mend takes valid JSON with no space around it, and returns the same.
func (m mender) mend(value json.RawMessage, choices []node, depth int) json.RawMessage {
	if choices == nil || depth > maxMendDepth {
		return value
	}
	if len(fitting(choices, kindOf(value))) == 0 {
		value = convert(value, choices)
	}
	fit := fitting(choices, kindOf(value))
	switch {
	case len(fit) != 1: // with several, it is not plain which one was meant
	case kindOf(value) == "object":
		return m.mendInside(value, depth, func(name string) any {
			properties, _ := fit[0]["properties"].(node)
			if schema := properties[name]; schema != nil || fit[0]["patternProperties"] != nil {
				return schema
			}
			return fit[0]["additionalProperties"]
		})
	case kindOf(value) == "array" && fit[0]["prefixItems"] == nil:
		return m.mendInside(value, depth, func(string) any { return fit[0]["items"] })
	}
	return value
}

// convert returns a value of the wrong kind in a kind that is wanted, or else as it is.
func convert(value json.RawMessage, choices []node) json.RawMessage {
	wanted := func(kind string) bool { return len(fitting(choices, kind)) > 0 }
	kind := kindOf(value)
	if kind == "string" {
		var text string
		_ = json.Unmarshal(value, &text) // it is a valid string
		text = strings.TrimSpace(text)
		inner := json.RawMessage(cmp.Or(map[string]string{"True": "true", "False": "false"}[text], text))
		if json.Valid(inner) && wanted(kindOf(inner)) {
			return inner
		}
		if strings.HasPrefix(text, "[") || text == "" { // a list that is broken or empty, and not an item
			return value
		}
	}
	// A list of strings may be the lines of a file or the words of a command, and is not meant as its JSON.
	var words []string
	isWords := kind == "array" && json.Unmarshal(value, &words) == nil
	switch {
	case kind == "null":
	case wanted("string") && !isWords:
		text, _ := json.Marshal(string(value)) // strings always encode
		return text
	case wanted("array"):
		return slices.Concat([]byte("["), value, []byte("]"))
	}
	return value
}

// mendInside mends the members of an object or the items of a list.
func (m mender) mendInside(value json.RawMessage, depth int, schemaOf func(name string) any) json.RawMessage {
	isObject, changed := value[0] == '{', false
	decoder := json.NewDecoder(bytes.NewReader(value))
	_, _ = decoder.Token() // the value is valid, so reading it cannot fail
	var pieces [][]byte
	for decoder.More() {
		var name string
		var label []byte
		if isObject {
			token, _ := decoder.Token()
			name, _ = token.(string)
			label, _ = json.Marshal(name)
			label = append(label, ':')
		}
		var inner json.RawMessage
		if decoder.Decode(&inner) != nil {
			return value
		}
		choices := m.choices(schemaOf(name), 0)
		if isObject && kindOf(inner) == "null" && choices != nil && len(fitting(choices, "null")) == 0 {
			changed = true
			continue
		}
		mended := m.mend(inner, choices, depth+1)
		changed = changed || !bytes.Equal(mended, inner)
		pieces = append(pieces, append(label, mended...))
	}
	if !changed {
		return value
	}
	return slices.Concat(value[:1], bytes.Join(pieces, []byte(",")), value[len(value)-1:])
}
