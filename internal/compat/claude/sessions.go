package claude

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/compat/setup"
	"github.com/reeve/reeve/internal/sys/pathglob"
)

// entry is a line of a transcript.
type entry struct {
	Type, UUID, Timestamp, Cwd    string
	ParentUUID, LogicalParentUUID string
	IsSidechain, IsMeta           bool
	IsCompactSummary              bool
	IsAPIErrorMessage             bool
	Summary, CustomTitle, AiTitle string
	Message                       struct {
		ID, Model string
		Content   blocks
	}
}

// speaks reports whether the line is a message.
func (e *entry) speaks() bool { return e.Type == "user" || e.Type == "assistant" }

// mangled reports whether the line is valid JSON that has lost its type or its message.
// New types come with each release, so an unknown one counts only if it holds a message.
func (e *entry) mangled() bool { return e.Type == "" || e.speaks() != (e.Message.Content != nil) }

type block struct {
	Type, Text, ID, Name string
	Input                map[string]json.RawMessage
	ToolUseID            string `json:"tool_use_id"`
	IsError              bool   `json:"is_error"`
	Content              blocks
	Source               struct {
		MediaType string `json:"media_type"`
		Data      string
	}
}

// blocks is content, which may also be written as one string.
type blocks []block

// UnmarshalJSON takes whatever it can, since the format grows with each release.
func (b *blocks) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*b = blocks{{Type: "text", Text: text}}
	} else {
		_ = json.Unmarshal(data, (*[]block)(b))
	}
	return nil
}

// Sessions lists the sessions that were started in the project.
func Sessions(at setup.Place) (sessions []setup.Stored) {
	projects, own := filepath.Join(Home(at), "projects"), projectFolder(at.Root)
	folders, _ := os.ReadDir(projects) // what cannot be listed has no sessions
	for _, folder := range folders {
		if !strings.HasPrefix(folder.Name(), own) {
			continue
		}
		paths, _ := filepath.Glob(pathglob.Escape(filepath.Join(projects, folder.Name())) + "/*.jsonl") // the pattern is valid
		for _, path := range paths {
			// Many folders share one name, so the transcript says whose it is.
			ours, dir := false, ""
			_, err := setup.Lines(path, func(e *entry) bool {
				speaks := (e.speaks() || e.Message.Content != nil) && !e.IsSidechain && !e.IsMeta
				dir = cmp.Or(dir, e.Cwd)
				ours = speaks && (at.Holds(dir) || dir == "" && folder.Name() == own)
				return !speaks
			})
			if s, ok := setup.StoredFile(Program, filepath.Base(path), path); ok && (ours || err != nil && folder.Name() == own) {
				sessions = append(sessions, s)
			}
		}
	}
	return sessions
}

// ReadSession returns a session as it stands, without the turns that the user
// rewound, and without those of subagents.
func ReadSession(s setup.Stored) (*setup.Conversation, error) {
	c := &setup.Conversation{ID: s.ID}
	var entries []*entry
	var named, guessed string
	unreadable, err := setup.Lines(s.Where, func(e *entry) bool {
		if e.mangled() && !e.IsSidechain {
			c.Damaged++
		}
		named, guessed = cmp.Or(e.CustomTitle, named), cmp.Or(e.AiTitle, e.Summary, guessed)
		if !e.IsSidechain && (e.UUID != "" || e.speaks()) {
			e.UUID = cmp.Or(e.UUID, strconv.Itoa(len(entries)))
			entries = append(entries, e)
		}
		return true
	})
	c.Damaged += unreadable
	current, seen := currentPath(entries), map[string]bool{}
	for _, e := range entries {
		if c.At(e.Timestamp); seen[e.UUID] { // a resumed session may repeat lines
			continue
		}
		switch seen[e.UUID] = true; {
		case e.Type == "user":
			addUser(c, e, current[e.UUID])
		case e.Type == "assistant" && (current[e.UUID] || current[e.Message.ID]) && !e.IsAPIErrorMessage:
			addReply(c, e)
		}
	}
	c.Title = cmp.Or(named, guessed, c.Title)
	return c, err
}

// currentPath returns the ids of the entries, and of the replies, that lead to the
// last message. An entry whose parent is not known follows the one before it.
func currentPath(entries []*entry) map[string]bool {
	index, last := map[string]int{}, -1
	for i, e := range slices.Backward(entries) {
		if index[e.UUID] = i; last < 0 && e.speaks() {
			last = i
		}
	}
	path := map[string]bool{}
	for i := last; i >= 0; {
		e := entries[i]
		path[e.UUID], path[cmp.Or(e.Message.ID, e.UUID)] = true, true
		if parent, known := index[cmp.Or(e.ParentUUID, e.LogicalParentUUID)]; known && parent < i {
			i = parent
		} else {
			i--
		}
	}
	return path
}

func addUser(c *setup.Conversation, e *entry, current bool) {
	for _, b := range e.Message.Content {
		if b.Type == "tool_result" { // those of parallel calls are on branches of their own
			c.Result(b.ToolUseID, b.IsError, b.Content.parts()...)
		}
	}
	parts := e.Message.Content.parts()
	switch {
	case !current || len(parts) == 0:
	case e.IsCompactSummary:
		c.Summary(e.UUID, parts[0].Text)
	case !e.IsMeta:
		c.User(e.UUID, slices.DeleteFunc(typed(parts), func(p chat.Part) bool { return p.Type == chat.TextPart && p.Text == "" })...)
	}
}

// typed restores the slash commands that the user typed, and blanks what Claude Code added.
func typed(parts []chat.Part) []chat.Part {
	between := func(text, tag string) string {
		_, rest, _ := strings.Cut(text, "<"+tag+">")
		inside, _, _ := strings.Cut(rest, "</"+tag+">")
		return inside
	}
	for i, p := range parts {
		switch {
		case strings.HasPrefix(p.Text, "<command-"):
			parts[i].Text = strings.TrimSpace(between(p.Text, "command-name") + " " + between(p.Text, "command-args"))
		case strings.HasPrefix(p.Text, "<local-command-"),
			strings.HasPrefix(p.Text, "<system-reminder>") && strings.HasSuffix(strings.TrimSpace(p.Text), "</system-reminder>"):
			parts[i].Text = ""
		}
	}
	return parts
}

func (b blocks) parts() (parts []chat.Part) {
	for _, one := range b {
		switch one.Type {
		case "text":
			parts = append(parts, chat.Text(one.Text))
		case "image", "document":
			parts = append(parts, setup.Attachment(one.Source.MediaType, one.Source.Data))
		}
	}
	return parts
}

// addReply leaves thinking out, since no provider takes it back without its signature and its prefix.
func addReply(c *setup.Conversation, e *entry) {
	model := chat.ModelRef{Provider: "anthropic", Model: e.Message.Model}
	for _, b := range e.Message.Content {
		switch b.Type {
		case "text":
			c.Reply(e.UUID, model, chat.Text(b.Text))
		case "tool_use":
			args := map[string]any{}
			for key, value := range b.Input {
				ours := map[string]string{"file_path": "filePath", "old_string": "oldString", "new_string": "newString", "replace_all": "replaceAll"}[key]
				if ours == "" || strings.HasPrefix(b.Name, "mcp__") {
					ours = key
				}
				args[ours] = value
			}
			c.Reply(e.UUID, model, setup.Call(b.ID, ToolIDs(b.Name)[0], args))
		}
	}
}
