// Package bedrock speaks Amazon Bedrock's ConverseStream protocol.
package bedrock

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/provider/wire"
)

// Converse is the ConverseStream protocol.
type Converse struct{ Model wire.Model }

type message struct {
	Role    string  `json:"role"`
	Content []block `json:"content"`
}

type block struct {
	Text       string            `json:"text,omitempty"`
	Image      *file             `json:"image,omitempty"`
	Document   *file             `json:"document,omitempty"`
	Call       *toolUse          `json:"toolUse,omitempty"`
	Result     *toolUse          `json:"toolResult,omitempty"`
	Reasoning  map[string]any    `json:"reasoningContent,omitempty"`
	CachePoint map[string]string `json:"cachePoint,omitempty"`
}

type file struct {
	Format string            `json:"format"`
	Name   string            `json:"name,omitempty"`
	Source map[string][]byte `json:"source"`
}

type toolUse struct {
	ID      string          `json:"toolUseId"`
	Name    string          `json:"name,omitempty"`
	Input   json.RawMessage `json:"input,omitempty"`
	Content []block         `json:"content,omitzero"`
	Status  string          `json:"status,omitempty"`
}

type thought struct {
	Signature string `json:"signature,omitempty"`
	Redacted  string `json:"redactedContent,omitempty"`
}

const maxID = 64

func (c Converse) claude() bool { return c.Model.Claude.Version > 0 }

// Fields implements [wire.Protocol]. Converse has no way to forbid calls.
func (c Converse) Fields(s wire.Settings) map[string]any {
	extra := wire.Merge(s.Options.Object("additionalModelRequestFields"))
	if c.claude() {
		if theirs := s.Options.Object("reasoningConfig"); theirs != nil { // the AI SDK's name on Bedrock
			s.Options = wire.Merge(s.Options, wire.Options{"thinking": theirs, "effort": cmp.Or(theirs.String("maxReasoningEffort"), s.Options.String("effort"))})
		}
		plan := c.Model.Claude.Plan(s)
		plan.Reasoning(extra)
		s = plan.Settings
	}
	if c.Model.Has(wire.EagerBeta) && s.Tools && extra["anthropic_beta"] == nil {
		extra["anthropic_beta"] = []string{wire.EagerBetaName}
	}
	inference := map[string]any{"maxTokens": s.MaxOutput}
	s.Sampling(inference, "topP")
	fields := map[string]any{"inferenceConfig": inference}
	if len(extra) > 0 {
		fields["additionalModelRequestFields"] = extra
	}
	s.Options.Rename(fields, "guardrailConfig", "guardrailConfig")
	return fields
}

// Preamble implements [wire.Protocol].
func (c Converse) Preamble(system string, tools []chat.ToolSpec) wire.Preamble {
	var out []byte
	if len(tools) > 0 {
		list := make([]any, len(tools))
		for i, t := range tools {
			list[i] = map[string]any{"toolSpec": map[string]any{
				"name": t.Name, "description": cmp.Or(t.Description, t.Name), "inputSchema": map[string]any{"json": wire.Schema(t)},
			}}
		}
		out = wire.Member(out, "toolConfig", map[string]any{"tools": list})
	}
	if strings.TrimSpace(system) != "" {
		blocks := []block{{Text: system}}
		if c.Mark().Text != "" {
			blocks = append(blocks, block{CachePoint: map[string]string{"type": "default"}})
		}
		out = wire.Member(out, "system", blocks)
	}
	return wire.Preamble{JSON: append(out, `"messages":[`...)}
}

// Mark implements [wire.Protocol].
func (c Converse) Mark() wire.Mark {
	if c.Model.Claude.Version < 37 {
		return wire.Mark{}
	}
	return wire.Mark{Text: `,{"cachePoint":{"type":"default"}}`, FromEnd: len("]}")}
}

// Joins implements [wire.Protocol]: the user's turns and the model's must alternate.
func (Converse) Joins(last, next chat.Role) bool {
	return (last == chat.Assistant) == (next == chat.Assistant)
}

// Turn implements [wire.Protocol].
func (c Converse) Turn(messages []*chat.Message, _ chat.Role) []byte {
	out := message{Role: "user"}
	for _, m := range messages {
		content := blocksOf(m)
		switch m.Role {
		case chat.Tool:
			result := &toolUse{ID: wire.PlainID(m.Result.CallID, maxID), Content: content}
			if m.Result.Failed && c.claude() {
				result.Status = "error"
			}
			content = []block{{Result: result}}
		case chat.Assistant:
			out.Role = "assistant"
		}
		out.Content = append(out.Content, content...)
	}
	if n := len(out.Content); n == 0 || out.Content[n-1].Reasoning != nil {
		out.Content = append(out.Content, block{Text: "(nothing)"})
	}
	return wire.JSON(out)
}

func blocksOf(m *chat.Message) []block {
	blocks := []block{}
	for i, p := range m.Parts {
		switch state := wire.Opaque[thought](p); {
		case p.Call != nil:
			blocks = append(blocks, block{Call: &toolUse{ID: wire.PlainID(p.Call.ID, maxID), Name: wire.ToolName(p.Call.Tool), Input: chat.Object(p.Call.Args)}})
		case p.File != nil && p.File.MIME == chat.PDF: // names must be plain, and differ within a request
			name := "document-" + wire.Digest(fmt.Sprint(m.ID, i, p.File.Name), 12)
			blocks = append(blocks, block{Document: &file{"pdf", name, map[string][]byte{"bytes": p.File.Data}}})
		case p.File != nil:
			blocks = append(blocks, block{Image: &file{strings.TrimPrefix(p.File.MIME, "image/"), "", map[string][]byte{"bytes": p.File.Data}}})
		case state.Redacted != "":
			blocks = append(blocks, block{Reasoning: map[string]any{"redactedContent": state.Redacted}})
		case state.Signature != "":
			blocks = append(blocks, block{Reasoning: map[string]any{"reasoningText": map[string]string{"text": p.Text, "signature": state.Signature}}})
		case p.Type == chat.TextPart && strings.TrimSpace(p.Text) != "":
			blocks = append(blocks, block{Text: p.Text})
		}
	}
	return blocks
}
