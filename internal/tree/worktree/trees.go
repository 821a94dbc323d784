package worktree

import (
	"bytes"
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/reeve/reeve/api/plan"
)

// gitMode is a file's type, as git writes it.
type gitMode uint32

const (
	modeRegular    gitMode = 0o100644
	modeExecutable gitMode = 0o100755
	modeLink       gitMode = 0o120000
	modeFolder     gitMode = 0o40000
)

// node is what a tree has at a path. The zero node means nothing.
type node struct {
	Mode gitMode
	ID   plan.ObjectID
}

// Exists reports whether f stands for anything.
func (f node) Exists() bool { return f.Mode != 0 }

// listing is a tree's files by their paths from the root.
type listing map[string]node

// paths are in git's order: sorting whole paths sorts a folder as its name and a slash.
func (l listing) paths() []string { return slices.Sorted(maps.Keys(l)) }

func (r *Repo) putTree(files listing) (plan.ObjectID, error) {
	return r.putFolder(files, files.paths(), 0)
}

// putFolder stores the folder that the first depth bytes of each path name.
func (r *Repo) putFolder(files listing, paths []string, depth int) (id plan.ObjectID, err error) {
	var content []byte
	for len(paths) > 0 {
		name, _, nested := strings.Cut(paths[0][depth:], "/")
		entry, n := files[paths[0]], 1
		if nested {
			prefix := paths[0][:depth+len(name)+1]
			for n < len(paths) && strings.HasPrefix(paths[n], prefix) {
				n++
			}
			entry.Mode = modeFolder
			if entry.ID, err = r.putFolder(files, paths[:n], len(prefix)); err != nil {
				return "", err
			}
		}
		content, paths = entry.appendEntry(content, name), paths[n:]
	}
	return r.put("tree", content)
}

func (f node) appendEntry(tree []byte, name string) []byte {
	return appendRaw(f.ID, fmt.Appendf(tree, "%o %s\x00", f.Mode, name))
}

// entries reads one folder; none for the empty ID. A tree may come from another
// machine, so names that would lead out of a worktree or into .git are refused.
func (r *Repo) entries(id plan.ObjectID) (listing, error) {
	entries := listing{}
	if id == "" {
		return entries, nil
	}
	return entries, r.view("tree", id, func(content []byte) error {
		for len(content) > 0 {
			head, rest, _ := bytes.Cut(content, []byte{0})
			octal, name, _ := strings.Cut(string(head), " ")
			mode, _ := strconv.ParseUint(octal, 8, 32)
			known := slices.Contains([]gitMode{modeRegular, modeExecutable, modeLink, modeFolder}, gitMode(mode))
			if !known || len(rest) < sha1.Size || !plainName(name) || entries[name].Exists() {
				return fmt.Errorf("tree %s has an entry that cannot be checked out: %q", id, head)
			}
			entries[name], content = node{gitMode(mode), plan.ObjectID(hex.EncodeToString(rest[:sha1.Size]))}, rest[sha1.Size:]
		}
		return nil
	})
}

func plainName(name string) bool {
	return name != "" && name != "." && name != ".." && !strings.Contains(name, "/") && !strings.EqualFold(name, ".git")
}

func (r *Repo) list(tree plan.ObjectID) (listing, error) {
	files := listing{}
	return files, r.compare("", "", tree, func(c difference) { files[c.Path] = c.After })
}

// difference is a path at which two trees differ. Finding one reads no file.
type difference struct {
	Path          string
	Before, After node
}

// differences returns the files that differ between two trees, sorted by path.
func (r *Repo) differences(before, after plan.ObjectID) (changes []difference, err error) {
	err = r.compare("", before, after, func(c difference) { changes = append(changes, c) })
	slices.SortFunc(changes, func(a, b difference) int { return strings.Compare(a.Path, b.Path) })
	return changes, err
}

// compare enters only the folders that differ.
func (r *Repo) compare(prefix string, before, after plan.ObjectID, visit func(difference)) error {
	if before == after {
		return nil
	}
	was, err := r.entries(before)
	if err != nil {
		return err
	}
	now, err := r.entries(after)
	if err != nil {
		return err
	}
	for name := range was {
		if !now[name].Exists() {
			now[name] = node{}
		}
	}
	for name, entry := range now {
		oldFile, oldFolder := was[name].split()
		newFile, newFolder := entry.split()
		if oldFile != newFile {
			visit(difference{prefix + name, oldFile, newFile})
		}
		if err := r.compare(prefix+name+"/", oldFolder, newFolder, visit); err != nil {
			return err
		}
	}
	return nil
}

// split returns an entry as either a file or a folder.
func (f node) split() (node, plan.ObjectID) {
	if f.Mode == modeFolder {
		return node{}, f.ID
	}
	return f, ""
}
