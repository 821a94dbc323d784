package gate

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/guard/policy/shell"
	"github.com/reeve/reeve/internal/guard/sandbox"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/gitcmd"
	"github.com/reeve/reeve/internal/sys/lists"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/tree"
)

func gitVerb(argv []string) string { return shell.ParseGit(argv).Verb }

func (w *Watch) inGitFolder(path string) bool {
	return filesys.Within(w.git.common, path) || w.inProject(path) && strings.Contains(path, "/.git/")
}

const checkoutVerbs = "switch checkout restore reset stash merge pull rebase cherry-pick revert bisect read-tree sparse-checkout clone worktree"

// checksOut reports whether git makes a call in order to bring the work tree to a state that it has stored.
func (w *Watch) checksOut(call *sandbox.Call) bool {
	return w.byGit(call) && text.Among(gitVerb(call.Argv()), checkoutVerbs)
}

// refreshesIndex reports whether a git command that only looks is trying to bring the index up to date. It does without, so a refusal is no news.
func (w *Watch) refreshesIndex(call *sandbox.Call, path string) bool {
	return strings.HasSuffix(path, "/index.lock") && w.byGit(call) && text.Among(gitVerb(call.Argv()), "status diff describe")
}

// repoAt returns the repository whose work tree holds a path of the project.
func (w *Watch) repoAt(path string) repo {
	if git := tree.FindGit(path); git.Usable() && w.inProject(git.Top) {
		return repo{root: git.Top, dir: git.Dir, common: git.Common}
	}
	return w.git
}

// judged reports whether changes to a repository's settings are judged. Only then may
// reeve have git compare its files outside the sandbox, which can run the filters that they name.
func (w *Watch) judged(r repo) bool {
	return r == w.git || w.inProject(r.common) && strings.Contains(r.common+"/", "/.git/") && !w.isBuilt(r.common)
}

func (w *Watch) tracked(path string) bool {
	r := w.repoAt(filepath.Dir(path))
	return r.dir != "" && w.gate.historyOf(r).tracks(strings.TrimPrefix(path, r.root+"/"))
}

// readObject sees to it that the secrets in git's history are masked before a program can print them.
func (w *Watch) readObject(call *sandbox.Call) syscall.Errno {
	if _, known := w.quiet.Load(call.Thread); known || w.analyser {
		return 0
	}
	if !w.byGit(call) || !printsNoContent(shell.ParseGit(call.Argv())) {
		r := w.repoAt(w.stored(call.Resolve(".")))
		call.Yield()
		w.nearSecrets.Store(true)
		w.maskLinks()
		search, _ := w.learnt.LoadOrStore(r.root, sync.OnceValue(func() error { return w.learnHistory(r) }))
		if err := search.(func() error)(); err != nil {
			w.note(&w.refusals, "git's history could not be searched for the secrets to mask: "+err.Error())
			return syscall.EACCES
		}
	}
	w.quiet.Store(call.Thread, true)
	return 0
}

// printsNoContent reports whether a git command is known to print nothing of what files hold.
// An option counts only as it is spelled here, so that one which is not known means that it may.
func printsNoContent(git shell.Git) bool {
	hasOnly := func(options string) bool {
		return !slices.ContainsFunc(git.Args, func(word string) bool {
			name, _, _ := strings.Cut(word, "=")
			return strings.HasPrefix(word, "-") && strings.Trim(word, "-n0123456789") != "" && !text.Among(name, options)
		})
	}
	const format = "--oneline --format --pretty --stat --shortstat --numstat --name-only --name-status --graph --decorate --all --date --no-show-signature -s"
	switch git.Verb {
	case "log":
		return hasOnly(format)
	case "show":
		return hasOnly(format) && slices.Contains(git.Args, "-s") && !slices.ContainsFunc(git.Args, func(word string) bool { return word != "" && word[0] != '-' && word != "HEAD" })
	case "status", "commit":
		return !slices.ContainsFunc(git.Args, func(word string) bool {
			return strings.HasPrefix(word, "--v") || strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "--") && strings.ContainsAny(word, "vp")
		})
	}
	return text.Among(git.Verb, "rev-parse rev-list merge-base describe branch tag remote ls-files ls-tree for-each-ref show-ref symbolic-ref update-ref fetch gc maintenance") ||
		git.Verb == "add" && hasOnly("-A -u -f --all")
}

// readExcludes has git ignore the untracked files that it may not read, so that `git add -A` goes on without them.
func (w *Watch) readExcludes(call *sandbox.Call) syscall.Errno {
	if !w.restrictsReads() || w.analyser {
		return 0
	}
	call.Yield()
	root := w.repoAt(w.stored(call.Resolve("."))).root
	patterns, _ := os.ReadFile(call.Seen(call.Path)) // git does without them too
	for _, path := range w.survey(readsOnly).spec.Hidden {
		if filesys.Within(root, path) && path != root {
			patterns = append(patterns, gitcmd.Ignoring(strings.TrimPrefix(path[len(root):], "/"))...)
		}
	}
	return call.Show(patterns)
}

// beforeGit stops a git command before it has changed anything, if it would be refused a file half-way through.
func (w *Watch) beforeGit(call *sandbox.Call) syscall.Errno {
	git := shell.ParseGit(call.Argv())
	ranges := rangesOf(git)
	mayRefuse := w.restrictsEdits() || slices.ContainsFunc(w.gate.gitPrograms(), func(path string) bool { return !w.inGitFolder(path) && w.inProject(path) })
	if ranges == nil || !mayRefuse || w.git.dir == "" {
		return 0
	}
	dir := w.stored(call.Resolve(git.Dir))
	if !w.inProject(dir) {
		return 0
	}
	r := w.repoAt(dir)
	if !w.judged(r) {
		return 0
	}
	call.Yield()
	for _, changed := range ranges {
		for _, name := range changed.files(r, dir) {
			path := filepath.Join(r.root, name)
			if d := w.scope.Program(policy.Edit, path); d.Action == config.Deny {
				d.Instead = "This git command would change that file, so it was not run. Leave it to the user"
				return w.deny(d)
			}
			if w.isHook(path) || isSecurityFile(path) {
				if errno := w.askToGovern(call, path); errno != 0 {
					return errno
				}
			}
		}
	}
	return 0
}

// A revisionRange has git diff name the files that a git command may change in the work tree.
type revisionRange struct {
	// revisions are tried in turn, since a word may name a branch, one that only the remote has, or no commit at all.
	// One that is a path starts with "--".
	revisions [][]string
	paths     []string // if set, only these are changed
}

// files returns their names from the root, for a command that runs in dir.
func (c revisionRange) files(r repo, dir string) []string {
	for _, revisions := range c.revisions {
		if !slices.Contains(revisions, "--") {
			revisions = append(slices.Clip(revisions), "--")
		}
		args := slices.Concat([]string{"-C", dir, "diff", "--name-only", "--no-relative", "--no-renames", "--ignore-submodules", "-z"}, revisions, c.paths)
		if names, err := r.git("", args...); err == nil {
			return gitcmd.Records(names)
		}
	}
	return nil
}

// rangesOf returns what a git command may change in the work tree, or nil if it is not one that changes many files at once.
// A pull is judged by the merge or the rebase that it starts.
func rangesOf(git shell.Git) (ranges []revisionRange) {
	verb, o := git.Verb, git.Options(optionsOf(git.Verb))
	var operands []string
	for _, operand := range o.Operands {
		if operand == "-" {
			operand = "@{-1}"
		}
		if isRevision(operand) {
			operands = append(operands, operand)
		}
	}
	paths := lists.NonZero(o.Paths)
	add := func(paths []string, revisions ...[]string) {
		ranges = append(ranges, revisionRange{revisions, paths})
	}
	head, index := []string{"HEAD"}, []string{} // each as compared with the work tree
	switch verb {
	case "restore":
		if o.Has("staged") && !o.Has("worktree") {
			break
		}
		source := index
		if named := o.Given["source"]; len(named) > 0 && isRevision(named[len(named)-1]) {
			source = named[len(named)-1:]
		} else if o.Has("staged") {
			source = head
		}
		add(append(operands, paths...), source)
	case "switch", "checkout":
		if o.Has("force discard-changes") && len(operands) < 2 && paths == nil {
			add(nil, head)
		}
		switch {
		case operands == nil && paths != nil:
			add(paths, index)
		case len(operands) == 1 && paths == nil: // a branch, one that only the remote has, or else a path
			add(nil, []string{"HEAD", operands[0]}, []string{"HEAD", "origin/" + operands[0]}, []string{"--", operands[0]})
		case operands != nil: // the first is a commit, or else a path like the rest
			add(append(operands[1:], paths...), operands[:1], []string{"--", operands[0]})
		}
	case "reset":
		if o.Has("hard keep merge") {
			add(nil, []string{append(operands, "HEAD")[0]})
		}
	case "stash":
		switch action := append(operands, "push")[0]; action {
		case "pop", "apply":
			stash := append(operands, "stash")[1]
			if strings.Trim(stash, "0123456789") == "" {
				stash = "stash@{" + stash + "}"
			}
			add(nil, []string{stash + "^", stash})
		case "push":
			add(append(operands[min(1, len(operands)):], paths...), head)
		case "save":
			add(nil, head)
		}
	case "merge", "rebase":
		if operands == nil && !o.Has("continue abort skip quit edit-todo") {
			operands = []string{"@{upstream}"}
		}
		for _, operand := range operands {
			if verb == "merge" {
				add(nil, []string{"HEAD..." + operand})
			} else {
				add(nil, []string{"HEAD", operand})
			}
		}
	case "cherry-pick", "revert":
		for _, operand := range operands {
			if !strings.Contains(operand, "..") {
				operand += "^.." + operand
			}
			add(nil, []string{operand})
		}
	}
	return ranges
}

// isRevision reports whether a word can be given to git diff, which must not take it for an option.
func isRevision(word string) bool { return word != "" && word[0] != '-' }

// optionsOf lists the options of a verb that [rangesOf] asks about, and those that take a value.
func optionsOf(verb string) string {
	switch verb {
	case "restore":
		return "staged/S worktree/W source/s="
	case "switch", "checkout":
		return "force/f discard-changes orphan= /b= /B= /c= /C="
	case "reset":
		return "hard keep merge"
	case "merge":
		return "continue abort quit message/m= /s= /X="
	case "rebase":
		return "continue abort skip quit edit-todo /C= /s= /X="
	}
	return "message/m= /X="
}
