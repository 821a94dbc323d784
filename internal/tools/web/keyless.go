package web

import (
	"cmp"
	"context"
	"errors"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/tools/mcp/client"
)

// searchOverMCP asks Exa's or Parallel's public MCP server, which needs no key.
func (s *Service) searchOverMCP(ctx context.Context, a searchArgs) (string, error) {
	name, args := "web_search", map[string]any{"objective": a.Query, "search_queries": []string{a.Query}}
	if s.provider == "exa" {
		name, args = "web_search_exa", map[string]any{
			"query": a.Query, "numResults": a.Results, "type": cmp.Or(a.Type, "auto"), "livecrawl": cmp.Or(a.LiveCrawl, "fallback"),
		}
	}
	settings := api.MCPServer{Type: "remote", URL: s.address.String()}
	if settings.OAuth.Off = true; s.key != "" {
		settings.Headers = map[string]string{"Authorization": "Bearer " + s.key}
	}
	server := client.New(client.Options{Name: s.provider, Settings: settings, Config: s.cfg, Warn: func(string) {}})
	defer server.Close()
	answer, err := server.Call(ctx, name, args)
	if err != nil {
		return "", err
	}
	var b strings.Builder
	for _, content := range answer.Content {
		if part, ok := content.(*sdk.TextContent); ok {
			b.WriteString(part.Text + "\n\n")
		}
	}
	if answer.IsError {
		return "", errors.New(text.Line(b.String(), maxErrorPage))
	}
	return text.Head(b.String(), a.Characters), nil
}
