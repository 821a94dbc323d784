package gate

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/guard/network"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/guard/sandbox"
	"github.com/reeve/reeve/internal/sys/filesys"
)

// access is what the sandbox's bounds let a command do in a place, from most to least.
type access int

const (
	writable access = iota
	cached          // see inCache
	readOnly
	hidden
)

// A place is a real path with all that lies below it. Unlike a region that the sandbox mounts, it need not exist.
type place struct {
	path   string
	access access
}

// placesOf lists what a spec names, in the order in which it counts: the deepest first, and then the strictest.
func (g *Gate) placesOf(spec sandbox.Spec) (places []place) {
	for a, paths := range map[access][]string{writable: spec.Writable, readOnly: spec.ReadOnly, hidden: spec.Hidden} {
		for _, path := range paths {
			p := place{path, a}
			if !filesys.Within(g.Config.Paths.Root, path) {
				p.path = g.disk.real(path)
				if a == writable && slices.Contains(g.caches.shared, path) && !filesys.WithinAny(g.Config.Sandbox.Writable, path) {
					p.access = cached
				}
			}
			places = append(places, p)
		}
	}
	slices.SortFunc(places, func(a, b place) int {
		return (len(b.path)-len(a.path))*int(hidden+1) + int(b.access-a.access)
	})
	return places
}

func (w *Watch) placeOf(path string) place {
	for _, p := range w.places() {
		if filesys.Within(p.path, path) {
			return p
		}
	}
	return place{access: readOnly}
}

// inProject reports whether the agent's rules for the project decide on a path.
func (w *Watch) inProject(path string) bool {
	return filesys.Within(w.scope.Root(), path) || filesys.Within(w.gate.Config.Paths.Root, path)
}

// missing explains a file that a command does not find because its folder is hidden.
func (w *Watch) missing(call *sandbox.Call) syscall.Errno {
	if path := w.stored(call.Path); w.confined && w.placeOf(path).access == hidden && filesys.Exists(path) {
		return w.readable(call, path)
	}
	return 0
}

// read judges opening an existing file to read it.
func (w *Watch) read(call *sandbox.Call, path string) syscall.Errno {
	if errno := w.readable(call, path); errno != 0 {
		return errno
	}
	if errno := w.readableLinks(call, path); errno != 0 {
		return errno
	}
	switch {
	case call.Action != sandbox.Read:
	case path == w.gate.disk.real(network.ResolverFile) && w.gate.gatesNetwork():
		settings, _ := os.ReadFile(path) // a program does without it too
		return call.Show(append(settings, network.ResolverOptions...))
	case strings.Contains(path, "/objects/") && w.inGitFolder(path):
		return w.readObject(call)
	case strings.HasSuffix(path, "/info/exclude") && w.inGitFolder(path):
		return w.readExcludes(call)
	case strings.HasSuffix(path, "/index") && w.inGitFolder(path):
		return w.readIndex(call)
	case !w.analyser && w.inProject(path) && w.Redacts(path) && w.scope.Installed(path) == "":
		if shown := w.segments(path, call.Seen(call.Path)).shown; shown != nil && !w.byGit(call) {
			return call.Show(shown)
		}
	}
	return 0
}

// readable returns zero if the caller may get at a file's content, after seeing to it that the secrets there are masked.
func (w *Watch) readable(call *sandbox.Call, path string) syscall.Errno {
	g, inside := w.gate, w.inProject(path)
	if p := w.placeOf(path); p.access == hidden || g.hidden(w.scope.Original(path)) && !filesys.WithinAny(g.policy.Exposed, path) && !w.opensUp(p) {
		if d := w.scope.Content(path); d.Action == config.Deny && d.Source != policy.FromGuard {
			return w.deny(d)
		}
		if w.scope.Content(path).Action == config.Deny || p.access == hidden {
			return w.block(policy.Read, path, syscall.EACCES, "The sandbox hides %s. The setting sandbox.expose lets it through.")
		}
	}
	if !w.analyser && (inside || w.restrictsReads() && filesys.WithinAny(w.named(), path)) {
		if d := w.scope.Program(policy.Read, path); d.Action == config.Deny && d.Source != policy.FromGuard {
			// Git must see a file that it tracks, or it would take the file for changed. What it prints is masked.
			if !inside || !w.byGit(call) || !w.tracked(path) {
				return w.deny(d)
			}
			w.hideFile(path)
		}
	}
	if !inside || w.scope.Installed(path) == "" {
		w.noteOpened(path)
		if original := w.scope.Original(path); original != path { // a copy borrows the project's ignored folders
			w.noteOpened(original)
		}
	}
	return 0
}

// opensUp reports whether a place inside reeve's own data has been opened to the command.
func (w *Watch) opensUp(p place) bool {
	data := w.gate.Config.Paths.Data
	return filesys.Within(data, p.path) && p.path != data
}

func (w *Watch) exec(call *sandbox.Call) syscall.Errno {
	path := w.stored(call.Path)
	if errno := w.readable(call, path); errno != 0 {
		return errno
	}
	w.noteScript(call)
	if filepath.Base(path) == "git" {
		return w.beforeGit(call)
	}
	return 0
}

// change judges a call that changes a file.
func (w *Watch) change(call *sandbox.Call) (errno syscall.Errno, done bool) {
	path, from := w.stored(call.Path), w.stored(call.From)
	if call.Action == sandbox.Remove && w.removesOwnFolder(path) || call.Folder && w.makesWay(path) || w.probesStore(call, path) {
		call.Skip()
		return 0, true
	}
	errno = w.changeOf(call, call.Path, call.Action == sandbox.Remove)
	if errno == 0 && (call.Action == sandbox.Write || call.Action == sandbox.Append || call.Action == sandbox.Create) { // such an open may read too
		errno = w.readableLinks(call, path)
	}
	if errno == 0 && call.From != "" {
		// The file gets a name that no rule may know, and a link is a way to change it later.
		if errno = w.readable(call, from); errno == 0 && (call.Action != sandbox.Link || w.placeOf(from).access != readOnly || w.inProject(from)) {
			errno = w.changeOf(call, call.From, true)
		}
	}
	if errno == 0 && call.From != "" {
		w.gate.network.moveSocket(call.From, call.Path)
		errno = w.moveInside(call, from, path)
	}
	if errno == 0 && call.Action == sandbox.Rename && strings.HasSuffix(path, "/index") {
		errno = w.writeIndex(call)
	}
	return errno, errno != 0
}

// removesOwnFolder removes an empty outside folder that was opened to the command, which the kernel would keep in place.
func (w *Watch) removesOwnFolder(path string) bool {
	return slices.Contains(w.granted, path) && syscall.Rmdir(path) == nil
}

// changeOf judges what a call does to one of its paths, which is given as the caller sees it.
func (w *Watch) changeOf(call *sandbox.Call, seen string, removes bool) syscall.Errno {
	path := w.stored(seen)
	if !removes {
		if errno := w.makeUnopened(call, path); errno != 0 {
			return errno
		}
	}
	p, inside := w.placeOf(path), w.inProject(path)
	inGit := filesys.Within(w.git.common, path)
	switch {
	case p.access == cached:
		return w.inCache(call, p.path, path, removes)
	case p.access == writable && !inside && !inGit && !w.restrictsEdits() && !w.restrictsReads():
		return 0
	case !inside && (filesys.Within("/dev", path) || filesys.Within("/proc", path)):
		return w.onDevice(p, path)
	}
	exists := func() bool { return filesys.Exists(call.Seen(seen)) }
	if errno := w.obstacle(call, p, path, removes); errno != nil {
		// Programs make sure of folders that are there, and remove files that are not.
		if needless := call.Action == sandbox.Create && (call.Folder || !w.hides(p, path)); needless && exists() || removes && !exists() {
			return 0
		}
		return errno()
	}
	return 0
}

func (w *Watch) hides(p place, path string) bool {
	return p.access == hidden || w.scope.Content(path).Action == config.Deny
}

// obstacle returns what stands in the way of a change, as a function that refuses or asks, or nil.
func (w *Watch) obstacle(call *sandbox.Call, p place, path string, removes bool) func() syscall.Errno {
	inside, inGit := w.inProject(path), filesys.Within(w.git.common, path)
	var edit policy.Decision
	if inside || w.restrictsEdits() && filesys.WithinAny(w.namedForEdits(), path) {
		edit = w.scope.Program(policy.Edit, path)
	}
	// Where the agent may edit nothing or little, git's folder and the ignored folders can still be open.
	apart := p.access == writable && (inGit || filesys.WithinAny(w.ignored, path) && !edit.Specific())
	leadsToOpen := call.Folder && p.access == writable && !edit.Specific() && !isBytecode(path)
	if edit.Action == config.Deny && !apart && !edit.Specific() {
		folder := w.newBuildFolder(call, p, path)
		if folder != "" && p.access != writable {
			return func() syscall.Errno {
				return w.block(policy.Edit, folder, syscall.EROFS, "The ignored folder %s has been made. It is writable from the next command on, so try again.")
			}
		}
		apart = folder != "" || removes && p.access == writable && w.madeFolder(path)
	}
	switch {
	case edit.Action == config.Deny && !apart && !leadsToOpen:
		return func() syscall.Errno {
			if isBytecode(path) || w.refreshesIndex(call, path) {
				return syscall.EACCES
			}
			return w.deny(edit)
		}
	case p.access == hidden:
		return func() syscall.Errno { return w.readable(call, path) }
	case p.access != writable:
		return func() syscall.Errno { return w.readOnly(path) }
	case call.Action == sandbox.Touch || call.Folder:
		return nil
	}
	if inside && !inGit {
		if refuse := w.guardsContent(call, path); refuse != nil {
			return refuse
		}
	}
	if (edit.Insist || inGit && w.scope.Governs(path) || w.leadsToGoverning(call, path)) && !filesys.WithinAny(w.approved, path) {
		return func() syscall.Errno { return w.govern(call, path, removes) }
	}
	return nil
}

// readOnly refuses a change outside the writable places, and says what would allow it.
func (w *Watch) readOnly(path string) syscall.Errno {
	g, file := w.gate, strings.TrimSuffix(path, ".lock")
	if !filesys.WithinAny(g.policy.Governing, file) && !filesys.WithinAny(g.caches.settings, file) {
		return w.block(policy.Edit, path, syscall.EROFS, "The sandbox keeps %s read-only. The setting sandbox.writable opens a folder.")
	}
	remedy := "Ask to run the command unsandboxed, or leave it to the user."
	if strings.HasSuffix(file, "/.gitconfig") || strings.HasSuffix(file, "/git/config") {
		remedy = "Leave out --global to set it for this repository alone, or leave it to the user."
	}
	return w.block(policy.Edit, file, syscall.EROFS, "The sandbox keeps %s read-only whatever the settings say, because it decides what runs outside the sandbox. "+remedy)
}

// guardsContent keeps a program from changing an existing file that it may not read, or that has a protected segment.
func (w *Watch) guardsContent(call *sandbox.Call, path string) func() syscall.Errno {
	d := w.scope.Program(policy.Read, path)
	if d.Action != config.Deny && w.Redacts(path) && w.scope.Installed(path) == "" && w.segments(path, path).locked {
		d = policy.Decision{Action: config.Deny, Key: policy.Edit, Target: path, Why: "it has a protected segment", Source: policy.FromReeve,
			Instead: "Use the edit tool for the lines around it"}
	}
	if d.Action != config.Deny || !filesys.Exists(path) || filesys.IsDir(path) || w.checksOut(call) && w.tracked(path) {
		return nil
	}
	return func() syscall.Errno { return w.deny(d) }
}

// onDevice lets the kernel decide, and explains a device that it will refuse.
func (w *Watch) onDevice(p place, path string) syscall.Errno {
	if p.access != writable && filesys.Within("/dev", path) && !sandbox.OpenDevice(path) && filesys.Exists(path) {
		return w.block(policy.Edit, path, syscall.EACCES, "The sandbox closes the device %s. The setting sandbox.writable opens it.")
	}
	return 0
}

// moveInside judges the files in a folder that is moved, under their old names and their new ones.
func (w *Watch) moveInside(call *sandbox.Call, from, to string) (errno syscall.Errno) {
	if !w.restrictsReads() && !w.restrictsEdits() && w.placeOf(from).access == writable || !filesys.IsDir(from) {
		return w.holdsPlace(from)
	}
	judge := func(key, path string) {
		if errno == 0 && w.inProject(path) && !filesys.WithinAny(w.ignored, path) && !filesys.Within(w.git.common, path) {
			if d := w.scope.Program(key, path); d.Action == config.Deny {
				errno = w.deny(d)
			}
		}
	}
	ends := [][2]string{{from, to}}
	if call.Action == sandbox.Exchange {
		ends = append(ends, [2]string{to, from})
	}
	for _, end := range ends {
		if errno = w.holdsPlace(end[0]); errno != 0 || !w.inProject(from) && !w.inProject(to) {
			return errno
		}
		_ = filepath.WalkDir(end[0], func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				judge(policy.Read, path)
				judge(policy.Edit, path)
				judge(policy.Edit, end[1]+path[len(end[0]):])
			}
			if errno != 0 {
				return fs.SkipAll
			}
			return nil
		})
		if errno != 0 {
			break
		}
	}
	return errno
}

// holdsPlace refuses to move a folder in which something is hidden or read-only.
func (w *Watch) holdsPlace(dir string) syscall.Errno {
	for _, p := range w.places() {
		if p.access >= readOnly && filesys.Within(dir, p.path) && filesys.Exists(p.path) {
			return w.block(policy.Edit, dir, syscall.EBUSY, "The sandbox keeps %s in place, because it holds a protected path.")
		}
	}
	return 0
}
