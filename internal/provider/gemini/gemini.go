// Package gemini speaks Google's generateContent protocol, as both the Gemini API and Vertex AI serve it.
package gemini

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/provider/wire"
)

// Generate is the generateContent protocol.
type Generate struct {
	wire.ToolRun
	Model wire.Model
}

type content struct {
	Role  string `json:"role,omitempty"`
	Parts []part `json:"parts"`
}

type part struct {
	Text      string    `json:"text,omitempty"`
	Thought   bool      `json:"thought,omitempty"`
	Inline    *blob     `json:"inlineData,omitempty"`
	Call      *function `json:"functionCall,omitempty"`
	Result    *function `json:"functionResponse,omitempty"`
	Signature string    `json:"thoughtSignature,omitempty"`
}

type blob struct {
	MIME string `json:"mimeType"`
	Data []byte `json:"data"`
}

type function struct {
	ID       string            `json:"id,omitempty"`
	Name     string            `json:"name"`
	Args     json.RawMessage   `json:"args,omitempty"`
	Response map[string]string `json:"response,omitempty"`
}

type state struct {
	Signature string `json:"thoughtSignature"`
}

// notOurs is Google's stand-in signature for a call that another model made.
const notOurs = "skip_thought_signature_validator"

// Fields implements [wire.Protocol].
func (g Generate) Fields(s wire.Settings) map[string]any {
	generation := map[string]any{"maxOutputTokens": s.MaxOutput}
	s.Sampling(generation, "topP")
	s.Options.Rename(generation, "topK", "topK", "mediaResolution", "mediaResolution")
	if asked := s.Options.Object("thinkingConfig"); g.Model.Reasoning || asked != nil {
		budget, hasBudget := asked.Int("thinkingBudget")
		thinking := wire.Merge(wire.Options{"includeThoughts": !hasBudget || budget != 0}, asked)
		if thinking["thinkingLevel"] != nil {
			delete(thinking, "thinkingBudget") // one or the other
		} else if budget > s.MaxOutput/2 && s.OutputLimit > s.MaxOutput { // thoughts count against the cap
			generation["maxOutputTokens"] = min(s.MaxOutput+budget, s.OutputLimit)
		}
		generation["thinkingConfig"] = thinking
	}
	fields := map[string]any{"generationConfig": generation}
	s.Options.Rename(fields, "safetySettings", "safetySettings", "labels", "labels")
	if s.Tools && s.NoCalls {
		fields["toolConfig"] = json.RawMessage(`{"functionCallingConfig":{"mode":"NONE"}}`)
	}
	return fields
}

// Preamble implements [wire.Protocol]. One schema that Gemini cannot take would
// fail every request, so its tool is left out instead.
func (Generate) Preamble(system string, tools []chat.ToolSpec) wire.Preamble {
	var p wire.Preamble
	var list []declaration
	for _, t := range tools {
		if d, err := declare(t); err != nil {
			p.Skipped = append(p.Skipped, t.Name)
			p.Warnings = append(p.Warnings, fmt.Sprintf("The tool %s is not offered to Gemini: %v.", t.Name, err))
		} else {
			list = append(list, d)
		}
	}
	if len(list) > 0 {
		p.JSON = wire.Member(p.JSON, "tools", []map[string]any{{"functionDeclarations": list}})
	}
	if system != "" {
		p.JSON = wire.Member(p.JSON, "systemInstruction", content{Parts: []part{{Text: system}}})
	}
	p.JSON = append(p.JSON, `"contents":[`...)
	return p
}

// Mark implements [wire.Protocol].
func (Generate) Mark() wire.Mark { return wire.Mark{} }

// Turn implements [wire.Protocol].
func (g Generate) Turn(messages []*chat.Message, _ chat.Role) []byte {
	if messages[0].Role == chat.Tool {
		return wire.Elements(g.results(messages))
	}
	out := content{Role: "user", Parts: g.parts(messages[0])}
	if messages[0].Role == chat.Assistant {
		out.Role = "model"
	}
	if len(out.Parts) == 0 {
		return nil
	}
	return wire.JSON(out)
}

func (g Generate) parts(m *chat.Message) (parts []part) {
	needsSignature := !strings.Contains(g.Model.ID, "gemini-1") && !strings.Contains(g.Model.ID, "gemini-2")
	for _, p := range m.Parts {
		out := part{Text: p.Text, Thought: p.Type == chat.ReasoningPart, Signature: wire.Opaque[state](p).Signature}
		switch {
		case p.File != nil:
			out.Inline = &blob{p.File.MIME, p.File.Data}
		case p.Call != nil:
			out.Call = &function{ID: g.callID(p.Call.ID), Name: wire.ToolName(p.Call.Tool), Args: chat.Object(p.Call.Args)}
			if needsSignature && out.Signature == "" {
				out.Signature = notOurs
			}
			needsSignature = false // only a reply's first call is signed
		case p.Text == "" || out.Thought && out.Signature == "":
			continue
		}
		parts = append(parts, out)
	}
	return parts
}

// results puts attachments in a content of their own: that of the results must
// have exactly one part for each call.
func (g Generate) results(messages []*chat.Message) []content {
	var results, attached []part
	for _, m := range messages {
		key := "output"
		if m.Result.Failed {
			key = "error"
		}
		results = append(results, part{Result: &function{ID: g.callID(m.Result.CallID), Name: wire.ToolName(m.Result.Tool), Response: map[string]string{key: m.Text()}}})
		for _, f := range wire.Files(m) {
			attached = append(attached, part{Text: "Attached to the result of " + m.Result.Tool + ": " + f.Name}, part{Inline: &blob{f.MIME, f.Data}})
		}
	}
	if len(attached) == 0 {
		return []content{{"user", results}}
	}
	return []content{{"user", results}, {"user", attached}}
}

func (g Generate) callID(id string) string {
	if g.Model.Has(wire.OnVertex) { // it pairs calls and results by their order, and refuses ids
		return ""
	}
	return id
}
