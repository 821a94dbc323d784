package web

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/sys/httpc"
	"github.com/reeve/reeve/internal/sys/text"
)

// Service is the search service that the user has configured.
type Service struct {
	cfg           *config.Config
	provider, key string
	address       *url.URL
	overMCP       bool
}

// providerOf returns the service in the settings, or else the one that OpenCode's variables switch on.
func providerOf(cfg *config.Config) string {
	switch {
	case cfg.WebSearch.Provider != "":
		return cfg.WebSearch.Provider
	case cfg.Env.Flag("OPENCODE_ENABLE_PARALLEL"):
		return "parallel"
	case cfg.Env.Flag("OPENCODE_ENABLE_EXA"):
		return "exa"
	}
	return ""
}

// Key returns the search service's key: that in the settings, or in PROVIDER_API_KEY.
func Key(cfg *config.Config) string {
	if provider := providerOf(cfg); provider != "" {
		return cmp.Or(cfg.WebSearch.APIKey, cfg.Env(strings.ToUpper(provider)+"_API_KEY"))
	}
	return ""
}

// NewService returns the service that is set up, or nil if there is none.
func NewService(cfg *config.Config) (*Service, error) {
	s, usual := &Service{cfg: cfg, provider: providerOf(cfg), key: Key(cfg)}, ""
	switch s.provider {
	case "":
		return nil, nil
	case "brave":
		usual = "https://api.search.brave.com/res/v1/web/search"
	case "exa":
		if usual, s.overMCP = "https://api.exa.ai/search", s.key == ""; s.overMCP {
			usual = "https://mcp.exa.ai/mcp"
		}
	case "parallel":
		usual, s.overMCP = "https://search.parallel.ai/mcp", true
	case "tavily":
		usual = "https://api.tavily.com/search"
	case "searxng":
	default:
		return nil, fmt.Errorf("websearch.provider is %q; use brave, exa, parallel, searxng or tavily", s.provider)
	}
	if s.key == "" && !s.overMCP && usual != "" && cfg.WebSearch.URL == "" {
		return nil, fmt.Errorf("set websearch.apiKey or %s_API_KEY", strings.ToUpper(s.provider))
	}
	var err error
	if s.address, err = url.Parse(cmp.Or(cfg.WebSearch.URL, usual)); err != nil || s.address.Host == "" {
		return nil, errors.New("set websearch.url to the address of the service")
	}
	if strings.Trim(s.address.Path, "/") == "" && !s.overMCP {
		s.address.Path = "/search"
	}
	return s, nil
}

// hit is a result. Each service has its own name for the excerpt.
type hit struct{ Title, URL, Text, Content, Description string }

func (s *Service) search(ctx context.Context, a searchArgs) (string, error) {
	req, err := s.request(ctx, a)
	if err != nil {
		return "", err
	}
	req.Header.Set("Accept", "application/json")
	got, err := send(direct(httpc.Shared()), req) // a redirect would take the key elsewhere
	if err == nil {
		err = got.failure()
	}
	if err != nil {
		return "", err
	}
	var found struct {
		Results []hit
		Web     struct{ Results []hit }
	}
	if err := json.Unmarshal(got.body, &found); err != nil {
		return "", fmt.Errorf("%s did not answer as %s does: %w", req.URL.Host, s.provider, err)
	}
	hits := append(found.Results, found.Web.Results...)
	hits = hits[:min(len(hits), a.Results)]
	var b strings.Builder
	for _, h := range hits {
		excerpt := text.Head(strings.TrimSpace(cmp.Or(h.Text, h.Content, h.Description)), a.Characters/len(hits))
		fmt.Fprintf(&b, "## %s\n%s\n%s\n\n", text.Line(h.Title, 200), h.URL, excerpt)
	}
	return b.String(), nil
}

func (s *Service) request(ctx context.Context, a searchArgs) (*http.Request, error) {
	switch s.provider {
	case "brave":
		return s.get(ctx, "X-Subscription-Token", s.key, url.Values{"q": {a.Query}, "count": {strconv.Itoa(a.Results)}, "text_decorations": {"false"}})
	case "exa":
		contents := map[string]any{"text": map[string]any{"maxCharacters": a.Characters / a.Results}, "livecrawl": cmp.Or(a.LiveCrawl, "fallback")}
		return s.post(ctx, "X-Api-Key", s.key, map[string]any{"query": a.Query, "numResults": a.Results, "type": cmp.Or(a.Type, "auto"), "contents": contents})
	case "tavily":
		depth := "basic"
		if a.Type == "deep" {
			depth = "advanced"
		}
		return s.post(ctx, "Authorization", "Bearer "+s.key, map[string]any{"query": a.Query, "max_results": a.Results, "search_depth": depth})
	}
	return s.get(ctx, "Authorization", "Bearer "+s.key, url.Values{"q": {a.Query}, "format": {"json"}})
}

func (s *Service) get(ctx context.Context, header, credential string, query url.Values) (*http.Request, error) {
	address := *s.address
	address.RawQuery = strings.TrimPrefix(address.RawQuery+"&"+query.Encode(), "&")
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err == nil && s.key != "" {
		req.Header.Set(header, credential)
	}
	return req, err
}

func (s *Service) post(ctx context.Context, header, credential string, body map[string]any) (*http.Request, error) {
	encoded, _ := json.Marshal(body) // strings and numbers always encode
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, s.address.String(), bytes.NewReader(encoded))
	if err == nil {
		req.Header.Set("Content-Type", "application/json")
		req.Header.Set(header, credential)
	}
	return req, err
}
