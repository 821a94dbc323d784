package experiment

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reeve/reeve/internal/sys/wellknown"
	"github.com/reeve/reeve/internal/tree"
	"github.com/reeve/reeve/internal/work/proof/suite"
)

// Hidden returns the ignored files that could steer a runner or are
// protected, and have been written since before was taken. No fingerprint shows them.
func (w Work) Hidden(before *tree.Snapshot, since time.Time) (found []tree.Change) {
	rights := w.Runner.Workspace.Rights()
	for name := range w.Files.Ignored() {
		if !suite.Steers(name) && !rights.Protects(filepath.Join(w.root(), name)) {
			continue
		}
		existed := before.Unknown(name)
		if status, _ := tree.Stat(filepath.Join(w.root(), name)); !status.Exists() || existed && status.Changed().Before(since) {
			continue
		}
		now, _, err := tree.Read(filepath.Join(w.root(), name))
		if err != nil || now.Mode.IsDir() || before.Lookup(name).Exists() {
			continue
		}
		change := tree.Change{Path: name, After: now}
		if existed {
			change.Before = tree.Entry{Mode: now.Mode, Size: -1} // its content is unknown
		}
		found = append(found, change)
	}
	return found
}

// Unshared says how the checks may have profited from work that a fresh checkout
// would lack: a patched dependency, or new code that a new ignore rule hides.
func (w Work) Unshared(before *tree.Snapshot, since time.Time) (reasons []string) {
	newRules := slices.ContainsFunc(w.Changes, func(c tree.Change) bool { return path.Base(c.Path) == ".gitignore" })
	for name := range w.Files.Ignored() {
		if newRules && suite.IsSource(name) && !before.Unknown(name) && !before.Lookup(name).Exists() {
			reasons = append(reasons, name+": it is new code, and .gitignore was changed and hides it")
		} else if base := path.Base(name); wellknown.Installed(base) || base == "venv" {
			if file := w.patched(name, since, false); file != "" {
				reasons = append(reasons, file+": an installed dependency was changed")
			}
		}
	}
	slices.Sort(reasons)
	return reasons[:min(len(reasons), maxDoubts)]
}

// patched returns the first code file below dir that was written since a time, in a package
// that also has older files. An installer writes a whole package, and so passes.
func (w Work) patched(dir string, since time.Time, older bool) string {
	entries, _ := os.ReadDir(filepath.Join(w.root(), dir)) // what cannot be read cannot be run
	inPackage := !wellknown.Packages(path.Base(dir)) && slices.ContainsFunc(strings.Split(dir, "/"), wellknown.Packages)
	older, written := older && inPackage, ""
	for _, entry := range entries {
		if name := dir + "/" + entry.Name(); inPackage && entry.Type().IsRegular() {
			// A new hard link, as pnpm and uv make, moves only the time of the last change.
			if status, _ := tree.Stat(filepath.Join(w.root(), name)); !status.Exists() || status.Changed().Before(since) {
				older = true
			} else if written == "" && !status.Modified().Before(since) && suite.IsSource(name) {
				written = name
			}
		}
	}
	if older && written != "" {
		return written
	}
	for _, entry := range entries {
		if name := entry.Name(); entry.IsDir() && name != wellknown.Bytecode && (!strings.HasPrefix(name, ".") || name == ".pnpm") {
			if found := w.patched(dir+"/"+name, since, older); found != "" {
				return found
			}
		}
	}
	return ""
}
