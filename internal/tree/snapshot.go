package tree

import (
	"crypto/sha256"
	"encoding/binary"
	"io/fs"
	"iter"
	"path"
	"slices"
	"strings"
	"sync"
)

// Snapshot is the state of a tree's tracked and unignored files at one time.
// Paths are relative to the root. It is never modified, so it can be shared. A
// nil Snapshot is an empty tree.
type Snapshot struct {
	folders []folder // sorted by path
	// fingerprints remembers each result of Fingerprint, by the paths that were left out.
	fingerprints sync.Map
}

type folder struct {
	path    string      // "" for the root, else ends in a slash
	mode    fs.FileMode // zero if it could not be listed
	files   []file      // sorted by name; snapshots share it while the folder is unchanged
	ignored []string    // sorted names of the files and folders left out
}

type file struct {
	name string
	Entry
	// seen is the status under which Hash holds. It is zero if the file was so
	// fresh that a further write could have left its status the same.
	seen Status
}

func (s *Snapshot) all() []folder {
	if s == nil {
		return nil
	}
	return s.folders
}

// folder returns an empty folder if the snapshot has none of that path.
func (s *Snapshot) folder(path string) (folder, bool) {
	i, found := slices.BinarySearchFunc(s.all(), path, func(f folder, path string) int { return strings.Compare(f.path, path) })
	if !found {
		return folder{}, false
	}
	return s.folders[i], true
}

func (f folder) entry(name string) Entry {
	i, found := slices.BinarySearchFunc(f.files, name, func(f file, name string) int { return strings.Compare(f.name, name) })
	if !found {
		return Entry{}
	}
	return f.files[i].Entry
}

// Lookup returns the file or folder at a path, or the zero Entry.
func (s *Snapshot) Lookup(name string) Entry {
	if f, ok := s.folder(name + "/"); ok {
		return Entry{Mode: f.mode}
	}
	dir, base := path.Split(name)
	f, _ := s.folder(dir)
	return f.entry(base)
}

// Files yields every file and link, folder by folder, in a fixed order.
func (s *Snapshot) Files() iter.Seq2[string, Entry] {
	return func(yield func(string, Entry) bool) {
		for _, d := range s.all() {
			for _, f := range d.files {
				if !yield(d.path+f.name, f.Entry) {
					return
				}
			}
		}
	}
}

// Folders yields every folder below the root that was listed, even an empty one.
func (s *Snapshot) Folders() iter.Seq2[string, Entry] {
	return func(yield func(string, Entry) bool) {
		for _, d := range s.all() {
			if d.path != "" && d.mode != 0 && !yield(d.path[:len(d.path)-1], Entry{Mode: d.mode}) {
				return
			}
		}
	}
}

// Ignored yields the files and folders that existed and were left out, without
// what is inside them. A path that [Snapshot.Unknown] denies in an earlier
// snapshot has been created or hidden since, though no fingerprint shows it.
func (s *Snapshot) Ignored() iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, d := range s.all() {
			for _, name := range d.ignored {
				if !yield(d.path + name) {
					return
				}
			}
		}
	}
}

// Unknown reports whether something may have stood at a path without being
// recorded, because it or a folder above it was ignored, unreadable or .git.
func (s *Snapshot) Unknown(name string) bool {
	dir := ""
	for part := range strings.SplitSeq(name+"/", "/") {
		f, ok := s.folder(dir)
		if _, ignored := slices.BinarySearch(f.ignored, part); ignored || ok && f.mode == 0 || part == ".git" {
			return true
		}
		dir += part + "/"
	}
	return false
}

// Fingerprint digests the paths, contents, link targets and executable bits of
// all files but the given ones. Like a git tree it does not depend on times,
// other permission bits, empty folders or where the project lies.
func (s *Snapshot) Fingerprint(without ...string) string {
	if s == nil {
		return s.fingerprint(without)
	}
	key := strings.Join(without, "\x00")
	if known, ok := s.fingerprints.Load(key); ok {
		return known.(string)
	}
	sum := s.fingerprint(without)
	s.fingerprints.Store(key, sum)
	return sum
}

func (s *Snapshot) fingerprint(without []string) string {
	left := map[string][]string{}
	for _, name := range without {
		dir, base := path.Split(name)
		left[dir] = append(left[dir], base)
	}
	sum := sha256.New()
	var buf []byte
	for _, d := range s.all() {
		buf = append(append(buf[:0], d.path...), 0)
		header, skip := len(buf), left[d.path]
		slices.Sort(skip)
		for i := range d.files {
			f := &d.files[i]
			if _, found := slices.BinarySearch(skip, f.name); !found {
				buf = append(append(append(buf, f.name...), 0), f.Hash[:]...)
				buf = binary.BigEndian.AppendUint32(buf, uint32(f.Mode&(fs.ModeType|0o100)))
			}
		}
		if len(buf) > header {
			sum.Write(append(buf, 0))
		}
	}
	return Hash(sum.Sum(nil)).String()
}

// Change is a file that differs between two snapshots, in content, type or any
// permission bit. The side where it is missing is the zero Entry.
type Change struct {
	Path          string
	Before, After Entry
}

// Diff returns the files that were added, changed or removed, sorted by path.
func Diff(before, after *Snapshot) []Change {
	var changes []Change
	pair(before.all(), after.all(), func(d *folder) string { return d.path }, func(dir string, was, is *folder) {
		if len(was.files) == len(is.files) && len(is.files) > 0 && &was.files[0] == &is.files[0] {
			return // they share one list
		}
		pair(was.files, is.files, func(f *file) string { return f.name }, func(name string, was, is *file) {
			if was.Entry != is.Entry {
				changes = append(changes, Change{dir + name, was.Entry, is.Entry})
			}
		})
	})
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	return changes
}

// pair walks two lists sorted by key together, giving a zero value for the side
// that lacks a key.
func pair[T any](a, b []T, key func(*T) string, visit func(key string, a, b *T)) {
	var none T
	for len(a) > 0 || len(b) > 0 {
		switch {
		case len(b) == 0 || len(a) > 0 && key(&a[0]) < key(&b[0]):
			visit(key(&a[0]), &a[0], &none)
			a = a[1:]
		case len(a) == 0 || key(&b[0]) < key(&a[0]):
			visit(key(&b[0]), &none, &b[0])
			b = b[1:]
		default:
			visit(key(&a[0]), &a[0], &b[0])
			a, b = a[1:], b[1:]
		}
	}
}

// Paths returns the path of each change.
func Paths(changes []Change) (paths []string) {
	for _, change := range changes {
		paths = append(paths, change.Path)
	}
	return paths
}
