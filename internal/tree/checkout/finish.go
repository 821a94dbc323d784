package checkout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/gitcmd"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/tree"
)

// pathsAtOnce is how many paths one git command is given.
const pathsAtOnce = 500

// Merge merges a worktree's work into the main checkout's branch, and removes the worktree
// and its branch. If git cannot merge, the main checkout stays as it was and the worktree is kept.
func (r *Repo) Merge(ctx context.Context, name string) (said string, err error) {
	return r.finish(ctx, name, func(ctx context.Context, w api.Worktree) (string, error) {
		switch {
		case w.Into == "":
			return "", fmt.Errorf("%s is not on a branch; switch it to the one that %s is to be merged into", r.main, w.Branch)
		case r.has(ctx, "MERGE_HEAD"):
			return "", fmt.Errorf("%s is in the middle of a merge; finish that first", r.main)
		case w.Commits == 0:
			return w.Branch + " had nothing that " + w.Into + " lacks.", nil
		}
		if err := r.spareIgnored(ctx, w); err != nil {
			return "", fmt.Errorf("%s was not merged, and is kept with all its work: %w", w.Branch, err)
		}
		_, err := r.git(ctx, r.main, "merge", "--no-edit", "--no-autostash", "--no-squash", "--commit", w.Branch)
		if err != nil && r.has(ctx, "MERGE_HEAD") {
			if conflicts, _ := r.names(ctx, r.main, "diff", "-z", "--name-only", "--diff-filter=U"); len(conflicts) > 0 {
				err = fmt.Errorf("both changed %s; merge %s into the worktree first", strings.Join(conflicts, ", "), w.Into)
			}
			_, abortErr := r.git(ctx, r.main, "merge", "--abort")
			err = errors.Join(err, abortErr)
		}
		if err != nil {
			return "", fmt.Errorf("%s was not merged, and is kept with all its work: %w", w.Branch, err)
		}
		return fmt.Sprintf("Merged %s of %s into %s.", text.Count(w.Commits, "commit"), w.Branch, w.Into), nil
	})
}

// spareIgnored refuses a branch that adds a file where the main checkout has an ignored one.
// Git has no copy of that, and heeds --no-overwrite-ignore only on a fast-forward.
func (r *Repo) spareIgnored(ctx context.Context, w api.Worktree) error {
	added, err := r.names(ctx, r.main, "diff", "-z", "--name-only", "--no-renames", "--diff-filter=A", "HEAD..."+w.Branch, "--")
	if err != nil {
		return err
	}
	var taken []string
	for _, name := range added {
		for !filesys.Exists(filepath.Join(r.main, name)) && strings.Contains(name, "/") && !filesys.IsDir(filepath.Join(r.main, path.Dir(name))) {
			name = path.Dir(name) // a file may stand where the branch has a folder
		}
		if filesys.Exists(filepath.Join(r.main, name)) {
			taken = append(taken, ":(literal)"+name)
		}
	}
	for batch := range slices.Chunk(taken, pathsAtOnce) {
		ignored, err := r.names(ctx, r.main, append([]string{"ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--"}, batch...)...)
		if err != nil || len(ignored) > 0 {
			return cmp.Or(err, fmt.Errorf("it would overwrite %s, which git ignores in %s; move that away first", text.List(ignored, 5), r.main))
		}
	}
	return nil
}

// Discard removes a worktree and its branch. Its work stays in the repository, under a ref that is no branch.
func (r *Repo) Discard(ctx context.Context, name string) (said string, err error) {
	return r.finish(ctx, name, func(ctx context.Context, w api.Worktree) (string, error) {
		if w.Commits == 0 {
			return "Removed " + w.Branch + ", which had no work of its own.", nil
		}
		kept := "refs/reeve/discarded/" + name + "-" + time.Now().Format("20060102-150405")
		_, err := r.git(ctx, r.main, "update-ref", kept, "refs/heads/"+w.Branch, "")
		return fmt.Sprintf("Discarded %s. To get it back: git branch %s %s", w.Branch, w.Branch, kept), err
	})
}

// finish commits what is uncommitted, has keep put the branch's commits somewhere safe, and removes the rest.
func (r *Repo) finish(ctx context.Context, name string, keep func(context.Context, api.Worktree) (string, error)) (string, error) {
	ctx = context.WithoutCancel(ctx) // git is not to be killed in the middle of a merge
	lock, err := r.lock()
	if err != nil {
		return "", err
	}
	defer lock.Close()
	w, err := r.Find(ctx, name)
	if err != nil {
		return "", err
	}
	if tree.FindGit(w.Root).Branch() != w.Branch {
		return "", fmt.Errorf("%s is no longer on %s; switch it back, or finish it with git", w.Root, w.Branch)
	}
	w, err = r.commit(ctx, w)
	if err != nil {
		return "", fmt.Errorf("its uncommitted work could not be committed, so the worktree is kept: %w", err)
	}
	said, err := keep(ctx, w)
	if err != nil {
		return "", err
	}
	if err := r.remove(ctx, w); err != nil {
		return "", fmt.Errorf("%s The worktree is kept, though: %w", said, err)
	}
	return said, nil
}

func (r *Repo) commit(ctx context.Context, w api.Worktree) (api.Worktree, error) {
	if unmerged, _ := r.git(ctx, w.Root, "ls-files", "--unmerged"); unmerged != "" {
		return w, errors.New("it has conflicts that are not resolved")
	}
	entries, err := r.uncommitted(ctx, w)
	if err != nil || len(entries) == 0 {
		return w, err
	}
	var changed []string
	for _, entry := range entries {
		if entry.Code[1] != ' ' { // what is staged stays so, also the removal of a file that is still there
			changed = append(changed, entry.Path)
		}
	}
	if i := slices.IndexFunc(changed, func(name string) bool { return strings.HasSuffix(name, "/") }); i >= 0 {
		return w, fmt.Errorf("%s is a repository of its own, which a commit would not hold; move it out first", changed[i])
	}
	for batch := range slices.Chunk(changed, pathsAtOnce) {
		if _, err := r.git(ctx, w.Root, append([]string{"update-index", "--add", "--remove", "--replace", "--"}, batch...)...); err != nil {
			return w, err
		}
	}
	git := gitcmd.Git{Dir: w.Root, AsUser: true}
	if _, err := git.Run(ctx, "", "var", "GIT_COMMITTER_IDENT"); err != nil { // the user has not told git who they are
		git.Settings = []string{"user.name=reeve", "user.email=reeve@localhost"}
	}
	if _, err := git.Run(ctx, "", "commit", "--quiet", "--allow-empty", "-m", "Finish the work in "+w.Name); err != nil {
		return w, err
	}
	return r.Find(ctx, w.Name)
}

// remove does not force git, which therefore refuses if the worktree has gained any work meanwhile.
func (r *Repo) remove(ctx context.Context, w api.Worktree) error {
	untracked, err := r.names(ctx, w.Root, "ls-files", "-z", "--others", "--exclude-standard")
	for _, name := range untracked {
		if r.furnished(w, name) {
			err = errors.Join(err, os.Remove(filepath.Join(w.Root, name)))
		}
	}
	if err == nil {
		_, err = r.git(ctx, r.main, "worktree", "remove", w.Root)
	}
	if err == nil {
		_, err = r.git(ctx, r.main, "branch", "--quiet", "-D", w.Branch)
		_ = os.Remove(r.copiesFile(w)) // the next worktree of this name writes its own
	}
	return err
}
