package tree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/reeve/reeve/internal/sys/filesys"
)

// fixture is a project with a home folder of its own, for git and for us.
type fixture struct {
	t          testing.TB
	root, home string
}

func newFixture(t testing.TB, setup string) fixture {
	root, err := filepath.EvalSymlinks(t.TempDir())
	f := fixture{t, root, t.TempDir()}
	f.must(err)
	f.sh(setup)
	return f
}

func (f fixture) env(name string) string {
	return map[string]string{"HOME": f.home, "GIT_CONFIG_NOSYSTEM": "1"}[name]
}

func (f fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f fixture) run(argv ...string) string {
	f.t.Helper()
	cmd := exec.CommandContext(f.t.Context(), argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = f.root, []string{"HOME=" + f.home, "GIT_CONFIG_NOSYSTEM=1", "PATH=" + os.Getenv("PATH")}
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		f.t.Fatalf("%q: %v\n%s", argv, err, &stderr)
	}
	return string(out)
}

func (f fixture) sh(script string) {
	f.t.Helper()
	f.run("sh", "-ec", `mk() { for p; do mkdir -p "$(dirname "$p")"; echo "$p" >"$p"; done; }
		commit() { git -c user.name=t -c user.email=t@example.com -c gc.auto=0 commit -qm c; }
		`+script)
}

func (f fixture) write(name, content string) {
	path := filesys.Abs(f.root, name)
	f.must(os.MkdirAll(filepath.Dir(path), 0o755))
	f.must(os.WriteFile(path, []byte(content), 0o644))
}

func (f fixture) walk(dir string, opts Options) []string {
	f.t.Helper()
	var mu sync.Mutex
	var names []string
	opts.Env, opts.Top = f.env, f.root
	f.must(Walk(f.t.Context(), filepath.Join(f.root, dir), opts, func(file File) error {
		mu.Lock()
		defer mu.Unlock()
		names = append(names, file.Path[len(f.root)+1:])
		return nil
	}))
	slices.Sort(names)
	return names
}

func (f fixture) snapshot(t *Tree, opts SnapshotOptions) *Snapshot {
	f.t.Helper()
	s, err := t.Snapshot(f.t.Context(), opts)
	f.must(err)
	return s
}

func (f fixture) expect(got []string, want string) {
	f.t.Helper()
	if strings.Join(got, " ") != want {
		f.t.Errorf("got  %s\nwant %s", strings.Join(got, " "), want)
	}
}

// age waits until the files written so far are old enough to be remembered.
func age() { time.Sleep(30 * time.Millisecond) }

func paths(changes []Change) (names []string) {
	for _, c := range changes {
		names = append(names, c.Path)
	}
	return names
}

func TestNoTrickHidesAnEdit(t *testing.T) {
	for name, trick := range map[string]string{
		"restored time":    "cp -p a .git/was; echo b >a; touch -r .git/was a",
		"replaced file":    "echo b >.git/new; touch -r a .git/new; mv .git/new a",
		"assume-unchanged": "git update-index --assume-unchanged a; echo b >a",
		"skip-worktree":    "git update-index --skip-worktree a; echo b >a",
		"untracked":        "git rm -q --cached a; echo a >.git/info/exclude; echo b >a",
		"no index":         "echo junk >.git/index; echo a >.git/info/exclude; echo b >a",
		"executable":       "git config core.fileMode false; chmod +x a",
		"link":             "rm a; ln -s other a",
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "git init -q; mk a other; git add .")
			tree := Open("", f.root, f.env)
			age()
			before := f.snapshot(tree, SnapshotOptions{})
			f.sh(trick)
			after := f.snapshot(tree, SnapshotOptions{Since: before})
			f.expect(paths(Diff(before, after)), "a")
			if !after.Lookup("a").Exists() || after.Fingerprint() == before.Fingerprint() || after.Fingerprint("a") != before.Fingerprint("a") {
				t.Errorf("a is %v, and the fingerprints do not single it out", after.Lookup("a"))
			}
		})
	}
}

func TestAWriteInTheSameTickIsSeen(t *testing.T) {
	f := newFixture(t, ":")
	tree, seen := Open("", f.root, f.env), map[string]bool{}
	for i := range 200 {
		f.write("a", fmt.Sprintf("%03d", i))
		seen[f.snapshot(tree, SnapshotOptions{}).Fingerprint()] = true
	}
	if len(seen) != 200 {
		t.Errorf("200 contents gave %d fingerprints", len(seen))
	}
}

func TestSnapshotOfOddFiles(t *testing.T) {
	f := newFixture(t, `git init -q; mk big sub/a sub/b.log sub/skip data/db x.log; echo '*.log' >.gitignore; ln -s nowhere link; mkfifo pipe
		cd sub; git init -q; echo skip >.git/info/exclude`)
	f.must(os.Truncate(filepath.Join(f.root, "big"), 50<<30))
	tree := Open(filepath.Join(f.root, "data"), f.root, f.env)
	before := f.snapshot(tree, SnapshotOptions{MaxBytes: 100})
	f.expect(paths(Diff(nil, before)), ".gitignore big link sub/a sub/b.log")
	f.expect(slices.Collect(before.Ignored()), "x.log sub/skip")
	f.expect(slices.DeleteFunc([]string{"x.log", "y.log", "data/db", ".git/config", "sub/a", "new/a"}, before.Unknown), "y.log sub/a new/a")

	f.sh("printf x | dd of=big conv=notrunc 2>/dev/null; ln -sf elsewhere link; echo more >>sub/a; touch sub/b.log")
	f.expect(paths(Diff(before, f.snapshot(tree, SnapshotOptions{}))), "big link sub/a")
	if _, err := tree.Snapshot(t.Context(), SnapshotOptions{MaxFiles: 4}); !errors.Is(err, ErrTooLarge) {
		t.Errorf("past the bound: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := tree.Snapshot(ctx, SnapshotOptions{}); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
}

func TestCopiesOfAProjectShareAFingerprint(t *testing.T) {
	a, b := newFixture(t, "mk x d/y; ln -s x l"), newFixture(t, "umask 077; mk d/y x; ln -s x l; mkdir empty; git init -q")
	if a.snapshot(Open("", a.root, a.env), SnapshotOptions{}).Fingerprint() != b.snapshot(Open("", b.root, b.env), SnapshotOptions{}).Fingerprint() {
		t.Error("the fingerprints differ")
	}
}

func TestHashesAreRememberedOnDisk(t *testing.T) {
	f, data := newFixture(t, "echo x >.gitignore; mk x"), t.TempDir()
	for i := range 200 {
		f.write(fmt.Sprintf("d%d/f%d", i%7, i), fmt.Sprint(i))
	}
	age()
	first := f.snapshot(Open(data, f.root, f.env), SnapshotOptions{})
	tree := Open(data, f.root, f.env)
	if got := f.snapshot(tree, SnapshotOptions{}); tree.unsaved != 0 || got.Fingerprint() != first.Fingerprint() {
		t.Errorf("a new process read %d bytes' worth again", tree.unsaved)
	}
	f.write("d0/f0", "x")
	if tree = Open(data, f.root, f.env); tree.Last() == nil || !tree.Last().Unknown("x") {
		t.Fatal("the saved snapshot is incomplete")
	}
	f.expect(paths(Diff(first, f.snapshot(tree, SnapshotOptions{}))), "d0/f0")

	saved, err := os.ReadFile(tree.cacheFile())
	f.must(err)
	saved[len(saved)/2]++
	f.write(tree.cacheFile(), string(saved))
	if tree = Open(data, f.root, f.env); tree.Last() != nil {
		t.Error("a damaged file was trusted")
	}
	f.expect(paths(Diff(first, f.snapshot(tree, SnapshotOptions{}))), "d0/f0")
}

func TestASeedSparesReadingAllButTheYoungestFiles(t *testing.T) {
	f := newFixture(t, "mkdir d; echo 1 >d/old; echo 2 >edited")
	age()
	f.write("young", "3")
	claimed := Hash{1} // no file has this hash, so one that keeps it was not read
	written := []Written{{Path: "d/old", Hash: claimed}, {Path: "edited", Hash: claimed}, {Path: "young", Hash: claimed}}
	for i := range written {
		f.must(unix.Lstat(filepath.Join(f.root, written[i].Path), &written[i].Status))
	}
	tree := Open("", f.root, f.env)
	tree.Seed(written, time.Unix(written[2].Status.Ctim.Unix()))
	f.write("edited", "4\n")
	var unread []string
	for name, entry := range f.snapshot(tree, SnapshotOptions{}).Files() {
		if entry.Hash == claimed {
			unread = append(unread, name)
		}
	}
	f.expect(unread, "d/old")
}

// Snapshots share the lists of unchanged folders, which must neither hide a change nor alter an earlier snapshot.
func TestASnapshotDoesNotDependOnTheOneBefore(t *testing.T) {
	f := newFixture(t, "mk d/a d/b d/c d/d d/e other/a")
	tree := Open("", f.root, f.env)
	var warm, cold []*Snapshot
	for _, script := range []string{":", ":", "rm d/e", "mk d/f", "rm d/a", "mk d/a", "rm d/c", "echo 1 >d/b", "rm d/*"} {
		f.sh(script)
		age()
		warm = append(warm, f.snapshot(tree, SnapshotOptions{}))
		cold = append(cold, f.snapshot(Open("", f.root, f.env), SnapshotOptions{}))
	}
	for i := range warm {
		if warm[i].Fingerprint() != cold[i].Fingerprint() || warm[i].Fingerprint("other/a") == warm[i].Fingerprint() {
			t.Errorf("snapshot %d has the wrong fingerprint", i)
		}
		for j := range warm {
			if got, want := Diff(warm[i], warm[j]), Diff(cold[i], cold[j]); !slices.Equal(got, want) {
				t.Errorf("from %d to %d: got %v, want %v", i, j, paths(got), paths(want))
			}
		}
	}
}

func FuzzParsers(f *testing.F) {
	project := newFixture(f, "git init -q; mk a b/c; git add .; git update-index --index-version 4")
	f.Add(readSmall(filepath.Join(project.root, ".git", "index")))
	f.Add(string(project.snapshot(Open("", project.root, project.env), SnapshotOptions{}).encode()[len(magic):]))
	f.Add("!a/**/[[:alpha:]-z]*{b,c}\\ \n")
	f.Fuzz(func(t *testing.T, data string) {
		if names, _ := parseIndex(data, 20); len(names) > len(data) {
			t.Errorf("%d names in %d bytes", len(names), len(data))
		}
		if s, ok := decode([]byte(data)); ok {
			encoded := s.encode()
			if again, ok := decode(encoded[len(magic) : len(encoded)-4]); !ok || again.Fingerprint() != s.Fingerprint() {
				t.Error("a snapshot did not survive being saved")
			}
		}
		rules(nil).with(data).enter("a").match("name", false)
		_, _ = ParseGlobs(data[:min(len(data), 200)])
	})
}

// BenchmarkFingerprint compares fingerprinting an unchanged tree of 50,000 files
// with `git status`, both in a process that has seen the tree and in a new one.
func BenchmarkFingerprint(b *testing.B) {
	f, data := newFixture(b, `git init -q; printf '*.log\n*.o\n/dist/\nnode_modules/\n*.py[cod]\n' >.gitignore; mk dist/out`), b.TempDir()
	for i := range 50_000 {
		f.write(fmt.Sprintf("pkg%02d/part%02d/file%05d.go", i/1000, i/20%50, i), fmt.Sprintln("package part", i%100))
	}
	time.Sleep(time.Second) // or git would read the files of the index's last second again
	f.sh("git add .; commit; git status -s")
	warm := Open(data, f.root, f.env)
	want := f.snapshot(warm, SnapshotOptions{}).Fingerprint()
	fingerprint := func(t *Tree) {
		if f.snapshot(t, SnapshotOptions{}).Fingerprint() != want {
			b.Fatal("the fingerprint changed")
		}
	}
	var times [3][]time.Duration
	for b.Loop() {
		for i, work := range []func(){
			func() { f.run("git", "status", "--porcelain") },
			func() { fingerprint(warm) },
			func() { fingerprint(Open(data, f.root, f.env)) },
		} {
			start := time.Now()
			work()
			times[i] = append(times[i], time.Since(start))
		}
	}
	median := func(i int) float64 {
		slices.Sort(times[i])
		return times[i][len(times[i])/2].Seconds() * 1000
	}
	b.ReportMetric(median(0), "git-ms")
	b.ReportMetric(median(1)/median(0), "warm/git")
	b.ReportMetric(median(2)/median(0), "new/git")
}
