package gate

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reeve/reeve/internal/sys/gitcmd"
	"github.com/reeve/reeve/internal/tree"
)

// A repo is where git keeps a work tree's state. Outside git only root is set.
type repo struct {
	root, dir, common string
	index             string // if set, it stands in for the one in dir
}

// findRepo does not look above root.
func findRepo(root string) repo {
	git := tree.FindGit(root)
	if git.Top != filepath.Clean(root) {
		return repo{root: root}
	}
	return repo{root: root, dir: git.Dir, common: git.Common}
}

// mentions reports whether the start of the index has a name in it. Running git would take longer than starting reeve.
func (r repo) mentions(name string) bool {
	const most = 4 << 20
	if r.dir == "" {
		return false
	}
	f, err := os.Open(r.dir + "/index")
	if err != nil {
		return false
	}
	defer f.Close()
	chunk := make([]byte, 32<<10)
	for at := 0; at < most; at += len(chunk) - len(name) {
		n, err := f.ReadAt(chunk, int64(at))
		if found := bytes.Contains(chunk[:n], []byte(name)); found || err != nil {
			return found
		}
	}
	return false
}

// git runs git outside the sandbox, in such a way that no setting can make it run another program.
func (r repo) git(input string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	git := gitcmd.Git{Dir: r.root}
	if r.dir != "" {
		git = gitcmd.Pinned(r.dir, r.root, r.index)
	}
	return git.Run(ctx, input, args...)
}

// ignores reports whether git ignores a folder, which need not exist.
func (r repo) ignores(dir string) bool {
	if r.dir == "" {
		return false
	}
	_, err := r.git("", "check-ignore", "--quiet", dir+"/")
	return err == nil
}

// clearOldMarks migrates an index in which the first release, when it was killed, left hidden files marked skip-worktree.
func (r repo) clearOldMarks() {
	list := r.dir + "/reeve-skipped"
	if names, err := os.ReadFile(list); r.dir != "" && err == nil {
		for _, name := range gitcmd.Records(string(names)) {
			_, _ = r.git("", "update-index", "--no-skip-worktree", "--", name) // it may no longer be tracked
		}
		_ = os.Remove(list)
	}
}

// repos holds what the gate has found out about git, for all agents.
type repos struct {
	settings atomic.Pointer[gitSettings]
	// doubted says that the settings may have changed since, and reconfigured that a command was allowed to change them.
	doubted, reconfigured atomic.Bool

	mu        sync.Mutex
	ignored   map[string]ignored  // by work tree
	histories map[string]*history // by work tree
}

type ignored struct {
	stamp   stamp
	folders []string
}

func (x *repos) forgetIgnored(root string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	delete(x.ignored, root)
}

func (g *Gate) ignoredFolders(r repo) []string {
	if r.dir == "" {
		return nil
	}
	x, now := &g.repos, stampOf(r.root)
	x.mu.Lock()
	defer x.mu.Unlock()
	if known := x.ignored[r.root]; known.stamp == now {
		return known.folders
	}
	names, _ := r.git("", "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory") // on failure none is opened
	var folders []string
	for _, name := range gitcmd.Records(names) {
		if strings.HasSuffix(name, "/") {
			folders = append(folders, filepath.Join(r.root, name))
		}
	}
	x.ignored[r.root] = ignored{now, folders}
	return folders
}
