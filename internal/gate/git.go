package gate

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reeve/reeve/internal/policy"
	"github.com/reeve/reeve/internal/policy/shell"
	"github.com/reeve/reeve/internal/sandbox"
)

// A repo is where git keeps a work tree's state. Outside git only root is set.
type repo struct{ root, dir, common string }

func findRepo(root string) repo {
	r := repo{root: root}
	if dir := root + "/.git"; isDir(dir) {
		r.dir = dir
	} else if dir = follow(root, ".git", "gitdir: "); dir != "" && len(existing(under(dir, "HEAD"))) > 0 {
		r.dir = dir
	}
	if r.common = r.dir; r.dir != "" {
		if common := follow(r.dir, "commondir", ""); common != "" && policy.Within(common, r.dir) {
			r.common = common
		}
	}
	return r
}

// follow returns the path that a file holds after prefix.
func follow(dir, name, prefix string) string {
	content, _ := os.ReadFile(filepath.Join(dir, name))
	path, ok := strings.CutPrefix(strings.TrimSpace(string(content)), prefix)
	if !ok || path == "" {
		return ""
	}
	if !filepath.IsAbs(path) {
		path = dir + "/" + path
	}
	return policy.Resolve(path)
}

// git runs git on an index, without hooks, with names as NUL-separated input and output.
func (r repo) git(index string, names []string, args ...string) ([]string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "git", append([]string{"-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null"}, args...)...)
	var stderr strings.Builder
	cmd.Dir, cmd.Stdin, cmd.Stderr = r.root, strings.NewReader(strings.Join(names, "\x00")), &stderr
	cmd.Env = append(os.Environ(), "GIT_INDEX_FILE="+index, "GIT_DIR="+r.dir, "GIT_WORK_TREE="+r.root)
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("git %s: %w: %s", args[0], err, strings.TrimSpace(stderr.String()))
	}
	return strings.FieldsFunc(string(out), func(c rune) bool { return c == 0 }), nil
}

// skip sets or clears the bit that makes git leave files alone. It waits for another git to finish.
func (r repo) skip(index, flag string, names []string) (err error) {
	for range 20 {
		if _, err = r.git(index, names, "update-index", flag, "-z", "--stdin"); err == nil || !strings.Contains(err.Error(), ".lock") {
			break
		}
		time.Sleep(50 * time.Millisecond)
	}
	return err
}

// indexes holds the gate's state about git.
type indexes struct {
	sync.Mutex
	ignored map[string]ignored
	view    struct {
		key, file string
		tracked   []string
	}
}

type ignored struct {
	stamp   stamp
	folders []string
}

func (g *Gate) ignoredFolders(r repo) []string {
	if r.dir == "" {
		return nil
	}
	x, now := &g.index, stampOf(r.root)
	x.Lock()
	defer x.Unlock()
	if known := x.ignored[r.root]; known.stamp == now {
		return known.folders
	}
	names, _ := r.git(r.dir+"/index", nil, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory") // on failure none is opened
	var folders []string
	for _, name := range names {
		if strings.HasSuffix(name, "/") {
			folders = append(folders, filepath.Join(r.root, name))
		}
	}
	if x.ignored == nil {
		x.ignored = map[string]ignored{}
	}
	x.ignored[r.root] = ignored{now, folders}
	return folders
}

// shield keeps git from taking a mask for a change, which would put the real
// text in a diff or the mask in a commit. Untracked masks are ignored, and
// tracked ones marked skip-worktree: in a read-only copy of the index, or, for
// a line that runs git to change something, in the real one until release.
func (g *Gate) shield(spec *sandbox.Spec, r repo, line shell.Line) (release func(), err error) {
	masks := slices.Concat(spec.Hidden, slices.Sorted(maps.Keys(spec.Replace)))
	masks = slices.DeleteFunc(masks, func(path string) bool { return r.dir == "" || !policy.Within(r.root, path) })
	if len(masks) == 0 {
		return func() {}, nil
	}
	g.index.Lock()
	defer g.index.Unlock()
	if err = g.exclude(spec, r, masks); err == nil {
		release, err = g.skipTracked(spec, r, masks, line)
	}
	if err != nil {
		return nil, fmt.Errorf("the command was not run, because git could not be kept from recording hidden files: %w", err)
	}
	return release, nil
}

func changesGit(c shell.Command) bool {
	words := c.Bare()
	return len(words) > 1 && c.Name() == "git" &&
		!slices.Contains([]string{"status", "diff", "log", "show", "grep", "blame", "ls-files", "rev-parse", "branch", "fetch"}, words[1].Text)
}

func (g *Gate) exclude(spec *sandbox.Spec, r repo, masks []string) error {
	file := r.common + "/info/exclude"
	content, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		err = locked(file, func(*os.File) error { return nil })
	}
	if err != nil {
		return err
	}
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?")
	for _, path := range masks {
		content = append(content, "\n"+escape.Replace(path[len(r.root):])...)
	}
	spec.Replace[file], err = g.keep(append(content, '\n'), 0o600)
	return err
}

func (g *Gate) skipTracked(spec *sandbox.Spec, r repo, masks []string, line shell.Line) (func(), error) {
	view, index := &g.index.view, r.dir+"/index"
	r.mend()
	release, err := r.holdMarks()
	if err != nil {
		return nil, err
	}
	if err = g.refreshView(r, masks); err == nil {
		err = refuseForce(spec, r, masks, view.tracked, line)
	}
	if err == nil && len(view.tracked) > 0 {
		if slices.ContainsFunc(line.Commands, changesGit) {
			return r.mark(view.tracked, release)
		}
		spec.Replace[index] = view.file
	}
	release()
	return func() {}, err
}

// refuseForce stops the git commands that would record a redacted copy in spite of the marks.
func refuseForce(spec *sandbox.Spec, r repo, masks, tracked []string, line shell.Line) error {
	for _, c := range line.Commands {
		words := c.Bare()
		if c.Name() != "git" || len(words) < 2 {
			continue
		}
		has := func(letter, long string) bool {
			return slices.ContainsFunc(words[2:], func(w shell.Word) bool {
				return w.Text == long || strings.HasPrefix(w.Text, "-") && !strings.HasPrefix(w.Text, "--") && strings.Contains(w.Text, letter)
			})
		}
		verb := words[1].Text
		forces := (verb == "add" || verb == "stage") && has("f", "--force") || verb == "stash" && has("a", "--all")
		unmarks := verb == "update-index" || verb == "read-tree" || verb == "sparse-checkout"
		for _, path := range masks {
			name := path[len(r.root)+1:]
			if spec.Replace[path] != "" && (unmarks || forces && !slices.Contains(tracked, name)) {
				return fmt.Errorf("git %s could take the redacted copy of %s for the real file; leave that step to the user", verb, name)
			}
		}
	}
	return nil
}

// refreshView finds the tracked files among masks, and copies the index with them marked.
func (g *Gate) refreshView(r repo, masks []string) error {
	view, index := &g.index.view, r.dir+"/index"
	key := fmt.Sprint(index, stampOf(index), masks)
	if view.key == key && (len(view.tracked) == 0 || kept(view.file)) {
		return nil
	}
	entries, err := r.git(index, nil, "ls-files", "-z", "-t")
	if err != nil {
		return err
	}
	view.key, view.tracked = "", nil
	marked := r.marked()
	for _, entry := range entries {
		// A mark that is not ours is the user's, and stays.
		if name := entry[2:]; (entry[0] == 'H' || slices.Contains(marked, name)) && within(masks, r.root+"/"+name) {
			view.tracked = append(view.tracked, name)
		}
	}
	if content, err := os.ReadFile(index); err == nil && len(view.tracked) > 0 {
		copied := fmt.Sprintf("%s/%s.index", g.masksFolder(), rand.Text())
		defer os.Remove(copied)
		if err := errors.Join(os.MkdirAll(filepath.Dir(copied), 0o700), os.WriteFile(copied, content, 0o600), r.skip(copied, "--skip-worktree", view.tracked)); err != nil {
			return err
		}
		if content, err = os.ReadFile(copied); err != nil {
			return err
		}
		if view.file, err = g.keep(content, 0o600); err != nil {
			return err
		}
	}
	view.key = key
	return nil
}
