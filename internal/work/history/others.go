package history

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/opencode"
	"github.com/reeve/reeve/internal/compat/claude"
	"github.com/reeve/reeve/internal/compat/codex"
	"github.com/reeve/reeve/internal/compat/opencodedb"
	"github.com/reeve/reeve/internal/compat/setup"
	"github.com/reeve/reeve/internal/core/agent"
	"github.com/reeve/reeve/internal/store"
	"github.com/reeve/reeve/internal/sys/text"
)

// Programs lists the programs whose sessions can be imported: the word for each in
// `reeve import --from`, and its name.
func Programs() [][2]string {
	return [][2]string{{"claude", claude.Program}, {"codex", codex.Program}, {"opencode", "OpenCode"}}
}

// importedKey is where [chat.Session.Extra] holds the version of the original that was last imported.
const importedKey = "imported"

// archive is one program's sessions of this project.
type archive struct {
	sessions []setup.Stored
	// read returns a session, and how many of its lines were damaged.
	read  func(setup.Stored) (*opencode.Export, int, error)
	close func()
}

func (r *Records) archive(from string) (a archive, err error) {
	at := r.cfg.Place()
	a.close = func() {}
	switch from {
	case "claude":
		a.sessions, a.read = claude.Sessions(at), converting(claude.ReadSession)
	case "codex":
		a.sessions, a.read = codex.Sessions(at), converting(codex.ReadSession)
	case "opencode":
		db, err := opencodedb.Open(r.cfg.Paths.OpenCodeData, r.cfg.Env("OPENCODE_DB"))
		if errors.Is(err, os.ErrNotExist) {
			return a, nil
		}
		if err == nil {
			a.close = func() { _ = db.Close() } // it was only read
			a.sessions, err = db.Sessions(at)
		}
		a.read = func(s setup.Stored) (*opencode.Export, int, error) {
			x, err := db.Export(s.ID)
			return x, 0, err
		}
		return a, err
	default:
		err = api.Usagef("sessions come from opencode, claude or codex, not from %q", from)
	}
	return a, err
}

func converting(read func(setup.Stored) (*setup.Conversation, error)) func(setup.Stored) (*opencode.Export, int, error) {
	return func(s setup.Stored) (*opencode.Export, int, error) {
		c, err := read(s)
		if err != nil {
			return nil, 0, err
		}
		info := chat.Session{ID: c.ID, Title: c.Title}
		if n := len(c.Events); n > 0 {
			info.Created, info.Updated = c.Events[0].Time, c.Events[n-1].Time
		}
		x, err := opencode.NewExport(info, c.Events, nil)
		return &x, c.Damaged, err
	}
}

// pending leaves those of the sessions that are not here as they now are.
func (r *Records) pending(sessions []setup.Stored) []setup.Stored {
	return slices.DeleteFunc(slices.Clone(sessions), func(s setup.Stored) bool {
		here, err := r.store.Session(s.ID)
		var version string
		return err == nil && json.Unmarshal(here.Extra[importedKey], &version) == nil && version == s.Version
	})
}

// Importable lists what there is to import. A store that cannot be read offers nothing.
func (r *Records) Importable() (offers []api.Offer) {
	for _, program := range Programs() {
		a, _ := r.archive(program[0])
		if n := len(r.pending(a.sessions)); n > 0 {
			offers = append(offers, api.Offer{From: program[0], Program: program[1], Sessions: n})
		}
		a.close()
	}
	return offers
}

// ImportFrom copies a program's sessions of this project, and changes nothing of
// that program's. A session that is here already gets only the messages that it
// lacks. Mask hides secrets in what a model may be sent again.
func (r *Records) ImportFrom(from string, roster *agent.Roster, mask func(string) string) (done api.Imported, err error) {
	a, err := r.archive(from)
	defer a.close()
	pending := r.pending(a.sessions)
	done.Unchanged = len(a.sessions) - len(pending)
	slices.SortStableFunc(pending, func(a, b setup.Stored) int { return cmp.Compare(a.Modified, b.Modified) }) // the newest is then listed first
	for _, s := range pending {
		x, damaged, err := a.read(s)
		if err == nil && len(x.Messages) == 0 {
			if damaged == 0 {
				continue
			}
			err = fmt.Errorf("it has %s, and no message that can be read", text.Count(damaged, "damaged line"))
		}
		if err == nil {
			err = x.Validate()
		}
		if err == nil {
			x.Mask(mask)
			err = r.importUnder(x, "", roster, s.Version)
		}
		if err != nil {
			done.Failures = append(done.Failures, fmt.Sprintf("%s was not imported: %v", s.Where, err))
			continue
		}
		if done.IDs = append(done.IDs, s.ID); damaged > 0 {
			done.Warnings = append(done.Warnings, fmt.Sprintf("%s was imported without %s", s.Where, text.Count(damaged, "damaged line")))
		}
	}
	return done, err
}

// stamped returns an update that also records which version of another program's
// session this is.
func stamped(u store.Update, version string) store.Update {
	if version == "" {
		return u
	}
	edit := u.Edit
	u.Edit = func(s *chat.Session) {
		if edit != nil {
			edit(s)
		}
		extra := map[string]json.RawMessage{}
		maps.Copy(extra, s.Extra)
		extra[importedKey], _ = json.Marshal(version) // a string always encodes
		s.Extra = extra
	}
	return u
}
