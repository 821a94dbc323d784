package conformance

import (
	"encoding/json"
	"testing"

	"google.golang.org/genai"

	"github.com/reeve/reeve/internal/provider"
)

// geminiRequest is the envelope, which the SDK builds as a map.
type geminiRequest struct {
	Contents   []*genai.Content        `json:"contents"`
	System     *genai.Content          `json:"systemInstruction"`
	Tools      []*genai.Tool           `json:"tools"`
	ToolConfig *genai.ToolConfig       `json:"toolConfig"`
	Generation *genai.GenerationConfig `json:"generationConfig"`
}

func TestGemini(t *testing.T) {
	s := serve(t, "text/event-stream", fixture("gemini.sse"))
	warm := 0.5
	var ours reading
	for _, id := range []string{"gemini-2.5-pro", "gemini-3-pro"} {
		ours = converse(t, s, "@ai-sdk/google", id, provider.Params{Variant: "high", Temperature: &warm, NoTools: true})
		conforms[geminiRequest](t, s.body)
	}

	client := must(genai.NewClient(t.Context(), &genai.ClientConfig{APIKey: "key", Backend: genai.BackendGeminiAPI, HTTPOptions: genai.HTTPOptions{BaseURL: s.URL}}))
	var theirs reading
	for chunk, err := range client.Models.GenerateContentStream(t.Context(), "m", genai.Text("hi"), nil) {
		for _, p := range must(chunk, err).Candidates[0].Content.Parts {
			switch {
			case p.FunctionCall != nil:
				theirs.call(p.FunctionCall.ID, p.FunctionCall.Name, string(must(json.Marshal(p.FunctionCall.Args))))
			case p.Thought:
				theirs.Reasoning += p.Text
			default:
				theirs.Text += p.Text
			}
		}
		if u := chunk.UsageMetadata; u != nil {
			theirs.Input, theirs.Cached, theirs.Output = int(u.PromptTokenCount), int(u.CachedContentTokenCount), int(u.CandidatesTokenCount+u.ThoughtsTokenCount)
		}
	}
	alike(t, ours, theirs)
}
