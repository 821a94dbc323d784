package fleet

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/gitcmd"
	"github.com/reeve/reeve/internal/tree"
	"github.com/reeve/reeve/internal/tree/worktree"
)

// keepIdle is how long a worker keeps a job's files after its last activity.
const keepIdle = 10 * time.Minute

// depot is a worker's copy of one job. Its project folder holds the job's first
// tree, so that the project's instructions and stricter rules apply; like any
// folder that the worker's owner has not trusted, it can loosen nothing.
type depot struct {
	*courier
	root string
	repo *worktree.Repo
	spec specNote

	filling sync.Mutex
	filled  bool
	users   int // guarded by depots.mu, as is idle
	idle    *time.Timer
}

// depots are the jobs that a worker has at hand.
type depots struct {
	cfg  *config.Config
	dir  string
	lock *os.File // tells other workers that dir is in use

	mu   sync.Mutex
	jobs map[Site]*depot
}

// openDepots makes a folder for this worker, and removes those of workers that died.
func openDepots(cfg *config.Config) (*depots, error) {
	all, parent := &depots{cfg: cfg, jobs: map[Site]*depot{}}, filepath.Join(cfg.Paths.State, "fleet")
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return nil, err
	}
	starting, err := filesys.LockFolder(parent, syscall.LOCK_EX)
	if err != nil {
		return nil, err
	}
	defer starting.Close()
	others, _ := filepath.Glob(filepath.Join(parent, "worker-*"))
	for _, other := range others {
		if abandoned, err := filesys.LockFolder(other, syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
			_ = errors.Join(all.bury(other), abandoned.Close()) // the next worker tries again
		}
	}
	if all.dir, err = os.MkdirTemp(parent, "worker-"); err == nil {
		all.lock, err = filesys.LockFolder(all.dir, syscall.LOCK_EX)
	}
	return all, err
}

// bury removes a dead worker's folder, and its jobs' private repositories.
func (all *depots) bury(dir string) error {
	jobs, err := os.ReadDir(dir)
	for _, job := range jobs {
		d := &depot{}
		err = errors.Join(err, all.place(d, filepath.Join(dir, job.Name())), d.remove())
	}
	return errors.Join(err, os.RemoveAll(dir))
}

// place gives a depot its project folder, below dir, and that project's repository.
func (all *depots) place(d *depot, dir string) (err error) {
	d.root = filepath.Join(dir, "project")
	d.repo, err = worktree.Open(all.cfg.Paths.Data, tree.Open("", d.root, all.cfg.Env), all.cfg.Env)
	return err
}

func (all *depots) close() (err error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, d := range all.jobs {
		err = errors.Join(err, d.remove())
	}
	clear(all.jobs)
	return errors.Join(err, os.RemoveAll(all.dir), all.lock.Close())
}

// use runs fn with a job's depot, which it fills on first use.
func (all *depots) use(ctx context.Context, site Site, fn func(*depot) error) error {
	all.mu.Lock()
	d := all.jobs[site]
	if d == nil {
		d = &depot{}
		d.idle = time.AfterFunc(keepIdle, func() { all.expire(site) })
		all.jobs[site] = d
	}
	d.users++
	all.mu.Unlock()
	defer func() {
		all.mu.Lock()
		defer all.mu.Unlock()
		d.users--
		d.idle.Reset(keepIdle)
	}()
	if err := all.fill(ctx, d, site); err != nil {
		return err
	}
	return fn(d)
}

func (all *depots) expire(site Site) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if d := all.jobs[site]; d != nil && d.users == 0 {
		delete(all.jobs, site)
		_ = d.remove() // what is left goes with the worker's folder
	}
}

func (all *depots) fill(ctx context.Context, d *depot, site Site) (err error) {
	d.filling.Lock()
	defer d.filling.Unlock()
	if d.filled {
		return nil
	}
	_ = d.remove() // of an earlier try
	job, err := os.MkdirTemp(all.dir, "job-")
	if err != nil {
		return err
	}
	if err := all.place(d, job); err != nil {
		return err
	}
	if d.courier, err = newCourier(ctx, d.repo, site.Remote, site.ID); err != nil {
		return err
	}
	if err := d.open(ctx, site.Spec, &d.spec); err != nil {
		return err
	}
	if d.spec.Version != specVersion || d.spec.Plan == nil || !filepath.IsLocal(d.spec.Dir) {
		return fmt.Errorf("the job has version %d, and this worker reads %d; run the same release of reeve-fleet everywhere", d.spec.Version, specVersion)
	}
	err = d.unpack(ctx)
	d.filled = err == nil
	return err
}

// unpack writes the job's first tree into the project folder.
func (d *depot) unpack(ctx context.Context) error {
	if _, err := (gitcmd.Git{}).Run(ctx, "", "init", "--quiet", "--template=", d.root); err != nil {
		return err
	}
	root, err := os.OpenRoot(d.root) // no link in the tree can lead it outside
	if err != nil {
		return err
	}
	defer root.Close()
	if err := d.repo.Extract(root, d.spec.Tree); err != nil {
		return err
	}
	return root.MkdirAll(d.spec.Dir, 0o755)
}

func (d *depot) remove() (err error) {
	if d.repo != nil {
		err = errors.Join(d.repo.Close(), os.RemoveAll(filepath.Dir(d.repo.Dir())))
	}
	if d.repo = nil; d.root != "" {
		err = errors.Join(err, os.RemoveAll(filepath.Dir(d.root)))
	}
	return err
}
