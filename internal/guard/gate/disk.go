package gate

import (
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/guard/policy/protect"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/sys/wellknown"
)

// tick is by how much a file's times may lag. It is shorter than [tree.Tick], since observed calls get no help from a cache meanwhile.
const tick = 10 * time.Millisecond

// A stamp changes when a file or folder does.
type stamp filesys.Stamp

// stampOf gives a path that changed within the clock's last tick a stamp that
// will not match again, since a second change might not move its time.
func stampOf(path string) stamp {
	now := filesys.StampOf(path)
	if time.Since(now.Time()).Abs() < tick {
		return stamp{Modified: time.Now().UnixNano(), Size: -1}
	}
	return stamp(now)
}

type listing struct {
	stamp   stamp
	entries []fs.DirEntry
}

// disk remembers what the gate has seen of the file system, for all agents.
type disk struct {
	listings sync.Map // folder -> listing
	notables sync.Map // root -> func() notables
	reals    sync.Map // path -> string
}

func (d *disk) list(dir string) listing {
	now := stampOf(dir)
	if l, ok := d.listings.Load(dir); ok && l.(listing).stamp == now {
		return l.(listing)
	}
	entries, _ := os.ReadDir(dir) // what we cannot list, a command cannot either
	l := listing{now, entries}
	d.listings.Store(dir, l)
	return l
}

// real resolves a place that is not expected to move while reeve runs.
func (d *disk) real(path string) string {
	known, ok := d.reals.Load(path)
	if !ok {
		known = filesys.Resolve(path)
		d.reals.Store(path, known)
	}
	return known.(string)
}

// notable returns the folders below root that held a .env, settings or security
// file when the first command ran. A repository is searched whole. Any other
// project may be a home folder or a disk, so there the search is bounded.
func (g *Gate) notable(root string) notables {
	find, _ := g.disk.notables.LoadOrStore(root, sync.OnceValue(func() notables {
		most := 20_000
		if p := g.Config.Paths; p.Git && !filesys.Within(root, p.Home) {
			most = math.MaxInt
		}
		folders, whole := findNotable(root, most)
		return notables{folders, sync.OnceFunc(func() {
			if !whole && g.Warn != nil {
				g.Warn(fmt.Sprintf("%s has over %d folders. The sandbox does not know of security, settings and .env files in the deeper ones; "+
					"start reeve in a git repository or a smaller folder", root, most))
			}
		})}
	}))
	return find.(func() notables)()
}

type notables struct {
	folders []string
	warn    func() // says, once, if the search was cut short
}

// checkNested loads the project's nested security files, so that a broken one stops the
// run. Only a project that shows a sign of having any pays for the search at start.
func (g *Gate) checkNested(git repo) error {
	if !g.Config.Security.Enabled || g.Security.Top.Path == "" && !git.mentions(protect.FileName) {
		return nil
	}
	g.guarded = true
	_, err := g.SecurityFiles()
	return err
}

// SecurityFiles searches the project for its security files, and fails on one that is broken.
func (g *Gate) SecurityFiles() (all []*protect.File, err error) {
	root := g.Config.Paths.Root
	for _, dir := range append([]string{root}, g.notable(root).folders...) {
		files, err := g.Security.Files(dir)
		if err != nil {
			return nil, err
		}
		all = append(all, files...)
	}
	return distinct(all), nil
}

// findNotable looks at up to most folders, the shallowest first.
func findNotable(root string, most int) (found []string, whole bool) {
	queue := []string{root}
	for ; len(queue) > 0 && most > 0; queue, most = queue[1:], most-1 {
		dir, notable := queue[0], false
		// What tools install is not the user's, and must stay removable.
		installed := slices.ContainsFunc(strings.Split(dir[len(root):], "/"), wellknown.Built)
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			name := entry.Name()
			notable = notable || name == protect.FileName || !installed && notableName(name)
			// Of the built folders, only these two are searched, and only for security files.
			if entry.IsDir() && name != ".git" && (!wellknown.Built(name) || name == "target" || name == ".venv") {
				queue = append(queue, filepath.Join(dir, name))
			}
		}
		if notable && dir != root {
			found = append(found, dir)
		}
	}
	return found, len(queue) == 0
}

func notableName(name string) bool {
	return text.Among(name, wellknown.Settings+" .git") || policy.DotEnv(name)
}
