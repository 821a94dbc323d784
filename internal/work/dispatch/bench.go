package dispatch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/reeve/reeve/api/check"
	"github.com/reeve/reeve/api/plan"
	"github.com/reeve/reeve/internal/core/checker"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/tree/worktree"
	"github.com/reeve/reeve/internal/work/proof"
	"github.com/reeve/reeve/internal/workspace"
)

// bench is a worktree that is ready for work, with the host's workspace in it.
type bench struct {
	*worktree.Worktree
	repo    *worktree.Repo
	view    *workspace.View
	checker checker.Runner
	confine func(*workspace.Workspace) *workspace.Workspace

	// Setup and checks leave files behind that are nobody's work. The worktree
	// held dirty after the latest of them, when the work so far was clean.
	clean, dirty plan.ObjectID
	used         bool // one has run since, and is still to be discounted
}

// setupError is the failure of worktree.setup.
type setupError struct{ evidence check.Evidence }

func (e *setupError) Error() string {
	return fmt.Sprintf("worktree.setup failed: %s: %s", e.evidence.Reason, text.Line(text.Tail(e.evidence.Content, 300), 300))
}

func (h *Host) openBench(ctx context.Context, base plan.ObjectID, origin plan.Origin, terms plan.Terms, protect []string) (*bench, error) {
	settings := h.runner.Runtime.Config.Worktree
	origin.Session = h.scope.SessionID
	tree, err := h.Repo.Checkout(ctx, worktree.Options{Base: base, Links: settings.Link, Origin: origin})
	if err != nil {
		return nil, err
	}
	view, err := h.scope.Workspace.Lend(ctx, tree.Root, tree.Borrowed())
	if err != nil {
		return nil, errors.Join(err, tree.Remove())
	}
	b := &bench{Worktree: tree, repo: h.Repo, view: view, clean: base, dirty: base}
	b.confine = func(w *workspace.Workspace) *workspace.Workspace {
		return protected(w.Through(view), slices.Concat(terms.Protect, protect))
	}
	if limits := b.limits(); limits != "" {
		h.runner.warnOfLinks.Do(func() {
			h.runner.Runtime.Notice(fmt.Sprintf("steps cannot work at the project's own path (%v). %s", view.Copied, limits))
		})
	}
	w := b.confine(h.scope.Workspace)
	b.checker = checker.Runner{Workspace: w, Timeout: terms.CheckTimeout, Judge: proof.Judge(h.runner.Crew, h.scope)}
	if err = os.MkdirAll(w.Dir(), 0o777); err == nil && strings.TrimSpace(settings.Setup) != "" {
		err = b.setUp(ctx, h.scope.Workspace.Through(view), settings.Setup)
	}
	if err != nil {
		return nil, errors.Join(err, view.Close(), tree.Remove())
	}
	return b, nil
}

// limits says what cannot be done where the project's dependencies are only linked. It is empty elsewhere.
func (b *bench) limits() string {
	if len(b.view.Linked) == 0 {
		return ""
	}
	return "These are only links to the original project's: " + text.Line(strings.Join(b.view.Linked, ", "), 200) + ". " +
		"So packages cannot be installed or changed."
}

func (b *bench) setUp(ctx context.Context, w *workspace.Workspace, command string) error {
	fromRoot := "cd " + text.Quoted(w.AsShown(w.Root())) + " || exit\n"
	evidence, err := checker.Runner{Workspace: w}.Run(ctx, check.Check{Run: fromRoot + command}, true)
	if err != nil {
		return err
	}
	if !evidence.Passed {
		return &setupError{evidence}
	}
	b.used = true
	return b.discount(ctx)
}

// discount notes that whatever changed since the last harvest is nobody's
// work. It is due before an agent's next round.
func (b *bench) discount(ctx context.Context) error {
	if !b.used {
		return nil
	}
	b.used = false
	now, err := b.Capture(ctx)
	if err == nil {
		b.dirty = now
	} else if errors.Is(err, worktree.ErrTooLarge) {
		err = nil // the next harvest tells the agent of it
	}
	return err
}

// harvest returns the work so far.
func (b *bench) harvest(ctx context.Context) (plan.ObjectID, error) {
	if b.used { // no agent has worked since
		return b.clean, nil
	}
	now, err := b.Capture(ctx)
	if err != nil {
		return b.clean, err
	}
	work, err := b.repo.Merge(b.dirty, b.clean, now)
	if errors.As(err, new(*worktree.ConflictError)) { // the agent built on what a check or the setup left
		work, err = b.repo.Prefer(b.dirty, b.clean, now)
	}
	if err == nil {
		b.clean, b.dirty = work, now
	}
	return b.clean, err
}

// examine runs checks, of which those that approved accepts are the user's.
func (b *bench) examine(ctx context.Context, checks []check.Check, approved func(check.Check) bool) (all []check.Evidence, err error) {
	for _, c := range checks {
		var evidence check.Evidence
		if evidence, err = b.checker.Run(ctx, c, approved(c)); err != nil {
			break
		}
		all = append(all, evidence)
	}
	b.used = b.used || len(checks) > 0
	return all, err
}
