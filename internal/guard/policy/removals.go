package policy

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/guard/policy/shell"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/sys/wellknown"
)

const (
	removesProject = "it deletes the whole project"
	removesGit     = "it deletes git's own files"
	removesNested  = "it deletes a nested repository"
	removesUnknown = "what it deletes cannot be known beforehand"

	// maxFoldersSearched bounds the search for nested repositories in one line.
	maxFoldersSearched = 2000
)

// removals judges whether the deletions of one line take more than a snapshot
// holds. Paths outside the project are left to the rules for outside folders.
type removals struct {
	scope  *Scope
	budget int // folders that may still be listed
}

func removes(program string) bool { return text.Among(program, "rm unlink shred") }

// rmArguments reads the arguments of rm or its like.
func rmArguments(c shell.Command) (targets []shell.Word, recursive bool) {
	options := true
	for _, word := range c.Words[1:] {
		switch {
		case !options || !strings.HasPrefix(word.Text, "-"):
			targets = append(targets, word)
		case word.Text == "--":
			options = false
		case strings.HasPrefix(word.Text, "--"):
			recursive = recursive || strings.HasPrefix(word.Text, "--r")
		default:
			recursive = recursive || strings.ContainsAny(word.Text, "rR")
		}
	}
	return targets, recursive
}

// remove says what rm or its like would destroy for good.
func (r *removals) remove(c shell.Command) string {
	targets, recursive := rmArguments(c)
	for _, target := range targets {
		if target.Unknown && target.Text == "{}" {
			continue // the find that fills it in is judged
		}
		loss := r.word(c.Dir, target, recursive)
		if loss != "" {
			return loss
		}
	}
	return ""
}

// find says what a find that deletes would destroy for good.
func (r *removals) find(c shell.Command) string {
	args := c.Words[1:]
	for len(args) > 0 && text.Among(args[0].Text, "-H -L -P -E -x -s -d") {
		args = args[1:]
	}
	end := slices.IndexFunc(args, func(w shell.Word) bool { return strings.HasPrefix(w.Text, "-") || text.Among(w.Text, "! (") })
	if end < 0 || !findDeletes(shell.Texts(args[end:])) {
		return ""
	}
	starts, everything := args[:end], !findSelects(args[end:])
	if len(starts) == 0 {
		starts = []shell.Word{{Text: "."}}
	}
	for _, start := range starts {
		loss := r.word(c.Dir, start, everything)
		if loss != "" {
			return loss
		}
	}
	return ""
}

func findDeletes(expression []string) bool {
	runs := slices.IndexFunc(expression, func(arg string) bool { return text.Among(arg, "-exec -execdir") })
	if runs < 0 {
		return slices.Contains(expression, "-delete")
	}
	run := strings.Fields(strings.Join(expression[runs:], " ")) // which looks into `sh -c` too
	runsRemoval := slices.ContainsFunc(run, func(word string) bool { return removes(filepath.Base(word)) })
	return runsRemoval || slices.Contains(expression, "-delete")
}

// findSelects reports whether every alternative in find's expression picks its
// files by a name that is not one of git's, as `-name '*.pyc'` does.
func findSelects(expression []shell.Word) bool {
	selected := false
	for i, word := range expression {
		negated := i > 0 && text.Among(expression[i-1].Text, "! -not")
		switch {
		case word.Text == "(" && negated:
			return selected
		case text.Among(word.Text, "-o -or ,"):
			if !selected {
				return false
			}
			selected = false
		case negated:
		case text.Among(word.Text, "-prune -empty"):
			selected = true
		case text.Among(word.Text, "-name -iname -path -ipath") && i+1 < len(expression):
			selected = selected || sparesGit(expression[i+1])
		}
	}
	return selected
}

func sparesGit(pattern shell.Word) bool {
	examples := []string{".git", "HEAD", "objects", "pack-0.pack", "pack-0.idx", "./.git", "./.git/objects/00/0"}
	return !pattern.Unknown && !slices.ContainsFunc(examples, func(name string) bool { return Match(pattern.Text, name) })
}

// word judges deleting what a word stands for in dir.
func (r *removals) word(dir string, word shell.Word, recursive bool) string {
	target := word.Text
	if word.Unknown {
		// It may be anything in the folder that its known start names.
		end := strings.IndexAny(target, "$`{")
		switch {
		case end > 0:
			target = target[:strings.LastIndexByte(target[:end], '/')+1] + "."
		case end == 0 || !filepath.IsAbs(target):
			target = r.scope.root
		}
		loss := r.pattern(dir, target, recursive)
		if loss == removesProject {
			return removesUnknown
		}
		return loss
	}
	if target == "" {
		return ""
	}
	// If the cd before it fails, the command runs somewhere else.
	if recursive && text.Among(filepath.Clean(target), ". *") && !filesys.IsDir(dir) && filesys.Within(r.scope.root, dir) {
		return removesUnknown
	}
	return r.pattern(dir, target, recursive)
}

// pattern judges deleting the paths that the shell expands text to.
func (r *removals) pattern(dir, text string, recursive bool) string {
	loss := r.path(filesys.Anchor(dir, text), recursive)
	wildcard := strings.IndexAny(text, "*?[")
	if loss != "" || wildcard < 0 || r.budget <= 0 {
		return loss
	}
	cut := strings.LastIndexByte(text[:wildcard], '/') + 1
	base, pattern := filesys.Resolve(filesys.Anchor(dir, text[:cut])), filepath.Clean(text[cut:])
	switch {
	case recursive && base == r.scope.root && strings.Trim(pattern, "*") == "":
		return removesProject
	case !filesys.Within(r.scope.root, base) && !filesys.Within(base, r.scope.root):
		return ""
	}
	for _, match := range r.expand(base, pattern) {
		loss = r.path(match, recursive)
		if loss != "" {
			return loss
		}
	}
	return ""
}

// expand lists the paths below base that match a shell's pattern, in which a wildcard stands for no leading dot.
func (r *removals) expand(base, pattern string) []string {
	paths := []string{base}
	for part := range strings.SplitSeq(strings.ReplaceAll(pattern, "[!", "[^"), "/") {
		var next []string
		for _, dir := range paths {
			for _, entry := range r.list(dir) {
				matches, _ := filepath.Match(part, entry.Name()) // a malformed pattern matches nothing
				if matches && (entry.Name()[0] != '.' || part[0] == '.') {
					next = append(next, filepath.Join(dir, entry.Name()))
				}
			}
		}
		paths = next
	}
	return paths
}

// path judges deleting one path. A link at its end is deleted, not followed.
func (r *removals) path(path string, recursive bool) string {
	dir, name := filepath.Split(path)
	path = filepath.Join(filesys.Resolve(dir), name)
	root := r.scope.root
	switch {
	case recursive && filesys.Within(path, root):
		return removesProject
	case !filesys.Within(root, path):
		return ""
	case slices.ContainsFunc(strings.Split(path[len(root):], "/"), isGitFolder):
		return removesGit
	case recursive && r.holdsRepository(path):
		return removesNested
	}
	return ""
}

func isGitFolder(name string) bool {
	return name == ".git" || foldCase && strings.EqualFold(name, ".git")
}

// holdsRepository searches a folder for a repository, the nearest levels first.
// It does not look into the folders where build tools keep clones of their own.
func (r *removals) holdsRepository(path string) bool {
	info, err := os.Lstat(path)
	if err != nil || !info.IsDir() {
		return false
	}
	for queue := []string{path}; len(queue) > 0; queue = queue[1:] {
		dir := queue[0]
		if filesys.Exists(dir + "/.git") {
			return true
		}
		if wellknown.HoldsClones(filepath.Base(dir)) {
			continue
		}
		for _, entry := range r.list(dir) {
			if entry.IsDir() {
				queue = append(queue, dir+"/"+entry.Name())
			}
		}
	}
	return false
}

// list returns a folder's entries while the budget lasts.
func (r *removals) list(dir string) []os.DirEntry {
	if r.budget <= 0 || !filesys.IsDir(dir) {
		return nil
	}
	r.budget--
	entries, _ := os.ReadDir(dir) // what cannot be listed cannot be emptied either
	return entries
}
