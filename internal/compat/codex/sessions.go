package codex

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/compat/setup"
)

// line is a line of a rollout, the file of one session.
type line struct {
	Type, Timestamp string
	Payload         struct {
		Type, ID, Cwd, Model, Role, Name, Message string
		Source                                    json.RawMessage
		Content                                   []item
		CallID                                    string `json:"call_id"`
		Arguments, Input                          string
		Action                                    map[string]any
		Output                                    json.RawMessage
		Turns                                     int `json:"num_turns"`
	}
}

// mangled reports whether the line is valid JSON that has lost a type. New types come
// with each release, so an unknown one counts only if it holds a message or a call.
func (l *line) mangled() bool {
	p := &l.Payload
	if l.Type == "response_item" {
		return p.Type == "" || p.Type != "message" && (p.Role == "user" || p.Role == "assistant")
	}
	return l.Type == "" || l.Type != "event_msg" && (p.Type == "message" || p.CallID != "")
}

type item struct {
	Text     string
	ImageURL string `json:"image_url"`
}

// Sessions lists the sessions that the user started in the project, archived ones too.
func Sessions(at setup.Place) (sessions []setup.Stored) {
	for _, folder := range []string{"sessions", "archived_sessions"} {
		// The slash follows a link, and what cannot be listed has no sessions.
		_ = filepath.WalkDir(filepath.Join(Home(at), folder)+"/", func(path string, _ fs.DirEntry, _ error) error {
			if filepath.Ext(path) != ".jsonl" {
				return nil
			}
			key, spoken := "", false
			_, _ = setup.Lines(path, func(l *line) bool { // one that cannot be opened does not say whose it is
				p := &l.Payload
				if key == "" && (l.Type == "session_meta" || p.ID != "") && at.Holds(p.Cwd) && !strings.Contains(string(p.Source), "subagent") {
					key = cmp.Or(p.ID, filepath.Base(path))
				}
				spoken = p.Role == "user" && len(slices.DeleteFunc(partsOf(p.Content), injected)) > 0
				return key != "" && !spoken
			})
			if s, ok := setup.StoredFile(Program, key, path); ok && key != "" && spoken {
				sessions = append(sessions, s)
			}
			return nil
		})
	}
	return sessions
}

// ReadSession returns a session as it stands, without the turns that the user took back.
func ReadSession(s setup.Stored) (*setup.Conversation, error) {
	c := &setup.Conversation{ID: s.ID}
	model := chat.ModelRef{Provider: "openai"}
	var turns []int // where each of the user's messages is among the events
	n := 0
	unreadable, err := setup.Lines(s.Where, func(l *line) bool {
		n++
		c.At(l.Timestamp)
		switch p, key := &l.Payload, strconv.Itoa(n); {
		case l.mangled():
			c.Damaged++
		case l.Type == "turn_context":
			model.Model = p.Model
		case l.Type == "compacted" && p.Message != "": // others are encrypted, so the whole history stays
			c.Summary(key, p.Message)
		case p.Type == "thread_rolled_back" && p.Turns > 0 && len(turns) > 0:
			kept := max(len(turns)-p.Turns, 0)
			c.Events, turns = c.Events[:turns[kept]], turns[:kept]
		case l.Type != "response_item":
		case p.Type == "message" && p.Role == "user":
			if parts := slices.DeleteFunc(partsOf(p.Content), injected); len(parts) > 0 {
				turns = append(turns, len(c.Events))
				c.User(key, parts...)
			}
		case p.Type == "message" && p.Role == "assistant":
			for _, part := range partsOf(p.Content) {
				c.Reply(key, model, part)
			}
		case p.Type == "function_call" || p.Type == "custom_tool_call" || p.Type == "local_shell_call":
			c.Reply(key, model, callOf(l))
		case strings.HasSuffix(p.Type, "_call_output"):
			c.Result(p.CallID, false, outputOf(p.Output)...)
		}
		return true
	})
	c.Damaged += unreadable
	return c, err
}

func partsOf(items []item) (parts []chat.Part) {
	for _, one := range items {
		if head, data, ok := strings.Cut(one.ImageURL, ";base64,"); ok {
			parts = append(parts, setup.Attachment(strings.TrimPrefix(head, "data:"), data))
		} else if one.Text != "" {
			parts = append(parts, chat.Text(one.Text))
		}
	}
	return parts
}

// injected reports whether Codex wrote a part of a user's message: the instructions, or its own context.
func injected(p chat.Part) bool {
	return slices.ContainsFunc([]string{
		"# AGENTS.md instructions", "<environment_context>", "<user_instructions>", "<turn_aborted>", "<skill>", "<subagent_notification>", "<image", "</image>",
	}, func(start string) bool { return strings.HasPrefix(strings.TrimSpace(p.Text), start) })
}

// callOf spells Codex's shell and patch calls as reeve's, so that a model that goes on copies the right ones.
func callOf(l *line) chat.Part {
	p, args := &l.Payload, l.Payload.Action
	if args == nil && json.Unmarshal([]byte(p.Arguments), &args) != nil {
		args = map[string]any{"input": cmp.Or(p.Input, p.Arguments)}
	}
	switch cmp.Or(p.Name, "shell") {
	case "apply_patch":
		return setup.Call(p.CallID, "apply_patch", map[string]any{"patchText": args["input"]})
	case "shell", "shell_command", "exec_command", "container.exec":
		command, _ := args["cmd"].(string)
		if text, ok := args["command"].(string); ok {
			command = text
		}
		argv, _ := args["command"].([]any)
		for i, word := range argv {
			text, _ := word.(string)
			if command = strings.TrimSpace(command + " " + text); i == 2 && (argv[1] == "-lc" || argv[1] == "-c") {
				command = text
			}
		}
		return setup.Call(p.CallID, "bash", map[string]any{"command": command})
	}
	return setup.Call(p.CallID, p.Name, args)
}

// outputOf reads a result, which is text, a list of items, or text that wraps both in JSON.
func outputOf(output json.RawMessage) []chat.Part {
	var items []item
	if json.Unmarshal(output, &items) == nil {
		return partsOf(items)
	}
	text := string(output)
	_ = json.Unmarshal(output, &text) // anything else is shown as it is
	var wrapped struct{ Output, Content string }
	_ = json.Unmarshal([]byte(text), &wrapped)
	return []chat.Part{chat.Text(cmp.Or(wrapped.Output, wrapped.Content, text))}
}
