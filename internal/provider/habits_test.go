package provider_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/provider"
)

// anyWire answers on the protocol that the request's path names.
func anyWire(w http.ResponseWriter, r *http.Request) {
	for end, name := range map[string]string{
		"/completions": "chat", "/responses": "responses", "/messages": "messages", "RawPredict": "messages",
		"GenerateContent": "gemini", "converse-stream": "converse",
	} {
		if strings.HasSuffix(r.URL.Path, end) {
			stream(wireNamed(name).sample)(w, r)
		}
	}
}

// hosted returns a known provider's model, served by a stand-in.
func hosted(t *testing.T, name string, server *mock) *provider.Model {
	t.Helper()
	id, _, _ := strings.Cut(name, "/")
	return resolve(t, configure(t, fmt.Sprintf(`{"provider":{%q:{"options":{"baseURL":%q,"apiKey":%q,"retryDelay":1}}}}`, id, server.URL, secret)), name)
}

func lastRequest(server *mock) string {
	r, body := server.last()
	return fmt.Sprintln(r.RequestURI, r.Header, body)
}

// Each row is about the second request, which holds the first reply's reasoning and calls.
func TestWhatEachVendorIsSent(t *testing.T) {
	const thought = `"Two files."`
	for name, want := range map[string][]string{
		"anthropic/claude-sonnet-5-5":                {`"eager_input_streaming":true`, "cache_control", "!Anthropic-Beta"},
		"anthropic/claude-sonnet-5-5#xhigh":          {`"effort":"xhigh"`},
		"anthropic/claude-opus-4-5#low":              {`"effort":"low"`},
		"google-vertex/claude-sonnet-5-5":            {`"eager_input_streaming":true`, "!Anthropic-Beta"},
		"amazon-bedrock/anthropic.claude-sonnet-5-5": {`"anthropic_beta":["fine-grained-tool-streaming`, "cachePoint"},
		"minimax/MiniMax-M3":                         {"!eager_input_streaming", `"thinking":{"type":"adaptive"}`},

		"openai/gpt-5.1":            {`"effort":"medium"`},
		"openai/gpt-5.4":            {`"effort":"medium"`},
		"openai/gpt-5.4#quick":      {`"effort":"low"`},
		"openai/gpt-5.4#max":        {`"effort":"xhigh"`},
		"openai/gpt-5.4#none":       {`"effort":"none"`},
		"openai/gpt-5-pro":          {`"effort":"high"`},
		"openai/gpt-9":              {`"effort":"medium"`},
		"openai/gpt-4.1":            {"!effort"},
		"openrouter/openai/gpt-5.4": {`"reasoning":{"effort":"medium"}`},

		"google/gemini-3.8-flash":  {"!temperature"},
		"deepseek/deepseek-v4-pro": {"!temperature", `"reasoning_content":` + thought},
		"zai/glm-5.3":              {"!temperature", `"reasoning_content":` + thought, `"clear_thinking":false`, `"tool_stream":true`},
		"alibaba/qwen3.8-max":      {"!temperature", `"reasoning_content":` + thought, `"enable_thinking":true`},
		"groq/openai/gpt-oss-120b": {`"reasoning":` + thought, "!reasoning_content"},
		"cerebras/gpt-oss-120b":    {`"reasoning":` + thought, "!reasoning_content", "!prompt_cache_key"},
		"mistral/mistral-medium-latest": {
			`"content":[{"type":"thinking","thinking":[{"type":"text","text":` + thought + `}]},{"type":"text","text":"Reading`, "!reasoning_content", "!stream_options",
		},
		"mistral/mistral-medium-2604":       {`"reasoning_effort":"high"`},
		"mistral/mistral-medium-2604#quick": {`"reasoning_effort":"none"`},
		"mistral/mistral-medium-2508":       {"!reasoning_effort"},
		"xai/grok-4.7":                      {"X-Grok-Conv-Id:[ses_1]"},

		"opencode/claude-sonnet-5-5":   {"/messages ", "X-Opencode-Session:[ses_1]", "X-Api-Key", "Authorization:[Bearer"},
		"opencode/claude-sonnet-9":     {"/messages "},
		"opencode/gpt-9":               {"/responses "},
		"opencode-go/claude-haiku-5-5": {"/messages ", "X-Opencode-Session:[ses_1]"},
		"opencode-go/gpt-6-luna":       {"/responses ", "X-Opencode-Session:[ses_1]"},
		"opencode-go/gemini-4-argon":   {":streamGenerateContent", "X-Opencode-Session:[ses_1]", "Authorization:[Bearer"},
		"opencode-go/kimi-k3.1-pro":    {"/chat/completions ", "X-Opencode-Session:[ses_1]"},

		"vercel/anthropic/claude-sonnet-5.5#high":     {`"gateway":{"caching":"auto"}`, `"reasoning":{"effort":"high"}`},
		"venice/claude-sonnet-5-5#high":               {"cache_control", "prompt_cache_key", `"reasoning_effort":"high"`, `"include_venice_system_prompt":false`},
		"openrouter/anthropic/claude-sonnet-5.5#high": {"cache_control", `"verbosity":"high"`, "eager_input_streaming"},

		"github-copilot/claude-sonnet-5.5": {
			"/v1/messages ", "cache_control", "Authorization:[Bearer", "!X-Api-Key", "interleaved-thinking", "!eager_input_streaming",
			"Openai-Intent:[conversation-edits]", "X-Initiator:[agent]", "!Copilot-Vision-Request",
		},
		"github-copilot/gpt-5.5": {"/responses ", "!max_output_tokens"},
	} {
		t.Run(name, func(t *testing.T) {
			server, low := serve(t, anyWire), 0.1
			m, req := hosted(t, name, server), request(user("Hi"))
			req.Params = provider.Params{Variant: chat.ParseModel(name).Variant, SuggestedTemperature: &low}
			step(t, m, req, user("Result"))
			step(t, m, req, user("Result"))
			expect(t, lastRequest(server), want...)
		})
	}
}

func TestTheUsersOwnChoicesStand(t *testing.T) {
	server, warm := serve(t, anyWire), 0.3
	send := func(name string, p provider.Params) string {
		req := request(user("Hi"))
		req.Params = p
		step(t, hosted(t, name, server), req, user("Result"))
		return server.body()
	}
	expect(t, send("zai/glm-5.3", provider.Params{Temperature: &warm, Options: map[string]any{"tool_stream": false}}), `"temperature":0.3`, `"tool_stream":false`)
	expect(t, send("openai/gpt-5.4", provider.Params{Options: map[string]any{"reasoning": map[string]any{"effort": "high"}}}), `"effort":"high"`)
}

func TestCopilotOnChat(t *testing.T) {
	server := serve(t, stream(deltas(`{"reasoning_text":"Hm."}`, `{"reasoning_opaque":"sealed","content":"Seen"}`)))
	m := resolve(t, configure(t, `{"provider":{"github-copilot":{"npm":"@ai-sdk/openai-compatible","api":"`+server.URL+`"}}}`), "github-copilot/claude-sonnet-5.5")
	req := request(user("Hi", png(1)))
	step(t, m, req, nil)
	expect(t, lastRequest(server), "X-Initiator:[user]", "Copilot-Vision-Request:[true]", `"content":"Be brief.","copilot_cache_control":{"type":"ephemeral"}}`)
	req.Messages, req.Parent = append(req.Messages, user("More")), "ses_0"
	step(t, m, req, nil)
	expect(t, lastRequest(server), "X-Initiator:[agent]", `"reasoning_text":"Hm.","reasoning_opaque":"sealed"`)
}

func TestAGatewayGetsClaudesSignedThinkingBack(t *testing.T) {
	server := serve(t, stream(deltas(`{"reasoning_content":"Hm.","thinking_blocks":[{"type":"thinking","thinking":"Hm."}]}`,
		`{"thinking_blocks":[{"type":"thinking","thinking":"","signature":"sig"}]}`, `{"content":"Done"}`)))
	m, req := protocol{npm: "@ai-sdk/openai-compatible", model: "claude-sonnet-5"}.at(t, server.URL), request(user("Hi"))
	step(t, m, req, nil)
	req.Messages = append(req.Messages, user("More"))
	step(t, m, req, nil)
	expect(t, server.body(), `"thinking_blocks":[{"type":"thinking","thinking":"Hm.","signature":"sig"}]`, "cache_control")
}

func TestBedrocksDefaultIsTheRegionsOwn(t *testing.T) {
	server := serve(t, anyWire)
	for region, area := range map[string]string{
		"us-west-2": "us", "eu-central-1": "eu", "ap-southeast-2": "au", "sa-east-1": "global", "us-gov-west-1": "us-gov",
	} {
		cfg := configure(t, `{"provider":{"amazon-bedrock":{"options":{"endpoint":"`+server.URL+`"}}}}`, "AWS_BEARER_TOKEN_BEDROCK=x", "AWS_REGION="+region)
		expect(t, sent(t, server, resolve(t, cfg, "")), "/model/"+area+".anthropic.claude-")
	}
}

func TestErrorsWhoseStatusMisleads(t *testing.T) {
	const noAllowance = `{"error":{"code":429,"status":"RESOURCE_EXHAUSTED","details":[{"retryDelay":"31s"}],
		"message":"You exceeded your current quota.\n* Quota exceeded for metric: free_tier_requests, limit: 0, model: gemini-4-argon\nPlease retry in 31s."}}`
	for _, c := range []struct {
		model    string
		status   int
		body     string
		kind     provider.ErrorKind
		attempts int
		want     []string
	}{
		{"google/gemini-4-argon", 429, noAllowance, provider.Quota, 1, []string{"--model google/gemini-flash-latest"}},
		{"google/gemini-flash-latest", 429, noAllowance, provider.Quota, 1, []string{"--model google/gemini-flash-lite-latest"}},
		{"opencode-go/kimi-k3.1-pro", 429, `{"error":{"type":"GoUsageLimitError","message":"Weekly"}}`, provider.Quota, 1, []string{"allowance is used up"}},
		{"opencode/qwen3.6-plus-free", 403, "Forbidden", provider.Auth, 1, []string{"use a paid model", "!credentials"}},
		{"opencode/qwen3.6-plus", 403, "Forbidden", provider.Auth, 1, []string{"credentials"}},
		{"github-copilot/gpt-5.5", 400, "bad request: Personal Access Tokens are not supported for this endpoint", provider.Auth, 1, []string{"gh auth token", "!model's id"}},
		{"zai/glm-5.3", 400, `{"error":{"code":"1210","message":"tokens in request more than max tokens allowed"}}`, provider.Overflow, 1, nil},
		{"zai/glm-5.3", 400, `{"error":{"message":"Your input is longer than the 8192 tokens that fit"}}`, provider.Overflow, 1, nil},
		{"zai/glm-5.3", 400, `{"error":{"message":"The request has too many tokens"}}`, provider.Overflow, 1, nil},
		{"zai/glm-5.3", 400, `{"error":{"message":"Invalid request: max_tokens exceeds what is allowed"}}`, provider.Invalid, 1, nil},
	} {
		e := failure(t, hosted(t, c.model, serve(t, answer(c.status, c.body))))
		if expect(t, e.Message, c.want...); e.Kind != c.kind || e.Attempts != c.attempts {
			t.Errorf("%s: %#v", c.body, e)
		}
	}
}

func TestGroqsModelTriesAgainAfterABadCall(t *testing.T) {
	const failed = `{"error":{"code":"tool_use_failed","type":"invalid_request_error","message":"Tool call validation failed"}}`
	server := serve(t, answer(400, failed), stream("data: "+failed+"\n\n"), anyWire)
	if reply := step(t, hosted(t, "groq/openai/gpt-oss-120b", server), request(user("Hi")), user("Result")); len(reply.Calls()) != 2 {
		t.Errorf("got %+v", reply)
	}
}

func TestAWholeReplyNeedsNoFinishReason(t *testing.T) {
	ending := func(delta string) http.HandlerFunc {
		return stream(`data: {"choices":[{"delta":` + delta + "}]}\n\ndata: [DONE]\n\n")
	}
	for delta, want := range map[string]chat.Finish{
		`{"content":"Hello"}`: chat.FinishStop, `{"tool_calls":[{"function":{"name":"read","arguments":"{}"}}]}`: chat.FinishCalls,
	} {
		if reply := step(t, wireNamed("chat").at(t, serve(t, ending(delta)).URL), request(user("Hi")), user("Result")); reply.Finish != want {
			t.Errorf("%s: %s", delta, reply.Finish)
		}
	}
	for _, delta := range []string{`{"reasoning":"Hm"}`, `{"tool_calls":[{"function":{"name":"read","arguments":"{\"pa"}}]}`} {
		expect(t, failure(t, wireNamed("chat").at(t, serve(t, ending(delta)).URL, `"maxRetries":0`)).Message, "cut off")
	}
}

func TestReasoningThatIsCountedApart(t *testing.T) {
	const usage = `data: {"usage":{"prompt_tokens":50,"completion_tokens":10,"total_tokens":60,"cache_creation_input_tokens":20,` +
		`"completion_tokens_details":{"reasoning_tokens":37}}}` + "\n\n"
	reply := step(t, hosted(t, "vercel/openai/gpt-5.4", serve(t, stream(usage+deltas(`{"content":"Hi"}`)))), request(user("Hi")), nil)
	if want := (chat.Usage{Input: 30, Output: 10, Reasoning: 37, Cache: chat.CacheUsage{Write: 20}}); reply.Usage != want {
		t.Errorf("got %+v", reply.Usage)
	}
}

func TestNicetiesThatAServerRefusesAreDropped(t *testing.T) {
	for _, c := range []struct{ model, complaint, gone string }{
		{"anthropic/claude-sonnet-5-5", "tools.0.custom.eager_input_streaming: Extra inputs are not permitted", "eager_input_streaming"},
		{"amazon-bedrock/anthropic.claude-sonnet-5-5", "invalid beta flag", "anthropic_beta"},
		{"venice/claude-sonnet-5-5", "Unknown field: cache_control", "cache_control"},
		{"nebius/m", "messages.2.assistant.reasoning_content: property is unsupported", "reasoning_content"},
		{"nebius/gpt-5.4", "Function tools with reasoning_effort are not supported", "reasoning_effort"},
	} {
		server := serve(t, anyWire, refuse(c.complaint), anyWire)
		m, req := hosted(t, c.model, server), request(user("Hi"))
		step(t, m, req, user("Result"))
		step(t, m, req, user("Result"))
		expect(t, server.bodies[1], c.gone)
		expect(t, server.body(), "!"+c.gone, "Reads.")
	}
}

func TestAFieldThatOnlyTheErrorsPathNames(t *testing.T) {
	server := serve(t, answer(422, `{"message":{"detail":[{"type":"extra_forbidden","loc":["body","prompt_cache_key"],"msg":"Extra inputs are not permitted"}]}}`), anyWire)
	step(t, hosted(t, "mistral/mistral-medium-latest", server), request(user("Hi")), user("Result"))
	expect(t, server.body(), "!prompt_cache_key")
}
