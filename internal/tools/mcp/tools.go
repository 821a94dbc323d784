package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/guard/policy/protect"
	"github.com/reeve/reeve/internal/sys/lists"
	"github.com/reeve/reeve/internal/sys/text"
)

const maxDescription = 4000

// toolsOf returns a server's tools by name. Sessions share them.
func (s *Servers) toolsOf(o offer) []*tool.Tool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.from == o.catalog {
		return o.tools
	}
	listed := slices.SortedStableFunc(slices.Values(o.catalog.Tools), func(a, b *sdk.Tool) int { return strings.Compare(a.Name, b.Name) })
	listed = slices.CompactFunc(listed, func(a, b *sdk.Tool) bool { return a.Name == b.Name })
	names := lists.Map(listed, func(t *sdk.Tool) string { return t.Name })
	reserved := func(name string) bool {
		return s.Reserved(name) || slices.Contains([]string{searchName, callName, listName, templatesName, readName}, name)
	}
	o.from, o.tools = o.catalog, nil
	for i, id := range ids(o.Name, names, s.names, reserved) {
		o.tools = append(o.tools, remoteTool{Tool: listed[i], id: id, server: o.server, policy: s.Policy}.declare())
	}
	return o.tools
}

// remoteTool is one tool of a server.
type remoteTool struct {
	*sdk.Tool
	id     string
	server *server
	policy func(server string) string
}

func (t remoteTool) key() string { return key(t.server.Name, t.Name) }

func (t remoteTool) readOnly() bool { return t.Annotations != nil && t.Annotations.ReadOnlyHint }

func (t remoteTool) declare() *tool.Tool {
	spec := chat.ToolSpec{
		Name: t.id, Schema: schemaOf(t.InputSchema),
		Description: text.Head(strings.TrimSpace(cmp.Or(t.Description, t.Title, t.Name)), maxDescription),
	}
	return &tool.Tool{
		Name: t.id, Key: t.key(), Parallel: t.readOnly(),
		Spec: func(*tool.Scope) chat.ToolSpec { return spec },
		Bind: func(args string) (tool.Bound, error) {
			object, err := tool.Object(args)
			// The text is passed on, since decoding would round large numbers.
			raw := json.RawMessage(cmp.Or(strings.TrimSpace(args), "{}"))
			return tool.Bound{
				Needs: []policy.Request{{Key: t.key(), Target: "*", Preview: func() string { return args }}},
				Run:   func(ctx context.Context, call *tool.Call) (tool.Result, error) { return t.run(ctx, call, raw, object) },
			}, err
		},
	}
}

// schemaOf encodes an input schema without its $schema, which some providers refuse.
func schemaOf(schema any) json.RawMessage {
	members := map[string]any{"type": "object", "properties": map[string]any{}}
	given, _ := schema.(map[string]any)
	for name, value := range given {
		if name != "$schema" && value != nil {
			members[name] = value
		}
	}
	encoded, _ := json.Marshal(members) // it came from JSON
	return encoded
}

func (t remoteTool) run(ctx context.Context, call *tool.Call, raw json.RawMessage, args map[string]any) (tool.Result, error) {
	w, security := call.Workspace, t.policy(t.server.Name)
	switch {
	case security == protect.Blocked || !w.Rights().Offers(t.id, t.key()):
		return tool.Result{}, fmt.Errorf("%s is denied; go on without it, or tell the user", t.id)
	case security == protect.Enforced && leaks(w, args):
		return tool.Result{}, fmt.Errorf("the arguments hold protected content, which %s keeps from this server; leave it out", protect.FileName)
	}
	if t.server.Local() {
		if err := t.checkFiles(ctx, call, args); err != nil {
			return tool.Result{}, err
		}
		if !t.readOnly() {
			done, err := w.Changing(ctx)
			if err != nil {
				return tool.Result{}, err
			}
			defer done()
		}
	}
	answer, err := t.server.Call(ctx, t.Name, raw)
	if err != nil {
		return tool.Result{}, failure(w, err, security == protect.Enforced)
	}
	page := page{scope: &call.Scope}
	page.addResult(answer)
	result, err := page.result(t.server.Name+": "+t.Name, security == protect.Enforced)
	if err == nil && answer.IsError {
		err = errors.New("the tool reported an error")
	}
	return result, err
}
