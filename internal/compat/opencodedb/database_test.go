package opencodedb

import (
	"database/sql"
	"encoding/json"
	"testing"

	"github.com/reeve/reeve/internal/compat/setup"
)

// Whatever the rows hold, an import ends, also where sessions are each other's parents,
// and gives either an error or events that can be stored.
func FuzzImport(f *testing.F) {
	f.Add("ses_a", "", "1", `{"role":"user"}`, `{"type":"file","url":"data:image/png;base64,AAAA"}`)
	f.Add("ses_a", "ses_child", "1", `{"role":"assistant","error":{"name":"APIError"},"tokens":"changed"}`,
		`{"type":"tool","tool":"bash","callID":"c","state":{"status":"completed","input":{"command":"ls"},"output":"a","metadata":{"exit":0}}}`)
	f.Add("ses_child", "ses_child", "2", `{"role":"assistant","summary":true}`, `{"type":"tool","state":null}`)
	f.Add("../a", "", "soon", `null`, `{`)
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		f.Fatal(err)
	}
	db.SetMaxOpenConns(1) // each connection would have a database of its own
	d := &Database{db: db}
	defer d.Close()
	if _, err := db.Exec(`CREATE TABLE session (id, parent_id, directory, title, time_created, time_updated);
		CREATE TABLE message (id, session_id, time_created, data);
		CREATE TABLE part (id, message_id, session_id, data)`); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, id, parent, time, message, part string) {
		if _, err := db.Exec(`DELETE FROM session; DELETE FROM message; DELETE FROM part;
			INSERT INTO session VALUES (?1, nullif(?2, ''), '/project', ?4, ?3, ?3), ('ses_child', ?1, '/project', '', 1, 1);
			INSERT INTO message VALUES ('msg_a', ?1, ?3, ?4);
			INSERT INTO part VALUES ('prt_a', 'msg_a', ?1, ?5), ('prt_b', 'msg_gone', ?1, ?5)`, id, parent, time, message, part); err != nil {
			t.Fatal(err)
		}
		if listed, err := d.Sessions(setup.Place{Root: "/project"}); err == nil && (len(listed) == 1) != (parent == "") {
			t.Errorf("with the parent %q, the top sessions are %v", parent, listed)
		}
		x, err := d.Export(id)
		if err != nil || x.Validate() != nil {
			return
		}
		if len(x.Messages) != 1 || len(x.Messages[0].Parts) != 1 {
			t.Fatalf("one message with one part became %+v", x.Messages)
		}
		if _, err := json.Marshal(x.Events(nil)); err != nil {
			t.Errorf("the events cannot be stored: %v", err)
		}
	})
}
