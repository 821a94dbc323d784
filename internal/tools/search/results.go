package search

import (
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// hit is what was found in one file.
type hit struct {
	path   string
	count  int // matches kept
	rows   string
	starts []int // as in rows
}

// results keeps the first matches in order of path, in whatever order files are
// searched, and counts the rest. It is safe for concurrent use.
type results struct {
	limit int

	mu           sync.Mutex
	hits         []hit
	count, bytes int    // in hits
	last         string // if set, no later path can be among the first
	total        int
}

// room returns how many matches of a file could be among the first.
func (r *results) room(path string) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.last != "" && path > r.last {
		return 0
	}
	return r.limit
}

func (r *results) add(h hit, total int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.total += total; h.count == 0 {
		return
	}
	r.hits, r.count, r.bytes = append(r.hits, h), r.count+h.count, r.bytes+len(h.rows)
	if r.count > 2*r.limit || r.bytes > 4*maxOutput {
		r.trim()
	}
}

// trim sorts the hits and drops what lies beyond the limit.
func (r *results) trim() {
	slices.SortFunc(r.hits, func(a, b hit) int { return strings.Compare(a.path, b.path) })
	r.count, r.bytes = 0, 0
	for i := range r.hits {
		h := &r.hits[i]
		if room := r.limit - r.count; h.count > room {
			h.count, h.rows = room, h.rows[:h.starts[room]]
		}
		if r.count, r.bytes = r.count+h.count, r.bytes+len(h.rows); r.count == r.limit || r.bytes > maxOutput {
			r.hits, r.last = slices.Delete(r.hits, i+1, len(r.hits)), h.path
			return
		}
	}
}

// showPath quotes a path that would not survive as one line of text.
func showPath(path string) string {
	if strings.ContainsFunc(path, unicode.IsControl) || !utf8.ValidString(path) {
		return strconv.Quote(path)
	}
	return path
}
