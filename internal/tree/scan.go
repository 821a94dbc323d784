package tree

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// scan takes one snapshot: first the status of every file, then the content of
// those that the last snapshot cannot vouch for.
type scan struct {
	SnapshotOptions
	tree  *Tree
	last  func() *Snapshot
	began time.Time
	root  string // ends in a slash

	files, bytes, learned atomic.Int64

	mu      sync.Mutex
	folders []folder
	unread  []unread
}

type unread struct {
	dir    string
	file   *file
	status Status
}

func (s *scan) run(ctx context.Context) (*Snapshot, error) {
	s.root = withSlash(s.tree.root)
	w := &walker{Options: Options{Env: s.tree.env}}
	if s.tree.dataDir != "" {
		dataDir, _ := filepath.EvalSymlinks(s.tree.dataDir)
		w.Enter = func(path string) bool {
			if name, inside := strings.CutPrefix(path, s.root); inside && path == dataDir {
				s.add(folder{path: name + "/"}, nil)
			}
			return path != dataDir
		}
	}
	w.Unreadable = func(path string, err error) {
		if !errors.Is(err, fs.ErrPermission) {
			w.fail(&fs.PathError{Op: "list", Path: path, Err: err})
		}
		s.add(folder{path: withSlash(path)[len(s.root):]}, nil)
	}
	w.visit = func(d *dir, files []dirent, ignored []string) {
		if err := s.statFolder(d, files, ignored); err != nil {
			w.fail(err)
		}
	}
	w.keeps = func(d *dir, name string, isDir bool) bool {
		was := s.Since.Lookup(d.path[len(s.root):] + name)
		return was.Exists() && was.Mode.IsDir() == isDir
	}
	if err := w.run(ctx, s.tree.root); err != nil {
		return nil, err
	}
	if len(s.unread) > 0 {
		if err := s.readFiles(ctx); err != nil {
			return nil, err
		}
		for i := range s.folders {
			s.folders[i].files = slices.DeleteFunc(s.folders[i].files, func(f file) bool { return !f.Exists() })
		}
	}
	slices.SortFunc(s.folders, func(a, b folder) int { return strings.Compare(a.path, b.path) })
	return &Snapshot{folders: s.folders}, nil
}

func (s *scan) add(f folder, more []unread) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.folders, s.unread = append(s.folders, f), append(s.unread, more...)
}

func (s *scan) statFolder(d *dir, entries []dirent, ignored []string) error {
	self, err := d.fd.stat()
	if err != nil {
		return &fs.PathError{Op: "stat", Path: d.path, Err: err}
	}
	f := folder{path: d.path[len(s.root):], mode: self.Mode, ignored: ignored}
	last, _ := s.last().folder(f.path)
	known, more, size := last.files, []unread(nil), int64(0)
	// While the files are those of the last snapshot, f.files is the start of its list, and is not written to.
	shared := true
	for _, e := range entries {
		status, err := d.fd.status(e.name, unix.AT_SYMLINK_NOFOLLOW)
		switch {
		case errors.Is(err, fs.ErrPermission): // the folder can be listed but not entered
			s.add(folder{path: f.path}, nil)
			return nil
		case gone(err), status.Mode.IsDir():
			continue
		case err != nil:
			return &fs.PathError{Op: "lstat", Path: d.path + e.name, Err: err}
		case status.Size <= MaxHashed:
			size += status.Size
		}
		for len(known) > 0 && known[0].name < e.name {
			known = known[1:]
		}
		unchanged := len(known) > 0 && known[0].name == e.name && known[0].seen == status && !s.lacks(known[0].Entry)
		if shared && unchanged && len(f.files)+len(known) == len(last.files) {
			f.files = last.files[:len(f.files)+1]
			continue
		}
		if shared {
			f.files, shared = append(make([]file, 0, len(entries)), f.files...), false
		}
		if unchanged {
			f.files = append(f.files, known[0])
			f.files[len(f.files)-1].name = e.name // lets go of the memory behind the old name
		} else {
			f.files = append(f.files, file{name: e.name})
			more = append(more, unread{d.path, &f.files[len(f.files)-1], status})
		}
	}
	s.add(f, more)
	if files, bytes := s.files.Add(int64(len(f.files))), s.bytes.Add(size); s.MaxFiles > 0 && files > s.MaxFiles || s.MaxBytes > 0 && bytes > s.MaxBytes {
		return ErrTooLarge
	}
	return nil
}

// lacks reports whether the keeper still needs this content.
func (s *scan) lacks(e Entry) bool {
	return s.Keep != nil && e.Size > 0 && e.Size <= s.KeepSize && !s.Keep.Has(e.Hash)
}

func (s *scan) readFiles(ctx context.Context) error {
	var buffers [maxWorkers][]byte
	return InParallel(ctx, len(s.unread), 1, func(worker, i int) (err error) {
		buffers[worker], err = s.read(s.unread[i], buffers[worker])
		return err
	})
}

// read fills in one file, and returns the buffer for the next.
func (s *scan) read(u unread, buf []byte) ([]byte, error) {
	path, changed := u.dir+u.file.name, u.status.Changed()
	// A write in the same tick of the file system's clock leaves the status as
	// it is, so a status that young proves nothing later on.
	settled := Predates(changed, s.began)
	if !settled && u.status.Size > MaxHashed {
		// Its status is all that will be recorded: let the tick pass.
		time.Sleep(min(Tick(changed), time.Until(changed.Add(Tick(changed)))))
	}
	entry, content, err := load(path, u.status, buf, max(s.KeepSize, 1<<20))
	if u.file.Entry = entry; settled && entry.Size == u.status.Size {
		u.file.seen = u.status
		s.learned.Add(openCost + int64(len(content)))
	}
	if content == nil {
		return buf, err
	}
	if s.lacks(entry) {
		err = s.Keep.Put(entry.Hash, content)
	}
	return content, err
}
