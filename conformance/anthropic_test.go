package conformance

import (
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/reeve/reeve/internal/provider"
)

// The SDK has no temperature, which Claude refuses from generation 4.7. reeve
// still sends one to earlier models if an agent sets it, unchecked here.
func TestMessages(t *testing.T) {
	s := serve(t, "text/event-stream", fixture("messages.sse"))
	var ours reading
	for id, params := range map[string]provider.Params{
		"claude-sonnet-4-5": {Variant: "max"},
		"claude-opus-4-7":   {Variant: "high"},
		"claude-haiku-4-5":  {NoTools: true},
	} {
		ours = converse(t, s, "@ai-sdk/anthropic", id, params)
		conforms[anthropic.MessageNewParams](t, s.body)
	}

	client := anthropic.NewClient(option.WithBaseURL(s.URL), option.WithAPIKey("key"))
	var m anthropic.Message
	for stream := client.Messages.NewStreaming(t.Context(), anthropic.MessageNewParams{Model: "m", MaxTokens: 1}); stream.Next(); {
		must(0, m.Accumulate(stream.Current()))
	}
	u := m.Usage
	theirs := reading{Input: int(u.InputTokens + u.CacheReadInputTokens), Cached: int(u.CacheReadInputTokens), Output: int(u.OutputTokens)}
	for _, b := range m.Content {
		theirs.Text, theirs.Reasoning = theirs.Text+b.Text, theirs.Reasoning+b.Thinking
		if b.Type == "tool_use" {
			theirs.call(b.ID, b.Name, string(b.Input))
		}
	}
	alike(t, ours, theirs)
}
