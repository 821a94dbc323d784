package engine

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/check"
	"github.com/reeve/reeve/api/receipt"
	"github.com/reeve/reeve/internal/core/session"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/work/proof"
	"github.com/reeve/reeve/internal/workspace"
)

// ErrNoReceipt is returned for a session that has neither changed nor checked anything.
var ErrNoReceipt = errors.New("the session has no receipt: it has changed nothing and run no check")

func (e *Engine) wireProof() error {
	e.prover = &proof.Prover{Runtime: e.rt, Crew: e.crew, Detached: e.crew.Detached, Pause: e.crew.Pause}
	for _, raw := range e.Config.Algorithm.Checks {
		var c check.Check
		warnings, err := raw.Decode(&c)
		if err != nil {
			return err
		}
		if c != (check.Check{}) {
			e.prover.Checks = append(e.prover.Checks, c.Above(e.Config.LevelsBelow(raw)))
		}
		e.Config.Warnings = append(e.Config.Warnings, warnings...)
	}
	e.prover.Ask = e.options.Ask
	if e.Config.Algorithm.Voice != "" {
		e.prover.Speak = e.speak
	}
	e.addHooks(e.prover.Hooks()...)
	e.rt.Sources = append(e.rt.Sources, e.prover.ChildTools)
	return nil
}

// prove runs a prompt and holds it to its checks.
func (e *Engine) prove(ctx context.Context, s *session.Session, o receipt.Options, in session.Input) (reply api.Reply, err error) {
	if last, _ := receipt.ChecklistEvent.Last(s.Log()); last.Open {
		if err := e.staysIn(last.Dir); err != nil {
			return reply, err
		}
	}
	job := e.prover.Begin(s, o, &in)
	reply.Text, err = s.Run(ctx, in)
	reply.Receipt, err = job.Finish(ctx, err)
	return reply, err
}

// staysIn refuses to carry work on from another folder than the one, if any is
// given and still there, in which its checks and globs have their meaning.
func (e *Engine) staysIn(dir string) error {
	paths := e.Config.Paths
	was := filepath.Join(paths.Root, dir)
	if info, err := os.Stat(was); dir != "" && was != paths.Dir && err == nil && info.IsDir() {
		return api.Usagef("this work was begun in %s, and its checks belong there; carry it on from that folder", was)
	}
	return nil
}

// speak hands words to algorithm.voice as its last argument.
// It may go on speaking after reeve has exited, so it is not the sandbox pool's child.
func (e *Engine) speak(words string) {
	words = strings.TrimLeft(text.Line(words, 500), "- ")
	voice := exec.Command("/bin/sh", "-c", strings.TrimSpace(e.Config.Algorithm.Voice)+` "$1"`, "voice", words) //nolint:noctx // see above
	voice.Dir, voice.SysProcAttr = e.Config.Paths.Dir, &syscall.SysProcAttr{Setsid: true}
	if err := voice.Start(); err != nil {
		e.rt.Notice("cannot run algorithm.voice: " + err.Error())
		return
	}
	go func() { _ = voice.Wait() }()
}

// Verify runs a session's checks now, with no model, and logs the receipt.
func (e *Engine) Verify(ctx context.Context, id string) (r *receipt.Receipt, err error) {
	err = e.drive(ctx, id, func(ctx context.Context, s *session.Session) error {
		last, _ := receipt.ChecklistEvent.Last(s.Log())
		if len(last.Criteria)+len(proof.Standing(s.Log()))+len(e.prover.Checks) == 0 {
			return api.Usagef("there is no check to run; add one with /check COMMAND, or with `reeve init`")
		}
		var in session.Input
		job := e.prover.Begin(s, receipt.Options{Checks: last.Given, MayChangeTests: last.MayChangeTests}, &in)
		err := s.Do(ctx, in, job.Recheck)
		r, err = job.Finish(ctx, err)
		return err
	})
	return r, err
}

// Receipt returns a session's latest receipt, or [ErrNoReceipt].
func (e *Engine) Receipt(id string) (r *receipt.Receipt, err error) {
	err = e.store.Walk(id, func(event chat.Event) {
		if logged, ok := receipt.Event.Of(event); ok {
			r = logged
		}
	})
	if err == nil && r == nil {
		err = ErrNoReceipt
	}
	return r, err
}

// Vouch records that a receipt was made here, so that [Engine.Recheck] may trust it.
func (e *Engine) Vouch(r *receipt.Receipt) error { return e.store.Vouch(r.Digest()) }

// Vouched reports whether a receipt is exactly as this installation made it.
func (e *Engine) Vouched(r *receipt.Receipt) (bool, error) { return e.store.Vouched(r.Digest()) }

// Recheck runs a receipt's checks and experiments again, with no model.
func (e *Engine) Recheck(ctx context.Context, r *receipt.Receipt, o proof.RecheckOptions) (receipt.Rechecked, error) {
	w, err := e.checkersWorkspace()
	if err != nil {
		return receipt.Rechecked{}, err
	}
	o.Content = e.undo.Content
	return proof.Recheck(ctx, w, e.undo.Tree(), r, o)
}

// Prove judges the working tree against a commit, by the given checks and those of the settings, with no model.
func (e *Engine) Prove(ctx context.Context, o proof.ProveOptions) (*receipt.Receipt, error) {
	for _, c := range e.prover.Checks {
		if !slices.Contains(o.Checks, c) && c.Judge == "" {
			o.Checks = append(o.Checks, c)
		}
	}
	if len(o.Checks) == 0 {
		return nil, api.Usagef("there is no check to run; give one, as in --check 'go test ./...', or save one with `reeve init`")
	}
	w, err := e.checkersWorkspace()
	if err != nil {
		return nil, err
	}
	r, err := proof.Prove(ctx, w, e.undo.Tree(), o)
	if _, ok := errors.AsType[*proof.BaseError](err); ok {
		err = api.Usage(err)
	}
	return r, err
}

// checkersWorkspace is where checks run outside any session: it has the default agent's rights.
func (e *Engine) checkersWorkspace() (*workspace.Workspace, error) {
	a, err := e.rt.Roster.Default()
	if err != nil {
		return nil, err
	}
	return e.rt.Project.For(e.rt.Gate.For("", a.Rules), nil), nil
}

// Lessons returns what agents have learned about the project, oldest first.
func (e *Engine) Lessons() ([]api.Lesson, error) { return e.store.Lessons(e.Config.Paths.Root) }

// DeleteLesson forgets a lesson.
func (e *Engine) DeleteLesson(id int64) error { return e.store.DeleteLesson(e.Config.Paths.Root, id) }
