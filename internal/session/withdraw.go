package session

import (
	"github.com/reeve/reeve/internal/chat"
	"github.com/reeve/reeve/internal/store"
)

// Withdraw takes the user's own words out of the inbox, and returns them oldest
// first. Words that the loop is taking in at that moment may reach the model all the same.
func (s *Session) Withdraw() (texts []string, err error) {
	items, err := s.writer.Inbox()
	var keys []string
	for _, item := range items {
		if len(item.Events) != 1 {
			continue
		}
		if m, ok := chat.MessageEvent.Of(item.Events[0]); ok && m.FromUser() {
			keys, texts = append(keys, item.Key), append(texts, m.Text())
		}
	}
	if err != nil || keys == nil {
		return nil, err
	}
	return texts, s.commit(store.Change{Delivered: keys})
}
