package gate

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reeve/reeve/internal/guard/sandbox"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/text"
)

// Husky and its kin write their hooks again at every install, mostly as they were. So an installed
// program's writes to existing hooks go on, and are judged by their result a moment later: what
// differs is taken back, and put in place again only if the user agrees.

// settleTime is how long such a program may take, unless its command ends sooner.
const settleTime = 2 * time.Second

// A hookFolder is the files directly in a folder of hooks, by name.
type hookFolder map[string]hookFile

type hookFile struct {
	content string
	mode    fs.FileMode
}

// reinstall is a folder of hooks that is being written again.
type reinstall struct {
	mu     sync.Mutex
	dir    string
	before hookFolder // nil while nothing is to be judged
}

func readHooks(dir string) hookFolder {
	files := hookFolder{}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && !info.IsDir() {
			files[entry.Name()] = hookFile{hookBytes(filepath.Join(dir, entry.Name())), info.Mode()}
		}
	}
	return files
}

// hookBytes returns a hook exactly as it is stored, or nothing if it is not a readable file.
func hookBytes(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	content, _ := os.ReadFile(path) // a folder with an empty hook is not left to installers
	return string(content)
}

func (f hookFolder) write(dir string, now hookFolder) (err error) {
	for name := range now {
		if _, kept := f[name]; !kept {
			err = errors.Join(err, os.Remove(filepath.Join(dir, name)))
		}
	}
	for name, file := range f {
		if path := filepath.Join(dir, name); now[name] != file {
			_ = os.Remove(path) // it may have become a link
			err = errors.Join(err, filesys.Replace(path, []byte(file.content), file.mode.Perm()))
		}
	}
	return err
}

// reinstalls reports whether a write to a hook may go on for now.
func (w *Watch) reinstalls(call *sandbox.Call, path string) bool {
	h, dir := &w.hooks, filepath.Dir(path)
	if call.From != "" || !w.byInstaller(call) || w.launch.Stored != nil {
		return false
	}
	call.Yield() // the lock is held while the user is asked about earlier writes
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.before == nil {
		before := readHooks(dir)
		plain := !slices.ContainsFunc(slices.Collect(maps.Values(before)), func(f hookFile) bool { return !f.mode.IsRegular() || f.content == "" })
		if _, there := before[filepath.Base(path)]; !there || !plain {
			return false
		}
		h.dir, h.before = dir, before
		time.AfterFunc(settleTime, w.settleHooks)
	}
	_, there := h.before[filepath.Base(path)]
	return there && dir == h.dir
}

// byInstaller reports whether a tool that manages git's hooks makes a call.
func (w *Watch) byInstaller(call *sandbox.Call) bool {
	script, _ := w.scripts.Load(call.Process())
	path, _ := script.(string)
	return w.installed(path) && (strings.Contains(path, "/node_modules/") || text.Among(w.program(call), "pre-commit pre_commit lefthook prek"))
}

// settleHooks judges the hooks that have been written again.
func (w *Watch) settleHooks() {
	h := &w.hooks
	h.mu.Lock()
	defer h.mu.Unlock()
	before := h.before
	if h.before = nil; before == nil {
		return
	}
	after := readHooks(h.dir)
	if maps.Equal(before, after) {
		return
	}
	err := before.write(h.dir, after)
	if err == nil && w.askToGovern(nil, h.dir) == 0 {
		err = after.write(h.dir, before)
	}
	if err != nil {
		w.note(&w.refusals, "git's hooks could not be put in order: "+err.Error())
	}
}
