// Package undo takes back what a prompt did to the files, and brings it back.
//
// Each prompt has a [Journal] of changes, each with a path's version before and
// after. There are two sources of facts. File tools and observed commands say
// what they are about to write, and the old content is saved first. For a command
// that cannot be observed, the tree is compared with a snapshot from before it.
//
// Records and content are on disk before the change that they describe, so a
// killed process leaves a journal that still works, and from which the next
// one takes back a change to several files that was cut off.
//
// Undo and redo replace a file only while it is exactly as the agent, or the
// undo, left it. They save what they replace, and name every file that they do
// not restore. In a git repository they bring back history that the prompt
// destroyed, and never take away a commit that it only added.
//
// Stores and journals are safe for concurrent use, also between processes.
package undo

import (
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/tree"
)

// Store holds the journals and saved content of one project.
type Store struct {
	root  string
	dir   string
	blobs *blobs
	tree  *tree.Tree
	limits

	tooLarge atomic.Bool // a snapshot was refused, so no more are tried
	live     sync.Map    // the *Journal that this process has open, by prompt
}

// limits bound the time and space that undo may take.
type limits struct {
	maxFiles, maxBytes         int64 // of a tree that gets a snapshot
	keepSize                   int64 // of a file whose content a snapshot keeps
	quota                      int64 // of a project's packs
	keptQuota                  int64 // of the files in its prompts' own folders
	maxCopy                    int64 // of a file that has to be copied
	movedQuota                 int64 // of the large files that one prompt copies only because they move
	rebuiltFiles, rebuiltBytes int64 // of what one prompt records in one rebuilt folder
}

// Open returns the store of the project at root, a real path. It does no I/O.
func Open(dataDir, root string) *Store {
	dir := filepath.Join(dataDir, "undo", filesys.NameFor(root))
	return &Store{
		root: root, dir: dir, blobs: &blobs{dir: dir}, tree: tree.Open(dataDir, root, os.Getenv),
		limits: limits{
			maxFiles: 200_000, maxBytes: 1 << 30, keepSize: packedSize, quota: 2 << 30,
			keptQuota: 8 << 30, maxCopy: 2 << 30, movedQuota: 512 << 20, rebuiltFiles: 20_000, rebuiltBytes: 64 << 20,
		},
	}
}

// Tree returns the project's tree. Whoever else takes snapshots of the project
// should use it, to share the hashes that it remembers.
func (s *Store) Tree() *tree.Tree { return s.tree }

// Begin returns the journal of a prompt, which all its agents share. It does no
// I/O until something changes. A prompt that was begun before is carried on.
func (s *Store) Begin(promptID string) *Journal {
	return &Journal{store: s, id: promptID, began: time.Now(), rebuilt: rebuilt{store: s}}
}

const (
	journalExt  = ".journal"
	snapshotExt = ".snapshot"
	keptExt     = ".kept"   // a folder
	lockName    = "lock"    // holds the project's root, then a NUL
	writingName = "writing" // a folder with a file for each change to several files that is under way
)

func (s *Store) file(promptID, ext string) string {
	return filepath.Join(s.dir, url.PathEscape(promptID)+ext)
}

// name is how a real path is recorded: relative to the root if it lies inside.
func (s *Store) name(realPath string) string {
	return strings.TrimPrefix(realPath, strings.TrimSuffix(s.root, "/")+"/")
}

func (s *Store) abs(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(s.root, name)
}

// share keeps the collector away until the returned file is closed, and brings
// the index of content up to date.
func (s *Store) share() (*os.File, error) {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return nil, err
	}
	lock, err := openLocked(filepath.Join(s.dir, lockName), unix.LOCK_SH)
	if err != nil {
		return nil, err
	}
	if info, err := lock.Stat(); err == nil && info.Size() == 0 {
		_, _ = lock.WriteString(s.root + "\x00") // only the collector misses it
	}
	if err := s.blobs.refresh(); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}

// ErrBusy means that the prompt is still running, perhaps in another process.
var ErrBusy = errors.New("the prompt is still running: stop it or let it end, then try again")

func openLocked(path string, how int) (*os.File, error) {
	f, err := filesys.Lock(path, how)
	if errors.Is(err, unix.EWOULDBLOCK) {
		err = ErrBusy
	}
	return f, err
}
