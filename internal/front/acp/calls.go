package acp

import (
	"encoding/json"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/sys/text"
)

const (
	titleLength = 120
	liveOutput  = 8 << 10 // bytes of a running call's output that are shown
)

type callKey struct{ session, id string }

// call is a tool call that the editor has been told of.
type call struct {
	id     sdk.ToolCallId // its part's, since providers use the same call ids again
	title  string
	output string
	grown  bool // output has changed since it was sent
}

func (v *view) showCalls(event chat.Event) {
	if m, ok := chat.MessageEvent.Of(event); ok && m.Result != nil {
		v.finishCall(event.Session, m)
	} else if ok {
		v.announceCalls(event.Session, m)
	}
	if begun, ok := chat.CallEvent.Of(event); ok {
		if c := v.calls[callKey{event.Session, begun.ID}]; c != nil {
			v.update(sdk.UpdateToolCall(c.id, sdk.WithUpdateStatus(sdk.ToolCallStatusInProgress)))
		}
	}
	if output, ok := chat.OutputEvent.Of(event); ok {
		if c := v.calls[callKey{event.Session, output.CallID}]; c != nil {
			c.output, c.grown = text.Tail(c.output+output.Text, liveOutput), true
		}
	}
}

func (v *view) announceCalls(session string, m *chat.Message) {
	for _, part := range m.Parts {
		if part.Call == nil {
			continue
		}
		c := &call{id: sdk.ToolCallId(part.ID), title: text.Line(part.Call.Tool+" "+part.Call.Subject(), titleLength)}
		if session != v.id {
			c.title = m.Agent + ": " + c.title
		}
		v.calls[callKey{session, part.Call.ID}] = c
		update := &sdk.SessionUpdateToolCall{
			ToolCallId: c.id, Title: c.title, Name: &part.Call.Tool, Kind: v.kindOf(part.Call.Tool), Status: sdk.ToolCallStatusPending,
		}
		if json.Valid([]byte(part.Call.Args)) {
			update.RawInput = json.RawMessage(part.Call.Args)
		}
		var args struct {
			FilePath string
			Offset   uint32
		}
		if _ = json.Unmarshal([]byte(part.Call.Args), &args); args.FilePath != "" {
			update.Locations = []sdk.ToolCallLocation{location(v.abs(args.FilePath), int(args.Offset))}
		}
		v.update(sdk.SessionUpdate{ToolCall: update})
	}
}

func (v *view) abs(path string) string {
	return v.paths.Abs(v.paths.Dir, path)
}

// showOutput sends the latest output of running calls. Each update replaces the last.
func (v *view) showOutput() {
	for _, c := range v.calls {
		if c.grown {
			c.grown = false
			v.update(sdk.UpdateToolCall(c.id, sdk.WithUpdateContent([]sdk.ToolCallContent{plain(c.output)})))
		}
	}
}

func (v *view) finishCall(session string, m *chat.Message) {
	key := callKey{session, m.Result.CallID}
	c := v.calls[key]
	if c == nil {
		return
	}
	delete(v.calls, key)
	update := &sdk.SessionToolCallUpdate{ToolCallId: c.id, Title: sdk.PatchSet(c.title), Status: sdk.PatchSet(sdk.ToolCallStatusCompleted)}
	if m.Result.Failed {
		update.Status = sdk.PatchSet(sdk.ToolCallStatusFailed)
	}
	content, locations := diffContent(m.Result.Changes())
	if locations != nil {
		update.Locations = sdk.PatchSet(locations)
	}
	for _, part := range m.Parts {
		if part.Type == chat.TextPart {
			content = append(content, plain(part.Text))
		} else if block, ok := blockOf(part); ok {
			content = append(content, sdk.ToolContent(block))
		}
	}
	update.Content = sdk.PatchSet(content)
	v.update(sdk.SessionUpdate{ToolCallUpdate: update})
}

// abandonCalls ends the calls that never got a result, so that none spins for ever.
func (v *view) abandonCalls() {
	for _, c := range v.calls {
		unknown := sdk.WithUpdateContent([]sdk.ToolCallContent{plain(chat.Unknown)})
		v.update(sdk.UpdateToolCall(c.id, sdk.WithUpdateStatus(sdk.ToolCallStatusFailed), unknown))
	}
	clear(v.calls)
}

// plain is a call's content that shows text as it is.
func plain(text string) sdk.ToolCallContent {
	return sdk.ToolContent(sdk.TextBlock(fenced(text)))
}

// kindOf returns the protocol's word for a tool's effect.
func (v *view) kindOf(tool string) sdk.ToolKind {
	switch effect := v.effects[tool]; effect {
	case chat.Reads, chat.Searches, chat.Fetches, chat.Edits, chat.Executes:
		return sdk.ToolKind(effect)
	case chat.Recalls:
		return "read"
	case chat.Notes, chat.Delegates, chat.Dispatches:
		return "think"
	case chat.Switches:
		return "switch_mode"
	}
	return "other"
}
