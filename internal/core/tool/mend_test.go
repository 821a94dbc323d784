package tool

import (
	"encoding/json"
	"testing"

	"github.com/reeve/reeve/api/chat"
)

// foreign is a tool that brings its own schema, as an MCP server's and a plugin's do.
func foreign(schema string) *Tool {
	return &Tool{Spec: func(*Scope) chat.ToolSpec { return chat.ToolSpec{Schema: json.RawMessage(schema)} }}
}

const orderSchema = `{"type":"object","$defs":{"order":{"type":"object","properties":{"count":{"type":"integer"},"next":{"$ref":"#/$defs/order"}}}},
	"properties":{"text":{"type":"string"},"id":{"type":"integer"},"on":{"type":"boolean"},"any":{},"loop":{"$ref":"#/properties/loop"},
	"order":{"anyOf":[{"$ref":"#/$defs/order"},{"type":"null"}]},"either":{"type":["string","number"]},
	"ids":{"type":"array","items":{"type":"integer"}},"flags":{"type":"object","additionalProperties":{"type":"boolean"}}}}`

func TestMendFollowsAnySchema(t *testing.T) {
	for args, want := range map[string]string{
		`{"order":"{\"count\":\"2\",\"next\":{\"count\":\"3\"}}"}`: `{"order":{"count":2,"next":{"count":3}}}`,
		`{"text":{"b": 1, "a": [true]}}`:                           `{"text":"{\"b\": 1, \"a\": [true]}"}`,
		`{"text":8080,"on":"True"}`:                                `{"text":"8080","on":true}`,
		`{"id":"12345678901234567890123","ids":"7"}`:               `{"id":12345678901234567890123,"ids":[7]}`,
		`{"ids":"[1, \"2\"]","flags":{"x":"false"}}`:               `{"ids":[1,2],"flags":{"x":false}}`,
		`{"text":null,"order":null,"any":null}`:                    `{"order":null,"any":null}`,
		`"{\"id\":\"1\"}"`:                                         `{"id":1}`,
	} {
		if got := foreign(orderSchema).Mend(nil, args); got != want {
			t.Errorf("%s became %s, want %s", args, got, want)
		}
	}
	for _, args := range []string{
		``, `{"id":`, `[1]`, `{ "text": "10", "either": "10", "any": "{}", "loop": "1", "other": "1" }`,
		`{"id":"ten","on":"yes","ids":"[1,"}`, `{"text":["ls","-l"]}`, `{"order":"7"}`,
	} {
		if got := foreign(orderSchema).Mend(nil, args); got != args {
			t.Errorf("%s became %s", args, got)
		}
	}
}

func FuzzMend(f *testing.F) {
	f.Add(orderSchema, `{"order":"{\"count\":\"2\"}","ids":"7","text":null}`)
	f.Add(`{"type":["array",{}],"items":{"$ref":"#"},"anyOf":[{"$ref":"#"}]}`, `"x"`)
	f.Fuzz(func(t *testing.T, schema, args string) {
		if got := foreign(schema).Mend(nil, args); got != args && !json.Valid([]byte(got)) {
			t.Errorf("%s became %s", args, got)
		}
	})
}
