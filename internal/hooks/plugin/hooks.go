package plugin

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/workspace"
)

// maxSaid bounds, in bytes, a plugin's reason for a refusal and a line of its log.
const maxSaid = 20_000

// OpenCode's names for the hooks that reeve calls.
const (
	onMessage    = "chat.message"
	onParams     = "chat.params"
	onHeaders    = "chat.headers"
	beforeTool   = "tool.execute.before"
	afterTool    = "tool.execute.after"
	onDefinition = "tool.definition"
	onShellEnv   = "shell.env"
	onCommand    = "command.execute.before"
	onAsk        = "permission.ask"
	onHistory    = "experimental.chat.messages.transform"
	onSystem     = "experimental.chat.system.transform"
	onCompacting = "experimental.session.compacting"
	onContinue   = "experimental.compaction.autocontinue"
	onSmallModel = "experimental.provider.small_model"
	onReply      = "experimental.text.complete"
)

func supported(name string) bool {
	switch name {
	case "event", "config", "dispose", "tool", "auth", "provider", "name", "id", onMessage, onParams, onHeaders, beforeTool, afterTool,
		onDefinition, onShellEnv, onCommand, onAsk, onHistory, onSystem, onCompacting, onContinue, onSmallModel, onReply:
		return true
	}
	return false
}

// Hooks returns the plugins' place in each chain. They are required, so that a
// project's settings cannot switch off a guard of the user's.
func (h *Host) Hooks() []hook.Hook {
	return []hook.Hook{{
		Name: "plugins", External: true, Required: true, Options: &h.settings,
		Request: h.beforeRequest, System: h.system, Calling: h.beforeCall, Called: h.afterCall,
		Prompted: editing(h.editPrompt), Replied: editing(h.editReply), Compacting: editing(h.editCompaction),
	}}
}

// editing makes a handler that only changes its input.
func editing[T any](edit func(context.Context, *T)) hook.Handler[T] {
	return func(ctx context.Context, in *T) (hook.Outcome, error) {
		edit(ctx, in)
		return hook.Outcome{}, nil
	}
}

func (h *Host) beforeCall(ctx context.Context, in *hook.Calling) (hook.Outcome, error) {
	input := object{"tool": in.Call.Tool, "sessionID": in.SessionID, "callID": in.Call.ID}
	for _, u := range h.with(beforeTool) {
		var changes struct{ Args json.RawMessage }
		if err := h.guard(ctx, u, beforeTool, input, object{"args": argsOf(in.Call)}, &changes); err != nil {
			return hook.Outcome{Action: hook.Refuse, Reason: err.Error()}, nil //nolint:nilerr // it is the call that fails, not the run
		}
		if changes.Args != nil {
			in.Call.Args = string(changes.Args)
		}
	}
	if in.Effect == chat.Executes {
		in.Workspace = in.Workspace.WithEnv(h.shellEnv(ctx, in))
	}
	return hook.Outcome{}, nil
}

func argsOf(call *chat.Call) json.RawMessage {
	return json.RawMessage(cmp.Or(strings.TrimSpace(call.Args), "{}"))
}

func (h *Host) shellEnv(ctx context.Context, in *hook.Calling) []string {
	env := map[string]string{}
	for _, u := range h.with(onShellEnv) {
		var args struct{ Workdir string }
		_ = json.Unmarshal(argsOf(in.Call), &args) // the tool reports arguments that are not valid
		input := object{"cwd": in.Workspace.Abs(args.Workdir), "sessionID": in.SessionID, "callID": in.Call.ID}
		var changes struct{ Env map[string]string }
		if h.change(ctx, u, onShellEnv, input, object{"env": env}, &changes) && changes.Env != nil {
			env = changes.Env
		}
	}
	return workspace.Environ(env)
}

func (h *Host) afterCall(ctx context.Context, in *hook.Called) (hook.Outcome, error) {
	result := in.Result
	if result.Err != nil {
		return hook.Outcome{}, nil //nolint:nilerr // OpenCode's plugins expect only calls that succeeded
	}
	for _, u := range h.with(afterTool) {
		input := object{"tool": in.Call.Tool, "sessionID": in.SessionID, "callID": in.Call.ID, "args": argsOf(in.Call)}
		output := object{"title": result.Title, "output": result.Text, "metadata": result.Detail}
		if result.Detail == nil {
			output["metadata"] = object{}
		}
		changes := struct {
			Title, Output string
			Metadata      json.RawMessage
		}{Title: result.Title, Output: result.Text}
		if !h.change(ctx, u, afterTool, input, output, &changes) {
			continue
		}
		if result.Title, result.Text = changes.Title, changes.Output; changes.Metadata != nil {
			result.Detail = chat.PluginDetail{RawMessage: changes.Metadata}
		}
	}
	return hook.Outcome{}, nil
}

// Veto shows the plugins an approval before anybody answers it, and returns the
// reason if one denies it. One that allows it changes nothing.
func (h *Host) Veto(ctx context.Context, ask chat.Ask) error {
	a := ask.Approval
	for _, u := range h.with(onAsk) {
		// Plugins know the request under both its older and its newer names.
		input := object{
			"id": chat.NewID("per"), "sessionID": ask.Session, "callID": ask.CallID, "type": a.Key, "permission": a.Key,
			"pattern": a.Targets, "patterns": a.Targets, "always": a.Always, "title": strings.Join(a.Targets, " "), "metadata": object{"diff": a.Preview},
		}
		var changes struct{ Status string }
		if err := h.guard(ctx, u, onAsk, input, object{"status": "ask"}, &changes); err != nil {
			return err
		}
		switch changes.Status {
		case "deny":
			return fmt.Errorf("the plugin %s denied this", u.Name)
		case "allow":
			h.report("plugin %s: %s allowed a call, but plugins can only refuse; write a permission rule instead", u.Name, onAsk)
		}
	}
	return nil
}

func (h *Host) beforeRequest(ctx context.Context, in *hook.Request) (hook.Outcome, error) {
	if u := h.pausing(ctx, in); u != nil {
		return hook.Outcome{Action: hook.Halt, Reason: "the plugin " + u.Name + " stops the work after a compaction"}, nil
	}
	h.editParams(ctx, in)
	return hook.Emit(h.editHistory(ctx, in)...), nil
}

// pausing returns the plugin, if any, that wants no request after the compaction just
// made. None is asked while words of the user's are still to be answered.
func (h *Host) pausing(ctx context.Context, in *hook.Request) (by *unit) {
	_, start := in.Log.Epoch()
	unread := in.Log.Unread()
	if in.Compactions == 0 || start < len(in.Log.Messages())-len(unread) || slices.ContainsFunc(unread, (*chat.Message).FromUser) {
		return nil
	}
	for _, u := range h.with(onContinue) {
		input, changes := requestOf(in), struct{ Enabled bool }{by == nil}
		input["overflow"] = false
		if h.change(ctx, u, onContinue, input, object{"enabled": by == nil}, &changes); changes.Enabled {
			by = nil
		} else {
			by = cmp.Or(by, u)
		}
	}
	return by
}

func (h *Host) editParams(ctx context.Context, in *hook.Request) {
	p := in.Params
	for _, u := range h.with(onParams) {
		output := object{"maxOutputTokens": cmp.Or(p.MaxOutput, in.Model.MaxOutput()), "options": p.Options, "temperature": p.Temperature, "topP": p.TopP}
		maps.DeleteFunc(output, func(_ string, v any) bool { return v == (*float64)(nil) })
		var changes struct {
			Temperature, TopP *float64
			MaxOutputTokens   int
			Options           map[string]any
		}
		if !h.change(ctx, u, onParams, requestOf(in), output, &changes) {
			continue
		}
		p.Temperature, p.TopP = cmp.Or(changes.Temperature, p.Temperature), cmp.Or(changes.TopP, p.TopP)
		if p.MaxOutput = cmp.Or(max(changes.MaxOutputTokens, 0), p.MaxOutput); changes.Options != nil {
			p.Options = changes.Options
		}
	}
	for _, u := range h.with(onHeaders) {
		var changes struct{ Headers map[string]string }
		if h.change(ctx, u, onHeaders, requestOf(in), object{"headers": over(nil, p.Headers)}, &changes) && changes.Headers != nil {
			p.Headers = changes.Headers
		}
	}
}

// requestOf is the input of the hooks about a request.
func requestOf(in *hook.Request) object {
	provider := object{"id": in.Model.Ref.Provider, "options": object{}}
	provider["info"] = maps.Clone(provider)
	message := object{}
	input := object{"sessionID": in.SessionID, "agent": in.Agent.Name, "model": modelOf(&in.Scope), "provider": provider, "message": message}
	if prompts := in.Log.Prompts(); len(prompts) > 0 {
		input["message"] = encode(&in.Scope, prompts[len(prompts)-1]).Info
	}
	return input
}

func modelOf(s *tool.Scope) object {
	m := s.Model
	return object{
		"id": m.Ref.Model, "providerID": m.Ref.Provider, "name": m.Name, "api": object{"id": m.ID},
		"limit":        object{"context": m.Context, "output": m.Output},
		"capabilities": object{"reasoning": m.Reasoning, "temperature": m.Temperature, "toolcall": m.Tools, "attachment": m.Images},
	}
}
