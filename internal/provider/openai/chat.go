// Package openai speaks OpenAI's two protocols: Responses, and Chat Completions
// with the dialects of the many servers that imitate it.
package openai

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/provider/wire"
)

// Chat is the Chat Completions protocol.
type Chat struct{ Model wire.Model }

type chatMessage struct {
	Role             string          `json:"role"`
	CallID           string          `json:"tool_call_id,omitempty"`
	Calls            []chatCall      `json:"tool_calls,omitempty"`
	ReasoningContent *string         `json:"reasoning_content,omitempty"`
	Reasoning        *string         `json:"reasoning,omitempty"`
	ReasoningText    string          `json:"reasoning_text,omitempty"`
	ReasoningOpaque  string          `json:"reasoning_opaque,omitempty"`
	ThinkingBlocks   []thinkingBlock `json:"thinking_blocks,omitempty"`
	ReasoningDetails json.RawMessage `json:"reasoning_details,omitempty"`
	Content          any             `json:"content"` // last, for the cache mark
}

type chatCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	Extra json.RawMessage `json:"extra_content,omitempty"` // Gemini's signature
}

type chatPart struct {
	Type  string            `json:"type"`
	Text  string            `json:"text,omitempty"`
	Image map[string]string `json:"image_url,omitempty"`
	File  map[string]string `json:"file,omitempty"`
	// Thinking is Mistral's form of reasoning.
	Thinking []chatPart `json:"thinking,omitempty"`
}

// thinkingBlock is Claude's signed thinking, as LiteLLM passes it on.
type thinkingBlock struct {
	Type      string  `json:"type"`
	Thinking  *string `json:"thinking,omitempty"`
	Signature string  `json:"signature,omitempty"`
	Data      string  `json:"data,omitempty"`
}

type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters"`
}

// chatState is what a part has to take back to the server that made it.
type chatState struct {
	Details json.RawMessage `json:"reasoning_details,omitempty"`
	Extra   json.RawMessage `json:"extra_content,omitempty"`
	Opaque  string          `json:"reasoning_opaque,omitempty"`
	Blocks  []thinkingBlock `json:"thinking_blocks,omitempty"`
}

// Fields implements [wire.Protocol]. Options that it does not know go into the
// request as they are, since each server has some of its own.
func (c Chat) Fields(s wire.Settings) map[string]any {
	fields := map[string]any{}
	maps.Copy(fields, s.Options.Without("reasoningEffort", "reasoningSummary", "textVerbosity", "include", "effort",
		"thinkingConfig", "promptCacheKey", "serviceTier", "parallelToolCalls", "messages", "tools", "tool_choice"))
	s.Options.Rename(fields, "reasoningEffort", "reasoning_effort", "textVerbosity", "verbosity",
		"serviceTier", "service_tier", "parallelToolCalls", "parallel_tool_calls", "promptCacheKey", "prompt_cache_key")
	if c.Model.Claude.Version > 0 {
		s = c.think(fields, s)
	}
	if effort, ok := fields["reasoning_effort"]; ok && c.Model.Has(wire.ReasoningObject) {
		delete(fields, "reasoning_effort")
		fields["reasoning"] = wire.Merge(wire.Options{"effort": effort}, s.Options.Object("reasoning"))
	}
	s.Sampling(fields, "top_p")
	fields["model"], fields["stream"] = c.Model.ID, true
	if limit := c.limitField(); fields[limit] == nil && fields["max_completion_tokens"] == nil {
		fields[limit] = s.MaxOutput
	}
	if !c.Model.Has(wire.NoUsage) {
		fields["stream_options"] = json.RawMessage(`{"include_usage":true}`)
	}
	if c.Model.Has(wire.CacheKey) && s.Session != "" && fields["prompt_cache_key"] == nil {
		fields["prompt_cache_key"] = s.Session
	}
	if s.Tools {
		fields["tool_choice"] = toolChoice(s)
	} else {
		delete(fields, "parallel_tool_calls")
		delete(fields, "tool_stream")
	}
	return fields
}

func toolChoice(s wire.Settings) string {
	if s.NoCalls {
		return "none"
	}
	return cmp.Or(s.Options.String("tool_choice"), "auto")
}

// think asks a Claude behind a gateway to think, in that gateway's terms.
func (c Chat) think(fields map[string]any, s wire.Settings) wire.Settings {
	plan := c.Model.Claude.Plan(s)
	delete(fields, "thinking")
	chosen := fields["reasoning"] != nil || fields["reasoning_effort"] != nil // by the user, in the gateway's own terms
	effort := plan.Effort
	if effort != "" && c.Model.Has(wire.EffortAsVerbosity) {
		fields["verbosity"], effort = effort, ""
	}
	switch {
	case chosen:
	case !c.Model.Has(wire.ReasoningObject):
		if plan.Thinking != nil {
			fields["thinking"] = plan.Thinking
		}
		if effort != "" {
			fields["reasoning_effort"] = effort
		}
	case plan.Budget > 0:
		fields["reasoning"] = map[string]any{"max_tokens": plan.Budget}
	case effort != "":
		fields["reasoning"] = map[string]any{"effort": effort}
	case plan.Thinking != nil:
		fields["reasoning"] = map[string]any{"enabled": true}
	}
	return plan.Settings
}

func (c Chat) limitField() string {
	if Reasons(c.Model.ID) {
		return "max_completion_tokens"
	}
	return "max_tokens"
}

// Reasons reports whether id is one of OpenAI's own reasoning models, which
// refuse max_tokens and a temperature.
func Reasons(id string) bool {
	if version, ok := strings.CutPrefix(id, "gpt-"); ok {
		return version != "" && version[0] >= '5' && version[0] <= '9' && !strings.Contains(id, "-chat")
	}
	return len(id) > 1 && id[0] == 'o' && id[1] >= '1' && id[1] <= '9' || strings.HasPrefix(id, "codex-")
}

// Preamble implements [wire.Protocol].
func (c Chat) Preamble(system string, tools []chat.ToolSpec) wire.Preamble {
	type tool struct {
		Type     string   `json:"type"`
		Function function `json:"function"`
		Eager    bool     `json:"eager_input_streaming,omitempty"`
	}
	var out []byte
	if len(tools) > 0 {
		list := make([]tool, len(tools))
		for i, t := range tools {
			list[i] = tool{"function", function{t.Name, t.Description, wire.Schema(t)}, c.Model.Has(wire.EagerTools)}
		}
		out = wire.Member(out, "tools", list)
	}
	out = append(out, `"messages":[`...)
	if system != "" {
		out = append(out, wire.JSON(chatMessage{Role: "system", Content: c.text(system)})...)
		if mark := c.Mark(); mark.Text != "" {
			out = slices.Insert(out, len(out)-mark.FromEnd, []byte(mark.Text)...)
		}
	}
	return wire.Preamble{JSON: out, Open: system != ""}
}

// Mark implements [wire.Protocol]. A gateway hands the marks on to Claude.
func (c Chat) Mark() wire.Mark {
	switch {
	case c.marksContent():
		return wire.Mark{Text: `,"cache_control":{"type":"ephemeral"}`, FromEnd: len("}]}")}
	case c.Model.Has(wire.CacheMarks):
		return wire.Mark{Text: `,"copilot_cache_control":{"type":"ephemeral"}`, FromEnd: len("}")}
	}
	return wire.Mark{}
}

func (c Chat) marksContent() bool {
	return c.Model.Has(wire.CacheMarks) && !c.Model.Has(wire.CopilotMarks)
}

// text returns content as a string, which every server takes, unless it may need a mark.
func (c Chat) text(s string) any {
	if c.marksContent() {
		return []chatPart{{Type: "text", Text: s}}
	}
	return s
}

// Joins implements [wire.Protocol]. Where roles must alternate, neighbours of one role become one message.
func (c Chat) Joins(last, next chat.Role) bool {
	return last == next && (last == chat.Tool || c.Model.Has(wire.Alternate))
}

// Turn implements [wire.Protocol].
func (c Chat) Turn(messages []*chat.Message, after chat.Role) []byte {
	if messages[0].Role == chat.Tool {
		return wire.Elements(c.results(messages))
	}
	var parts []chat.Part
	for _, m := range messages {
		parts = append(parts, m.Parts...)
	}
	if messages[0].Role == chat.Assistant {
		return c.assistant(&chat.Message{Parts: parts})
	}
	return wire.Elements(c.user(nil, parts, after))
}

func (c Chat) user(list []chatMessage, parts []chat.Part, after chat.Role) []chatMessage {
	if after == chat.Tool && c.Model.Has(wire.Alternate) { // calls and results do not count as the model's turn
		list = append(list, chatMessage{Role: "assistant", Content: "Noted."})
	}
	m := &chat.Message{Parts: parts}
	if len(wire.Files(m)) == 0 {
		return append(list, chatMessage{Role: "user", Content: c.text(m.Text())})
	}
	var content []chatPart
	for _, p := range parts {
		switch {
		case p.File == nil:
			content = append(content, chatPart{Type: "text", Text: p.Text})
		case p.File.MIME == chat.PDF:
			content = append(content, chatPart{Type: "file", File: map[string]string{"filename": fileName(p.File), "file_data": p.File.URL()}})
		default:
			content = append(content, chatPart{Type: "image_url", Image: map[string]string{"url": p.File.URL()}})
		}
	}
	return append(list, chatMessage{Role: "user", Content: content})
}

func fileName(f *chat.File) string { return cmp.Or(f.Name, "document.pdf") }

// results sends attachments in a user message after the results, which hold only text.
func (c Chat) results(messages []*chat.Message) []chatMessage {
	var list []chatMessage
	var attached []chat.Part
	for _, m := range messages {
		id := c.callID(m.Result.CallID)
		list = append(list, chatMessage{Role: "tool", CallID: id, Content: c.text(cmp.Or(m.Text(), "(attached below)"))})
		for _, f := range wire.Files(m) {
			attached = append(attached, chat.Text("Attached to the result of call "+id+":"), chat.Part{Type: chat.FilePart, File: f})
		}
	}
	if len(attached) > 0 {
		list = c.user(list, attached, chat.Tool)
	}
	return list
}

func (c Chat) assistant(m *chat.Message) []byte {
	out, text, reasoning := chatMessage{Role: "assistant"}, m.Text(), ""
	for _, p := range m.Parts {
		state := wire.Opaque[chatState](p)
		switch {
		case p.Type == chat.ReasoningPart:
			reasoning += p.Text
			if state.Details != nil {
				out.ReasoningDetails = state.Details
			}
			out.ReasoningOpaque = cmp.Or(state.Opaque, out.ReasoningOpaque)
			out.ThinkingBlocks = append(out.ThinkingBlocks, state.Blocks...)
		case p.Call != nil:
			call := chatCall{ID: c.callID(p.Call.ID), Type: "function", Extra: state.Extra}
			call.Function.Name, call.Function.Arguments = wire.ToolName(p.Call.Tool), string(chat.Object(p.Call.Args))
			out.Calls = append(out.Calls, call)
		}
	}
	if text == "" && len(out.Calls) == 0 {
		return nil
	}
	if text != "" || c.Model.Claude.Version == 0 { // chat templates trip on null, Claude on ""
		out.Content = text
	}
	if c.Model.Has(wire.Echo) && (reasoning != "" || c.Model.Has(wire.EchoEmpty)) {
		c.echo(&out, reasoning, text)
	}
	return wire.JSON(out)
}

// echo puts the reasoning that led to a message where this server looks for it.
func (c Chat) echo(out *chatMessage, reasoning, text string) {
	switch c.Model.EchoField {
	case wire.EchoContent:
		out.ReasoningContent = &reasoning
	case wire.EchoPlain:
		if out.ReasoningDetails == nil { // those hold the same text
			out.Reasoning = &reasoning
		}
	case wire.EchoText:
		if out.ReasoningOpaque != "" { // Copilot refuses the one without the other
			out.ReasoningText = reasoning
		}
	case wire.EchoChunk:
		content := []chatPart{{Type: "thinking", Thinking: []chatPart{{Type: "text", Text: reasoning}}}}
		if text != "" {
			content = append(content, chatPart{Type: "text", Text: text})
		}
		out.Content = content
	}
}

// callID keeps an id as it is where it can, since some models expect their own form back.
func (c Chat) callID(id string) string {
	switch {
	case c.Model.Has(wire.ShortIDs):
		if len(id) == 9 && wire.PlainID(id, 9) == id && !strings.ContainsAny(id, "_-") {
			return id
		}
		return wire.Digest(id, 9)
	case len(id) > 40 || c.Model.Claude.Version > 0:
		return wire.PlainID(id, 40)
	}
	return id
}
