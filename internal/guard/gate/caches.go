package gate

import (
	"cmp"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/guard/sandbox"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/text"
)

// caches are the folders outside the project that builds write to.
//
// The kernel can open only a folder that exists, so the missing ones are made before the first
// command. A file lists them. Each reeve shares a lock on it, and the last to leave removes those that are empty.
type caches struct {
	opened sync.Once
	// shared are used by the user's own programs too, and outputs hold only what builds make.
	// Their links stay unresolved, so that the sandbox can refuse one that a command planted.
	shared, outputs []string
	// settings lie inside them, and are no caches.
	settings []string
	list     *os.File

	// fresh has the files and folders that commands have made in them.
	fresh sync.Map
}

func (g *Gate) cargoHome() string {
	return cmp.Or(g.env("CARGO_HOME"), g.Config.Paths.Home+"/.cargo")
}

func (g *Gate) gradleHome() string {
	return cmp.Or(g.env("GRADLE_USER_HOME"), g.Config.Paths.Home+"/.gradle")
}

// toolCaches returns the caches, and makes them if need be.
func (g *Gate) toolCaches() []string {
	c := &g.caches
	c.opened.Do(func() {
		home := g.Config.Paths.Home
		named := func(variables string) (paths []string) {
			for name := range strings.FieldsSeq(variables) {
				paths = append(paths, under(g.env(name), ".")...)
			}
			return paths
		}
		c.shared = slices.Concat(
			under(cmp.Or(g.env("XDG_CACHE_HOME"), home+"/.cache"), "."), under(g.cargoHome(), "."), under(g.gradleHome(), "."),
			under(home, ".npm .yarn/berry .bun/install/cache .m2/repository .m2/wrapper .nuget/packages"),
			under(cmp.Or(g.env("XDG_DATA_HOME"), home+"/.local/share"), "pnpm/store pnpm/.tools uv"),
			under(cmp.Or(g.env("XDG_STATE_HOME"), home+"/.local/state"), "pnpm"),
			named("GOCACHE GOMODCACHE npm_config_cache NPM_CONFIG_CACHE PIP_CACHE_DIR UV_CACHE_DIR"),
			existing(under(home, ".cache .pnpm-store .ivy2/cache .ccache")),
		)
		if runtime.GOOS == "darwin" {
			c.shared = append(c.shared, under(home, "Library/Caches Library/pnpm/store Library/pnpm/.tools")...)
		}
		gopath, _, _ := strings.Cut(cmp.Or(g.env("GOPATH"), home+"/go"), ":")
		if _, err := exec.LookPath("go"); err == nil || filesys.IsDir(gopath) { // the user would see this folder come and go
			c.shared = slices.Concat(c.shared, under(gopath, "pkg"), under(cmp.Or(g.env("XDG_CONFIG_HOME"), home+"/.config"), "go/telemetry"))
		}
		c.outputs = named("GOTMPDIR CARGO_TARGET_DIR")
		c.settings = slices.Concat(
			under(g.cargoHome(), "bin config config.toml env env.fish credentials credentials.toml"),
			under(g.gradleHome(), "init.d init.gradle init.gradle.kts gradle.properties"),
		)
		c.shared = distinct(c.shared)
		c.make(filepath.Join(g.Config.Paths.Data, "made-caches"))
	})
	return slices.Concat(c.shared, c.outputs)
}

// make makes the missing folders. The tool itself reports a cache that it cannot write.
func (c *caches) make(list string) {
	c.list, _ = filesys.Lock(list, syscall.LOCK_SH)
	var made strings.Builder
	var mkdir func(dir string)
	mkdir = func(dir string) {
		err := os.Mkdir(dir, 0o750)
		if errors.Is(err, os.ErrNotExist) && dir != "/" {
			mkdir(filepath.Dir(dir))
			err = os.Mkdir(dir, 0o750)
		}
		if err == nil {
			made.WriteString(dir + "\x00")
		}
	}
	for _, dir := range slices.Concat(c.shared, c.outputs) {
		mkdir(dir)
	}
	if made.Len() > 0 {
		_, _ = c.list.WriteString(made.String())
	}
}

func (c *caches) release() error {
	c.opened.Do(func() {})
	if c.list == nil {
		return nil
	}
	if filesys.Flock(c.list, syscall.LOCK_EX|syscall.LOCK_NB) == nil {
		made, _ := io.ReadAll(io.NewSectionReader(c.list, 0, 1<<20))
		for _, dir := range slices.Backward(strings.Split(string(made), "\x00")) {
			_ = syscall.Rmdir(dir) // which leaves one that is in use
		}
		_ = c.list.Truncate(0)
	}
	return c.list.Close()
}

// isFresh reports whether a command made path, or a folder between it and its cache.
func (c *caches) isFresh(cache, path string) bool {
	for ; len(path) > len(cache); path = filepath.Dir(path) {
		if _, fresh := c.fresh.Load(path); fresh {
			return true
		}
	}
	return false
}

// inCache judges a change to a path in a shared cache, which holds code that the user's own shell and tools
// run later. Any program may keep data there, and do as it likes with what commands made.
// The rest is for package managers, and for the tool that the folder is named after.
func (w *Watch) inCache(call *sandbox.Call, cache, path string, removes bool) syscall.Errno {
	c := &w.gate.caches
	if call.Action == sandbox.Touch || c.isFresh(cache, path) {
		return 0
	}
	info, err := os.Lstat(call.Seen(path))
	isNew := err != nil
	switch {
	case isNew && (call.Folder || removes || !isCode(path)):
	case !isNew && (call.Action == sandbox.Create || info.IsDir() && call.Action != sandbox.Rename):
	case !isNew && !removes && call.Action != sandbox.Chmod && info.Mode()&0o111 == 0 && isData(path):
	case w.fetches(call), w.owns(call, strings.TrimPrefix(path, cache+"/")):
	default:
		return w.block(policy.Edit, path, syscall.EACCES, "The sandbox lets only a cache's own tool change %s, since programs outside the sandbox may run it later. "+
			"The setting sandbox.writable lifts that for a folder.")
	}
	// Go's build cache gets thousands of files, which only go changes again.
	if isNew && !removes && (call.Folder || !strings.Contains(path, "/go-build/")) {
		c.fresh.Store(path, true)
	}
	return 0
}

// probesStore reports whether a call is pnpm's trial of a link from the project to the folder of its store, and would work
// outside the sandbox. If that failed, pnpm would make a second store in the project, and refuse packages installed from the first.
func (w *Watch) probesStore(call *sandbox.Call, path string) bool {
	dir, _, probes := strings.Cut(path, "/_tmp_")
	if !probes || !slices.Contains(w.gate.caches.shared, dir+"/store") || !w.fetches(call) {
		return false
	}
	var home, project syscall.Stat_t
	return syscall.Stat(dir, &home) == nil && syscall.Stat(w.gate.Config.Paths.Root, &project) == nil && home.Dev == project.Dev
}

func isCode(path string) bool {
	const endings = ".sh .bash .zsh .zwc .fish .nu .py .pyc .pth .js .cjs .mjs .ts .rb .pl .php .lua .luac .vim .el .elc " +
		".go .rs .c .h .java .class .jar .pom .gradle .kts .groovy .so .node .wasm"
	return text.Among(filepath.Ext(path), endings) || strings.Contains(path, "/bin/")
}

func isData(path string) bool {
	const endings = ".json .txt .log .lock .lck .db .sqlite .sqlite3 .db-wal .db-shm .sqlite-wal .sqlite-shm .bin .dat .cache .count .tmp .incomplete .properties"
	return text.Among(filepath.Ext(path), endings) && filepath.Base(path) != "package.json"
}
