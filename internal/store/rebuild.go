package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/sys/text"
)

// A rebuilder fills a fresh database from the pages of a damaged one. It works within one transaction.
type rebuilder struct {
	fresh  *Store
	tables []table
	report *api.Salvaged
	// fallbackProject is for a session of whose project no trace is left.
	fallbackProject string

	sessions map[int64]row // by number, as the next two are
	// names holds what the indexes of the table sessions say: a session's id and its parent's, in no order.
	names    map[int64][]string
	projects map[int64]string
	lastSeq  int64 // the highest sequence number that is known to have been given out
}

// take adds the records on those of a file's pages that are in use. What was taken before stays.
func (b *rebuilder) take(ctx context.Context, f pageFile, numbers []uint32) error {
	free := f.freePages()
	for _, number := range numbers {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if free[number] {
			continue
		}
		records, indexed := f.records(number)
		for _, r := range records {
			err := b.add(r, indexed)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *rebuilder) add(r record, indexed bool) error {
	switch shape := r.shape(); {
	case indexed && shape == "ti" && r.text(0) != "version": // which is a setting of the lessons' index
		b.names[r.number(1)] = append(b.names[r.number(1)], r.text(0))
	case indexed && shape == "tii":
		b.projects[r.number(2)] = r.text(0)
	case shape == "ti" && r.text(0) == "events" && r.number(1) < maxKey: // from sqlite_sequence
		b.lastSeq = max(b.lastSeq, r.number(1))
	}
	i := slices.IndexFunc(b.tables, func(t table) bool { return indexed == (t.name == "receipts") && t.holds(r) })
	if i < 0 {
		return nil
	}
	t := b.tables[i]
	if t.name == "sessions" {
		found, _ := sessionOf(r)
		known, twice := b.sessions[found.num]
		if !twice || cmp.Or(cmp.Compare(found.info.Updated, known.info.Updated), cmp.Compare(found.leaf, known.leaf)) >= 0 {
			b.sessions[found.num] = found
		}
		return nil
	}
	insert := fmt.Sprintf("INSERT OR IGNORE INTO %s (%s) VALUES (?%s)", t.name, t.columns, strings.Repeat(", ?", len(r)-1))
	_, err := b.fresh.exec(insert, r...)
	return err
}

// finish stores every session of which a trace is left, parents first, and drops what belongs to none.
func (b *rebuilder) finish() error {
	numbers := slices.Concat(slices.Collect(maps.Keys(b.sessions)), slices.Collect(maps.Keys(b.names)))
	err := b.fresh.each("SELECT session FROM events UNION SELECT session FROM archives", nil, func(rows *sql.Rows) error {
		numbers = append(numbers, 0)
		return rows.Scan(&numbers[len(numbers)-1])
	})
	if err != nil {
		return err
	}
	slices.Sort(numbers)
	taken := map[string]bool{} // ids
	for _, known := range b.sessions {
		taken[known.info.ID] = true
	}
	for _, number := range slices.Compact(numbers) {
		if number <= 0 || number >= maxKey {
			continue
		}
		session, described := b.sessions[number]
		if !described {
			session = b.identify(number, taken)
		}
		err := b.keep(session, described)
		if err != nil {
			return err
		}
	}
	// A sequence number is never used twice, even if its event is lost.
	err = b.fresh.script(fmt.Sprintf(`
		INSERT INTO sqlite_sequence SELECT 'events', 0 WHERE NOT EXISTS (SELECT 1 FROM sqlite_sequence WHERE name = 'events');
		UPDATE sqlite_sequence SET seq = max(seq, %d) WHERE name = 'events'`, b.lastSeq))
	for _, name := range []string{"events", "inbox", "halts", "archives"} {
		err = cmp.Or(err, b.fresh.script("DELETE FROM "+name+" WHERE session NOT IN (SELECT num FROM sessions)"))
	}
	if err != nil {
		return err
	}
	return b.fresh.each("SELECT count(*) FROM lessons", nil, func(rows *sql.Rows) error { return rows.Scan(&b.report.Lessons) })
}

// identify returns what the indexes tell of a session whose own row is lost. A name
// that another session has is its parent's. Any other could be too, so it counts as
// the session's id only if the parent is accounted for. Only a top session has a project here.
func (b *rebuilder) identify(number int64, taken map[string]bool) row {
	info := chat.Session{Project: b.projects[number], State: chat.Interrupted}
	for _, name := range b.names[number] {
		if taken[name] {
			info.ParentID = name
		} else {
			info.ID = name
		}
	}
	if info.Project == "" && info.ParentID == "" {
		info.ID = ""
	}
	taken[info.ID] = true
	return row{num: number, info: info}
}

// keep mends a session's log and stores its row, unless nothing of its conversation is left.
func (b *rebuilder) keep(session row, described bool) error {
	info := &session.info
	if session.leaf < maxKey {
		b.lastSeq = max(b.lastSeq, session.leaf)
	}
	log, err := b.load(session)
	if err != nil {
		return err
	}
	gaps := log.gaps(session.leaf)
	if (gaps > 0 || !described) && log.messages == 0 {
		b.report.Lost = append(b.report.Lost, api.SalvagedSession{ID: info.ID, Title: info.Title, Project: info.Project})
		return nil
	}
	if gaps > 0 || !described || log.mixed {
		err = b.mend(&session, log)
	}
	if err == nil && !described {
		err = b.describe(&session, log)
	}
	if err != nil {
		return err
	}
	var parentProject string
	err = b.fresh.each("SELECT project FROM sessions WHERE id = ?", []any{info.ParentID}, func(rows *sql.Rows) error {
		return rows.Scan(&parentProject)
	})
	if err != nil {
		return err
	}
	if parentProject == "" && !b.willKeep(info.ParentID, session.num) {
		info.ParentID = "" // or no listing would lead to it
	}
	info.Project = cmp.Or(info.Project, parentProject, b.fallbackProject)
	info.Directory = cmp.Or(info.Directory, info.Project)
	encoded, err := encode(info)
	if err != nil {
		return err
	}
	_, err = b.fresh.exec("INSERT OR REPLACE INTO sessions ("+b.tables[0].columns+") VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
		session.num, info.ID, info.ParentID, info.Project, info.Updated, info.Archived, session.leaf, encoded)
	if gaps == 0 && described {
		b.report.Whole++
	} else {
		b.report.Partial = append(b.report.Partial, api.SalvagedSession{ID: info.ID, Title: info.Title, Project: info.Project, Gaps: gaps, Rebuilt: !described})
	}
	return err
}

// willKeep reports whether a session with this id is still to come.
func (b *rebuilder) willKeep(id string, after int64) bool {
	if id == "" {
		return false
	}
	for number, session := range b.sessions {
		if number > after && session.info.ID == id {
			return true
		}
	}
	return false
}

// salvagedLog is the outline of what is left of one session's events.
type salvagedLog struct {
	parents  map[int64]int64 // by sequence number
	order    []int64         // the sequence numbers, ascending
	messages int
	packed   []byte // its archive, if it has one
	// mixed says that it was caught between archived and not, by pages of different ages.
	mixed bool
}

func (b *rebuilder) load(session row) (log salvagedLog, err error) {
	log.parents = map[int64]int64{}
	note := func(e chat.Event) {
		_, twice := log.parents[e.Seq]
		log.mixed = log.mixed || twice
		log.parents[e.Seq] = e.Parent
		if e.Kind == string(chat.MessageEvent) {
			log.messages++
		}
	}
	err = b.fresh.each("SELECT seq, parent, kind FROM events WHERE session = ?", []any{session.num}, func(rows *sql.Rows) error {
		var e chat.Event
		err := rows.Scan(&e.Seq, &e.Parent, &e.Kind)
		note(e)
		return err
	})
	err = cmp.Or(err, b.fresh.each("SELECT data FROM archives WHERE session = ?", []any{session.num}, func(rows *sql.Rows) error {
		return rows.Scan(&log.packed)
	}))
	err = cmp.Or(err, unpack(log.packed, func(e chat.Event) error {
		note(e)
		return nil
	}))
	log.mixed = log.mixed || log.packed != nil && session.info.Archived == 0
	log.order = slices.Sorted(maps.Keys(log.parents))
	if len(log.order) > 0 {
		b.lastSeq = max(b.lastSeq, log.order[len(log.order)-1])
	}
	return log, err
}

// nearest returns seq if that event is left, and otherwise the last one before it, or 0.
func (log salvagedLog) nearest(seq int64) int64 {
	i, found := slices.BinarySearch(log.order, seq)
	switch {
	case found:
		return seq
	case i == 0:
		return 0
	}
	return log.order[i-1]
}

// gaps counts the places at which events are missing.
func (log salvagedLog) gaps(leaf int64) (count int) {
	for _, seq := range append(slices.Collect(maps.Values(log.parents)), leaf) {
		if log.nearest(seq) != seq {
			count++
		}
	}
	return count
}

// mend joins a log across its gaps, so that what came before one stays on the session's path.
func (b *rebuilder) mend(session *row, log salvagedLog) error {
	err := unpack(log.packed, func(e chat.Event) error {
		data, _ := e.Data.(json.RawMessage)
		_, err := b.fresh.exec("INSERT OR IGNORE INTO events (seq, session, parent, time, kind, data) VALUES (?, ?, ?, ?, ?, ?)",
			e.Seq, session.num, e.Parent, e.Time, e.Kind, string(data))
		return err
	})
	if err != nil {
		return err
	}
	for seq, parent := range log.parents {
		if log.nearest(parent) == parent {
			continue
		}
		_, err := b.fresh.exec("UPDATE events SET parent = ? WHERE seq = ?", log.nearest(parent), seq)
		if err != nil {
			return err
		}
	}
	session.leaf, session.info.Undone = log.nearest(session.leaf), nil // redo could lead to a lost event
	_, err = b.fresh.exec("DELETE FROM archives WHERE session = ?", session.num)
	return err
}

// describe works out the details of a session from its messages.
func (b *rebuilder) describe(session *row, log salvagedLog) error {
	const query = "SELECT seq, parent, '', time, kind, data FROM events WHERE session = ? AND kind = 'message' ORDER BY seq"
	info := &session.info
	session.leaf = log.order[len(log.order)-1]
	err := b.fresh.each(query, []any{session.num}, scanEvent(func(e chat.Event) {
		info.Created, info.Updated = cmp.Or(info.Created, e.Time), e.Time
		m, ok := chat.MessageEvent.Of(e)
		if !ok || m == nil {
			return
		}
		info.Usage, info.Cost = info.Usage.Add(m.Usage), info.Cost+m.Cost
		info.Agent, info.Model = cmp.Or(m.Agent, info.Agent), cmp.Or(m.Model, info.Model)
		if info.Title == "" && m.FromUser() {
			info.Title = text.Line(m.Text(), 60)
		}
	}))
	info.ID, info.Title = cmp.Or(info.ID, chat.NewID("ses")), cmp.Or(info.Title, "Salvaged session")
	return err
}
