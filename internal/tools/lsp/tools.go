package lsp

import (
	"cmp"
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
	old := declare(s, key, "", s.old)
	prepare := declare(s, "lsp_prepare_rename", "", s.prepareRename)
	implementations := declare(s, "lsp_implementation", "", s.implementation)
	calls := declare(s, "lsp_call_hierarchy", "", s.calls)
	for _, t := range []*tool.Tool{old, prepare, implementations, calls} {
		t.Offer = func(*tool.Scope) bool { return false }
	}
	references := declare(s, "lsp_find_references", "Find a symbol's uses.", s.references)
	references.Forward = func(args string) (*tool.Tool, string) {
		object, _ := tool.Object(args) // broken arguments get their error from the tool itself
		switch object["only"] {
		case "implementations":
			return implementations, args
		case "callers":
			return calls, args
		case "callees":
			object["direction"] = "outgoing"
			outgoing, _ := json.Marshal(object) // it came from JSON
			return calls, string(outgoing)
		}
		return nil, ""
	}
	return []*tool.Tool{
		declare(s, "lsp_goto_definition", "Find a symbol's definition. In lsp tools, line and character count from 1.", s.definition),
		declare(s, "lsp_hover", "A symbol's type and docs.", s.hover),
		declare(s, "lsp_symbols", "Outline a file, or find names in its language.", s.symbols),
		declare(s, "lsp_diagnostics", "A file's errors and warnings.", s.diagnostics),
		references, rename, prepare, implementations, calls, old,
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

type oldArgs struct {
	Operation string `json:"operation" enum:"goToDefinition,findReferences,hover,documentSymbol,workspaceSymbol,goToImplementation,prepareCallHierarchy,incomingCalls,outgoingCalls"`
	FilePath  string `json:"filePath"`
	Line      int    `json:"line,omitempty"`
	Character int    `json:"character,omitempty"`
	Query     string `json:"query,omitempty"`
}

// old answers OpenCode's tool through its successor.
func (s *Servers) old(ctx context.Context, call *tool.Call, a oldArgs) (tool.Result, error) {
	here := at{a.FilePath, a.Line, a.Character}
	successor, run := "lsp_call_hierarchy", func() (tool.Result, error) {
		direction := map[string]string{"incomingCalls": "incoming", "outgoingCalls": "outgoing"}[a.Operation]
		return s.calls(ctx, call, callsArgs{here, cmp.Or(direction, "prepare")})
	}
	switch a.Operation {
	case "goToDefinition":
		successor, run = "lsp_goto_definition", func() (tool.Result, error) { return s.definition(ctx, call, here) }
	case "goToImplementation":
		successor, run = "lsp_implementation", func() (tool.Result, error) { return s.implementation(ctx, call, here) }
	case "hover":
		successor, run = "lsp_hover", func() (tool.Result, error) { return s.hover(ctx, call, here) }
	case "findReferences":
		successor, run = "lsp_find_references", func() (tool.Result, error) { return s.references(ctx, call, referencesArgs{at: here}) }
	case "documentSymbol", "workspaceSymbol":
		args := symbolsArgs{FilePath: a.FilePath, Scope: strings.TrimSuffix(a.Operation, "Symbol"), Query: a.Query}
		successor, run = "lsp_symbols", func() (tool.Result, error) { return s.symbols(ctx, call, args) }
	}
	if !call.Workspace.Rights().Offers(successor, key) {
		return tool.Result{}, fmt.Errorf("%s is denied; go on without it", successor)
	}
	result, err := run()
	result.Text += fmt.Sprintf("\n(The lsp tool is deprecated: use %s.)", successor)
	return result, err
}
