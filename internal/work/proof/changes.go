package proof

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reeve/reeve/api/check"
	"github.com/reeve/reeve/api/receipt"
	"github.com/reeve/reeve/internal/tree"
	"github.com/reeve/reeve/internal/tree/history"
	"github.com/reeve/reeve/internal/work/proof/experiment"
	"github.com/reeve/reeve/internal/work/proof/suite"
)

// track records the tree, unless that has been done. A job that began without
// checks has left its first changes to the undo journal.
func (j *Case) track(ctx context.Context) (err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.tracked = true; j.base != nil {
		return nil
	}
	j.commit = history.Head(j.prover.Runtime.Config.Paths.Root)
	j.late = j.acted
	j.base, err = j.examiner.Snapshot(ctx, nil)
	if cfg := j.prover.Runtime.Config; err == nil && !cfg.Snapshot && j.keepsStart {
		j.kept = experiment.Keep(cfg.Paths.Root, j.base, cfg.Algorithm.Tests)
	}
	return err
}

// baseline returns the recorded tree, or nil.
func (j *Case) baseline() (base *tree.Snapshot, late bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.base, j.late
}

// changes lists what the job has changed, on top of what some earlier prompts
// did. Now is the tree as it is, or nil to take a snapshot if one is needed.
func (j *Case) changes(ctx context.Context, now *tree.Snapshot, earlier []string) (_ []tree.Change, err error) {
	found := map[string]tree.Change{}
	base, late := j.baseline()
	if base != nil {
		// A file that has only been ignored since is not gone.
		newlyIgnored := func(c tree.Change) bool { return !c.After.Exists() && now.Unknown(c.Path) }
		if now == nil || slices.ContainsFunc(tree.Diff(base, now), newlyIgnored) {
			if now, err = j.examiner.Snapshot(ctx, base); err != nil {
				return nil, err
			}
		}
		hidden := experiment.Work{Runner: j.examiner.Runner, Files: now}.Hidden(base, j.began)
		for _, c := range slices.Concat(hidden, tree.Diff(base, now)) {
			found[c.Path] = c
		}
	}
	// The journals know what came before the snapshot, and of ignored files that a tool wrote.
	for _, prompt := range slices.Backward(append(slices.Clip(earlier), j.prompt)) {
		journalled, _ := j.prover.Runtime.Undo.Changes(prompt) // there is none with undo off
		for _, c := range journalled {
			known, inDiff := found[c.Path]
			if filepath.IsAbs(c.Path) || prompt == j.prompt && inDiff && !late && known.Before.Size >= 0 {
				continue
			}
			if !inDiff && base == nil {
				known.After = c.After
			} else if !inDiff {
				known.After, _, _ = tree.Read(filepath.Join(j.scope.Workspace.Root(), c.Path))
			}
			found[c.Path] = tree.Change{Path: c.Path, Before: c.Before, After: known.After}
		}
	}
	maps.DeleteFunc(found, func(path string, c tree.Change) bool {
		return c.Before == c.After || path == j.account.File || !isFile(c.Before) && !isFile(c.After)
	})
	return slices.SortedFunc(maps.Values(found), func(a, b tree.Change) int { return strings.Compare(a.Path, b.Path) }), nil
}

func isFile(e tree.Entry) bool { return e.Exists() && !e.Mode.IsDir() }

// work describes the job's change to the tree, which is as in the snapshot.
func (j *Case) work(ctx context.Context, now *tree.Snapshot) (experiment.Work, error) {
	rt := j.prover.Runtime
	changes, err := j.changes(ctx, now, j.earlier)
	return experiment.Work{
		Runner: j.examiner.Runner, Files: now, Changes: changes, Volatile: j.examiner.Volatile,
		Content: experiment.OrCommitted(ctx, j.kept.Or(rt.Undo.Content), j.scope.Workspace.Root(), j.commit, now),
		Checks:  j.userChecks(), TestGlobs: rt.Config.Algorithm.Tests,
		MayChange: slices.Concat(rt.Config.Algorithm.MayChangeTests, j.MayChangeTests),
	}, err
}

// journalShows reports whether undo's record of the prompt leads from the starting tree to this one.
// If it still does after the checks, they wrote nothing there, and nobody else was seen writing before them.
// That spares a look. It decides no verdict, since [Case.lastLook] always follows.
func (j *Case) journalShows(now *tree.Snapshot) bool {
	base, _ := j.baseline()
	journalled, err := j.prover.Runtime.Undo.Changes(j.prompt)
	journalled = slices.DeleteFunc(journalled, func(c tree.Change) bool { return filepath.IsAbs(c.Path) || now.Unknown(c.Path) })
	return err == nil && len(journalled) > 0 && slices.Equal(journalled, tree.Diff(base, now))
}

// look brings the job up to date with the tree: a change voids quotes and what
// they attested. What follows goes by this look, until something that may write has run.
func (j *Case) look(ctx context.Context) error {
	now, err := j.examiner.Snapshot(ctx, nil)
	if err == nil {
		j.see(now)
	}
	return err
}

// see takes in a snapshot that has just been made.
func (j *Case) see(now *tree.Snapshot) {
	j.now = now
	fingerprint := j.examiner.Fingerprint(now)
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.seen != "" && j.seen != fingerprint {
		j.quotable, j.unsure = nil, nil
		for _, c := range j.criteria {
			if len(c.Checks) == 0 && c.Status == receipt.Attested {
				c.Status, c.Evidence = receipt.Unchecked, nil
			}
		}
	}
	j.seen = fingerprint
}

// stale reports whether the latest look found another tree than the checks left.
func (j *Case) stale() bool {
	x := &j.examiner
	j.mu.Lock()
	defer j.mu.Unlock()
	// Volatile files may move by themselves, but an agent does not get to hide a change in one.
	return x.Left == nil || x.Fingerprint(x.Left) != x.Fingerprint(j.now) || j.acted && x.Left.Fingerprint() != j.now.Fingerprint()
}

// examine runs the checks if it is forced to, or if their evidence is missing or
// stale. One that failed also runs again after any command, which may have mended
// something that no fingerprint covers. It goes by the latest look.
func (j *Case) examine(ctx context.Context, force bool) error {
	j.mu.Lock()
	acted := j.acted
	j.mu.Unlock()
	live := j.live()
	wanting := acted && len(j.undermined()) > 0 || slices.ContainsFunc(live, func(c *receipt.Criterion) bool {
		return c.Status == receipt.Pending || acted && c.Status == receipt.Fails
	})
	if !force && !j.stale() && !wanting {
		return nil
	}
	j.weighed, j.account.Experiments = false, nil
	if err := j.examiner.examine(ctx, live, j.now, func(k check.Check) bool { return !force || k.Judge != "" }); err != nil {
		return err
	}
	j.now = j.examiner.Left
	fingerprint := j.examiner.Fingerprint(j.now)
	j.mu.Lock()
	j.acted, j.seen = false, fingerprint
	j.mu.Unlock()
	for _, c := range live {
		for i := range c.Evidence {
			c.Evidence[i].Tree = fingerprint // what the checks generate does not void a quote
		}
	}
	return j.session.Record(receipt.ChecklistEvent.New(j.checklist()))
}

// survey looks at the tree, if the job may have changed it or has checks to run. It makes
// the checks due once the job has changed the tree. Taking the change back does not lift that.
func (j *Case) survey(ctx context.Context) error {
	if base, _ := j.baseline(); base == nil && !j.due && !j.owed {
		return nil
	}
	if err := j.trackAndLook(ctx); err != nil || j.due {
		return err
	}
	var owed []string
	if j.owed {
		owed = j.earlier
	}
	changes, err := j.changes(ctx, j.now, owed)
	_, late := j.baseline()
	unrecorded := late && !j.prover.Runtime.Config.Snapshot
	j.due = unrecorded || slices.ContainsFunc(changes, func(c tree.Change) bool {
		drafted := j.scope.Agent.Plans() && strings.HasPrefix(c.Path, ".") && strings.Contains(c.Path, "/plans/")
		return !drafted && !suite.Cached(c.Path)
	})
	return err
}

// trackAndLook is [Case.look] for a job that may not have recorded the tree yet. One snapshot then serves for both.
func (j *Case) trackAndLook(ctx context.Context) error {
	if base, _ := j.baseline(); base != nil {
		return j.look(ctx)
	}
	if err := j.track(ctx); err != nil {
		return err
	}
	base, _ := j.baseline()
	j.see(base)
	return nil
}
