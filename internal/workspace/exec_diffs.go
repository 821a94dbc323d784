package workspace

import (
	"cmp"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// diffFilter takes the hunks of files that the agent may not read out of a
// command's output. The sandbox cannot hide git's history, and an everyday
// `git show` or `git log -p` would print them.
type diffFilter struct {
	canRead func(name string) bool

	hidden   bool // the latest header names such a file
	inHunks  bool // and its first hunk has begun
	old, new int  // the lines that the current hunk has yet to give
	midLine  bool // the last piece did not end its line
}

const diffHeader = "diff --"

// filter is given the output piece by piece, in order.
func (f *diffFilter) filter(piece string) string {
	if f.canRead == nil || !f.hidden && !strings.Contains(piece, diffHeader) {
		return piece
	}
	var out strings.Builder
	for line := range strings.Lines(piece) {
		switch names := namesInHeader(line); {
		case names != nil:
			f.hidden, f.inHunks = slices.ContainsFunc(names, func(name string) bool { return filepath.IsLocal(name) && !f.canRead(name) }), false
		case f.midLine || !f.hidden:
		case strings.HasPrefix(line, "@@"):
			if !f.inHunks {
				out.WriteString("[The rules keep this file's content from you]\n")
			}
			f.inHunks = true
			f.old, f.new = hunkSize(line)
		case f.inHunks && !f.continues(line[0]):
			f.hidden, f.inHunks = false, false
		}
		if f.midLine = !strings.HasSuffix(line, "\n"); !f.inHunks {
			out.WriteString(line)
		}
	}
	return out.String()
}

// continues reports whether a line that starts with mark belongs to the current hunk, and counts it.
func (f *diffFilter) continues(mark byte) bool {
	open := f.old > 0 || f.new > 0
	switch mark {
	case '\\':
		return true
	case '-':
		f.old--
	case '+':
		f.new--
	case ' ', '\n': // with diff.suppressBlankEmpty a hunk has empty lines
		f.old, f.new = f.old-1, f.new-1
	default:
		return false
	}
	return open
}

// hunkSize reads "@@ -1,2 +1,3 @@". Any other hunk, such as a merge's, has no known end.
func hunkSize(line string) (before, after int) {
	fields := strings.SplitN(line, " ", 4)
	if len(fields) < 4 || fields[0] != "@@" {
		return math.MaxInt, math.MaxInt
	}
	count := func(span string) int {
		_, digits, _ := strings.Cut(span, ",")
		if n, err := strconv.Atoi(cmp.Or(digits, "1")); err == nil {
			return n
		}
		return math.MaxInt
	}
	return count(fields[1]), count(fields[2])
}

// namesInHeader returns the files that a diff's first line may name, or nil for any other line.
func namesInHeader(line string) []string {
	rest, isHeader := strings.CutPrefix(line, diffHeader)
	kind, names, _ := strings.Cut(strings.TrimSpace(rest), " ")
	switch {
	case !isHeader || kind != "git" && kind != "cc" && kind != "combined":
		return nil
	case kind != "git": // of a merge
		return []string{unquoteName(names)}
	}
	// Names may hold spaces, and prefixes are a matter of settings, so any space may be the one between them.
	const maxSpaces = 100
	var prefixed, plain []string
	words := strings.SplitN(names, " ", maxSpaces)
	for i := 1; i < len(words); i++ {
		left, right := unquoteName(strings.Join(words[:i], " ")), unquoteName(strings.Join(words[i:], " "))
		_, from, _ := strings.Cut(left, "/")
		prefix, to, _ := strings.Cut(right, "/")
		switch {
		case left == right:
			return []string{left}
		case from == to && from != "":
			return []string{from}
		case len(prefix) == 1 && to != "":
			prefixed = append(prefixed, from, to)
		default:
			plain = append(plain, left, right)
		}
	}
	if prefixed != nil {
		return prefixed
	}
	return plain
}

// unquoteName reads a name that git has quoted because it is not plain ASCII.
func unquoteName(name string) string {
	if unquoted, err := strconv.Unquote(name); err == nil {
		return unquoted
	}
	return name
}
