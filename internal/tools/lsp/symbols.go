package lsp

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/tools/lsp/client"
)

const (
	defaultSymbols = 50

	symbolKinds = "symbol file module namespace package class method property field constructor enum interface function " +
		"variable constant string number boolean array object key null member struct event operator type-parameter"
)

// symbol is a DocumentSymbol, a SymbolInformation or a CallHierarchyItem.
type symbol struct {
	Name           string
	Kind           int
	URI            string
	SelectionRange client.Range
	Location       *client.Location
	Children       []symbol
}

func (s symbol) kind() string {
	kinds := strings.Fields(symbolKinds)
	if s.Kind < 0 || s.Kind >= len(kinds) {
		return kinds[0]
	}
	return kinds[s.Kind]
}

func (s symbol) isFunction() bool {
	return slices.Contains([]string{"function", "method", "constructor"}, s.kind())
}

func (s symbol) label(parent string) string { return s.kind() + " " + text.Line(parent+s.Name, 200) }

func (s *Servers) symbols(ctx context.Context, call *tool.Call, a symbolsArgs) (tool.Result, error) {
	result := tool.Result{Title: cmp.Or(a.Query, call.Workspace.Rel(a.FilePath))}
	capability, method := "documentSymbolProvider", "textDocument/documentSymbol"
	if a.Scope == "workspace" {
		capability, method = "workspaceSymbolProvider", "workspace/symbol"
	}
	err := s.ask(ctx, call.Workspace, a.FilePath, capability, func(q *query) error {
		params, filter := map[string]any{"textDocument": client.Identifier(q.file.path)}, a.Query
		if a.Scope == "workspace" {
			params, filter = map[string]any{"query": a.Query}, ""
		}
		var found []symbol
		if err := q.call(ctx, method, params, &found); err != nil {
			return err
		}
		l := &listing{q: q}
		limit := cmp.Or(max(a.Limit, 0), defaultSymbols)
		if l.addSymbols(found, "", strings.ToLower(filter)); a.Scope != "workspace" {
			l.outline(limit)
		}
		l.withheld = 0 // a count by query would spell protected names out
		result.Text = l.text("No symbols found.", limit)
		if len(l.rows) > limit {
			result.Text += "\n(For those, give a query or a higher limit.)"
		}
		return nil
	})
	return result, err
}

func (l *listing) addSymbols(symbols []symbol, parent, filter string) {
	for _, s := range symbols {
		where := cmp.Or(s.Location, &client.Location{URI: cmp.Or(s.URI, filesys.URI(l.q.file.path)), Range: s.SelectionRange})
		if strings.Contains(strings.ToLower(parent+s.Name), filter) {
			l.add(where.URI, where.Range.Start, s.label(parent))
		}
		// A function's locals are no part of an outline, but a query finds them.
		if _, visible := l.q.locate(where.URI, where.Range.Start); visible && (filter != "" || !s.isFunction()) {
			l.depth++
			l.addSymbols(s.Children, parent+s.Name+".", filter)
			l.depth--
		}
	}
}

// outline puts the limit shallowest rows first, in the order of the file.
func (l *listing) outline(limit int) {
	l.sort()
	slices.SortStableFunc(l.rows, func(a, b row) int { return a.depth - b.depth })
	(&listing{rows: l.rows[:min(len(l.rows), limit)]}).sort()
}

func (s *Servers) calls(ctx context.Context, call *tool.Call, a callsArgs) (tool.Result, error) {
	direction := cmp.Or(a.Direction, "incoming")
	return s.askAt(ctx, call, a.at, "callHierarchyProvider", func(q *query, params map[string]any) (string, error) {
		var items []json.RawMessage // which go back to the server as they came
		if err := q.call(ctx, "textDocument/prepareCallHierarchy", params, &items); err != nil {
			return "", err
		}
		l := &listing{q: q}
		for _, item := range items {
			var s symbol
			if err := json.Unmarshal(item, &s); err != nil {
				return "", err
			}
			// What a protected function calls is part of its text.
			if _, visible := q.locate(s.URI, s.SelectionRange.Start); direction == "prepare" || direction == "outgoing" && !visible {
				l.add(s.URI, s.SelectionRange.Start, s.label(""))
			} else if err := l.addCalls(ctx, direction, item, s); err != nil {
				return "", err
			}
		}
		if l.sort(); len(items) == 0 || direction == "prepare" {
			return l.text(q.aim.nothing("function"), defaultLocations), nil
		}
		return l.text(q.aim.nothing(direction+" calls"), defaultLocations), nil
	})
}

// addCalls lists each place that calls a function, or each function that it calls.
func (l *listing) addCalls(ctx context.Context, direction string, item json.RawMessage, of symbol) error {
	var calls []struct {
		From, To   symbol
		FromRanges []client.Range
	}
	if err := l.q.call(ctx, "callHierarchy/"+direction+"Calls", map[string]any{"item": item}, &calls); err != nil {
		return err
	}
	for _, c := range calls {
		if len(c.FromRanges) == 0 {
			c.FromRanges = []client.Range{cmp.Or(c.From.SelectionRange, of.SelectionRange)}
		}
		for _, site := range c.FromRanges {
			if direction == "incoming" {
				l.add(c.From.URI, site.Start, "in "+c.From.label(""))
			} else if _, visible := l.q.locate(of.URI, site.Start); visible {
				l.add(c.To.URI, c.To.SelectionRange.Start, c.To.label(""))
			}
		}
	}
	return nil
}
