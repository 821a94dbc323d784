package web

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/reeve/reeve/internal/policy"
	"github.com/reeve/reeve/internal/text"
	"github.com/reeve/reeve/internal/tool"
)

const (
	defaultResults    = 8
	maxResults        = 20
	defaultCharacters = 10_000
	maxCharacters     = 50_000
	bytesPerToken     = 4
)

type searchArgs struct {
	Query      string `json:"query"`
	Results    int    `json:"numResults,omitempty"`
	Characters int    `json:"contextMaxCharacters,omitempty" schema:"-"`
	Type       string `json:"type,omitempty" enum:"auto,fast,deep" schema:"-"`
	LiveCrawl  string `json:"livecrawl,omitempty" enum:"fallback,preferred" schema:"-"`
}

type codeArgs struct {
	Query  string `json:"query"`
	Tokens int    `json:"tokensNum,omitempty" schema:"-"`
}

// Tools returns websearch and codesearch.
func (s *Service) Tools() []*tool.Tool {
	return []*tool.Tool{
		tool.New(tool.Spec[searchArgs]{
			Name: "websearch", Doc: "Search the web.", Parallel: true,
			Needs: func(a searchArgs) []policy.Request { return []policy.Request{{Key: "websearch", Target: a.Query}} },
			Run:   func(ctx context.Context, _ *tool.Call, a searchArgs) (tool.Result, error) { return s.run(ctx, a) },
		}),
		tool.New(tool.Spec[codeArgs]{
			Name: "codesearch", Doc: "Search the web for a library's documentation and code examples.", Parallel: true,
			Needs: func(a codeArgs) []policy.Request { return []policy.Request{{Key: "codesearch", Target: a.Query}} },
			Run: func(ctx context.Context, _ *tool.Call, a codeArgs) (tool.Result, error) {
				return s.run(ctx, searchArgs{Query: a.Query + " documentation code example", Results: 5, Characters: bytesPerToken * cmp.Or(a.Tokens, 5000)})
			},
		}),
	}
}

func (s *Service) run(ctx context.Context, a searchArgs) (tool.Result, error) {
	a.Results = min(cmp.Or(max(a.Results, 0), defaultResults), maxResults)
	a.Characters = min(cmp.Or(max(a.Characters, 0), defaultCharacters), maxCharacters)
	hits, err := s.search(ctx, a)
	if err != nil {
		return tool.Result{}, fmt.Errorf("the search failed: %w", err)
	}
	hits = hits[:min(len(hits), a.Results)]
	var b strings.Builder
	for _, h := range hits {
		excerpt := text.Head(strings.TrimSpace(cmp.Or(h.Text, h.Content, h.Description)), a.Characters/len(hits))
		fmt.Fprintf(&b, "## %s\n%s\n%s\n\n", text.Line(h.Title, 200), h.URL, excerpt)
	}
	return tool.Result{Title: a.Query, Text: cmp.Or(strings.TrimSpace(b.String()), "No results; try other words.")}, nil
}
