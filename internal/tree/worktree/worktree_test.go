package worktree

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/reeve/reeve/api/plan"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/tree"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func sh(t testing.TB, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL=/dev/null", "GIT_AUTHOR_NAME=t", "GIT_AUTHOR_EMAIL=t@t", "GIT_COMMITTER_NAME=t", "GIT_COMMITTER_EMAIL=t@t")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func noEnv(string) string { return "" }

func project(t testing.TB, script string) (r *Repo, base plan.ObjectID) {
	root := must(filepath.EvalSymlinks(t.TempDir()))
	sh(t, root, script)
	r = must(Open(must(filepath.EvalSymlinks(t.TempDir())), tree.Open("", root, noEnv), noEnv))
	t.Cleanup(func() { r.Close() })
	return r, must(r.Snapshot(t.Context(), root, "", func(path string) bool { return filepath.Base(path) == "secret" }))
}

// edited returns the base after a script has run in a worktree of it.
func edited(t *testing.T, r *Repo, base plan.ObjectID, script string) plan.ObjectID {
	w := must(r.Checkout(t.Context(), Options{Base: base}))
	defer func() { must(0, w.Remove()) }()
	sh(t, w.Root, script)
	return must(w.Capture(t.Context()))
}

func TestTreesAndWorktreesAreGits(t *testing.T) {
	r, base := project(t, `git init -q; mkdir a a.b deps; echo 1 >a/x; echo 2 >a.b/x; echo 3 >a-; echo 4 >'a b'; echo 5 >run; chmod +x run
		ln -s a/x link; printf 'deps/\n*.log\n' >.gitignore; echo 6 >deps/lib; echo 7 >kept.log; git add -Af . ':!deps'; echo s >secret`)
	if want := sh(t, r.root, "git write-tree"); string(base) != want {
		t.Fatalf("the tree is %s, and git's is %s", base, want)
	}
	w := must(r.Checkout(t.Context(), Options{Base: base, Links: []string{"dep*", "missing"}}))
	if got := sh(t, w.Root, "git fsck --no-dangling; git status --porcelain; test ! -e secret"); got != "" || strings.Join(w.Borrowed(), " ") != "deps" {
		t.Errorf("a fresh worktree gave %q, and borrows %q", got, w.Borrowed())
	}
	if got := sh(t, w.Root, "echo 9 >a/x; git diff --name-only; git commit -qam x; echo 8 >new.log; rm -rf .git"); got != "a/x" {
		t.Errorf("git diff gave %q", got)
	}
	if changes := must(r.Changes(base, must(w.Capture(t.Context())))); len(changes) != 1 || changes[0].Path != "a/x" {
		t.Errorf("captured %v", changes)
	}
	if err := w.Remove(); err != nil || sh(t, r.root, "cat deps/lib; ls "+r.home+"/work") != "6" {
		t.Errorf("removal left something, or went through a link: %v", err)
	}
}

func TestChangesDescribeFilesAsASnapshotDoes(t *testing.T) {
	r, base := project(t, "umask 022; echo 1 >edited; echo 2 >gone; echo 3 >run; ln -s gone link; echo 4 >same")
	files := tree.Open("", r.root, noEnv)
	before := must(files.Snapshot(t.Context(), tree.SnapshotOptions{}))
	sh(t, r.root, "umask 022; echo 5 >edited; rm gone link; chmod +x run; ln -s run link; : >empty")
	want := tree.Diff(before, must(files.Snapshot(t.Context(), tree.SnapshotOptions{})))
	now := must(r.Snapshot(t.Context(), r.root, "", func(string) bool { return false }))

	later := &Repo{home: r.home} // it has seen none of the files, like another process
	changes := must(later.Changes(base, now))
	if !slices.Equal(changes, want) {
		t.Fatalf("got %v, want %v", changes, want)
	}
	var sides []string
	for _, c := range changes {
		sides = append(sides, string(must(later.Content(c.Before))), string(must(later.Content(c.After))))
	}
	if want := []string{"1\n", "5\n", "", "", "2\n", "", "gone", "run", "3\n", "3\n"}; !slices.Equal(sides, want) {
		t.Errorf("the sides hold %q", sides)
	}
	if paths := must(later.Paths(base, now)); strings.Join(paths, " ") != "edited empty gone link run" {
		t.Errorf("the paths are %q", paths)
	}
}

func TestCaptureKeepsIgnoredFilesOfTheBase(t *testing.T) {
	r, base := project(t, "mkdir out sub; echo 1 >out/a; echo 2 >out/gone; echo 3 >sub/b; echo s >secret")
	now := edited(t, r, base, `rm -r .git out/gone; printf 'out\nsub\nmoved\n' >.gitignore; echo 4 >out/a; echo 5 >out/new
		mv sub moved; ln -s moved sub`)
	if got := strings.Join(must(r.Paths("", now)), " "); got != ".gitignore out/a" {
		t.Errorf("the tree holds %s", got)
	}
	if got := must(r.content(must(r.list(now))["out/a"])); string(got) != "4\n" {
		t.Errorf("out/a holds %q", got)
	}
	if id := sh(t, r.root, "git hash-object secret"); filesys.Exists(r.objectPath(plan.ObjectID(id))) {
		t.Error("a hidden file was stored")
	}
}

func TestAFileOverTheLimit(t *testing.T) {
	const grow = "dd if=/dev/null of=large bs=1048576 seek=65"
	r, base := project(t, "echo 1 >a; "+grow)
	if got := must(r.Paths("", base)); !slices.Equal(got, []string{"a"}) {
		t.Errorf("the project's tree holds %q", got)
	}
	w := must(r.Checkout(t.Context(), Options{Base: base}))
	defer func() { must(0, w.Remove()) }()
	sh(t, w.Root, grow)
	if _, err := w.Capture(t.Context()); !errors.Is(err, ErrTooLarge) {
		t.Errorf("the worktree's capture gave %v", err)
	}
}

func TestAnEditRightAfterCheckoutIsCaptured(t *testing.T) {
	r, base := project(t, "echo 1 >a")
	for range 20 {
		w := must(r.Checkout(t.Context(), Options{Base: base}))
		must(0, os.WriteFile(w.Root+"/a", []byte("2\n"), 0o644))
		if must(w.Capture(t.Context())) == base {
			t.Error("the edit was missed")
		}
		must(0, w.Remove())
	}
}

func TestMerge(t *testing.T) {
	r, base := project(t, `seq 9 >text; printf 'a\0\nb\nc\nd\n' >binary; mkdir dir; echo x >dir/x`)
	change := func(file, sed string) string {
		return fmt.Sprintf("sed '%s' %s >tmp; cat tmp >%[2]s; rm tmp;", sed, file)
	}
	for _, c := range []struct{ name, ours, theirs, conflict string }{
		{"distant lines", change("text", "s/1/one/"), change("text", "s/9/nine/"), ""},
		{"edit and mode", change("text", "s/1/one/"), "chmod +x text", ""},
		{"edit and move", change("text", "s/1/one/"), "mv text moved", ""},
		{"file and link", "echo y >y", "rm -r dir; ln -s text dir", ""},
		{"same line", change("text", "s/1/one/"), change("text", "s/1/uno/"), "text"},
		{"edit and deletion", change("text", "s/1/one/"), "rm text", "text"},
		{"two moves", "mv text a", "mv text b", "text"},
		{"binary", "echo e >>binary", "echo f >>binary", "binary"},
		{"file and folder", "echo y >new", "mkdir new; echo z >new/z", "new"},
	} {
		a, b := edited(t, r, base, c.ours), edited(t, r, base, c.theirs)
		for _, sides := range [][2]plan.ObjectID{{a, b}, {b, a}} {
			got, err := r.Merge(base, sides[0], sides[1])
			if conflict, _ := errors.AsType[*ConflictError](err); c.conflict != "" {
				if conflict == nil || !slices.Equal(conflict.Paths, []string{c.conflict}) {
					t.Errorf("%s: got %v", c.name, err)
				}
			} else if err != nil || got != edited(t, r, a, c.theirs) {
				t.Errorf("%s: got %v, %v", c.name, must(r.Changes(base, got)), err)
			}
		}
	}
}

func TestMergedLinesKeepBothSides(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var base, ours, theirs, want []string
		for i := range rapid.IntRange(0, 12).Draw(t, "blocks") {
			old, fresh, gap := []string{fmt.Sprint("old", i)}, rapid.SliceOfN(rapid.Just(fmt.Sprint("new", i)), 0, 2).Draw(t, "new"), fmt.Sprint("gap", i)
			versions := rapid.SampledFrom([][3][]string{{old, old, old}, {fresh, old, fresh}, {old, fresh, fresh}, {fresh, fresh, fresh}}).Draw(t, "who")
			base = append(append(base, old...), gap)
			ours, theirs, want = append(append(ours, versions[0]...), gap), append(append(theirs, versions[1]...), gap), append(append(want, versions[2]...), gap)
		}
		if got, ok := mergeLines(base, ours, theirs); !ok || !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestTreeThatLeadsOutIsRefused(t *testing.T) {
	r, _ := project(t, "true")
	blob := must(r.put("blob", nil))
	for _, name := range []string{"..", ".GIT", "a/b", ""} {
		tree := must(r.put("tree", appendRaw(blob, []byte("100644 "+name+"\x00"))))
		if _, err := r.Checkout(t.Context(), Options{Base: tree}); err == nil {
			t.Errorf("%q was checked out", name)
		}
	}
}

func TestCollectSavesAbandonedWorkAndPrunesTheRest(t *testing.T) {
	r, base := project(t, "echo 1 >a")
	dead, live := must(r.Checkout(t.Context(), Options{Base: base, Origin: plan.Origin{Step: "dead"}})), must(r.Checkout(t.Context(), Options{Base: base}))
	sh(t, dead.Root, "echo 2 >a")
	must(0, dead.Abandon())
	loose, pinned := edited(t, r, base, "echo 3 >a"), edited(t, r, base, "echo 4 >a")
	data := filepath.Dir(filepath.Dir(r.home))
	if err := r.Pin("run", pinned); err != nil || must(Collect(t.Context(), data, noEnv, false)) != 1 {
		t.Fatal("not exactly the abandoned worktree was collected", err)
	}
	sh(t, live.Root, "test ! -e "+dead.Root)
	must(r.list(loose)) // the repository is in use
	must(0, errors.Join(live.Remove(), r.Close()))
	must(Collect(t.Context(), data, noEnv, false))
	p := must(r.Patches())[0]
	if content := must(r.Content(must(r.Changes(p.Base, p.Tree))[0].After)); p.Step != "dead" || string(content) != "2\n" {
		t.Errorf("the patch %v has %q", p, content)
	}
	must(r.content(must(r.list(pinned))["a"]))
	if _, err := r.list(loose); err == nil {
		t.Error("a tree that nothing needs was kept")
	}
}

func FuzzEntries(f *testing.F) {
	f.Add([]byte("100644 a\x0001234567890123456789"))
	r := must(Open(f.TempDir(), tree.Open("", "/project", noEnv), noEnv))
	f.Fuzz(func(t *testing.T, content []byte) {
		entries, _ := r.entries(must(r.put("tree", content)))
		for name, entry := range entries {
			if !filepath.IsLocal(name) || !valid(entry.ID) {
				t.Fatalf("accepted %q %v", name, entry)
			}
		}
	})
}

// BenchmarkCheckout compares a worktree of 5,000 files with git's own.
func BenchmarkCheckout(b *testing.B) {
	r, base := project(b, `for d in $(seq 100); do mkdir d$d; for f in $(seq 50); do printf "package d$d // $f\n%01000d\n" 0 >d$d/f$f.go; done; done
		git init -q; git add -A; git commit -qm all`)
	b.Run("reeve", func(b *testing.B) {
		for b.Loop() {
			w := must(r.Checkout(b.Context(), Options{Base: base}))
			b.StopTimer()
			must(0, w.Remove())
			b.StartTimer()
		}
	})
	b.Run("and_capture", func(b *testing.B) {
		for b.Loop() {
			w := must(r.Checkout(b.Context(), Options{Base: base}))
			must(w.Capture(b.Context()))
			b.StopTimer()
			must(0, w.Remove())
			b.StartTimer()
		}
	})
	b.Run("git", func(b *testing.B) {
		dir := filepath.Join(b.TempDir(), "copy")
		for b.Loop() {
			sh(b, r.root, "exec git worktree add -q --detach "+dir)
			b.StopTimer()
			sh(b, r.root, "git worktree remove "+dir)
			b.StartTimer()
		}
	})
}
