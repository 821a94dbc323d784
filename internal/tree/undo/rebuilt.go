package undo

import (
	"path"
	"path/filepath"
	"slices"

	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/wellknown"
	"github.com/reeve/reeve/internal/tree"
)

// rebuilt knows the folders that a tool can make again, such as node_modules.
// One build can rewrite gigabytes there, so undo covers such a folder only while that is cheap.
type rebuilt struct {
	store   *Store
	ignores *tree.Ignores
	tops    map[string]string // by folder: the rebuilt folder that holds it, or ""
	usage   map[string]*usage
}

// usage is what a prompt's record of one rebuilt folder has cost.
type usage struct{ files, bytes int64 }

// folderOf returns the outermost rebuilt folder that a path is or lies in, or "".
func (r *rebuilt) folderOf(name string) string {
	if filepath.IsAbs(name) {
		return ""
	}
	if top := r.topOf(path.Dir(name)); top != "" || !wellknown.Rebuilt(path.Base(name)) {
		return top
	}
	if info, _ := look(r.store.abs(name)); info.isFile() {
		return ""
	}
	return r.topOf(name)
}

func (r *rebuilt) topOf(dir string) string {
	top, known := r.tops[dir]
	if known || dir == "." {
		return top
	}
	if r.tops == nil {
		r.ignores, r.tops, r.usage = r.store.tree.Ignores(), map[string]string{}, map[string]*usage{}
	}
	if top = r.topOf(path.Dir(dir)); top == "" && gitDirOf(dir+"/") == "" && r.isRebuilt(dir) {
		top = dir
	}
	r.tops[dir] = top
	return top
}

// isRebuilt goes by the marks that tools leave in their own folders, and by the usual names of those that leave none.
func (r *rebuilt) isRebuilt(dir string) bool {
	name := path.Base(dir)
	if name == "node_modules" || name == wellknown.Bytecode {
		return true
	}
	abs := r.store.abs(dir)
	return r.ignores.Covers(dir, true) && (wellknown.Rebuilt(name) || filesys.Exists(abs+"/CACHEDIR.TAG") || wellknown.IsEnvironment(abs))
}

// gaveUp reports whether a real path lies in a rebuilt folder that the prompt has changed too much to record.
func (j *Journal) gaveUp(realPath string) bool {
	name := j.store.name(realPath)
	return filesys.WithinAny(j.unkept, name)
}

// charge counts files and bytes against the rebuilt folder that a path lies in, if
// any. Past the limit, it gives that folder up and returns false.
func (j *Journal) charge(name string, files, bytes int64) bool {
	folder := j.rebuilt.folderOf(name)
	if folder == "" {
		return true
	}
	if slices.Contains(j.unkept, folder) {
		return false
	}
	used := j.rebuilt.usage[folder]
	if used == nil {
		used = new(usage)
		j.rebuilt.usage[folder] = used
	}
	used.files, used.bytes = used.files+files, used.bytes+bytes
	if used.files <= j.store.rebuiltFiles && used.bytes <= j.store.rebuiltBytes {
		return true
	}
	j.abandon(folder)
	return false
}

// abandon leaves a rebuilt folder out of the record, and deletes what was saved of it.
func (j *Journal) abandon(folder string) {
	for _, c := range j.giveUp(folder) {
		j.release(&c.before)
		j.release(&c.after)
	}
}

// unkeptNotes says which rebuilt folders undo leaves as they are.
func (j *Journal) unkeptNotes() (notes []string) {
	for _, folder := range j.unkept {
		notes = append(notes, folder+" was not kept, since tools fill it and too much changed in it. It stays as it is: build or install it again.")
	}
	return notes
}
