package claude

import (
	"strings"
	"time"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/sys/text"
)

type object = map[string]any

// transcript returns the conversation that the model still sees, as the JSON
// lines that Claude Code's hooks expect at transcript_path.
func transcript(in *tool.Scope) string {
	var lines strings.Builder
	encoder := text.JSONEncoder(&lines, "")
	for _, m := range in.Log.Messages() {
		role := chat.User
		if m.Role == chat.Assistant {
			role = chat.Assistant
		}
		_ = encoder.Encode(object{ // it holds only strings and decoded JSON
			"type": role, "uuid": m.ID, "sessionId": in.SessionID, "isMeta": m.Source != "",
			"timestamp": time.UnixMilli(m.Start).UTC(), "message": object{"role": role, "content": content(m)},
		})
	}
	return lines.String()
}

func content(m *chat.Message) any {
	switch {
	case m.Result != nil:
		return []object{{"type": "tool_result", "tool_use_id": m.Result.CallID, "content": m.Text(), "is_error": m.Result.Failed}}
	case m.Role == chat.User:
		return m.Text()
	}
	blocks := []object{}
	if words := m.Text(); words != "" {
		blocks = append(blocks, object{"type": "text", "text": words})
	}
	for _, call := range m.Calls() {
		blocks = append(blocks, object{"type": "tool_use", "id": call.ID, "name": toolNames(call.Tool, nil)[0], "input": toolInput(call.Args, false)})
	}
	return blocks
}
