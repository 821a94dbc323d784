package lsp

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/guard/policy"
)

// key is the tools' name in permission rules. A rule under one tool's own name restricts it further.
const key = "lsp"

type at struct {
	FilePath  string `json:"filePath"`
	Line      int    `json:"line"`
	Character int    `json:"character"`
}

type referencesArgs struct {
	at
	Only               string `json:"only,omitempty" enum:"implementations,callers,callees"`
	IncludeDeclaration *bool  `json:"includeDeclaration,omitempty" schema:"-"`
	Limit              int    `json:"limit,omitempty" schema:"-"`
}

type symbolsArgs struct {
	FilePath string `json:"filePath"`
	Scope    string `json:"scope,omitempty" enum:"document,workspace"`
	Query    string `json:"query,omitempty"`
	Limit    int    `json:"limit,omitempty" schema:"-"`
}

type diagnosticsArgs struct {
	FilePath string `json:"filePath"`
	Severity string `json:"severity,omitempty" enum:"error,warning,information,hint,all" schema:"-"`
}

type renameArgs struct {
	at
	NewName string `json:"newName"`
}

type callsArgs struct {
	at
	Direction string `json:"direction,omitempty" enum:"prepare,incoming,outgoing"`
}

// Tools returns the nine tools, and OpenCode's single one. All are answered, but
// those that another stands in for are not offered, since every request pays for a schema.
func (s *Servers) Tools() []*tool.Tool {
	rename := declare(s, "lsp_rename", "Rename a symbol in every file.", s.rename)
	rename.Effect, rename.Parallel = chat.Edits, false
	rename.Offer = func(scope *tool.Scope) bool {
		return s.offered(scope) && scope.Workspace.Rights().Offers(rename.Name, policy.Edit)
	}
	old := declare(s, key, "", unknownOperation)
	prepare := declare(s, "lsp_prepare_rename", "", s.prepareRename)
	implementations := declare(s, "lsp_implementation", "", s.implementation)
	calls := declare(s, "lsp_call_hierarchy", "", s.calls)
	for _, t := range []*tool.Tool{old, prepare, implementations, calls} {
		t.Offer = func(*tool.Scope) bool { return false }
	}
	references := declare(s, "lsp_find_references", "Find a symbol's uses.", s.references)
	references.Forward = forwardBy("only", map[string]route{
		"implementations": {to: implementations},
		"callers":         {to: calls},
		"callees":         {calls, "direction", "outgoing"},
	})
	definition := declare(s, "lsp_goto_definition", "Find a symbol's definition. In lsp tools, line and character count from 1.", s.definition)
	hover := declare(s, "lsp_hover", "A symbol's type and docs.", s.hover)
	symbols := declare(s, "lsp_symbols", "Outline a file, or find names in its language.", s.symbols)
	diagnostics := declare(s, "lsp_diagnostics", "A file's errors and warnings.", s.diagnostics)
	old.Forward = forwardBy("operation", map[string]route{
		"goToDefinition":       {to: definition},
		"goToImplementation":   {to: implementations},
		"hover":                {to: hover},
		"findReferences":       {to: references},
		"documentSymbol":       {symbols, "scope", "document"},
		"workspaceSymbol":      {symbols, "scope", "workspace"},
		"prepareCallHierarchy": {calls, "direction", "prepare"},
		"incomingCalls":        {calls, "direction", "incoming"},
		"outgoingCalls":        {calls, "direction", "outgoing"},
	})
	return []*tool.Tool{definition, hover, symbols, diagnostics, references, rename, prepare, implementations, calls, old}
}

// route is the tool that a call is forwarded to, and an argument to set on the way, if any.
type route struct {
	to          *tool.Tool
	name, value string
}

// forwardBy returns a [tool.Tool.Forward] that picks a route by the value of one argument.
func forwardBy(argument string, routes map[string]route) func(string) (*tool.Tool, string) {
	return func(args string) (*tool.Tool, string) {
		object, _ := tool.Object(args) // broken arguments get their error from the tool itself
		choice, _ := object[argument].(string)
		r := routes[choice]
		if r.name == "" {
			return r.to, args
		}
		object[r.name] = r.value
		completed, _ := json.Marshal(object) // it came from JSON
		return r.to, string(completed)
	}
}

func declare[A any](s *Servers, name, doc string, run func(context.Context, *tool.Call, A) (tool.Result, error)) *tool.Tool {
	return tool.New(tool.Spec[A]{
		Name: name, Key: key, Doc: doc, Effect: chat.Searches, Offer: s.offered,
		Run: func(ctx context.Context, call *tool.Call, a A) (tool.Result, error) {
			// The session has had the key judged. A rule under the tool's own name may still ask.
			own, rights := policy.Request{Key: name, Tool: name, Target: "*"}, call.Workspace.Rights()
			if strings.HasPrefix(rights.Judge(own).Rule.Key, key+"_") {
				if err := rights.Check(ctx, call.ID, own); err != nil {
					return tool.Result{}, err
				}
			}
			return run(ctx, call, a)
		},
	})
}

// oldArgs are those of OpenCode's tool.
type oldArgs struct {
	Operation string `json:"operation" enum:"goToDefinition,findReferences,hover,documentSymbol,workspaceSymbol,goToImplementation,prepareCallHierarchy,incomingCalls,outgoingCalls"`
	FilePath  string `json:"filePath"`
	Line      int    `json:"line,omitempty"`
	Character int    `json:"character,omitempty"`
	Query     string `json:"query,omitempty"`
}

// unknownOperation answers a call of OpenCode's tool that has no route.
func unknownOperation(_ context.Context, _ *tool.Call, a oldArgs) (tool.Result, error) {
	return tool.Result{}, fmt.Errorf("there is no operation %q; use one of the lsp_ tools", a.Operation)
}
