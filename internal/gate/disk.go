package gate

import (
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/reeve/reeve/internal/policy"
	"github.com/reeve/reeve/internal/policy/protect"
)

// A stamp changes when a file or folder does.
type stamp struct{ mtime, size int64 }

// stampOf gives a path that changed within the clock's last tick a stamp that
// will not match again, since a second change might not move its time.
func stampOf(path string) stamp {
	const tick = 10 * time.Millisecond
	info, err := os.Stat(path)
	if err != nil {
		return stamp{}
	}
	if age := time.Since(info.ModTime()); age.Abs() < tick {
		return stamp{time.Now().UnixNano(), -1}
	}
	return stamp{info.ModTime().UnixNano(), info.Size()}
}

type listing struct {
	stamp   stamp
	entries []fs.DirEntry
}

// disk remembers what the gate has seen of the file system, for all agents.
type disk struct {
	listings sync.Map  // folder -> listing
	notables sync.Map  // root -> func() []string
	dotenvs  sync.Map  // path -> dotenv
	segments sync.Map  // path -> segmented
	scanned  sync.Once // for the .env files from the root to the starting folder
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

func generated(name string) bool {
	switch name {
	case "node_modules", ".git", "dist", "build", "target", ".next", ".turbo", ".cache", ".venv":
		return true
	}
	return false
}

// notable returns the folders below root that held a .env, settings or
// security file when the first command ran. It looks at a bounded number of
// folders, the shallowest first, since the project may be a whole home folder.
func (d *disk) notable(root string) []string {
	const most = 5000
	find, _ := d.notables.LoadOrStore(root, sync.OnceValue(func() (found []string) {
		queue := []string{root}
		for i := 0; i < len(queue) && i < most; i++ {
			entries, _ := os.ReadDir(queue[i])
			notable := false
			for _, entry := range entries {
				name := entry.Name()
				notable = notable || policy.DotEnv(name) || name == protect.FileName || name == ".opencode" || name == ".reeve" ||
					name == ".git" || name == "opencode.json" || name == "opencode.jsonc" || name == "reeve.json" || name == "reeve.jsonc"
				if entry.IsDir() && !generated(name) {
					queue = append(queue, filepath.Join(queue[i], name))
				}
			}
			if notable && i > 0 {
				found = append(found, queue[i])
			}
		}
		return found
	}))
	return find.(func() []string)()
}
