package history

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reeve/reeve/internal/sys/gitcmd"
	"github.com/reeve/reeve/internal/tree"
)

// Stash is the ref whose log holds the stashes.
const Stash = "refs/stash"

// Folder is the absolute path of a git folder, such as .git. Through it undo
// reads refs, and puts back those that a prompt destroyed.
type Folder string

// Refs maps the names of a repository's refs to their values. A value is an
// object's id, except that of [Stash], which has a line for each stash, newest
// first: its id, a space and its message.
type Refs map[string]string

// git runs git with an index file, or with "" for the folder's own.
func (f Folder) git(index string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	return gitcmd.Pinned(string(f), string(f), index).Run(ctx, "", args...)
}

// Refs reads all refs but those that only mirror a remote's.
func (f Folder) Refs() (Refs, error) {
	output, err := f.git("", "for-each-ref", "--format=%(objectname) %(refname)")
	refs := Refs{}
	for line := range strings.Lines(output) {
		id, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		if !strings.HasPrefix(name, "refs/remotes/") && !strings.HasPrefix(name, "refs/prefetch/") {
			refs[name] = id
		}
	}
	if refs[Stash] != "" {
		refs[Stash], err = f.git("", "log", "--walk-reflogs", "--format=%H %gs", Stash, "--")
	}
	return refs, err
}

// Head returns the commit that is checked out, or "".
func (f Folder) Head() string {
	g := tree.Git{Dir: string(f), Common: string(f)}
	if filepath.Base(filepath.Dir(g.Dir)) == "worktrees" {
		g.Common = filepath.Dir(filepath.Dir(g.Dir))
	}
	if id, sure := readHead(g); sure {
		return id
	}
	output, _ := f.git("", "rev-parse", "--quiet", "--verify", "HEAD") // a branch need not have a commit
	return asID(output)
}

// Loses reports whether moving a ref between two values leaves history unreachable from it.
func (f Folder) Loses(name, from, to string) bool {
	switch {
	case from == "" || from == to:
		return false
	case name == Stash:
		return len(missingStashes(from, to)) > 0
	case to == "" || !strings.HasPrefix(name, "refs/heads/"):
		return !strings.HasPrefix(name, "refs/notes/") || to == ""
	}
	_, err := f.git("", "merge-base", "--is-ancestor", from, to)
	return err != nil
}

// missingStashes returns the lines of one value of [Stash] that another lacks, oldest first.
func missingStashes(from, in string) (lines []string) {
	for line := range strings.Lines(from) {
		if id, _, _ := strings.Cut(line, " "); !strings.Contains(in, id) {
			lines = append(lines, strings.TrimSuffix(line, "\n"))
		}
	}
	slices.Reverse(lines)
	return lines
}

// Move sets a ref, if it has the value from. An empty value is no ref.
func (f Folder) Move(name, from, to, why string) (err error) {
	if to == "" {
		_, err = f.git("", "update-ref", "-m", why, "-d", name, from)
	} else {
		_, err = f.git("", "update-ref", "-m", why, name, to, from)
	}
	return err
}

// PutBackStashes adds the stashes that were in before and not in after, unless now has them.
func (f Folder) PutBackStashes(before, after, now string) error {
	var errs []error
	for _, line := range missingStashes(before, after+now) {
		id, message, _ := strings.Cut(line, " ")
		_, err := f.git("", "update-ref", "--create-reflog", "-m", message, Stash, id)
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// DropStashes removes from now the stashes that were in before and not in after.
func (f Folder) DropStashes(before, after, now string) error {
	entries, dropped := slices.Collect(strings.Lines(now)), strings.Join(missingStashes(before, after), "\n")
	left := len(entries)
	for i, line := range slices.Backward(entries) {
		if id, _, _ := strings.Cut(line, " "); !strings.Contains(dropped, id) {
			continue
		}
		if _, err := f.git("", "reflog", "delete", "--updateref", "--rewrite", fmt.Sprintf("%s@{%d}", Stash, i)); err != nil {
			return err
		}
		left--
	}
	if left > 0 || len(entries) == 0 {
		return nil
	}
	_, err := f.git("", "update-ref", "-d", Stash)
	return err
}

// SameIndex reports whether two index files stage the same content. Git rewrites
// the file whenever it looks at the work tree, so their bytes say nothing.
func (f Folder) SameIndex(a, b string) bool {
	first, errA := f.git(a, "ls-files", "--stage", "-z")
	second, errB := f.git(b, "ls-files", "--stage", "-z")
	return errA == nil && errB == nil && first == second
}
