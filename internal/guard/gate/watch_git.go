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
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/tree"
)

// gitWords returns git's subcommand and its arguments.
func gitWords(argv []string) []string {
	c := shell.Command{Words: []shell.Word{{Text: "git"}}}
	for _, arg := range argv[min(1, len(argv)):] {
		c.Words = append(c.Words, shell.Word{Text: arg})
	}
	return append(shell.Texts(c.Bare()[1:]), "")
}

func gitVerb(argv []string) string { return gitWords(argv)[0] }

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
	if !w.byGit(call) || !printsNoContent(gitWords(call.Argv())) {
		r := w.repoAt(w.stored(call.Resolve(".")))
		call.Yield()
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
func printsNoContent(words []string) bool {
	hasOnly := func(options string) bool {
		return !slices.ContainsFunc(words[1:], func(word string) bool {
			name, _, _ := strings.Cut(word, "=")
			return strings.HasPrefix(word, "-") && strings.Trim(word, "-n0123456789") != "" && !text.Among(name, options)
		})
	}
	const format = "--oneline --format --pretty --stat --shortstat --numstat --name-only --name-status --graph --decorate --all --date --no-show-signature -s"
	switch words[0] {
	case "log":
		return hasOnly(format)
	case "show":
		return hasOnly(format) && slices.Contains(words, "-s") && !slices.ContainsFunc(words, func(word string) bool { return word != "" && word[0] != '-' && word != "show" && word != "HEAD" })
	case "status", "commit":
		return !slices.ContainsFunc(words, func(word string) bool {
			return strings.HasPrefix(word, "--v") || strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "--") && strings.ContainsAny(word, "vp")
		})
	}
	return text.Among(words[0], "rev-parse rev-list merge-base describe branch tag remote ls-files ls-tree for-each-ref show-ref symbolic-ref update-ref fetch gc maintenance") ||
		words[0] == "add" && hasOnly("-A -u -f --all")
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
	argv := call.Argv()
	ranges := rangesOf(gitWords(argv))
	mayRefuse := w.restrictsEdits() || slices.ContainsFunc(w.gate.gitPrograms(), func(path string) bool { return !w.inGitFolder(path) && w.inProject(path) })
	if ranges == nil || !mayRefuse || w.git.dir == "" {
		return 0
	}
	dir := "."
	if i := slices.Index(argv, "-C"); i == 1 && len(argv) > 2 {
		dir = argv[2]
	}
	if dir = w.stored(call.Resolve(dir)); !w.inProject(dir) {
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
	revisions [][]string
	paths     []string // if set, only these are changed
}

// files returns their names from the root, for a command that runs in dir.
func (c revisionRange) files(r repo, dir string) []string {
	for _, revisions := range c.revisions {
		args := slices.Concat([]string{"-C", dir, "diff", "--name-only", "--no-relative", "--no-renames", "--ignore-submodules", "-z"}, revisions, []string{"--"}, c.paths)
		if names, err := r.git("", args...); err == nil {
			return gitcmd.Records(names)
		}
	}
	return nil
}

func between(revisions ...string) revisionRange {
	return revisionRange{revisions: [][]string{revisions}}
}

// operandsOf returns the words of a git command that are neither its verb, nor options, nor their values.
func operandsOf(words []string) (operands []string) {
	for i, word := range words[1:] {
		switch {
		case word == "-":
			operands = append(operands, "@{-1}")
		case word != "" && word[0] != '-' && !text.Among(words[i], "-b -B -c -C -m --message --orphan"):
			operands = append(operands, word)
		}
	}
	return operands
}

// rangesOf returns what a git command may change in the work tree, or nil if it is not one that changes many files at once.
func rangesOf(words []string) (ranges []revisionRange) {
	operands := operandsOf(words)
	verb, has := words[0], func(options string) bool {
		return slices.ContainsFunc(words[1:], func(word string) bool { return text.Among(word, options) })
	}
	switch {
	case has("--") || !text.Among(verb, "switch checkout merge rebase reset stash cherry-pick revert"), verb == "reset" && !has("--hard --keep --merge"):
		return nil
	case verb == "stash" && has("pop apply"):
		stash := append(operands, "stash")[1]
		if strings.Trim(stash, "0123456789") == "" {
			stash = "stash@{" + stash + "}"
		}
		return []revisionRange{between(stash+"^", stash)}
	case verb == "stash" && has("list show drop clear create store"):
		return nil
	case verb == "stash" && len(operands) > 1 && operands[0] == "push":
		return []revisionRange{{revisions: [][]string{{"HEAD"}}, paths: operands[1:]}}
	case verb == "stash", verb == "reset":
		ranges = append(ranges, between("HEAD"))
	case text.Among(verb, "switch checkout") && operands != nil:
		return []revisionRange{{revisions: [][]string{{"HEAD", operands[0]}, {"HEAD", "origin/" + operands[0]}}, paths: operands[1:]}}
	}
	for _, operand := range operands {
		switch verb {
		case "merge":
			ranges = append(ranges, between("HEAD..."+operand))
		case "cherry-pick", "revert":
			ranges = append(ranges, between(operand+"^", operand))
		default:
			ranges = append(ranges, between("HEAD", operand))
		}
	}
	return ranges
}
