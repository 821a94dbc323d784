package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/sys/text"
)

const (
	searchName = "mcp_search"
	callName   = "mcp_call"

	// schemaBudget is how many bytes of MCP tools go into every request.
	schemaBudget = 8 << 10
	// indexBudget is how many bytes of names stand in for the others.
	indexBudget = 2 << 10
	maxFound    = 6
)

// group is the tools of one server that an agent may use.
type group struct {
	server string
	tools  []*tool.Tool
}

func (g group) size(scope *tool.Scope) (bytes int) {
	for _, t := range g.tools {
		bytes += t.Spec(scope).Size()
	}
	return bytes
}

// fit offers whole servers, smallest first, while they are within the budget.
// The rest are reached through two tools that never change, so finding a tool
// leaves the start of the request, and the provider's cache of it, as it was.
func fit(groups []group, scope *tool.Scope) (tools []*tool.Tool) {
	slices.SortStableFunc(groups, func(a, b group) int { return a.size(scope) - b.size(scope) })
	var all, hidden []*tool.Tool
	var unlisted []group
	used := 0
	for _, g := range groups {
		all = append(all, g.tools...)
		if used += g.size(scope); used <= schemaBudget {
			tools = append(tools, g.tools...)
			continue
		}
		unlisted = append(unlisted, g)
		for _, t := range g.tools {
			quiet := *t
			quiet.Offer = func(*tool.Scope) bool { return false }
			hidden = append(hidden, &quiet)
		}
	}
	if len(hidden) == 0 {
		return tools
	}
	// Whoever may use a hidden tool may look for it.
	search, call := searchTool(all, index(unlisted), hidden[0].Key), callTool(all, hidden[0].Key)
	if !allows(scope, search) || !allows(scope, call) {
		return all
	}
	return append(slices.Concat(tools, hidden), search, call)
}

// index names as many of each server's tools as its share of the budget holds.
func index(groups []group) string {
	var b strings.Builder
	for _, g := range groups {
		fmt.Fprintf(&b, "\n%s:", g.server)
		end := b.Len() + indexBudget/len(groups)
		for i, t := range g.tools {
			if b.Len()+len(t.Name) > end {
				fmt.Fprintf(&b, " and %d more", len(g.tools)-i)
				break
			}
			b.WriteString(" " + t.Name)
		}
	}
	return b.String()
}

type searchArgs struct {
	Query string `json:"query" desc:"A tool's name, or keywords"`
}

func searchTool(tools []*tool.Tool, index, key string) *tool.Tool {
	return tool.New(tool.Spec[searchArgs]{
		Name: searchName, Key: key, Effect: chat.Recalls, Needs: tool.ThroughWorkspace[searchArgs],
		Doc: "Get the description and arguments of these MCP tools, to run one with " + callName + "." + index,
		Run: func(_ context.Context, call *tool.Call, a searchArgs) (tool.Result, error) {
			found := rank(tools, &call.Scope, a.Query)
			if len(found) == 0 {
				return tool.Result{Title: a.Query, Text: "No tool matches; try other words, or a server's name."}, nil
			}
			var b strings.Builder
			for _, t := range found[:min(len(found), maxFound)] {
				spec := t.Spec(&call.Scope)
				fmt.Fprintf(&b, "## %s\n%s\nArguments: %s\n\n", spec.Name, spec.Description, spec.Schema)
			}
			if len(found) > maxFound {
				b.WriteString("Also matching:")
				for _, t := range found[maxFound:min(len(found), 200)] {
					b.WriteString(" " + t.Name)
				}
			}
			return tool.Result{Title: a.Query, Text: strings.TrimSpace(b.String())}, nil
		},
	})
}

// rank returns the tools that a query names exactly or, failing that, those that share words with it, best first.
func rank(tools []*tool.Tool, scope *tool.Scope, query string) []*tool.Tool {
	query = strings.ToLower(text.Head(query, 1000))
	split := func(separators string) []string {
		return strings.FieldsFunc(query, func(c rune) bool { return strings.ContainsRune(separators, c) })
	}
	names, words := split(" ,\n"), split(" ,\n_-")
	scores := map[*tool.Tool]int{}
	var exact, loose []*tool.Tool
	for _, t := range tools {
		name, description := strings.ToLower(t.Name), strings.ToLower(t.Spec(scope).Description)
		for _, word := range words {
			if strings.Contains(name, word) {
				scores[t] += 3
			} else if strings.Contains(description, word) {
				scores[t]++
			}
		}
		if slices.Contains(names, name) {
			exact = append(exact, t)
		} else if scores[t] > 0 || len(words) == 0 {
			loose = append(loose, t)
		}
	}
	if len(exact) > 0 {
		return exact
	}
	slices.SortStableFunc(loose, func(a, b *tool.Tool) int { return scores[b] - scores[a] })
	return loose
}

type callArgs struct {
	Name string `json:"name"`
	// Text, because Gemini cannot fill an object whose members are not declared.
	Arguments jsonText `json:"arguments,omitempty"`
}

// jsonText is a JSON object, or a string that holds one.
type jsonText string

func (*jsonText) JSONSchema() json.RawMessage {
	return json.RawMessage(`{"type":"string","description":"A JSON object"}`)
}

func (t *jsonText) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(t)) != nil {
		*t = jsonText(data)
	}
	return nil
}

func callTool(tools []*tool.Tool, key string) *tool.Tool {
	t := tool.New(tool.Spec[callArgs]{
		Name: callName, Key: key, Doc: "Run an MCP tool that " + searchName + " described.", Needs: tool.ThroughWorkspace[callArgs],
		Run: func(_ context.Context, _ *tool.Call, a callArgs) (tool.Result, error) {
			return tool.Result{}, fmt.Errorf("you have no MCP tool named %q; find its name with %s", a.Name, searchName)
		},
	})
	t.Forward = func(args string) (*tool.Tool, string) {
		var a callArgs
		_ = json.Unmarshal([]byte(args), &a) // a call that names no tool gets its error from Run
		if i := slices.IndexFunc(tools, func(t *tool.Tool) bool { return t.Name == a.Name }); i >= 0 {
			return tools[i], cmp.Or(string(a.Arguments), "{}")
		}
		return nil, ""
	}
	return t
}
