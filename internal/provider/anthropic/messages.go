// Package anthropic speaks Anthropic's Messages protocol.
package anthropic

import (
	"encoding/json"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/provider/wire"
)

// Messages is the Messages protocol.
type Messages struct {
	wire.ToolRun
	Model wire.Model
}

type message struct {
	Role    string  `json:"role"`
	Content []block `json:"content"`
}

type block struct {
	Type      string          `json:"type"`
	Text      string          `json:"text,omitempty"`
	Source    *source         `json:"source,omitempty"`
	Thinking  *string         `json:"thinking,omitempty"`
	Signature string          `json:"signature,omitempty"`
	Data      string          `json:"data,omitempty"`
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Input     json.RawMessage `json:"input,omitempty"`
	CallID    string          `json:"tool_use_id,omitempty"`
	Content   []block         `json:"content,omitempty"`
	Failed    bool            `json:"is_error,omitempty"`
	Cache     json.RawMessage `json:"cache_control,omitempty"`
}

type source struct {
	Type string `json:"type"`
	MIME string `json:"media_type"`
	Data []byte `json:"data"`
}

// thought is the state of a reasoning part.
type thought struct {
	Signature string `json:"signature,omitempty"`
	Redacted  string `json:"redacted,omitempty"`
}

const (
	ephemeral = `{"type":"ephemeral"}`
	maxID     = 64
)

// Fields implements [wire.Protocol].
func (a Messages) Fields(s wire.Settings) map[string]any {
	plan := a.Model.Claude.Plan(s)
	fields := map[string]any{"stream": true, "max_tokens": plan.MaxOutput}
	if a.Model.Has(wire.OnVertex) {
		fields["anthropic_version"] = "vertex-2023-10-16"
	} else {
		fields["model"] = a.Model.ID
	}
	s.Options.Rename(fields, "speed", "speed", "serviceTier", "service_tier", "inferenceGeo", "inference_geo")
	plan.Sampling(fields, "top_p")
	plan.Reasoning(fields)
	if s.Tools && s.NoCalls {
		fields["tool_choice"] = map[string]string{"type": "none"}
	}
	return fields
}

// Preamble implements [wire.Protocol]. Its one cache mark covers the tools too.
func (a Messages) Preamble(system string, tools []chat.ToolSpec) wire.Preamble {
	type tool struct {
		Name        string          `json:"name"`
		Description string          `json:"description,omitempty"`
		Schema      json.RawMessage `json:"input_schema"`
		Eager       bool            `json:"eager_input_streaming,omitempty"`
	}
	var out []byte
	if len(tools) > 0 {
		list := make([]tool, len(tools))
		for i, t := range tools {
			list[i] = tool{t.Name, t.Description, wire.Schema(t), a.Model.Has(wire.EagerTools)}
		}
		out = wire.Member(out, "tools", list)
	}
	if strings.TrimSpace(system) != "" {
		out = wire.Member(out, "system", []block{{Type: "text", Text: system, Cache: json.RawMessage(ephemeral)}})
	}
	return wire.Preamble{JSON: append(out, `"messages":[`...)}
}

// Mark implements [wire.Protocol].
func (Messages) Mark() wire.Mark {
	return wire.Mark{Text: `,"cache_control":` + ephemeral, FromEnd: len("}]}")}
}

// Turn implements [wire.Protocol].
func (Messages) Turn(messages []*chat.Message, _ chat.Role) []byte {
	out := message{Role: "user"}
	for _, m := range messages {
		content := blocksOf(m.Parts)
		switch m.Role {
		case chat.Tool:
			content = []block{{Type: "tool_result", CallID: wire.PlainID(m.Result.CallID, maxID), Content: content, Failed: m.Result.Failed}}
		case chat.Assistant:
			if out.Role = "assistant"; m.Text() == "" && len(m.Calls()) == 0 {
				return nil // thinking cannot stand alone
			}
		}
		out.Content = append(out.Content, content...)
	}
	if len(out.Content) == 0 {
		return nil
	}
	return wire.JSON(out)
}

func blocksOf(parts []chat.Part) (blocks []block) {
	for _, p := range parts {
		switch {
		case p.Call != nil:
			blocks = append(blocks, block{Type: "tool_use", ID: wire.PlainID(p.Call.ID, maxID), Name: wire.ToolName(p.Call.Tool), Input: chat.Object(p.Call.Args)})
		case p.File != nil && p.File.MIME == chat.PDF:
			blocks = append(blocks, block{Type: "document", Source: &source{"base64", p.File.MIME, p.File.Data}})
		case p.File != nil:
			blocks = append(blocks, block{Type: "image", Source: &source{"base64", p.File.MIME, p.File.Data}})
		case p.Type == chat.ReasoningPart:
			blocks = append(blocks, reasoning(p)...)
		case strings.TrimSpace(p.Text) != "":
			blocks = append(blocks, block{Type: "text", Text: p.Text})
		}
	}
	return blocks
}

// reasoning sends back only what came as a whole thinking block. Servers that
// imitate Anthropic's may sign nothing, and still want it.
func reasoning(p chat.Part) []block {
	switch state := wire.Opaque[thought](p); {
	case p.Opaque == nil:
		return nil
	case state.Redacted != "":
		return []block{{Type: "redacted_thinking", Data: state.Redacted}}
	default:
		return []block{{Type: "thinking", Thinking: &p.Text, Signature: state.Signature}}
	}
}
