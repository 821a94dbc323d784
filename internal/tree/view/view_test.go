package view

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/reeve/reeve/internal/tree"
)

func fill(t interface{ Fatal(...any) }, root string, files map[string]string) *tree.Snapshot {
	for name, content := range files {
		path := filepath.Join(root, name)
		if os.MkdirAll(filepath.Dir(path), 0o755) != nil || os.WriteFile(path, []byte(content), 0o644) != nil {
			t.Fatal("cannot write", name)
		}
	}
	return snapshot(t, root)
}

func snapshot(t interface{ Fatal(...any) }, root string) *tree.Snapshot {
	s, err := tree.Open("", root, func(string) string { return "" }).Snapshot(context.Background(), tree.SnapshotOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// anyTree draws files among names that can be a file in one tree and a folder in another.
func anyTree(t *rapid.T, label string) map[string]string {
	names := rapid.SampledFrom([]string{"a", "a/b", "a/b/c", "a/d", "e", "e/f", "g/h/i"})
	files := rapid.MapOf(names, rapid.SampledFrom([]string{"", "1", "2"})).Draw(t, label)
	for name := range maps.Clone(files) {
		for dir := filepath.Dir(name); dir != "."; dir = filepath.Dir(dir) {
			delete(files, dir)
		}
	}
	return files
}

func TestACopyWithTheChangesSwappedBackIsTheStartingTree(t *testing.T) {
	scratch := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		startDir, _ := os.MkdirTemp(scratch, "")
		root, _ := os.MkdirTemp(scratch, "")
		was := anyTree(t, "start")
		start, final := fill(t, startDir, was), fill(t, root, anyTree(t, "final"))
		var swaps []Swap
		for _, c := range tree.Diff(start, final) {
			swaps = append(swaps, Swap{Path: c.Path, Mode: c.Before.Mode, Content: []byte(was[c.Path])})
		}
		v, err := New(scratch, Project{root, final})
		if err != nil {
			t.Fatal(err)
		}
		defer v.Close()
		if _, _, err := v.Overlay(swaps); err != nil && runtime.GOOS == "linux" {
			t.Fatal(err)
		}
		copied, err := v.Copy(t.Context(), swaps)
		if err != nil {
			t.Fatal(err)
		}
		if changes := tree.Diff(start, snapshot(t, copied.Root)); len(changes) > 0 {
			t.Fatalf("the copy differs in %v", changes)
		}
		if final.Without(tree.Diff(start, final)).Fingerprint() != start.Fingerprint() {
			t.Fatal("the fingerprints differ")
		}
		if snapshot(t, root).Fingerprint() != final.Fingerprint() {
			t.Fatal("the project changed")
		}
	})
}

func TestACopyLinksPackagesAndKeepsWorkspacesInside(t *testing.T) {
	root := t.TempDir()
	fill(t, root, map[string]string{
		".gitignore": "node_modules\ndist\n.env\n", ".env": "x", "dist/out": "x", "lib/index.js": "new",
		"node_modules/dep/index.js": "x", "node_modules/.cache/x": "x", "node_modules/@our/other/x": "x",
	})
	if err := os.Symlink("../../lib", root+"/node_modules/@our/lib"); err != nil {
		t.Fatal(err)
	}
	v, err := New(t.TempDir(), Project{root, snapshot(t, root)})
	if err != nil {
		t.Fatal(err)
	}
	defer v.Close()
	copied, err := v.Copy(t.Context(), []Swap{{Path: "lib/index.js", Mode: 0o644, Content: []byte("old")}})
	if err != nil || copied.Furnish(t.Context()) != nil {
		t.Fatal(err)
	}
	if content, _ := os.ReadFile(copied.Root + "/node_modules/@our/lib/index.js"); string(content) != "old" {
		t.Errorf("the project's own package holds %q", content)
	}
	for name, want := range map[string]fs.FileMode{".env": 0, "dist/out": 0, "node_modules": fs.ModeDir, "node_modules/dep": fs.ModeSymlink} {
		if info, err := os.Lstat(filepath.Join(copied.Root, name)); err != nil || info.Mode().Type() != want {
			t.Errorf("%s is %v (%v)", name, info, err)
		}
	}
	if _, err := os.Lstat(copied.Root + "/node_modules/.cache"); err == nil {
		t.Error("a tool's cache is shared with the project")
	}
}

func TestAViewTakesThePathOfOneThatIsClosed(t *testing.T) {
	data := t.TempDir()
	open := func() *View {
		v, err := New(data, Project{Root: "/project"})
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
	first, second := open(), open()
	defer second.Close()
	if err := first.Close(); err != nil {
		t.Fatal(err)
	}
	third := open()
	defer third.Close()
	if second.Name == first.Name || third.Name != first.Name {
		t.Errorf("the views are at %s, %s and %s", first.Name, second.Name, third.Name)
	}
}

func TestSweepTakesOnlyViewsWhoseOwnerIsGone(t *testing.T) {
	data := t.TempDir()
	live, err := New(data, Project{})
	dead, otherErr := New(data, Project{})
	if err != nil || otherErr != nil || dead.owner.Close() != nil {
		t.Fatal(err, otherErr)
	}
	defer live.Close()
	for _, v := range []*View{live, dead} {
		if err := os.Chtimes(v.Name, time.Time{}, time.Now().Add(-time.Hour)); err != nil {
			t.Fatal(err)
		}
	}
	Sweep(data)
	if left, _ := filepath.Glob(data + "/views/*"); len(left) != 1 || filepath.Base(left[0]) != filepath.Base(live.Name) {
		t.Errorf("it left %v", left)
	}
}

func TestACopyLeavesOutTheDataFolder(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	v, err := New(root+"/.local/reeve", Project{root, fill(t, root, map[string]string{".gitignore": ".local", ".local/other": "x"})})
	if err != nil {
		t.Fatal(err)
	}
	defer v.Close()
	copied, err := v.Copy(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	if err := copied.Furnish(t.Context()); err != nil {
		t.Fatal(err)
	}
	if found, _ := filepath.Glob(copied.Root + "/.local/*"); len(found) != 1 || filepath.Base(found[0]) != "other" {
		t.Errorf("the copy has %v", found)
	}
}
