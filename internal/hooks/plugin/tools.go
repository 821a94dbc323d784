package plugin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/sys/rpc"
	"github.com/reeve/reeve/internal/sys/text"
)

// runningCall is a custom tool's call, which may have more to ask the gate.
type runningCall func(requests ...policy.Request) error

// addTools takes in a plugin's tools. One may not replace a built-in tool, since
// it would then be offered, and allowed, under rules that it does not keep.
func (h *Host) addTools(u *unit) {
	for _, spec := range u.has.Tools {
		own := spec.Name
		spec.Name = validName(own)
		if slices.ContainsFunc(slices.Concat(h.BuiltIn(), h.tools), func(t *tool.Tool) bool {
			return strings.EqualFold(t.Name, spec.Name) || t.Key == spec.Name
		}) {
			h.report("plugin %s: its tool %s is left out, because that name is taken; give it another", u.Name, own)
			continue
		}
		h.tools = append(h.tools, &tool.Tool{
			Name: spec.Name, Key: spec.Name,
			Spec: func(*tool.Scope) chat.ToolSpec { return spec },
			Bind: func(text string) (tool.Bound, error) {
				args, err := tool.Object(text)
				return tool.Bound{
					Needs: []policy.Request{{Key: spec.Name, Target: "*"}},
					Run: func(ctx context.Context, call *tool.Call) (tool.Result, error) {
						return h.execute(ctx, call, u, own, args)
					},
				}, err
			},
		})
	}
}

// validName returns a name that every provider takes. Gemini wants a letter or an underscore first.
func validName(name string) string {
	if name = text.Plain(name); name < "A" {
		name = "_" + name
	}
	return name[:min(len(name), tool.MaxName)]
}

// Tools is the [tool.Source] of the custom tools, and of the built-in ones as plugins describe them.
func (h *Host) Tools(ctx context.Context, _ *tool.Scope) []*tool.Tool {
	if h.with(onDefinition) == nil {
		return h.tools
	}
	all := slices.Concat(h.BuiltIn(), h.tools)
	for i, t := range all {
		described := *t
		described.Spec = func(s *tool.Scope) chat.ToolSpec { return h.redefine(ctx, t.Spec(s)) }
		all[i] = &described
	}
	return all
}

// redefine asks once for each definition, so that the tools stay the same from one request to the next.
func (h *Host) redefine(ctx context.Context, spec chat.ToolSpec) chat.ToolSpec {
	key := spec.Name + " " + spec.Description
	if known, ok := h.specs.Load(key); ok {
		return known.(chat.ToolSpec)
	}
	for _, u := range h.with(onDefinition) {
		changes := struct {
			Description string
			Parameters  json.RawMessage
		}{Description: spec.Description}
		if !h.change(ctx, u, onDefinition, object{"toolID": spec.Name}, object{"description": spec.Description, "parameters": spec.Schema}, &changes) {
			continue
		}
		var schema struct{ Type string }
		if spec.Description = changes.Description; json.Unmarshal(changes.Parameters, &schema) == nil && schema.Type == "object" {
			spec.Schema = changes.Parameters
		}
	}
	if ctx.Err() == nil {
		h.specs.Store(key, spec)
	}
	return spec
}

func (h *Host) execute(ctx context.Context, call *tool.Call, u *unit, name string, args object) (tool.Result, error) {
	done, err := call.Workspace.Changing(ctx)
	if err != nil {
		return tool.Result{}, err
	}
	defer done()
	ctx, cancel := context.WithCancel(ctx) // withdraws a question that the tool left open
	defer cancel()
	token := chat.NewID("run")
	h.calls.Store(token, runningCall(func(requests ...policy.Request) error {
		for i := range requests {
			requests[i].Tool = validName(name)
		}
		return call.Workspace.Rights().Check(ctx, call.ID, requests...)
	}))
	defer h.calls.Delete(token)
	where := object{"sessionID": call.SessionID, "agent": call.Agent.Name, "directory": call.Workspace.Dir(), "worktree": call.Workspace.Root()}
	if reply := call.Log.LastReply(); reply != nil {
		where["messageID"] = reply.ID
	}
	var out struct {
		Output, Title string
		Metadata      json.RawMessage
		Attachments   []part
	}
	err = h.ask(ctx, u, h.settings.ToolTimeout, "execute", object{"path": u.Path, "name": name, "args": args, "token": token, "context": where}, &out)
	if _, threw := errors.AsType[*rpc.Error](err); err != nil && !threw && ctx.Err() == nil {
		h.report("plugin %s: its tool %s failed: %v", u.Name, name, err)
		err = fmt.Errorf("the tool failed (%w), perhaps after doing part of its work; look before you repeat it", err)
	}
	result := tool.Result{Text: out.Output, Title: out.Title}
	if out.Metadata != nil && string(out.Metadata) != "null" {
		result.Detail = chat.PluginDetail{RawMessage: out.Metadata}
	}
	for _, attachment := range out.Attachments {
		if file, err := h.fileOf(attachment); err == nil {
			result.Files = append(result.Files, file)
		} else {
			result.Text += "\n(An attachment was left out: " + err.Error() + ".)"
		}
	}
	return result, err
}

// askForTool puts a custom tool's context.ask to the gate.
func (h *Host) askForTool(r *rpc.Request) error {
	var params struct {
		Token, Permission string
		Patterns          []string
	}
	if err := r.Decode(&params); err != nil {
		return err
	}
	call, running := h.calls.Load(params.Token)
	if !running || params.Permission == "" {
		return errors.New("ask needs a permission, and works only while its tool runs")
	}
	if len(params.Patterns) == 0 {
		params.Patterns = []string{"*"}
	}
	var requests []policy.Request
	for _, pattern := range params.Patterns {
		requests = append(requests, policy.Request{Key: params.Permission, Target: pattern})
	}
	return call.(runningCall)(requests...)
}
