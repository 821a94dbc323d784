package tree

import (
	"context"
	"errors"
	"path/filepath"
	"sync"
	"time"

	"github.com/reeve/reeve/internal/sys/filesys"
)

// Tree takes snapshots of one project and remembers the last, so that the next
// reads only the files that changed. It is safe for concurrent use.
type Tree struct {
	root, dataDir string
	env           func(string) string

	mu      sync.Mutex
	last    *Snapshot
	unsaved int64 // what a new process would have to read again, in bytes
}

// Open returns the tree at root, an absolute path. It does no I/O. Hashes are
// also remembered under dataDir, which is itself never part of a snapshot and
// which commands must not be able to write; with "" they stay in memory.
func Open(dataDir, root string, env func(name string) string) *Tree {
	return &Tree{root: filepath.Clean(root), dataDir: dataDir, env: env}
}

// Root returns the folder that the tree covers.
func (t *Tree) Root() string { return t.root }

// SnapshotOptions are all optional.
type SnapshotOptions struct {
	// Since keeps the files of an earlier snapshot covered even if they have
	// been ignored or untracked since, so that a Diff tells what became of them.
	Since *Snapshot
	// Keep receives the content of each file of up to KeepSize bytes that it lacks.
	Keep     Keeper
	KeepSize int64
	// A tree with more files than MaxFiles, or more than MaxBytes in files up to
	// [MaxHashed], gives [ErrTooLarge] before any file is read.
	MaxFiles, MaxBytes int64
}

// Keeper stores content by its hash. It is called from several goroutines, and
// must copy what it keeps.
type Keeper interface {
	Has(Hash) bool
	Put(Hash, []byte) error
}

// ErrTooLarge means that a tree is past a bound in [SnapshotOptions].
var ErrTooLarge = errors.New("the tree is too large for a snapshot")

const (
	openCost  = 16 << 10 // opening a file takes about as long as hashing this many bytes
	saveAfter = 2 << 20  // less is quicker to read again than to save
)

// Snapshot records the tree as it is now.
func (t *Tree) Snapshot(ctx context.Context, opts SnapshotOptions) (*Snapshot, error) {
	s := scan{SnapshotOptions: opts, tree: t, last: sync.OnceValue(t.Last), began: time.Now()}
	go s.last() // loading from disk overlaps the start of the walk
	snapshot, err := s.run(ctx)
	s.last()
	if err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.last = snapshot
	if t.unsaved += s.learned.Load(); t.unsaved >= saveAfter && t.dataDir != "" {
		t.unsaved = 0
		_ = snapshot.WriteFile(t.cacheFile()) // without it the next process is slower, and no less right
	}
	return snapshot, nil
}

// Last returns the latest snapshot that is remembered, which may be old, or nil.
func (t *Tree) Last() *Snapshot {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.last == nil && t.dataDir != "" {
		t.last, _ = ReadFile(t.cacheFile())
	}
	return t.last
}

func (t *Tree) cacheFile() string {
	return filepath.Join(t.dataDir, "trees", filesys.NameFor(t.root))
}

// Sweep deletes the remembered hashes of trees that have not been saved for a month.
func Sweep(dataDir string) {
	filesys.Sweep(filepath.Join(dataDir, "trees"), time.Now().AddDate(0, -1, 0))
}
