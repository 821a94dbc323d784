package workspace

import (
	"path/filepath"
	"strconv"
	"strings"
)

// diffFilter takes the hunks of files that the agent may not read out of a
// command's output. The sandbox cannot hide git's history, and an everyday
// `git show` or `git log -p` would print them.
type diffFilter struct {
	canRead func(name string) bool

	hidden  bool // the latest header names such a file
	inHunk  bool // and its first hunk has begun
	midLine bool // the last piece did not end its line
}

const diffHeader = "diff --git "

// filter is given the output piece by piece, in order.
func (f *diffFilter) filter(piece string) string {
	if f.canRead == nil || !f.hidden && !strings.Contains(piece, diffHeader) {
		return piece
	}
	var out strings.Builder
	for line := range strings.Lines(piece) {
		switch names, isHeader := strings.CutPrefix(line, diffHeader); {
		case isHeader:
			f.hidden, f.inHunk = !f.readable(strings.TrimSpace(names)), false
		case f.midLine || !f.hidden:
		case !f.inHunk && strings.HasPrefix(line, "@@"):
			f.inHunk = true
			out.WriteString("[The rules keep this file's content from you]\n")
		case f.inHunk && !strings.ContainsAny(line[:1], ` +-@\`):
			f.hidden, f.inHunk = false, false
		}
		if f.midLine = !strings.HasSuffix(line, "\n"); !f.inHunk {
			out.WriteString(line)
		}
	}
	return out.String()
}

// readable judges the two names of a header, which git quotes if they are not plain ASCII.
func (f *diffFilter) readable(names string) bool {
	second := max(strings.LastIndex(names, " b/"), strings.LastIndex(names, ` "b/`), 0)
	for _, name := range []string{names[:second], strings.TrimSpace(names[second:])} {
		if unquoted, err := strconv.Unquote(name); err == nil {
			name = unquoted
		}
		if _, name, ok := strings.Cut(name, "/"); ok && filepath.IsLocal(name) && !f.canRead(name) {
			return false
		}
	}
	return true
}
