package undo

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/tree"
	"github.com/reeve/reeve/internal/tree/history"
)

// sortPaths returns the paths to restore as plain files and, by git folder, those that say what is checked out.
//
// In a git folder, objects come back and are never taken away, since any commit
// may need them by now. What else git itself did is left to [restorer.restoreHistory].
// What another program did is taken back like any file, and so is a whole folder
// that the prompt made or removed.
func (r *restorer) sortPaths() (files []string, checkouts map[string][]string) {
	checkouts = map[string][]string{}
	whole := r.wholeGitDirs()
	r.replaced = r.replacedGitDirs()
	for _, name := range r.paths() {
		changes := r.inRange(name)
		if len(changes) == 0 {
			continue
		}
		first, last := changes[0], changes[len(changes)-1]
		gitDir, rest := inGit(name)
		plain, inWhole := lookUpward(whole, name)
		switch {
		case inWhole && !plain:
		case inWhole || gitDir == "":
			files = append(files, name)
		case filesys.Within("objects", rest), filesys.Within("lfs", rest):
			if first.before.Exists() && !r.redo && (!last.after.Exists() || !first.has(byGit)) {
				files = append(files, name)
			}
		case !first.has(byGit), r.replaced[gitDir], isSetting(rest), strings.HasSuffix(rest, ".lock") && !r.redo: // a git that was killed left its lock
			files = append(files, name)
		case isCheckoutState(rest):
			checkouts[gitDir] = append(checkouts[gitDir], name)
		}
	}
	return files, checkouts
}

// lookUpward returns the value of the nearest key that is a path, or a folder above it.
func lookUpward(values map[string]bool, name string) (value, found bool) {
	for ; len(values) > 0 && name != "." && name != "/"; name = path.Dir(name) {
		if value, found = values[name]; found {
			return value, true
		}
	}
	return false, false
}

// wholeGitDirs finds the git folders that the prompt made or removed, and says
// of each whether it may be taken back. A new one that somebody has used since may not.
func (r *restorer) wholeGitDirs() map[string]bool {
	whole := map[string]bool{}
	for _, name := range r.paths() {
		gitDir, rest := inGit(name)
		if rest != "HEAD" { // which makes a folder a repository
			continue
		}
		changes := r.inRange(name)
		if len(changes) == 0 {
			continue
		}
		made, left := !changes[0].before.Exists(), changes[len(changes)-1].after.Exists()
		if made != left { // it was there all along, or only for a while
			continue
		}
		if whole[gitDir] = r.redo || r.Force || !made || r.isUnused(gitDir); !whole[gitDir] {
			r.Spared, r.Short = append(r.Spared, api.Unrestored{Path: gitDir, Reason: "somebody has used this repository since the agent made it"}), true
		}
	}
	return whole
}

// replacedGitDirs finds the git folders from which another program deleted both HEAD and objects. What git did
// there afterwards builds on nothing of the user's, and a new branch would hide the old one of its name.
func (r *restorer) replacedGitDirs() map[string]bool {
	replaced := map[string]bool{}
	destroyed := func(name string) (changes []*change, ok bool) {
		changes = r.inRange(name)
		return changes, len(changes) > 0 && changes[0].before.isFile() && !changes[0].has(byGit)
	}
	for name := range r.byPath {
		if gitDir, rest := inGit(name); strings.HasPrefix(rest, "objects/") && !replaced[gitDir] {
			changes, object := destroyed(name)
			_, head := destroyed(gitDir + "/HEAD")
			replaced[gitDir] = head && object && !changes[len(changes)-1].after.Exists()
		}
	}
	return replaced
}

// isUnused reports whether a git folder has the same files as the prompt left in it.
func (r *restorer) isUnused(gitDir string) bool {
	return filepath.WalkDir(r.store.abs(gitDir), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return nil //nolint:nilerr // what cannot be listed cannot be removed either
		}
		now, _ := look(path)
		if c := r.last(r.store.name(path)); c == nil || !r.isAsLeft(c, now) {
			return fs.ErrExist
		}
		return nil
	}) == nil
}

// restoreHistory brings back the branches, tags and stashes that the prompt
// destroyed. Its own commits stay. If what was checked out is then as before,
// so are HEAD and the index.
func (r *restorer) restoreHistory(checkouts map[string][]string) {
	gitDirs := slices.Collect(maps.Keys(checkouts))
	for _, ref := range r.refs {
		if !r.replaced[ref.gitDir] {
			gitDirs = append(gitDirs, ref.gitDir)
		}
	}
	slices.Sort(gitDirs)
	current := map[string]history.Refs{}
	for _, gitDir := range slices.Compact(gitDirs) {
		refs, err := r.folder(gitDir).Refs()
		if err != nil {
			continue // it has been removed, and its files have been dealt with
		}
		r.restoreRefs(gitDir, refs)
		current[gitDir] = refs
	}
	for _, gitDir := range slices.Sorted(maps.Keys(checkouts)) {
		if current[gitDir] != nil {
			r.restoreCheckout(gitDir, checkouts[gitDir], current)
		}
	}
}

// restoreRefs moves a repository's refs, and keeps now up to date.
func (r *restorer) restoreRefs(gitDir string, now history.Refs) {
	order := make([]int, 0, len(r.refs))
	for i, ref := range r.refs {
		if ref.gitDir == gitDir && r.concerns(ref.part) {
			order = append(order, i)
		}
	}
	if !r.redo {
		slices.Reverse(order)
	}
	for _, i := range order {
		ref := r.refs[i]
		name := gitDir + "/" + ref.name
		moved, err := r.restoreRef(ref, now)
		switch {
		case err != nil:
			r.Failed, r.Short = append(r.Failed, api.Unrestored{Path: name, Reason: err.Error()}), true
		case moved && r.Rehearsal == nil:
			ref.undone = !r.redo
			r.setRef(i, ref)
			fallthrough
		case moved:
			r.Restored = append(r.Restored, name)
		}
	}
}

func (r *restorer) restoreRef(ref refChange, now history.Refs) (moved bool, err error) {
	git, current := r.folder(ref.gitDir), now[ref.name]
	from, to, why := ref.after, ref.before, "reeve undo"
	if r.redo {
		from, to, why = to, from, "reeve redo"
	}
	switch {
	case r.redo && !ref.undone, current == to:
		return false, nil
	case !r.redo && !git.Loses(ref.name, ref.before, ref.after):
		r.noteAddition(ref, current)
		return false, nil
	case ref.name == history.Stash && r.redo:
		return true, git.DropStashes(ref.before, ref.after, current)
	case ref.name == history.Stash && r.Rehearsal != nil:
		return true, nil
	case ref.name == history.Stash:
		return true, git.PutBackStashes(ref.before, ref.after, current)
	case current != from:
		r.Spared = append(r.Spared, api.Unrestored{Path: ref.gitDir + "/" + ref.name, Reason: "it has moved since; it is to be found at " + cmp.Or(to, "no commit")})
		r.Short = true
		return false, nil
	}
	if now[ref.name] = to; r.Rehearsal != nil {
		return true, nil
	}
	return true, git.Move(ref.name, from, to, why)
}

// noteAddition says what stays of a change that only added history, to a ref that has the value now.
func (r *restorer) noteAddition(ref refChange, now string) {
	branch, isBranch := strings.CutPrefix(ref.name, "refs/heads/")
	tag, isTag := strings.CutPrefix(ref.name, "refs/tags/")
	switch {
	case now == "" || ref.before == ref.after:
	case isBranch && ref.before != "":
		r.notef("The prompt's commits stay on %s, which was at %.12s before them.", branch, ref.before)
	case isBranch:
		r.notef("The prompt's new branch %s stays.", branch)
	case isTag:
		r.notef("The prompt's new tag %s stays.", tag)
	case ref.name == history.Stash:
		r.notef("What the prompt stashed stays in `git stash list`.")
	}
}

// restoreCheckout takes back HEAD, the index and their kin together, or not at all.
func (r *restorer) restoreCheckout(gitDir string, names []string, refs map[string]history.Refs) {
	moves := r.plan(names)
	moving := func(rest string) *move {
		if i := slices.IndexFunc(moves, func(m move) bool { return m.name == gitDir+"/"+rest }); i >= 0 {
			return &moves[i]
		}
		return nil
	}
	for _, rest := range []string{"HEAD", "index"} {
		name := gitDir + "/" + rest
		if changes := r.inRange(name); len(changes) > 0 && moving(rest) == nil && !r.redo {
			if now, _ := look(r.store.abs(name)); !holds(r.store.abs(name), now, changes[0].before) {
				if moving("HEAD") != nil {
					r.Spared, r.Short = append(r.Spared, api.Unrestored{Path: gitDir + "/HEAD", Reason: "somebody has staged files since the agent switched branches"}), true
				}
				return // somebody has switched or staged since
			}
		}
	}
	if !r.redo && r.headAfter(gitDir, moving("HEAD"), refs) != r.headBefore(gitDir) {
		return
	}
	if m := moving("index"); m != nil && !r.sameIndex(m.latest, m.path, m.to) {
		r.Restored = append(r.Restored, m.name)
	}
	if m := moving("HEAD"); m != nil {
		r.Restored = append(r.Restored, m.name)
	}
	r.apply(moves)
}

// headBefore returns the commit that was checked out at the point to which the undo goes back.
func (r *restorer) headBefore(gitDir string) string {
	for part := r.first; part <= len(r.parts); part++ {
		if commit, known := r.heads[checkout{gitDir, part}]; known {
			return commit
		}
	}
	return r.folder(gitDir).Head()
}

// headAfter returns the commit that will be checked out, once HEAD has made a move or, if that is nil, stayed.
func (r *restorer) headAfter(gitDir string, head *move, refs map[string]history.Refs) string {
	_, content, _ := tree.Read(r.store.abs(gitDir + "/HEAD"))
	if head != nil {
		content, _ = readAll(r.source(*head))
	}
	target, symbolic := strings.CutPrefix(strings.TrimSpace(string(content)), "ref: ")
	if !symbolic {
		return target
	}
	if path.Base(path.Dir(gitDir)) == "worktrees" && refs[path.Dir(path.Dir(gitDir))] != nil {
		gitDir = path.Dir(path.Dir(gitDir)) // which has the branches
	}
	if commit, ok := refs[gitDir][target]; ok || head != nil {
		return commit
	}
	return r.folder(gitDir).Head()
}
