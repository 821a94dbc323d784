package store

import (
	"encoding/json"
	"path"

	"github.com/reeve/reeve/api/chat"
)

// A record is a row of a table or an entry of an index. Its values are nil, int64, string or []byte.
type record []any

// shape spells the types of a record's values: i, t and b for integer, text and blob, and n for anything else.
func (r record) shape() string {
	letters := make([]byte, len(r))
	for i, value := range r {
		switch value.(type) {
		case int64:
			letters[i] = 'i'
		case string:
			letters[i] = 't'
		case []byte:
			letters[i] = 'b'
		default:
			letters[i] = 'n'
		}
	}
	return string(letters)
}

func (r record) number(column int) int64 { return r[column].(int64) }
func (r record) text(column int) string  { return r[column].(string) }

// A table says what a sound row of one table looks like. No two tables have the
// same shape, so a row that is found on a stray page tells where it belongs.
type table struct {
	name, columns string
	shape         string // as [record.shape] spells it; "?" is any type
	sound         func(record) bool
}

// maxKey is far above any real key. A larger one is damage, and would leave no numbers to count on with.
const maxKey = 1 << 40

func (t table) holds(r record) bool {
	fits, _ := path.Match(t.shape, r.shape()) // the patterns are well formed
	if !fits {
		return false
	}
	key, numbered := r[0].(int64)
	return (!numbered || 0 < key && key < maxKey) && t.sound(r)
}

// tables lists all that is worth keeping, as the newest migration leaves it. The
// rest of the database follows from these. The large tables come last.
func tables() []table {
	always := func(record) bool { return true }
	return []table{
		{"sessions", "num, id, parent, project, updated, archived, leaf, info", "itttiiit", func(r record) bool {
			_, ok := sessionOf(r)
			return ok
		}},
		{"inbox", "num, session, key, events", "iit?", func(r record) bool { return r[3] == nil || isJSON(r[3]) }},
		{"halts", "num, session, time, data", "iiit", func(r record) bool { return isJSON(r[3]) }},
		{"lessons", "id, project, time, text, job", "ititt", always},
		{"receipts", "digest", "t", always},
		{"events", "seq, session, parent, time, kind, data", "iiiitt", func(r record) bool {
			return r.number(2) < r.number(0) && isJSON(r[5])
		}},
		{"archives", "session, data", "ib", func(r record) bool {
			packed := r[1].([]byte)
			return len(packed) > 0 && unpack(packed, func(chat.Event) error { return nil }) == nil
		}},
	}
}

func isJSON(value any) bool {
	text, ok := value.(string)
	return ok && json.Valid([]byte(text))
}

// sessionOf decodes a record that has the shape of the table sessions.
func sessionOf(r record) (session row, ok bool) {
	session = row{num: r.number(0), leaf: r.number(6)}
	err := json.Unmarshal([]byte(r.text(7)), &session.info)
	return session, err == nil && session.info.ID == r.text(1)
}
