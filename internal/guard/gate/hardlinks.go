package gate

import (
	"io/fs"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/guard/sandbox"
	"github.com/reeve/reeve/internal/sys/filesys"
)

// A file with several names is read under the rules for each. The kernel cannot list a file's
// names, so the secret files that have more than one are listed, when the first such file is met.

// hardLinks is that list, for one agent.
type hardLinks struct {
	mu     sync.Mutex
	listed time.Time
	deep   bool // the env files of every folder are on it
	names  map[filesys.Inode][]string
}

// secretNames returns the other names of the file at a real path that may not be plainly read.
// Links that were made after asOf may be missed.
func (r *Rights) secretNames(path string, asOf time.Time) []string {
	if r.scope.Installed(path) != "" { // where package managers link every file
		return nil
	}
	file, changed, linked := filesys.HardLinked(path)
	if !linked {
		return nil
	}
	l, inside := &r.links, filesys.Within(r.scope.Root(), path)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.names == nil || inside && !l.deep || l.listed.Before(asOf) && l.listed.Before(changed.Add(tick)) {
		l.listed, l.deep = time.Now(), l.deep || inside
		l.names = r.linkedSecrets(l.deep)
	}
	return slices.DeleteFunc(slices.Clone(l.names[file]), func(name string) bool { return name == path })
}

// linkedSecrets lists the denied files, env files and credentials that have more than one name.
func (r *Rights) linkedSecrets(deep bool) map[filesys.Inode][]string {
	g, names := r.gate, map[filesys.Inode][]string{}
	add := func(path string) {
		if file, _, linked := filesys.HardLinked(path); linked && !r.scope.CanRead(path) && !slices.Contains(names[file], path) {
			names[file] = append(names[file], path)
		}
	}
	if r.restrictsReads() {
		for _, top := range slices.Concat(r.survey(readsOnly).spec.Hidden, r.scope.Named(policy.Read)) {
			_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
				if err == nil && entry.IsDir() && !r.scope.ClosedBelow(policy.Read, path) {
					return fs.SkipDir
				}
				add(path)
				return nil
			})
		}
	}
	folders := g.Config.Paths.Chain()
	if deep {
		folders = slices.Concat(folders, g.notable(r.scope.Root()).folders)
	}
	for _, dir := range folders {
		g.findEnvFiles(dir)
	}
	for path := range g.known.envFiles.Range {
		add(path.(string))
	}
	for _, path := range slices.Concat(g.credentials(true), g.known.files(g)) {
		add(path)
		for _, entry := range g.disk.list(path).entries { // keys lie at the top of their folders, and browsers' caches below
			add(path + "/" + entry.Name())
		}
	}
	return names
}

// judgeLinks returns the verdicts on reading a file under its secret names.
func (r *Rights) judgeLinks(path string) (parts []policy.Decision) {
	for _, name := range r.secretNames(path, time.Now()) {
		parts = append(parts, throughLink(r.scope.Content(name), path))
	}
	return parts
}

func throughLink(d policy.Decision, link string) policy.Decision {
	if d.Action == config.Deny {
		d.Instead = link + " is a hard link to it. Go on without both, or tell the user"
	}
	return d
}

// readableLinks is [Watch.readable] for the secret names of a file.
func (w *Watch) readableLinks(call *sandbox.Call, path string) syscall.Errno {
	// Package managers link the files of their caches.
	if !call.Linked || w.analyser || w.placeOf(path).access == cached {
		return 0
	}
	for _, name := range w.secretNames(path, w.started) {
		switch d := w.scope.Program(policy.Read, name); {
		case d.Action != config.Deny, d.Source == policy.FromGuard && !w.gate.hidden(name):
			w.noteOpened(name)
		case w.inProject(path) && w.byGit(call) && w.tracked(path):
			w.hideFile(name)
		default:
			return w.deny(throughLink(d, path))
		}
	}
	return 0
}

// maskLinks masks the denied files that have other names, for where the name does not show: in git's history, or if opens are not reported.
func (w *Watch) maskLinks() {
	l := &w.links
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.names == nil {
		l.listed, l.names = time.Now(), w.linkedSecrets(false)
	}
	for _, names := range l.names {
		for _, name := range names {
			if w.scope.Closed(policy.Read, name) {
				w.hideFile(name)
			}
		}
	}
}
