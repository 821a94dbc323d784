package worktree

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/reeve/reeve/api/plan"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/tree"
)

const pinLife = 30 * 24 * time.Hour

// Collect does [Repo.Salvage] for every project in the data folder and, for those
// that are not in use, deletes the objects that no patch or pin needs.
func Collect(ctx context.Context, dataDir string, env func(string) string, dryRun bool) (abandoned int, err error) {
	projects, _ := os.ReadDir(filepath.Join(dataDir, Folder)) // it is made on first use
	for _, project := range projects {
		if !project.IsDir() {
			continue
		}
		r := &Repo{home: filepath.Join(dataDir, Folder, project.Name()), env: env}
		n, failure := r.collect(ctx, dryRun)
		abandoned, err = abandoned+n, errors.Join(err, failure)
	}
	return abandoned, err
}

func (r *Repo) collect(ctx context.Context, dryRun bool) (n int, err error) {
	if r.lock, err = filesys.LockOrFail(r.home+"/lock", unix.LOCK_SH); err != nil {
		return 0, err
	}
	defer r.Close()
	if n, err = r.salvage(ctx, dryRun); err == nil && !dryRun && filesys.Flock(r.lock, unix.LOCK_EX|unix.LOCK_NB) == nil {
		err = r.prune(ctx)
	}
	return n, err
}

// Salvage removes the worktrees whose owner is gone, each once its changes are
// saved as a patch, and returns how many were still at work.
func (r *Repo) Salvage(ctx context.Context) (int, error) { return r.salvage(ctx, false) }

func (r *Repo) salvage(ctx context.Context, dryRun bool) (n int, err error) {
	turn, err := filesys.LockOrFail(r.home+"/claiming", unix.LOCK_EX)
	if err != nil {
		return 0, err
	}
	entries, err := os.ReadDir(r.home + "/work")
	err = errors.Join(err, turn.Close())
	for _, entry := range entries {
		dir := r.home + "/work/" + entry.Name()
		owner, held := filesys.LockOrFail(dir+"/"+ownerFile, unix.LOCK_EX|unix.LOCK_NB)
		if held != nil {
			continue
		}
		var found record
		if atWork := json.NewDecoder(owner).Decode(&found) == nil; atWork {
			if n++; !dryRun {
				err = errors.Join(err, r.rescue(ctx, dir, owner, found))
			}
		} else if !dryRun {
			err = errors.Join(err, filesys.RemoveAll(dir))
		}
		_ = owner.Close() // Remove may have closed it
	}
	return n, err
}

func (r *Repo) rescue(ctx context.Context, dir string, owner *os.File, found record) (err error) {
	w := &Worktree{Root: filepath.Join(dir, found.Name), repo: r, options: found.Options, owner: owner}
	if w.base, err = r.list(found.Base); err != nil {
		return err
	}
	work, err := capture{repo: r, files: tree.Open("", w.Root, r.env), covered: w.base, skip: w.linked, lenient: true}.run(ctx)
	if err == nil {
		_, err = r.Keep(plan.Patch{Origin: found.Origin, Reason: "reeve stopped before it was finished", Base: found.Base, Tree: work})
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return w.Remove()
}

func (r *Repo) prune(ctx context.Context) error {
	trees, err := r.pinned()
	if err != nil {
		return err
	}
	needed := map[plan.ObjectID]bool{}
	for _, tree := range trees {
		if err := r.mark(tree, needed); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return filepath.WalkDir(r.Dir()+"/objects", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || needed[plan.ObjectID(filepath.Base(filepath.Dir(path))+entry.Name())] {
			return errors.Join(err, ctx.Err())
		}
		return os.Remove(path)
	})
}

// pinned returns the trees of patches and pins, and forgets the pins that have expired.
func (r *Repo) pinned() (trees []plan.ObjectID, err error) {
	patches, err := r.Patches()
	for _, p := range patches {
		trees = append(trees, p.Base, p.Tree)
	}
	pins, listErr := os.ReadDir(r.home + "/pins")
	for _, pin := range pins {
		path := r.home + "/pins/" + pin.Name()
		if info, _ := pin.Info(); info != nil && time.Since(info.ModTime()) > pinLife {
			err = errors.Join(err, os.Remove(path))
			continue
		}
		content, readErr := os.ReadFile(path)
		err = errors.Join(err, readErr)
		for word := range strings.FieldsSeq(string(content)) {
			trees = append(trees, plan.ObjectID(word))
		}
	}
	return trees, errors.Join(err, listErr)
}

func (r *Repo) mark(tree plan.ObjectID, needed map[plan.ObjectID]bool) error {
	if needed[tree] || !valid(tree) {
		return nil
	}
	needed[tree] = true
	entries, err := r.entries(tree)
	for _, entry := range entries {
		file, below := entry.split()
		needed[file.ID] = true
		err = errors.Join(err, r.mark(below, needed))
	}
	return err
}
