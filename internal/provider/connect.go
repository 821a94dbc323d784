package provider

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"

	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/provider/catalog"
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

func (s *service) npm(own config.Model) string {
	name := cmp.Or(own.Provider.NPM, s.settings.NPM, s.known.NPM)
	if at := strings.LastIndexByte(name, '@'); at > 0 {
		return name[:at] // without its version
	}
	return name
}

// baseURL returns the configured address, else that of the provider or its package.
func (s *service) baseURL(own config.Model) string {
	base := cmp.Or(s.settings.Options.BaseURL, own.Provider.API, s.settings.API, s.probed())
	if npm := s.npm(own); base == "" && s.known.ID == "" && npm != "" {
		return knownBy(func(p catalog.Provider) bool { return p.NPM == npm }).URL
	}
	return strings.TrimSpace(cmp.Or(base, s.known.URL))
}

func (s *service) hasCloudLogin() bool { return false }

// connect gives a model its protocol and its endpoint.
func (s *service) connect(m *Model, own config.Model, listed bool) (protocolKind, error) {
	base := s.baseURL(own)
	u, err := url.Parse(base)
	if err != nil || u.Host == "" {
		return 0, setupf("provider.%s.options.baseURL must be an http or https address.", s.id)
	}
	m.endpoint = endpoint{url: u.JoinPath("chat/completions").String(), header: http.Header{"Content-Type": {"application/json"}}}
	if s.key != "" {
		m.endpoint.header.Set("Authorization", "Bearer "+s.key)
	}
	m.protocol = openai.Chat{Model: wire.Model{ID: m.ID, Reasoning: m.Reasoning, Claude: m.Claude}}
	return chatProtocol, nil
}
