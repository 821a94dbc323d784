package openai

import (
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/provider/wire"
)

// Responses is the Responses protocol, used without state on the server:
// reasoning travels encrypted, and no item is referred to by its id.
type Responses struct {
	wire.ToolRun
	Model wire.Model
}

type item struct {
	Type      string     `json:"type"`
	Role      string     `json:"role,omitempty"`
	Phase     string     `json:"phase,omitempty"`
	Content   any        `json:"content,omitempty"`
	CallID    string     `json:"call_id,omitempty"`
	Name      string     `json:"name,omitempty"`
	Namespace string     `json:"namespace,omitempty"`
	Arguments string     `json:"arguments,omitempty"`
	Output    any        `json:"output,omitempty"`
	Summary   []itemPart `json:"summary,omitzero"`
	Encrypted string     `json:"encrypted_content,omitempty"`
}

type itemPart struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	ImageURL string `json:"image_url,omitempty"`
	Detail   string `json:"detail,omitempty"`
	Filename string `json:"filename,omitempty"`
	FileData string `json:"file_data,omitempty"`
}

// itemState is what a part has to take back to the model that made it.
type itemState struct {
	Encrypted string `json:"encrypted_content,omitempty"`
	Phase     string `json:"phase,omitempty"` // commentary, or the final answer
}

const (
	maxCallID   = 64
	leastOutput = 16
	namespace   = "reeve"
)

// Fields implements [wire.Protocol].
func (r Responses) Fields(s wire.Settings) map[string]any {
	fields := map[string]any{"model": r.Model.ID, "stream": true, "store": false, "max_output_tokens": max(s.MaxOutput, leastOutput)}
	if r.Model.Has(wire.CacheKey) && s.Session != "" {
		fields["prompt_cache_key"] = s.Session
	}
	reasoning := wire.Merge(s.Options.Object("reasoning"))
	s.Options.Rename(reasoning, "reasoningEffort", "effort", "reasoningSummary", "summary")
	if r.Model.Reasoning || Reasons(r.Model.ID) {
		fields["include"] = []string{"reasoning.encrypted_content"}
		if _, said := s.Options["reasoningSummary"]; !said && reasoning["summary"] == nil && strings.HasPrefix(r.Model.ID, "gpt-") {
			reasoning["summary"] = "auto"
		}
	}
	if len(reasoning) > 0 {
		fields["reasoning"] = reasoning
	}
	if verbosity := s.Options.String("textVerbosity"); verbosity != "" {
		fields["text"] = map[string]string{"verbosity": verbosity}
	}
	s.Options.Rename(fields, "store", "store", "include", "include", "serviceTier", "service_tier", "promptCacheKey", "prompt_cache_key",
		"promptCacheRetention", "prompt_cache_retention", "parallelToolCalls", "parallel_tool_calls", "user", "user", "metadata", "metadata")
	if !Reasons(r.Model.ID) {
		s.Sampling(fields, "top_p")
	}
	if s.Tools {
		fields["tool_choice"] = toolChoice(s)
	}
	return fields
}

// Preamble implements [wire.Protocol].
func (r Responses) Preamble(system string, tools []chat.ToolSpec) wire.Preamble {
	type tool struct {
		Type string `json:"type"`
		function
		Strict bool `json:"strict"` // the default would make every argument required
	}
	var out []byte
	if len(tools) > 0 {
		list := make([]tool, len(tools))
		for i, t := range tools {
			list[i] = tool{Type: "function", function: function{t.Name, t.Description, wire.Schema(t)}}
		}
		if r.Model.Has(wire.Namespace) {
			all := map[string]any{"type": "namespace", "name": namespace, "description": "The tools of this session.", "tools": list}
			out = wire.Member(out, "tools", []any{all})
		} else {
			out = wire.Member(out, "tools", list)
		}
	}
	if system != "" {
		out = wire.Member(out, "instructions", system)
	}
	return wire.Preamble{JSON: append(out, `"input":[`...)}
}

// Mark implements [wire.Protocol].
func (Responses) Mark() wire.Mark { return wire.Mark{} }

// Turn implements [wire.Protocol].
func (r Responses) Turn(messages []*chat.Message, _ chat.Role) []byte {
	var items []item
	for _, m := range messages {
		switch m.Role {
		case chat.Assistant:
			items = append(items, r.outputItems(m)...)
		case chat.Tool:
			result := item{Type: "function_call_output", CallID: wire.PlainID(m.Result.CallID, maxCallID), Output: m.Text()}
			if len(wire.Files(m)) > 0 {
				result.Output = inputParts(m)
			}
			items = append(items, result)
		default:
			items = append(items, item{Type: "message", Role: "user", Content: inputParts(m)})
		}
	}
	return wire.Elements(items)
}

func inputParts(m *chat.Message) []itemPart {
	parts := make([]itemPart, len(m.Parts))
	for i, p := range m.Parts {
		switch {
		case p.File == nil:
			parts[i] = itemPart{Type: "input_text", Text: p.Text}
		case p.File.MIME == chat.PDF:
			parts[i] = itemPart{Type: "input_file", Filename: fileName(p.File), FileData: p.File.URL()}
		default:
			parts[i] = itemPart{Type: "input_image", ImageURL: p.File.URL(), Detail: "auto"}
		}
	}
	return parts
}

func (r Responses) outputItems(m *chat.Message) (items []item) {
	for _, p := range m.Parts {
		switch state := wire.Opaque[itemState](p); {
		case p.Call != nil:
			call := item{Type: "function_call", CallID: wire.PlainID(p.Call.ID, maxCallID), Name: wire.ToolName(p.Call.Tool), Arguments: string(chat.Object(p.Call.Args))}
			if r.Model.Has(wire.Namespace) {
				call.Namespace = namespace
			}
			items = append(items, call)
		case p.Type == chat.TextPart:
			items = append(items, item{Type: "message", Role: "assistant", Phase: state.Phase, Content: p.Text})
		case state.Encrypted != "":
			summary := []itemPart{}
			if p.Text != "" {
				summary = append(summary, itemPart{Type: "summary_text", Text: p.Text})
			}
			items = append(items, item{Type: "reasoning", Summary: summary, Encrypted: state.Encrypted})
		}
	}
	for len(items) > 0 && items[len(items)-1].Type == "reasoning" { // it must lead to something
		items = items[:len(items)-1]
	}
	return items
}
