package history

import (
	"time"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/store"
)

// Fork copies a session, up to but not including the message before, or whole
// if that is empty. The original may be in use.
func (r *Records) Fork(info chat.Session, before string) (chat.Session, error) {
	path, err := r.store.Path(info.ID)
	if err != nil {
		return info, err
	}
	var events []chat.Event
	for _, event := range path {
		// A prompt begins before its message, and undo in the copy must not take it back.
		prompt, begins := chat.PromptEvent.Of(event)
		if m, ok := chat.MessageEvent.Of(event); ok && m.ID == before || begins && prompt.ID == before {
			break
		}
		if event.Kind != string(chat.StateEvent) && event.Kind != string(chat.HaltEvent) {
			events = append(events, event)
		}
	}
	now := time.Now().UnixMilli()
	fork := chat.Session{
		ID: chat.NewID("ses"), Project: info.Project, Directory: info.Directory, Title: info.Title + " (fork)",
		Agent: info.Agent, Model: info.Model, Extra: info.Extra, Created: now, Updated: now,
	}
	w, err := r.store.Create(fork, store.Update{
		Events: append(events, chat.StateEvent.New(chat.Custom)),
		// The original has paid for what was copied.
		Edit: func(s *chat.Session) { s.Usage, s.Cost = chat.Usage{}, 0 },
	})
	if err != nil {
		return fork, err
	}
	defer w.Release()
	return w.Info(), nil
}
