package provider

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/provider/catalog"
	"github.com/reeve/reeve/internal/provider/wire"
	"github.com/reeve/reeve/internal/sys/text"
)

// habit is something that a vendor, or a family of models, wants done its own
// way. A condition that is left empty always holds.
type habit struct {
	vendors  string           // providers' ids, separated by spaces; * is a wildcard
	models   string           // words, one of which the model's id has
	protocol catalog.Protocol // the protocol in use
	reasons  bool             // the model can reason

	on, off wire.Quirk
	ways    way
	echo    string // the Chat field in which reasoning goes back
	options string // JSON; the user's options are laid over these
	header  string // "Name: value" lines; {session} stands for the session's id
	omit    string // fields to leave out, separated by spaces
}

// way is a set of habits that concern this package, and not a protocol's encoding.
type way uint8

const (
	// statesCost: each reply says what it cost, so a budget needs no price.
	statesCost way = 1 << iota
	// bearerUnderV1: Messages is served below /v1, and takes a bearer token.
	bearerUnderV1
	// alwaysBearer: every protocol takes a bearer token, whatever its own header for a key.
	alwaysBearer
	// keepsFreeModels: the free models answer only the vendor's own program.
	keepsFreeModels
	// countsPrompts: each request says whether the user or the agent set it off, and whether it has images.
	countsPrompts
	// ownTemperature: the maker advises against a low temperature.
	ownTemperature
)

// planVendor stands for OpenAI when it is reached with a ChatGPT plan.
const planVendor = "chatgpt"

const mistralModels = "mistral mixtral ministral devstral codestral magistral pixtral"

// habits is never changed. Every row that matches applies, in order.
var habits = [...]habit{
	// Families of models, wherever they are served.
	{protocol: catalog.Chat, on: wire.Echo, echo: wire.EchoContent},
	{protocol: catalog.Responses, on: wire.CacheKey},
	{models: "claude", protocol: catalog.Chat, on: wire.CacheMarks, off: wire.Echo},
	{models: "claude", protocol: catalog.Messages, on: wire.EagerTools},
	{models: "claude", protocol: catalog.Converse, reasons: true, on: wire.EagerBeta},
	{models: "gpt-", off: wire.Echo},
	{models: "gpt-oss", on: wire.Echo},
	{models: "deepseek", on: wire.EchoEmpty},
	{models: "kimi glm minimax mimo", reasons: true, on: wire.EchoEmpty},
	{models: "kimi minimax-m3", protocol: catalog.Messages, reasons: true, options: `{"thinking":{"type":"adaptive"}}`},
	{models: mistralModels, on: wire.Alternate | wire.ShortIDs},
	{models: "gemma", on: wire.Alternate},
	{models: "gemini glm qwen qwq deepseek kimi minimax mimo gpt-oss magistral", ways: ownTemperature},

	// Vendors.
	{vendors: "alibaba*", protocol: catalog.Chat, models: "qwen", reasons: true, options: `{"enable_thinking":true}`},
	{vendors: "baseten", reasons: true, options: `{"chat_template_args":{"enable_thinking":true}}`},
	{vendors: "deepinfra mistral openai venice", protocol: catalog.Chat, on: wire.CacheKey},
	{vendors: "cerebras groq ollama* vllm", off: wire.EchoEmpty, echo: wire.EchoPlain},
	{vendors: planVendor, on: wire.Namespace, omit: "max_output_tokens temperature top_p user metadata prompt_cache_retention"},
	{
		vendors: "github-copilot", on: wire.Echo, off: wire.EchoEmpty | wire.EagerTools, ways: bearerUnderV1 | countsPrompts, echo: wire.EchoText,
		header: "Openai-Intent: conversation-edits",
	},
	{vendors: "github-copilot", models: "claude", protocol: catalog.Chat, on: wire.CopilotMarks},
	{vendors: "github-copilot", models: "claude", protocol: catalog.Messages, header: "Anthropic-Beta: " + interleavedBeta},
	{vendors: "github-copilot", models: "gpt", omit: "max_output_tokens max_completion_tokens max_tokens"},
	{vendors: "google-vertex", on: wire.OnVertex},
	{vendors: "mistral", on: wire.NoUsage | wire.Alternate | wire.ShortIDs, off: wire.EchoEmpty, echo: wire.EchoChunk},
	{vendors: "mistral", models: "mistral-medium", reasons: true, options: `{"reasoning_effort":"high"}`}, // its advice for agents
	{vendors: "opencode*", ways: alwaysBearer | keepsFreeModels, header: "X-Opencode-Session: {session}\nX-Opencode-Client: reeve"},
	{vendors: "openrouter vercel", protocol: catalog.Chat, on: wire.ReasoningObject, off: wire.EchoEmpty, ways: statesCost, echo: wire.EchoPlain},
	{vendors: "openrouter", header: "X-Title: reeve"},
	{vendors: "openrouter", models: "claude", on: wire.EffortAsVerbosity | wire.EagerTools},
	{vendors: "venice", options: `{"venice_parameters":{"include_venice_system_prompt":false}}`},
	{vendors: "vercel", protocol: catalog.Chat, off: wire.CacheMarks, options: `{"providerOptions":{"gateway":{"caching":"auto"}}}`},
	{vendors: "xai", protocol: catalog.Chat, header: "X-Grok-Conv-Id: {session}"},
	{vendors: "zai* zhipuai*", protocol: catalog.Chat, reasons: true, options: `{"thinking":{"type":"enabled","clear_thinking":false},"tool_stream":true}`},
	{vendors: "zai* zhipuai*", protocol: catalog.Chat, models: "glm-4.5", options: `{"tool_stream":false}`},
}

// manner is the sum of the habits that apply to one model.
type manner struct {
	quirks  wire.Quirk
	ways    way
	echo    string
	options wire.Options
	header  [][2]string
	omit    []string
}

func (m manner) has(w way) bool { return m.ways&w != 0 }

// mannerOf adds up the rows that match. quirks are those that the catalogue gives the model.
func mannerOf(vendor string, protocol catalog.Protocol, m *Model, quirks wire.Quirk) manner {
	sum := manner{quirks: quirks}
	for _, h := range habits {
		if !h.matches(vendor, protocol, m) {
			continue
		}
		sum.quirks = sum.quirks&^h.off | h.on
		sum.ways |= h.ways
		sum.echo = cmp.Or(h.echo, sum.echo)
		sum.omit = append(sum.omit, strings.Fields(h.omit)...)
		for line := range strings.Lines(h.header) {
			name, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
			sum.header = append(sum.header, [2]string{name, value})
		}
		if h.options != "" {
			var options wire.Options
			_ = json.Unmarshal([]byte(h.options), &options) // TestEveryHabitIsWellFormed reads every row
			sum.options = wire.Merge(sum.options, options)
		}
	}
	return sum
}

func (h habit) matches(vendor string, protocol catalog.Protocol, m *Model) bool {
	isVendor := func(pattern string) bool {
		matched, _ := path.Match(pattern, vendor) // the patterns above are valid
		return matched
	}
	return (h.protocol == "" || h.protocol == protocol) && (!h.reasons || m.Reasoning) &&
		(h.vendors == "" || slices.ContainsFunc(strings.Fields(h.vendors), isVendor)) &&
		(h.models == "" || text.Mentions(strings.ToLower(m.ID), strings.Fields(h.models)...))
}

// vendor returns the known provider whose server this is, whatever the settings
// call it. The address tells best, then a package that only one vendor uses, then the id.
func (s *service) vendor(base, npm string) string {
	if s.plan != nil {
		return planVendor
	}
	if strings.HasPrefix(npm, "@ai-sdk/google-vertex") {
		return "google-vertex"
	}
	host := hostOf(base)
	if s.known.ID != "" && host == hostOf(s.known.URL) {
		return s.id
	}
	byHost := catalog.Find(func(p catalog.Provider) bool { return !p.Local && p.URL != "" && hostOf(p.URL) == host })
	byPackage := catalog.Find(func(p catalog.Provider) bool {
		return npm != s.known.NPM && npm != "" && p.NPM == npm && catalog.ProtocolOf(npm) == catalog.Chat
	})
	return cmp.Or(byHost.ID, byPackage.ID, s.known.ID)
}
