package provider

import (
	"net/http"
	"slices"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/provider/catalog"
	"github.com/reeve/reeve/internal/provider/wire"
)

const (
	betaHeader      = "Anthropic-Beta"
	interleavedBeta = "interleaved-thinking-2025-05-14"
)

// header returns a request's headers: the vendor's habits, under the endpoint's, under the caller's.
func (m *Model) header(req *Request) http.Header {
	header := http.Header{"Content-Type": {"application/json"}, "User-Agent": {"reeve"}}
	set := func(name, value string) {
		if value != "" {
			header.Set(name, value)
		}
	}
	set("X-Session-Affinity", req.Session)
	set("X-Session-Id", req.Session)
	set("X-Parent-Session-Id", req.Parent)
	if m.protocol == catalog.Messages {
		if m.Claude.Version >= 40 && !m.Claude.Adaptive() {
			set(betaHeader, interleavedBeta)
		}
		set("Anthropic-Version", "2023-06-01")
	}
	for _, pair := range m.manner.header {
		set(pair[0], strings.ReplaceAll(pair[1], "{session}", req.Session))
	}
	if m.manner.has(countsPrompts) {
		set("X-Initiator", initiator(req))
		if slices.ContainsFunc(req.Messages, func(sent *chat.Message) bool { return len(wire.Files(sent)) > 0 }) {
			set("Copilot-Vision-Request", "true")
		}
	}
	for name, values := range m.endpoint.header {
		header[name] = values
	}
	for name, value := range req.Params.Headers {
		header.Set(name, value)
	}
	return header
}

// initiator says whether a request is the first to answer the user's own words.
// Titles and summaries stand alone, and a subagent's prompt is a model's.
func initiator(req *Request) string {
	if req.Cache != nil && req.Parent == "" {
		for _, m := range slices.Backward(req.Messages) {
			if m.FromUser() {
				return "user"
			} else if m.Role != chat.User {
				break
			}
		}
	}
	return "agent"
}
