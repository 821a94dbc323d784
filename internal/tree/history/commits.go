package history

import (
	"context"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/gitcmd"
	"github.com/reeve/reeve/internal/tree"
)

const deepen = "run git fetch --unshallow, or in GitHub Actions give actions/checkout fetch-depth: 0"

// baseCommit returns the commit to compare with, or "" if there is none yet.
func (r repository) baseCommit(ctx context.Context, ref string) (string, error) {
	if strings.HasPrefix(ref, "-") {
		return "", fmt.Errorf("the base %q starts with a dash; name a branch, a tag or a commit", ref)
	}
	head, err := r.head(ctx)
	if err != nil || ref == "" {
		return head, err
	}
	if head == "" {
		return "", fmt.Errorf("the current branch has no commit yet, so it shares none with %q; leave out the base", ref)
	}
	shallow := filesys.Exists(filepath.Join(r.Common, "shallow"))
	other, err := r.resolve(ctx, ref+"^{commit}")
	switch {
	case err != nil:
		return "", err
	case other == "" && shallow:
		return "", fmt.Errorf("this shallow clone has no commit called %q; check the name, and fetch it with its history: %s", ref, deepen)
	case other == "":
		return "", fmt.Errorf("git knows no commit called %q; check the name (a remote's branch is written like origin/main), or fetch it", ref)
	}
	output, err := r.run(ctx, "", "merge-base", head, other)
	switch {
	case gitcmd.SaidNo(err) && shallow:
		return "", fmt.Errorf("this shallow clone lacks the commit where HEAD and %q parted; %s", ref, deepen)
	case gitcmd.SaidNo(err):
		return "", fmt.Errorf("HEAD and %q have no commit in common; name the branch that this one started from", ref)
	}
	return strings.TrimSpace(output), err
}

// head returns "" on a branch that has no commit yet.
func (r repository) head(ctx context.Context) (string, error) {
	id, err := r.resolve(ctx, "HEAD")
	if err != nil || id != "" {
		return id, err
	}
	// A damaged branch must not pass for a new one.
	if _, err := r.run(ctx, "", "symbolic-ref", "HEAD"); err != nil {
		return "", fmt.Errorf("cannot read HEAD; git fsck says what is wrong with the repository: %w", err)
	}
	return "", nil
}

// resolve returns the id that a name stands for, or "".
func (r repository) resolve(ctx context.Context, name string) (string, error) {
	output, err := r.run(ctx, "", "rev-parse", "--quiet", "--verify", name)
	if err != nil && !gitcmd.SaidNo(err) {
		return "", err
	}
	return asID(output), nil
}

// asID returns the object id on a line, or "" if the line holds anything else.
func asID(line string) string {
	id := strings.TrimSpace(line)
	_, err := hex.DecodeString(id)
	if err != nil || len(id) != 40 && len(id) != 64 {
		return ""
	}
	return id
}

// Head returns the id of the commit that is checked out in the work tree around
// root, or "" if there is none. It starts git only if the refs are not plain files.
func Head(root string) string {
	git := tree.FindGit(root)
	if !git.Usable() {
		return ""
	}
	id, sure := readHead(git)
	if sure {
		return id
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	id, _ = repository{Git: git}.resolve(ctx, "HEAD")
	return id
}

func readHead(git tree.Git) (id string, sure bool) {
	_, head, _ := tree.Read(filepath.Join(git.Dir, "HEAD"))
	branch, onBranch := strings.CutPrefix(strings.TrimSpace(string(head)), "ref: refs/heads/")
	if !onBranch || !filepath.IsLocal(branch) {
		id = asID(string(head))
		return id, id != ""
	}
	loose, content, err := tree.Read(filepath.Join(git.Common, "refs", "heads", branch))
	if loose.Exists() || err != nil {
		id = asID(string(content))
		return id, id != ""
	}
	if filesys.Exists(filepath.Join(git.Common, "reftable")) {
		return "", false
	}
	packed, content, err := tree.Read(filepath.Join(git.Common, "packed-refs"))
	for line := range strings.Lines(string(content)) {
		id, found := strings.CutSuffix(line, " refs/heads/"+branch+"\n")
		if found {
			return asID(id), true
		}
	}
	return "", err == nil && packed.Size == int64(len(content))
}
