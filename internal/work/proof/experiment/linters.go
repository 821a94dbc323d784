package experiment

import (
	"bytes"
	"context"
	"maps"
	"path/filepath"
	"slices"

	"github.com/reeve/reeve/api/check"
	"github.com/reeve/reeve/api/receipt"
	"github.com/reeve/reeve/internal/tree"
	"github.com/reeve/reeve/internal/tree/view"
	"github.com/reeve/reeve/internal/work/proof/suite"
)

// weighPastLinters weighs a check. If the old tests fail it, that may be a linter's
// finding in one of them, so it is weighed again with its linters muted.
func (l *Lab) weighPastLinters(ctx context.Context, w Work, t trees, c check.Check, final check.Evidence, wantWitness bool) receipt.Experiment {
	e := l.weigh(ctx, w, t, c, final, wantWitness)
	oldTestsFail := slices.ContainsFunc(e.Runs, func(r receipt.Run) bool { return r.Tree == receipt.OldTests && !r.Passed })
	if e.Finding != receipt.Undermined || !oldTestsFail || slices.ContainsFunc(t.Tests, t.suite.SteersLinters) {
		return e
	}
	muted, canMute := w.muteLinters(t, c)
	if !canMute {
		return e
	}
	e = l.weigh(ctx, w, muted, c, final, wantWitness)
	if e.Finding == receipt.Witnessed || e.Finding == receipt.NoWitness {
		// A type checker can be a test too, so this is never proof.
		e.Finding, e.Reason = receipt.Doubted, "the old tests hold, but a linter in the check passes only with the changes to these: "+receipt.Few(t.Tests)
	}
	return e
}

// muteLinters returns the trees with the linters muted in each that has older files.
// The control stays as it is, so a check that muting breaks is not taken for one that no view can run.
func (w Work) muteLinters(t trees, c check.Check) (_ trees, canMute bool) {
	canMute = suite.MuteLinters(c.Run) != c.Run
	t.recipes = maps.Clone(t.recipes)
	for name, r := range t.recipes {
		if r.key() == "" {
			continue
		}
		muted := &recipe{swaps: slices.Clone(r.swaps), lacks: r.lacks, muted: true}
		for _, path := range t.suite.Recipes() {
			file := w.fileIn(r, path)
			content := t.suite.MuteLintersIn(path, file.Content)
			if file.Mode.IsRegular() && !bytes.Equal(content, file.Content) {
				if slices.Contains(t.Tests, path) { // whatever its name, the change may have taken the linter out of it
					return t, false
				}
				canMute, file.Content = true, content
				muted.swaps = append(slices.DeleteFunc(muted.swaps, func(s view.Swap) bool { return s.Path == path }), file)
			}
		}
		t.recipes[name] = muted
	}
	return t, canMute
}

// fileIn returns a file as a recipe's tree has it. It has no content if it is missing, or hidden by the rules.
func (w Work) fileIn(r *recipe, path string) view.Swap {
	if i := slices.IndexFunc(r.swaps, func(s view.Swap) bool { return s.Path == path }); i >= 0 {
		return r.swaps[i]
	}
	file := filepath.Join(w.root(), path)
	if rights := w.Runner.Workspace.Rights(); !rights.CanRead(file) || rights.Redacts(file) {
		return view.Swap{Path: path}
	}
	entry, content, _ := tree.Read(file) // what cannot be read runs no linter
	return view.Swap{Path: path, Mode: entry.Mode, Content: content}
}
