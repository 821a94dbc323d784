package provider_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/provider/anthropic"
	"github.com/reeve/reeve/internal/provider/bedrock"
	"github.com/reeve/reeve/internal/provider/gemini"
	"github.com/reeve/reeve/internal/provider/openai"
	"github.com/reeve/reeve/internal/provider/wire"
)

type unwatched struct{}

func (unwatched) Alive()                      {}
func (unwatched) Delta(chat.PartType, string) {}

func translators() []wire.Protocol {
	return []wire.Protocol{openai.Chat{}, openai.Responses{}, anthropic.Messages{}, gemini.Generate{}, bedrock.Converse{}}
}

// Whatever a server sends can be stored, and sent back on any protocol.
func FuzzReply(f *testing.F) {
	for _, p := range protocols() {
		f.Add(p.sample)
	}
	f.Fuzz(func(t *testing.T, body string) {
		for _, from := range translators() {
			reply := &wire.Reply{Watcher: unwatched{}}
			_ = from.Read(strings.NewReader(body), reply)
			m := &chat.Message{Role: chat.Assistant, Parts: reply.Parts()}
			must(json.Marshal(m))
			for _, to := range translators() {
				if turn := to.Turn([]*chat.Message{m}, chat.User); !json.Valid([]byte("[" + string(turn) + "]")) {
					t.Errorf("%T wrote %s", to, turn)
				}
			}
		}
	})
}

func FuzzSchema(f *testing.F) {
	f.Add(`{"anyOf":[{"properties":{"a":{"allOf":[{"$ref":"#"},{"$ref":"#/anyOf"}],"type":["array",{}],"items":[{"enum":[[1],null]}]}}}]}`)
	f.Add(`{"type":"object","properties":{"a":{"$ref":"#/d/x"}},"required":[{}],"d":{"x":{"oneOf":[{"$ref":"#/d/x"},{"type":"null"}]}}}`)
	f.Fuzz(func(t *testing.T, schema string) {
		for _, p := range translators() {
			if out := p.Preamble("", []chat.ToolSpec{{Name: "t", Schema: []byte(schema)}}).JSON; !json.Valid([]byte("{" + string(out) + "]}")) {
				t.Errorf("%T wrote %s", p, out)
			}
		}
	})
}
