package opencode

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/sys/text"
)

// ExportVersion is the newest version of reeve's part of an export.
const ExportVersion = 1

// Export is a session as a file. Without Reeve, it is what OpenCode writes and reads.
type Export struct {
	Info     Session   `json:"info" required:"true"`
	Messages []Message `json:"messages" required:"true"`
	Reeve    *Own      `json:"reeve,omitempty"`
}

// Own is reeve's part of an export.
type Own struct {
	Version  int      `json:"version" required:"true"`
	Events   []Record `json:"events,omitempty"`
	Children []Export `json:"children,omitempty"`
}

// Record is an event other than a message.
type Record struct {
	After string          `json:"after,omitempty"` // id of the message that it follows
	Kind  string          `json:"kind" required:"true"`
	Time  int64           `json:"time"`
	Data  json.RawMessage `json:"data"`
}

// portable reports whether events of a kind travel as records. The others
// either have a place of their own, or describe one machine's requests.
func portable(kind string) bool {
	switch kind {
	case string(chat.MessageEvent), string(chat.StateEvent), string(chat.EpochEvent):
		return false
	}
	return true
}

// NewExport converts the events on a session's path.
func NewExport(session chat.Session, path []chat.Event, history []Transition) (Export, error) {
	// The opening reminder describes this machine's checkout, and readers take a first message for the first prompt.
	path = slices.DeleteFunc(slices.Clone(path), func(e chat.Event) bool {
		m, ok := chat.MessageEvent.Of(e)
		return ok && m.Source == chat.OpeningSource
	})
	x := Export{Info: SessionOf(session), Messages: Messages(session, path), Reeve: &Own{Version: ExportVersion}}
	x.Info.StateHistory = history
	after := ""
	for _, e := range path {
		if m, ok := chat.MessageEvent.Of(e); ok && m.Role != chat.Tool {
			after = m.ID
		}
		if portable(e.Kind) {
			data, err := json.Marshal(e.Data)
			if err != nil {
				return x, err
			}
			x.Reeve.Events = append(x.Reeve.Events, Record{After: after, Kind: e.Kind, Time: e.Time, Data: data})
		}
	}
	return x, nil
}

// Validate checks what an import relies on, in the export and its children.
func (x *Export) Validate() error {
	if x.Reeve != nil && x.Reeve.Version > ExportVersion {
		return fmt.Errorf("it has version %d, and this reeve reads up to %d; upgrade reeve", x.Reeve.Version, ExportVersion)
	}
	if x.Messages == nil {
		return errors.New(`it has no "messages"; use a file that "reeve export" or "opencode export" wrote`)
	}
	// Ids end up in file names and headers.
	id := regexp.MustCompile(`^[a-z]+_[\w-]{1,80}$`)
	if !id.MatchString(x.Info.ID) {
		return fmt.Errorf("info.id is %q, not an id such as ses_1a2b", x.Info.ID)
	}
	for i, m := range x.Messages {
		if !id.MatchString(m.Info.ID) || m.Info.Role != chat.User && m.Info.Role != chat.Assistant {
			return fmt.Errorf("message %d needs an id such as msg_1a2b and the role user or assistant", i+1)
		}
	}
	for _, child := range valueOf(x.Reeve).Children {
		if err := child.Validate(); err != nil {
			return err
		}
	}
	return nil
}

// Events returns the events to log for an export, without the messages whose
// ids are known and the records that follow those.
func (x *Export) Events(known map[string]bool) (events []chat.Event) {
	records := map[string][]chat.Event{}
	for _, r := range valueOf(x.Reeve).Events {
		if portable(r.Kind) && r.Data != nil {
			records[r.After] = append(records[r.After], chat.Event{Kind: r.Kind, Time: r.Time, Data: r.Data})
		}
	}
	if len(known) == 0 {
		for _, t := range x.Info.StateHistory {
			events = append(events, chat.Event{Kind: string(chat.StateEvent), Time: t.At, Data: t.State})
		}
		events = append(events, records[""]...)
	}
	for i, m := range x.Messages {
		if known[m.Info.ID] {
			continue
		}
		if i > 0 && known[x.Messages[i-1].Info.ID] { // a new prompt's start is logged before its message
			between := records[x.Messages[i-1].Info.ID]
			if start := slices.IndexFunc(between, func(e chat.Event) bool { return e.Kind == string(chat.PromptEvent) }); start >= 0 {
				events = append(events, between[start:]...)
			}
		}
		for _, logged := range m.Logged() {
			events = append(events, chat.Event{Kind: string(chat.MessageEvent), Time: logged.Start, Data: logged})
		}
		events = append(events, records[m.Info.ID]...)
	}
	return events
}

// Mask passes what users, models and tools wrote through a function that hides secrets.
func (x *Export) Mask(mask func(string) string) {
	x.Info.Title = mask(x.Info.Title)
	for _, m := range x.Messages {
		for i, p := range m.Parts {
			if p.Text != nil {
				m.Parts[i].Text = new(mask(*p.Text))
			}
			if p.State != nil {
				p.State.mask(mask)
			}
		}
	}
	for i := range valueOf(x.Reeve).Children {
		x.Reeve.Children[i].Mask(mask)
	}
}

func (s *ToolState) mask(mask func(string) string) {
	s.Error, s.Input, s.Metadata = mask(s.Error), maskJSON(s.Input, mask), maskJSON(s.Metadata, mask)
	for _, words := range []**string{&s.Raw, &s.Output, &s.Title} {
		if *words != nil {
			*words = new(mask(**words))
		}
	}
}

var jsonString = text.Pattern(`"(?:[^"\\]|\\.)*"`)

// maskJSON masks each string as it reads once decoded, and leaves all else byte for byte.
func maskJSON(value json.RawMessage, mask func(string) string) json.RawMessage {
	return jsonString().ReplaceAllFunc(value, func(quoted []byte) []byte {
		var plain string
		_ = json.Unmarshal(quoted, &plain) // it is part of valid JSON
		if masked := mask(plain); masked != plain {
			quoted, _ = json.Marshal(masked) // strings always encode
		}
		return quoted
	})
}

// Sanitize blanks everything that a user, a model or a tool wrote, and keeps the
// session's shape, times and costs.
func (x *Export) Sanitize() {
	const gone = "[redacted]"
	x.Info.Title, x.Info.Directory, x.Reeve.Events = gone, gone, nil
	x.Info.Metadata, x.Info.Permission = nil, nil
	for i := range x.Messages {
		m := &x.Messages[i]
		if m.Info.Error = nil; m.Info.Path != nil {
			m.Info.Path = &Path{Cwd: gone, Root: gone}
		}
		for j := range m.Parts {
			m.Parts[j].sanitize(gone)
		}
	}
	for i := range x.Reeve.Children {
		x.Reeve.Children[i].Sanitize()
	}
}

func (p *Part) sanitize(gone string) {
	p.Metadata.Opaque, p.Filename = nil, ""
	if p.Text != nil {
		p.Text = &gone
	}
	if p.URL != "" {
		p.URL = gone
	}
	if old := p.State; old != nil {
		p.State = &ToolState{Status: old.Status, Time: old.Time, Input: chat.Object(""), Metadata: chat.Object(""), Raw: new(""), Title: &gone, Output: &gone}
		if old.Error != "" {
			p.State.Error = gone
		}
	}
}
