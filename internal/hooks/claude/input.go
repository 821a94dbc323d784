package claude

import (
	"maps"
	"slices"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/hooks/edits"
)

// input returns what every hook is told, with the fields of its own event.
func (c command) input(s *tool.Scope, fields object) object {
	input := object{
		"session_id": s.SessionID, "transcript_path": "", "cwd": s.Workspace.Dir(), "permission_mode": "default", "hook_event_name": c.Event,
	}
	if s.Agent.Plans() {
		input["permission_mode"] = "plan"
	}
	if s.Level > 1 {
		input["agent_id"], input["agent_type"] = s.SessionID, s.Agent.Name
	}
	maps.Copy(input, fields)
	return input
}

// inputsFor returns what the hook is told of a call, once for each time that it is to run.
func (c command) inputsFor(s *tool.Scope, call *chat.Call, fields object) []object {
	names := toolNames(call.Tool, c.runner.servers)
	if !c.matches(names) {
		return nil
	}
	arguments := toolInput(call.Args, foreign(names))
	if path, ok := arguments["file_path"].(string); ok && !foreign(names) {
		arguments["file_path"] = s.Workspace.Abs(path)
	}
	input := c.input(s, fields)
	input["tool_name"], input["tool_input"], input["tool_use_id"] = names[0], arguments, call.ID
	return slices.DeleteFunc(perFile(s, call, input), func(one object) bool {
		return !c.only.holds(s.Workspace, call.Tool, names, one)
	})
}

// perFile shows a patch as a Write or an Edit of each of its files, since Claude Code
// has no such tool, and its guards and formatters look for a file_path.
func perFile(s *tool.Scope, call *chat.Call, input map[string]any) (inputs []map[string]any) {
	if call.Tool == "apply_patch" {
		for _, change := range edits.Intents(call) {
			one, arguments := maps.Clone(input), toolInput(call.Args, false)
			one["tool_input"], arguments["file_path"] = arguments, s.Workspace.Abs(change.Path)
			if change.Whole {
				one["tool_name"], arguments["content"] = "Write", change.New
			} else {
				one["tool_name"], arguments["old_string"], arguments["new_string"] = "Edit", change.Old, change.New
			}
			inputs = append(inputs, one)
		}
	}
	if inputs == nil {
		inputs = append(inputs, input)
	}
	return inputs
}

// foreign reports whether a tool is an MCP server's, whose arguments are passed as they are.
func foreign(names []string) bool { return strings.HasPrefix(names[0], "mcp__") }
