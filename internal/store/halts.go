package store

import (
	"database/sql"
	"encoding/json"

	"github.com/reeve/reeve/api"
)

const projectHalts = " FROM halts JOIN sessions ON sessions.num = session WHERE project = ? ORDER BY halts.num DESC"

// Halts returns a project's checkpoints, newest first.
func (s *Store) Halts(project string) ([]api.Checkpoint, error) {
	halts := []api.Checkpoint{}
	err := s.read("SELECT id, time, data"+projectHalts, []any{project}, func(rows *sql.Rows) error {
		var c api.Checkpoint
		var data []byte
		if err := rows.Scan(&c.Session, &c.At, &data); err != nil {
			return err
		}
		err := json.Unmarshal(data, &c.Halt)
		halts = append(halts, c)
		return err
	})
	return halts, err
}

// TrimHalts removes all but a project's newest checkpoints. The sessions' logs keep their halt events.
func (s *Store) TrimHalts(project string, keep int) error {
	return s.change("DELETE FROM halts WHERE num IN (SELECT halts.num"+projectHalts+" LIMIT -1 OFFSET ?)", project, keep)
}
