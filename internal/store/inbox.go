package store

import (
	"database/sql"
	"encoding/json"

	"github.com/reeve/reeve/api/chat"
)

// Item is something that waits to enter a session's log.
type Item struct {
	Key    string
	Events []chat.Event
}

// Post puts an item in a session's inbox, whoever holds the session. A key that
// was posted before is ignored, so a sender that crashed can safely post again.
func (s *Store) Post(id string, item Item) error {
	events, err := encode(item.Events)
	if err != nil {
		return err
	}
	return s.change("INSERT OR IGNORE INTO inbox (session, key, events) SELECT num, ?, ? FROM sessions WHERE id = ?", item.Key, events, id)
}

// Inbox returns the items that no [Update] has marked as delivered, oldest first.
func (w *Writer) Inbox() ([]Item, error) { return w.store.inbox(w.num) }

// Inbox is [Writer.Inbox] for a session that anybody may hold.
func (s *Store) Inbox(id string) ([]Item, error) {
	r, err := s.row(id)
	if err != nil {
		return nil, err
	}
	return s.inbox(r.num)
}

func (s *Store) inbox(num int64) ([]Item, error) {
	var items []Item
	const query = "SELECT key, events FROM inbox WHERE session = ? AND events IS NOT NULL ORDER BY num"
	err := s.read(query, []any{num}, func(rows *sql.Rows) error {
		var item Item
		var events []byte
		if err := rows.Scan(&item.Key, &events); err != nil {
			return err
		}
		err := json.Unmarshal(events, &item.Events)
		items = append(items, item)
		return err
	})
	return items, err
}
