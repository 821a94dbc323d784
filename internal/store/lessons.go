package store

import (
	"database/sql"
	"slices"
	"strings"
	"time"

	"github.com/reeve/reeve/api"
)

// AddLesson keeps a lesson, unless the project has it already.
func (s *Store) AddLesson(project, text, job string) error {
	return s.change("INSERT OR IGNORE INTO lessons (project, time, text, job) VALUES (?, ?, ?, ?)", project, time.Now().UnixMilli(), text, job)
}

// Lessons returns a project's lessons, oldest first.
func (s *Store) Lessons(project string) ([]api.Lesson, error) {
	return s.lessons("SELECT id, time, text, job FROM lessons WHERE project = ? ORDER BY id", project)
}

// SearchLessons returns the lessons that best match any of the words, in any of their forms.
func (s *Store) SearchLessons(project string, words []string, limit int) ([]api.Lesson, error) {
	if len(words) == 0 {
		return nil, nil
	}
	// Opening the index costs far more than this, and most projects have no lesson.
	if found, err := s.exists("SELECT 1 FROM lessons WHERE project = ? LIMIT 1", project); !found {
		return nil, err
	}
	terms := slices.Clone(words)
	for i, word := range terms {
		terms[i] = `"` + strings.ReplaceAll(word, `"`, `""`) + `"`
	}
	return s.lessons(`SELECT l.id, l.time, l.text, l.job FROM lesson_index JOIN lessons l ON l.id = lesson_index.rowid
		WHERE lesson_index MATCH ? AND l.project = ? ORDER BY rank, l.id DESC LIMIT ?`, strings.Join(terms, " OR "), project, limit)
}

// DeleteLesson forgets one of a project's lessons.
func (s *Store) DeleteLesson(project string, id int64) error {
	return s.change("DELETE FROM lessons WHERE project = ? AND id = ?", project, id)
}

func (s *Store) lessons(query string, args ...any) ([]api.Lesson, error) {
	all := []api.Lesson{}
	err := s.read(query, args, func(rows *sql.Rows) error {
		var l api.Lesson
		err := rows.Scan(&l.ID, &l.Time, &l.Text, &l.Job)
		all = append(all, l)
		return err
	})
	return all, err
}

// Vouch records that this installation made the receipt with this digest.
func (s *Store) Vouch(digest string) error {
	return s.change("INSERT OR IGNORE INTO receipts (digest) VALUES (?)", digest)
}

// Vouched reports whether [Store.Vouch] was given the digest.
func (s *Store) Vouched(digest string) (bool, error) {
	return s.exists("SELECT 1 FROM receipts WHERE digest = ?", digest)
}

func (s *Store) exists(query string, args ...any) (found bool, err error) {
	err = s.read(query, args, func(*sql.Rows) error { found = true; return nil })
	return found, err
}
