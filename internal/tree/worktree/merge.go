package worktree

import (
	"bytes"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/reeve/reeve/api/plan"
	"github.com/reeve/reeve/internal/sys/diff"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/tree"
)

// ConflictError names the files that two sides changed in ways that do not combine.
type ConflictError struct{ Paths []string }

func (e *ConflictError) Error() string { return "conflicting changes to " + text.List(e.Paths, 10) }

var errClash = errors.New("the changes do not combine")

// Merge returns ours with the changes from base to theirs, or a [*ConflictError].
// Text is merged by lines, and an edit follows a file that the other side only
// moved. Anything else that both sides changed differently is a conflict.
func (r *Repo) Merge(base, ours, theirs plan.ObjectID) (plan.ObjectID, error) {
	if ours == base || ours == theirs {
		return theirs, nil
	}
	incoming, err := r.differences(base, theirs)
	if err != nil || len(incoming) == 0 {
		return ours, err
	}
	local, err := r.differences(base, ours)
	if err != nil {
		return "", err
	}
	files, err := r.list(ours)
	if err != nil {
		return "", err
	}
	var conflicts []string
	for _, c := range followMoves(files, incoming, local) {
		switch merged, err := r.mergeFile(c.Before, files[c.Path], c.After); {
		case errors.Is(err, errClash):
			conflicts = append(conflicts, c.Path)
		case err != nil:
			return "", err
		case merged.Exists():
			files[c.Path] = merged
		default:
			delete(files, c.Path)
		}
	}
	for _, c := range slices.Concat(incoming, local) {
		if above := files.fileAbove(c.Path); above != "" && files[c.Path].Exists() {
			conflicts = append(conflicts, above)
		}
	}
	if slices.Sort(conflicts); len(conflicts) > 0 {
		return "", &ConflictError{slices.Compact(conflicts)}
	}
	return r.putTree(files)
}

// Prefer returns ours with each file that differs from base in theirs taken whole from there.
func (r *Repo) Prefer(base, ours, theirs plan.ObjectID) (plan.ObjectID, error) {
	incoming, err := r.differences(base, theirs)
	if err != nil {
		return "", err
	}
	files, err := r.list(ours)
	if err != nil {
		return "", err
	}
	for _, c := range incoming {
		if delete(files, c.Path); c.After.Exists() {
			files[c.Path] = c.After
		}
	}
	for name := range files {
		if files.fileAbove(name) != "" {
			return theirs, nil
		}
	}
	return r.putTree(files)
}

// fileAbove returns the file that stands where name needs a folder, if any.
func (l listing) fileAbove(name string) string {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if l[dir].Exists() {
			return dir
		}
	}
	return ""
}

// followMoves returns the incoming changes, rewritten so that a file that one
// side moved and the other edited ends up moved and edited.
func followMoves(ours listing, incoming, local []difference) []difference {
	ourMoves, theirMoves := moves(local), moves(incoming)
	edited := map[string]node{} // by where they moved it to
	changes := slices.Clone(incoming)
	for i, c := range changes {
		to, alsoTo := theirMoves[c.Path], ourMoves[c.Path]
		switch {
		case to != "" && alsoTo != "" && to != alsoTo:
			changes[i].After.Mode = modeFolder // two different moves: no file can match this
		case to != "" && ours[c.Path].Exists():
			edited[to], changes[i].Before = ours[c.Path], ours[c.Path]
		case alsoTo != "" && c.After.Exists():
			changes[i].Path = alsoTo
		}
	}
	for i, c := range changes {
		if f, moved := edited[c.Path]; moved {
			changes[i].After = f
		}
	}
	return changes
}

// moves maps the old path of each file that was moved unchanged to its new one,
// where that is beyond doubt.
func moves(changes []difference) map[string]string {
	const emptyFile = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"
	moved := map[string]string{}
	for _, r := range tree.Renames(changes, func(d difference) (_, _ node) { return d.Before, d.After }) {
		if r.Sure && r.From.Before.ID != emptyFile {
			moved[r.From.Path] = r.To.Path
		}
	}
	return moved
}

// pick returns the side that changed, unless both did and differ.
func pick[T comparable](base, ours, theirs T) (T, bool) {
	if ours == base {
		return theirs, true
	}
	return ours, theirs == base || theirs == ours
}

func (r *Repo) mergeFile(base, ours, theirs node) (node, error) {
	if f, ok := pick(base, ours, theirs); ok {
		return f, nil
	}
	sides := []node{base, ours, theirs}
	if slices.ContainsFunc(sides, func(f node) bool { return f.Mode != modeRegular && f.Mode != modeExecutable }) {
		return node{}, errClash
	}
	mode, _ := pick(base.Mode, ours.Mode, theirs.Mode) // of two modes, both sides cannot change to different ones
	if id, ok := pick(base.ID, ours.ID, theirs.ID); ok {
		return node{mode, id}, nil
	}
	var lines [3][]string
	for i, f := range sides {
		content, err := r.content(f)
		if err != nil {
			return node{}, err
		}
		if Binary(content) {
			return node{}, errClash
		}
		lines[i] = slices.Collect(strings.Lines(string(content)))
	}
	merged, ok := mergeLines(lines[0], lines[1], lines[2])
	if !ok {
		return node{}, errClash
	}
	id, err := r.put("blob", []byte(strings.Join(merged, "")))
	return node{mode, id}, err
}

// Binary reports whether content cannot be handled line by line.
// Merging writes the lines back, so a NUL counts anywhere, and not only at the start as in a diff.
func Binary(content []byte) bool { return bytes.IndexByte(content, 0) >= 0 }

// mergeLines fails, as git does, where two different changes overlap or touch.
func mergeLines(base, ours, theirs []string) (merged []string, ok bool) {
	type hunk struct {
		from, to int
		lines    []string
	}
	var hunks []hunk
	for _, side := range [][]string{ours, theirs} {
		for _, c := range diff.Lines(base, side) {
			hunks = append(hunks, hunk{c.Old, c.Old + c.Removed, side[c.New : c.New+c.Added]})
		}
	}
	slices.SortStableFunc(hunks, func(a, b hunk) int { return a.from - b.from })
	last := hunk{to: -1}
	for _, h := range hunks {
		switch {
		case h.from > last.to:
			merged, last = append(append(merged, base[max(last.to, 0):h.from]...), h.lines...), h
		case h.from != last.from || h.to != last.to || !slices.Equal(h.lines, last.lines):
			return nil, false
		}
	}
	return append(merged, base[max(last.to, 0):]...), true
}
