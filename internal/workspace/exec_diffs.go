package workspace

import (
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

	hidden  bool // the latest header names such a file
	inHunk  bool // and its first hunk has begun
	midLine bool // the last piece did not end its line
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
			f.hidden, f.inHunk = slices.ContainsFunc(names, func(name string) bool { return filepath.IsLocal(name) && !f.canRead(name) }), false
		case f.midLine || !f.hidden:
		case !f.inHunk && strings.HasPrefix(line, "@@"):
			f.inHunk = true
			out.WriteString("[The rules keep this file's content from you]\n")
		case f.inHunk && !strings.ContainsAny(line[:1], " +-@\\\n"): // with diff.suppressBlankEmpty a hunk has empty lines
			f.hidden, f.inHunk = false, false
		}
		if f.midLine = !strings.HasSuffix(line, "\n"); !f.inHunk {
			out.WriteString(line)
		}
	}
	return out.String()
}

// namesInHeader returns the files that a diff's first line names, or nil for any other line.
func namesInHeader(line string) []string {
	rest, isHeader := strings.CutPrefix(line, diffHeader)
	kind, names, _ := strings.Cut(strings.TrimSpace(rest), " ")
	first := names[:len(names)/2]
	switch {
	case !isHeader || kind != "git" && kind != "cc" && kind != "combined":
		return nil
	case kind != "git": // of a merge
		return []string{unquoteName(names)}
	case names == first+" "+first: // diff.noprefix
		return []string{unquoteName(first)}
	}
	second := 0
	for _, prefix := range "abciow12" { // with -R and diff.mnemonicPrefix it is not always b
		second = max(second, strings.LastIndex(names, " "+string(prefix)+"/"), strings.LastIndex(names, ` "`+string(prefix)+"/"))
	}
	if second == 0 { // a rename with no prefixes
		from, to, _ := strings.Cut(names, " ")
		return []string{unquoteName(from), unquoteName(to)}
	}
	_, from, _ := strings.Cut(unquoteName(names[:second]), "/")
	_, to, _ := strings.Cut(unquoteName(names[second+1:]), "/")
	return []string{from, to}
}

// unquoteName reads a name that git has quoted because it is not plain ASCII.
func unquoteName(name string) string {
	if unquoted, err := strconv.Unquote(name); err == nil {
		return unquoted
	}
	return name
}
