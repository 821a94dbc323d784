package provider

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"

	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/provider/anthropic"
	"github.com/reeve/reeve/internal/provider/bedrock"
	"github.com/reeve/reeve/internal/provider/catalog"
	"github.com/reeve/reeve/internal/provider/cloud"
	"github.com/reeve/reeve/internal/provider/gemini"
	"github.com/reeve/reeve/internal/provider/openai"
	"github.com/reeve/reeve/internal/provider/wire"
)

type protocolKind int

const (
	chatProtocol protocolKind = iota
	responsesProtocol
	messagesProtocol
	geminiProtocol
	converseProtocol
)

// route is how one model is reached, while that is being worked out.
type route struct {
	kind   protocolKind
	model  wire.Model
	base   string
	path   string // escaped
	query  url.Values
	header http.Header

	authorize func(*http.Request) error
}

// npm returns the AI SDK package that names the protocol, without any version.
func (s *service) npm(own config.Model) string {
	name := cmp.Or(own.Provider.NPM, s.settings.NPM, s.known.NPM)
	if at := strings.LastIndexByte(name, '@'); at > 0 {
		return name[:at]
	}
	return name
}

// baseURL returns the configured address, else that of the provider or its package.
func (s *service) baseURL(own config.Model) string {
	base := cmp.Or(s.settings.Options.BaseURL, own.Provider.API, s.settings.API, s.probed())
	if npm := s.npm(own); base == "" && s.known.ID == "" && npm != "" {
		return catalog.Find(func(p catalog.Provider) bool { return p.NPM == npm }).URL
	}
	return strings.TrimSpace(cmp.Or(base, s.known.URL))
}

// connect gives a model its protocol and its endpoint.
func (s *service) connect(m *Model, own config.Model) (protocolKind, error) {
	r := &route{
		model: wire.Model{ID: m.ID, Reasoning: m.Reasoning, Claude: m.Claude}, base: s.baseURL(own),
		query: url.Values{}, header: http.Header{"Content-Type": {"application/json"}, "User-Agent": {"reeve"}},
	}
	var err error
	switch npm := s.npm(own); npm {
	case "@ai-sdk/azure":
		err = s.routeAzure(r)
	case "@ai-sdk/amazon-bedrock":
		err = s.routeBedrock(r)
	case "@ai-sdk/google-vertex", "@ai-sdk/google-vertex/anthropic":
		err = s.routeVertex(r, npm != "@ai-sdk/google-vertex" || m.Claude.Version > 0)
	default:
		s.routeByKey(r, npm)
	}
	if err != nil {
		return 0, err
	}
	s.tune(r, own)
	if npm := s.npm(own); r.base == "" && npm != "" && !strings.HasPrefix(npm, "@ai-sdk/") {
		return 0, setupf("%s needs the package %s, and reeve runs none. If the service speaks Chat Completions, set provider.%[1]s.options.baseURL.", s.id, npm)
	}
	if r.base == "" {
		return 0, setupf("reeve does not know the address of %s. Set provider.%[1]s.options.baseURL in the settings.", s.id)
	}
	u, err := url.Parse(r.base)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return 0, setupf("provider.%s.options.baseURL in the settings must be an address such as http://127.0.0.1:8080/v1.", s.id)
	}
	if !strings.HasSuffix(strings.TrimRight(u.Path, "/"), "/"+r.path) { // people paste the whole address
		u = u.JoinPath(r.path)
	}
	for name, values := range u.Query() {
		r.query[name] = values
	}
	u.RawQuery = r.query.Encode()
	m.endpoint, m.protocol = endpoint{url: u.String(), header: r.header, authorize: r.authorize}, r.protocol()
	return r.kind, nil
}

func (r *route) protocol() wire.Protocol {
	switch r.kind {
	case responsesProtocol:
		return openai.Responses{Model: r.model}
	case messagesProtocol:
		return anthropic.Messages{Model: r.model}
	case geminiProtocol:
		return gemini.Generate{Model: r.model}
	case converseProtocol:
		return bedrock.Converse{Model: r.model}
	default:
		return openai.Chat{Model: r.model}
	}
}

// use picks a protocol at its usual path.
func (r *route) use(kind protocolKind) {
	switch r.kind = kind; kind {
	case responsesProtocol:
		r.path = "responses"
	case messagesProtocol:
		r.path = "messages"
		r.header.Set("Anthropic-Version", "2023-06-01")
		if r.model.Claude.Version >= 40 && !r.model.Claude.Adaptive() {
			r.header.Set("Anthropic-Beta", "interleaved-thinking-2025-05-14")
		}
	case geminiProtocol:
		r.path = "models/" + url.PathEscape(strings.TrimPrefix(r.model.ID, "models/")) + ":streamGenerateContent"
		r.query.Set("alt", "sse")
	case converseProtocol:
		r.path = "model/" + cloud.Escape(r.model.ID) + "/converse-stream"
	default:
		r.path = "chat/completions"
	}
}

func (r *route) sendKey(header, key string) {
	switch {
	case key == "":
	case header == "":
		r.header.Set("Authorization", "Bearer "+key)
	default:
		r.header.Set(header, key)
	}
}

// routeByKey is for providers that need only a key. A package that we do not
// know is taken for Chat Completions, which nearly all of them wrap.
func (s *service) routeByKey(r *route, npm string) {
	id := r.model.ID
	zen := npm == "" && s.id == "opencode" // it serves each family on its maker's protocol
	switch {
	case npm == "@ai-sdk/anthropic", zen && r.model.Claude.Version > 0:
		r.use(messagesProtocol)
		r.sendKey("X-Api-Key", s.key)
		if !s.ownKeyOnly(r) {
			r.sendKey("", s.extra.String("authToken"))
		}
	case npm == "@ai-sdk/google", zen && strings.HasPrefix(id, "gemini-"):
		r.use(geminiProtocol)
		r.sendKey("X-Goog-Api-Key", s.key)
	case npm == "@ai-sdk/openai", (zen || npm == "@ai-sdk/github-copilot") && openai.Reasons(id):
		r.use(responsesProtocol)
		r.sendKey("", s.key)
	default:
		r.use(chatProtocol)
		r.sendKey("", s.key)
	}
	switch host := hostOf(r.base); {
	case npm == "@openrouter/ai-sdk-provider", host == "openrouter.ai":
		r.model.Dialect = wire.OpenRouter
		r.header.Set("X-Title", "reeve")
	case npm == "@ai-sdk/mistral", strings.HasSuffix(host, ".mistral.ai"), mentions(strings.ToLower(id), "mistral", "devstral", "codestral", "magistral"):
		r.model.Dialect = wire.Mistral
	}
}

// tune applies the settings that every route shares.
func (s *service) tune(r *route, own config.Model) {
	options := s.settings.Options
	r.model.NoUsage = strings.HasSuffix(hostOf(r.base), ".mistral.ai") || s.npm(own) == "@ai-sdk/mistral" // it counts unasked
	if options.IncludeUsage != nil {
		r.model.NoUsage = !*options.IncludeUsage
	}
	if r.model.CacheKey = r.kind == responsesProtocol; options.SetCacheKey != nil {
		r.model.CacheKey = *options.SetCacheKey
	}
	switch id := strings.ToLower(r.model.ID); {
	case own.Interleaved != nil && own.Interleaved.On:
		r.model.Echo = cmp.Or(own.Interleaved.Field, "reasoning_content")
	case own.Interleaved != nil || r.model.Dialect == wire.OpenRouter || s.id == "groq" || s.id == "cerebras":
	case strings.Contains(id, "deepseek"), r.model.Reasoning && mentions(id, "kimi", "glm", "minimax", "mimo"):
		r.model.Echo = "reasoning_content"
	}
	for _, headers := range []map[string]string{options.Headers, own.Headers} {
		for name, value := range headers {
			r.header.Set(name, value)
		}
	}
	for name := range s.extra.Object("queryParams") {
		r.query.Set(name, s.extra.Object("queryParams").String(name))
	}
}
