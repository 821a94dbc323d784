package conformance

import (
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"

	"github.com/reeve/reeve/internal/provider"
)

func openAIParams() provider.Params {
	warm := 0.5
	return provider.Params{Variant: "high", Temperature: &warm, Options: map[string]any{"textVerbosity": "low", "serviceTier": "flex"}}
}

func openAIOptions(s *server) []option.RequestOption {
	return []option.RequestOption{option.WithBaseURL(s.URL), option.WithHTTPClient(s.Client())}
}

func TestChat(t *testing.T) {
	s := serve(t, "text/event-stream", fixture("chat.sse"))
	var ours reading
	for _, id := range []string{"gpt-4o", "gpt-5"} {
		ours = converse(t, s, "@ai-sdk/openai-compatible", id, openAIParams())
		conforms[openai.ChatCompletionNewParams](t, s.body)
	}

	service := openai.NewChatCompletionService(openAIOptions(s)...)
	var all openai.ChatCompletionAccumulator
	stream := service.NewStreaming(t.Context(), openai.ChatCompletionNewParams{})
	for stream.Next() {
		all.AddChunk(stream.Current())
	}
	m, u := must(all, stream.Err()).Choices[0].Message, all.Usage
	theirs := reading{Text: m.Content, Input: int(u.PromptTokens), Cached: int(u.PromptTokensDetails.CachedTokens), Output: int(u.CompletionTokens)}
	for _, c := range m.ToolCalls {
		theirs.call(c.ID, c.Function.Name, c.Function.Arguments)
	}
	ours.Reasoning = "" // other servers' addition to the protocol
	alike(t, ours, theirs)
}

func TestResponses(t *testing.T) {
	s := serve(t, "text/event-stream", fixture("responses.sse"))
	ours := converse(t, s, "@ai-sdk/openai", "gpt-5", openAIParams())
	conforms[responses.ResponseNewParams](t, s.body)

	service := responses.NewResponseService(openAIOptions(s)...)
	var last responses.Response
	stream := service.NewStreaming(t.Context(), responses.ResponseNewParams{})
	for stream.Next() {
		last = stream.Current().Response
	}
	u := must(last, stream.Err()).Usage
	theirs := reading{Text: last.OutputText(), Input: int(u.InputTokens), Cached: int(u.InputTokensDetails.CachedTokens), Output: int(u.OutputTokens)}
	for _, item := range last.Output {
		switch item.Type {
		case "reasoning":
			theirs.Reasoning += item.AsReasoning().Summary[0].Text
		case "function_call":
			c := item.AsFunctionCall()
			theirs.call(c.CallID, c.Name, c.Arguments)
		}
	}
	alike(t, ours, theirs)
}
