package undo

import (
	"encoding/json"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/tree/history"
)

// The files in a git folder are recorded like any others, but they cannot be taken
// back one by one: git moves refs and objects between files, and the user's next
// commit builds on them. So what git does to refs is recorded by their values too.

// gitDirOf returns the git folder that a path lies in, or "". That of a submodule or of a linked worktree lies within another.
func gitDirOf(name string) string {
	at := strings.Index("/"+name, "/.git/")
	if at < 0 {
		return ""
	}
	dir, rest := name[:at+len(".git")], name[at+len(".git/"):]
	if !strings.HasPrefix(rest, "modules/") && !strings.HasPrefix(rest, "worktrees/") {
		return dir
	}
	folders := strings.Split(path.Dir(rest), "/")
	inner := slices.IndexFunc(folders, func(folder string) bool {
		return slices.Contains([]string{"objects", "refs", "logs", "reftable", "hooks", "info", "lfs"}, folder) || isOperation(folder)
	})
	if inner >= 0 {
		folders = folders[:inner]
	}
	return dir + "/" + strings.Join(folders, "/")
}

// inGit splits a path into its git folder, if it has one, and the rest.
func inGit(name string) (gitDir, rest string) {
	if gitDir = gitDirOf(name); gitDir == "" {
		return "", ""
	}
	return gitDir, strings.TrimPrefix(name[len(gitDir):], "/")
}

// isOperation reports whether a folder in a git folder holds a rebase or the like that is under way.
func isOperation(name string) bool {
	return name == "rebase-merge" || name == "rebase-apply" || name == "sequencer"
}

func isIndex(name string) bool {
	_, rest := inGit(name)
	return rest == "index"
}

// holdsRefs reports whether a path in a git folder is one of the places where refs are stored.
func holdsRefs(rest string) bool {
	mirrors := strings.HasPrefix(rest, "refs/remotes/") || strings.HasSuffix(rest, ".lock")
	return !mirrors && (strings.HasPrefix(rest, "refs/") || strings.HasPrefix(rest, "reftable/") || rest == "packed-refs" || rest == "logs/"+history.Stash)
}

// isCheckoutState reports whether a path in a git folder says what is checked out,
// staged or under way, as HEAD, the index and MERGE_HEAD do.
func isCheckoutState(rest string) bool {
	first, _, nested := strings.Cut(rest, "/")
	return isOperation(first) || !nested && (first == "index" || first == strings.ToUpper(first) || strings.HasPrefix(first, "sharedindex."))
}

// isSetting reports whether a path in a git folder configures the repository, or ties a linked worktree to it.
// No commit builds on these, so they are taken back like any file.
func isSetting(rest string) bool {
	return slices.Contains([]string{"config", "config.worktree", "info/sparse-checkout", "gitdir", "commondir", "locked"}, rest)
}

func (j *Journal) folder(gitDir string) history.Folder { return history.Folder(j.store.abs(gitDir)) }

// beforeGit notes how things stand in a git folder, before a write to it changes that.
func (j *Journal) beforeGit(name string, effect Effect) {
	gitDir, rest := inGit(name)
	if gitDir == "" || effect == Create || j.madeHere(gitDir) {
		return
	}
	at := checkout{gitDir, len(j.parts)}
	if _, known := j.heads[at]; !known && (holdsRefs(rest) || isCheckoutState(rest)) {
		j.setHead(at, j.folder(gitDir).Head())
	}
	if holdsRefs(rest) && j.call.ByGit() {
		j.watchRefs(gitDir)
	}
}

// madeHere reports whether the prompt made a git folder, which then has no history of the user's.
func (j *Journal) madeHere(gitDir string) bool {
	changes := j.byPath[gitDir]
	return len(changes) > 0 && !changes[0].before.Exists() && changes[0].part == len(j.parts)
}

// watchRefs notes a repository's refs, unless they are being watched already.
func (j *Journal) watchRefs(gitDir string) {
	if j.moving[gitDir] != "" {
		return
	}
	if refs, err := j.folder(gitDir).Refs(); err == nil { // a broken repository has only its files
		encoded, _ := json.Marshal(refs)
		j.setMoving(gitDir, string(encoded))
	}
}

// settleRefs records what became of the refs of each repository in which git has finished with them.
func (j *Journal) settleRefs() {
	if j.baseline == nil { // with a snapshot, they stay watched until the prompt ends
		j.compareRefs(false)
	}
}

// compareRefs records the watched refs that have moved. Unless it is told to take
// all for the agent's work, it leaves out those whose files the agent did not touch.
func (j *Journal) compareRefs(all bool) {
	for gitDir, encoded := range j.moving {
		busy := false
		for c := range j.pending {
			dir, rest := inGit(c.path)
			busy = busy || dir == gitDir && holdsRefs(rest)
		}
		if busy && !all {
			continue
		}
		var before history.Refs
		after, err := j.folder(gitDir).Refs()
		known, goesOn := err == nil && json.Unmarshal([]byte(encoded), &before) == nil, j.baseline != nil && !j.finished
		if known && goesOn && maps.Equal(before, after) {
			continue
		}
		if j.setMoving(gitDir, ""); !known {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(before)) {
			if before[name] != after[name] && (all || j.touchedRef(gitDir, name, after[name] == "")) {
				j.noteRef(refChange{gitDir: gitDir, name: name, part: len(j.parts), before: before[name], after: after[name]})
			}
		}
		for _, name := range slices.Sorted(maps.Keys(after)) {
			if before[name] == "" && (all || j.baseline == nil || j.touchedRef(gitDir, name, false)) {
				j.noteRef(refChange{gitDir: gitDir, name: name, part: len(j.parts), after: after[name]})
			}
		}
		if goesOn {
			encoded, _ := json.Marshal(after)
			j.setMoving(gitDir, string(encoded))
		}
	}
}

// touchedRef reports whether the agent wrote to a place in which a ref could have changed.
func (j *Journal) touchedRef(gitDir, name string, deleted bool) bool {
	touched := func(rest string) bool { return j.last(gitDir+"/"+rest) != nil }
	return touched(name) || touched("logs/"+name) || touched("reftable/tables.list") || deleted && touched("packed-refs")
}

// noteRef adds a ref's change, or extends the one before it.
func (j *Journal) noteRef(r refChange) {
	for i, earlier := range slices.Backward(j.refs) {
		if earlier.gitDir != r.gitDir || earlier.name != r.name {
			continue
		}
		if earlier.part == r.part && earlier.after == r.before && !earlier.undone {
			r.before = earlier.before
			j.setRef(i, r)
			return
		}
		break
	}
	j.setRef(len(j.refs), r)
}

// sameIndex reports whether a change is to git's index, and the file at path stages the same as one of its versions.
func (j *Journal) sameIndex(c *change, path string, v version) bool {
	if !isIndex(c.path) || !v.isRegular() || !j.has(v) {
		return false
	}
	saved := j.keptPath(v.kept)
	if v.kept == 0 { // git reads only files
		file, err := os.CreateTemp(j.store.dir, "*.tmp")
		if err != nil {
			return false
		}
		defer os.Remove(file.Name())
		defer file.Close()
		content, err := j.content(v)
		if err != nil {
			return false
		}
		defer content.Close()
		if _, err := io.Copy(file, content); err != nil {
			return false
		}
		saved = file.Name()
	}
	return j.folder(gitDirOf(c.path)).SameIndex(path, saved)
}
