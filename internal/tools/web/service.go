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
	"time"

	"github.com/reeve/reeve/internal/config"
)

// Service is the search service that the user has configured.
type Service struct {
	provider, key string
	address       *url.URL
}

// Key returns the search service's key: that in the settings, or in PROVIDER_API_KEY.
func Key(cfg *config.Config) string {
	if cfg.WebSearch.Provider == "" {
		return ""
	}
	return cmp.Or(cfg.WebSearch.APIKey, cfg.Env(strings.ToUpper(cfg.WebSearch.Provider)+"_API_KEY"))
}

// NewService returns the service in the settings, or nil if there is none.
func NewService(cfg *config.Config) (*Service, error) {
	s, usual := &Service{provider: cfg.WebSearch.Provider, key: Key(cfg)}, ""
	switch s.provider {
	case "":
		return nil, nil
	case "brave":
		usual = "https://api.search.brave.com/res/v1/web/search"
	case "exa":
		usual = "https://api.exa.ai/search"
	case "tavily":
		usual = "https://api.tavily.com/search"
	case "searxng":
	default:
		return nil, fmt.Errorf("websearch.provider is %q; use brave, exa, searxng or tavily", s.provider)
	}
	if s.key == "" && usual != "" && cfg.WebSearch.URL == "" {
		return nil, fmt.Errorf("set websearch.apiKey or %s_API_KEY", strings.ToUpper(s.provider))
	}
	var err error
	if s.address, err = url.Parse(cmp.Or(cfg.WebSearch.URL, usual)); err != nil || s.address.Host == "" {
		return nil, errors.New("set websearch.url to the address of the service")
	}
	if strings.Trim(s.address.Path, "/") == "" {
		s.address.Path = "/search"
	}
	return s, nil
}

// hit is a result. Each service has its own name for the excerpt.
type hit struct{ Title, URL, Text, Content, Description string }

func (s *Service) search(ctx context.Context, a searchArgs) ([]hit, error) {
	req, err := s.request(ctx, a)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Accept", "application/json")
	// A redirect would take the key elsewhere.
	client := &http.Client{Timeout: defaultSeconds * time.Second, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	got, err := send(client, req)
	if err == nil {
		err = got.failure()
	}
	if err != nil {
		return nil, err
	}
	var found struct {
		Results []hit
		Web     struct{ Results []hit }
	}
	if err := json.Unmarshal(got.body, &found); err != nil {
		return nil, fmt.Errorf("%s did not answer as %s does: %w", req.URL.Host, s.provider, err)
	}
	return append(found.Results, found.Web.Results...), nil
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
