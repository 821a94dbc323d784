package web

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/guard/policy"
)

const (
	defaultResults    = 8
	maxResults        = 20
	defaultCharacters = 10_000
	maxCharacters     = 50_000
)

type searchArgs struct {
	Query      string `json:"query"`
	Results    int    `json:"numResults,omitempty"`
	Characters int    `json:"contextMaxCharacters,omitempty" schema:"-"`
	Type       string `json:"type,omitempty" enum:"auto,fast,deep" schema:"-"`
	LiveCrawl  string `json:"livecrawl,omitempty" enum:"fallback,preferred" schema:"-"`
}

// Tool returns websearch.
func (s *Service) Tool() *tool.Tool {
	return tool.New(tool.Spec[searchArgs]{
		Name: "websearch", Doc: "Search the web.", Effect: chat.Fetches,
		Needs: func(a searchArgs) []policy.Request { return []policy.Request{{Key: "websearch", Target: a.Query}} },
		Run:   func(ctx context.Context, _ *tool.Call, a searchArgs) (tool.Result, error) { return s.run(ctx, a) },
	})
}

func (s *Service) run(ctx context.Context, a searchArgs) (tool.Result, error) {
	a.Results = min(cmp.Or(max(a.Results, 0), defaultResults), maxResults)
	a.Characters = min(cmp.Or(max(a.Characters, 0), defaultCharacters), maxCharacters)
	search := s.search
	if s.overMCP {
		search = s.searchOverMCP
	}
	ctx, cancel := context.WithTimeout(ctx, defaultSeconds*time.Second)
	defer cancel()
	found, err := search(ctx, a)
	if err != nil {
		return tool.Result{}, fmt.Errorf("the search failed: %w", err)
	}
	return tool.Result{Title: a.Query, Text: cmp.Or(strings.TrimSpace(found), "No results; try other words.")}, nil
}
