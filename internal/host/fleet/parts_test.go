package fleet

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/sys/gitcmd"
	"github.com/reeve/reeve/internal/tree"
	"github.com/reeve/reeve/internal/tree/worktree"
	"github.com/reeve/reeve/internal/work/dispatch/graph"
)

func must(t *testing.T, err error) {
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
}

func TestAParcelThatCameInPartIsFetchedAgain(t *testing.T) {
	ctx, project, remote := t.Context(), t.TempDir(), t.TempDir()
	_, err := gitcmd.Git{}.Run(ctx, "", "init", "--bare", remote)
	must(t, err)
	must(t, os.WriteFile(filepath.Join(project, "file"), []byte("content"), 0o600))
	noEnv := func(string) string { return "" }
	repo, err := worktree.Open(t.TempDir(), tree.Open("", project, noEnv), noEnv)
	must(t, err)
	defer repo.Close()
	tree, err := repo.Snapshot(ctx, project, "", func(string) bool { return false })
	must(t, err)
	sender, err := newCourier(ctx, repo, remote, "job")
	must(t, err)
	hash, _, err := sender.send(ctx, "spec", "", headNote{tree}, tree)
	must(t, err)
	must(t, os.Remove(filepath.Join(repo.Dir(), "objects", string(tree[:2]), string(tree[2:]))))

	receiver, err := newCourier(ctx, repo, remote, "job")
	must(t, err)
	var head headNote
	must(t, receiver.open(ctx, hash, &head))
	if files, err := repo.Changes("", head.Tree); err != nil || len(files) != 1 {
		t.Errorf("the tree has %v, %v", files, err)
	}
}

func TestApprovalIsForOneAttempt(t *testing.T) {
	g, err := graph.New([]graph.Step{{ID: "a"}})
	must(t, err)
	f := &flow{Workflow: &Workflow{State: graph.NewState(g, 1), Results: map[string]string{}, Gated: map[string]bool{"a": true}, Awaiting: map[string]int{}}}
	due := func() graph.Command { return f.Due[len(f.Due)-1] }
	f.handle(graph.Event{Kind: graph.Start})
	f.worked(due(), done{Parcel: "first", Passed: true})
	f.settle("a", true)
	f.merged(due(), done{})
	f.worked(due(), done{Parcel: "second", Passed: true})
	if last := f.Log[len(f.Log)-1]; last.What != Awaiting || last.Attempt != 2 {
		t.Errorf("after a conflict: %+v", f.Log)
	}
}

func TestADeadWorkersFilesAreRemoved(t *testing.T) {
	cfg := &config.Config{Env: func(string) string { return "" }, Paths: api.Paths{State: t.TempDir(), Data: t.TempDir()}}
	dead, err := openDepots(cfg)
	must(t, err)
	job, d := filepath.Join(dead.dir, "job-1"), &depot{}
	must(t, os.Mkdir(job, 0o700))
	must(t, dead.place(d, job))
	defer d.repo.Close()
	must(t, dead.lock.Close())

	next, err := openDepots(cfg)
	must(t, err)
	defer next.close()
	for _, path := range []string{dead.dir, d.repo.Dir()} {
		if _, err := os.Stat(path); err == nil {
			t.Errorf("%s is left", path)
		}
	}
}
