package wire

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/sys/text"
)

// Marshal encodes v compactly, leaving <, > and & as they are.
func Marshal(v any) ([]byte, error) {
	var b bytes.Buffer
	err := text.JSONEncoder(&b, "").Encode(v)
	return bytes.TrimSuffix(b.Bytes(), []byte("\n")), err
}

// JSON is [Marshal] for a protocol's own types, whose raw members have been
// checked and which therefore always encode.
func JSON(v any) []byte {
	data, err := Marshal(v)
	if err != nil {
		panic(err)
	}
	return data
}

// Elements encodes a list without its brackets.
func Elements[T any](list []T) []byte {
	if len(list) == 0 {
		return nil
	}
	data := JSON(list)
	return data[1 : len(data)-1]
}

// Member appends `"name":value,` to an object being written.
func Member(object []byte, name string, value any) []byte {
	object = append(object, `"`+name+`":`...)
	return append(append(object, JSON(value)...), ',')
}

// Schema returns a tool's schema in a form that every provider takes: an object
// with a type and properties, and no alternatives at the top. The properties of
// any alternatives are offered side by side.
func Schema(tool chat.ToolSpec) json.RawMessage {
	members := membersOf(tool.Schema)
	choices := []string{"allOf", "anyOf", "oneOf"}
	hasChoices := slices.ContainsFunc(choices, func(name string) bool { return members[name] != nil })
	if string(members["type"]) == `"object"` && isObject(members["properties"]) && !hasChoices {
		return tool.Schema
	}
	properties := map[string]json.RawMessage{}
	for _, name := range choices {
		var list []json.RawMessage
		_ = json.Unmarshal(members[name], &list) // anything but a list offers nothing
		for _, choice := range list {
			maps.Copy(properties, membersOf(membersOf(choice)["properties"]))
		}
		delete(members, name)
	}
	maps.Copy(properties, membersOf(members["properties"]))
	members["type"], members["properties"] = json.RawMessage(`"object"`), JSON(properties)
	return JSON(members)
}

func membersOf(object []byte) (members map[string]json.RawMessage) {
	if json.Unmarshal(object, &members) != nil || members == nil {
		return map[string]json.RawMessage{}
	}
	return members
}

func isObject(data []byte) bool { return len(data) > 0 && data[0] == '{' && json.Valid(data) }

// Opaque decodes a part's state. State in any other shape reads as none.
func Opaque[T any](p chat.Part) T {
	var state, none T
	if len(p.Opaque) == 0 || json.Unmarshal(p.Opaque, &state) != nil {
		return none
	}
	return state
}

// PlainID returns id if it is at most limit letters, digits, "_" and "-", and
// otherwise such an id derived from it. Another provider may have made it.
func PlainID(id string, limit int) string {
	if id != "" && len(id) <= limit && !strings.ContainsFunc(id, text.Unplain) {
		return id
	}
	return "call_" + Digest(id, 24)
}

// ToolName returns a called tool's name as it may be sent back. A model can
// garble one, and a provider would then refuse every later request.
func ToolName(name string) string {
	name = strings.Join(strings.FieldsFunc(name, text.Unplain), "_")
	return cmp.Or(name[:min(len(name), 64)], "unnamed")
}

// Digest returns n hexadecimal digits that stand for s.
func Digest(s string, n int) string {
	sum := sha256.Sum256([]byte(s))
	return hex.EncodeToString(sum[:])[:n]
}

// Files returns a message's images and documents.
func Files(m *chat.Message) []*chat.File {
	var files []*chat.File
	for _, p := range m.Parts {
		if p.File != nil {
			files = append(files, p.File)
		}
	}
	return files
}
