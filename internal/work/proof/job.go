package proof

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/check"
	"github.com/reeve/reeve/api/receipt"
	"github.com/reeve/reeve/internal/core/checker"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/core/session"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/guard/gate"
	"github.com/reeve/reeve/internal/tree"
	"github.com/reeve/reeve/internal/work/proof/experiment"
	"github.com/reeve/reeve/internal/workspace"
)

// Case is the proof of one prompt, or of one subagent's part in it.
//
// The fields above mu belong to its session's loop, and to its calls that
// run alone. Those below are shared with parallel calls and child agents.
type Case struct {
	receipt.Options
	prover  *Prover
	top     *Case // nil, except in a subagent's
	session *session.Session
	prompt  string
	began   time.Time

	scope    tool.Scope   // its session's, as last seen; its Log is nil until the job starts
	rights   *gate.Rights // those that the prompt began with
	examiner Examiner
	criteria []*receipt.Criterion
	earlier  []string // prompts whose changes this job answers for too
	owed     bool     // those never reached the stop gate, so their changes make the checks due
	due      bool     // the checks must pass before the job may end
	failures []string // the fingerprint of each failed attempt
	attempts int
	account  receipt.Receipt // what the agent has said of its work
	planned  bool
	reopened bool // the model's criteria are those of the last job, which met them
	learned  bool
	nudged   [receipt.Learn + 1]int // how often each phase has been asked for
	unowned  bool                   // strict mode's checks ran although the agent gave no ownership
	spokenIn *chat.Message
	// statedTerms is what the model was told, at the start, that it would be held to.
	statedTerms string
	// keepsStart says that the job has experiments to run. It never changes.
	keepsStart bool

	// now is the tree at the latest look or examination.
	now *tree.Snapshot
	// weighed says that the experiments in account are about the tree as the checks last left it.
	weighed bool
	// starts holds how the user's commands came out on the starting tree, for those that have failed since.
	starts map[check.Check]experiment.Trial
	// unknownEarlier are tests that an earlier prompt changed, and whose old content is gone.
	unknownEarlier []string
	// objected says that the agent has been sent back for a pass that rested on changed tests.
	objected bool
	// refusedLeave are the objections over which the user would not let tests change, and refusal their latest words.
	refusedLeave []string
	refusal      string
	// fellShort holds the fingerprint of each tree that was sent back for a verdict below Require.
	fellShort     []string
	challengeTest experiment.Test

	away     atomic.Pointer[errand]
	mu       sync.Mutex
	tracked  bool            // the tree is to be recorded before it first changes
	base     *tree.Snapshot  // the tree before the job's changes
	commit   string          // the one that was checked out when base was taken
	kept     experiment.Kept // the files of base that experiments need, if undo is off
	late     bool            // base was taken after some of them
	acted    bool            // a call that may change files has run since the last examination
	stage    receipt.Stage
	locked   bool     // strict mode allows no change yet
	held     bool     // it has refused one
	seen     string   // the tree's fingerprint when quotable began
	quotable []string // the calls since the last change
	unsure   []string // earlier ones, which only the files' times can vouch for
	tasks    map[string]api.Task
	usage    chat.Usage
	cost     float64
	denied   []chat.Refusal
	adopted  []*receipt.Criterion // see [Prover.Adopt]
}

// Begin starts the proof of a prompt, and adds what that takes to its input.
// It does no I/O. [Case.Finish] must follow.
func (p *Prover) Begin(s *session.Session, o receipt.Options, in *session.Input) *Case {
	cfg := p.Runtime.Config
	o.Mode = cmp.Or(o.Mode, cfg.Algorithm.Mode)
	j := &Case{Options: o, prover: p, session: s, began: time.Now(), tasks: map[string]api.Task{}}
	j.starts = map[check.Check]experiment.Trial{}
	j.examiner.Tree, j.examiner.untouched = p.Runtime.Undo.Tree(), j.journalShows
	j.account.File = ReceiptIn(o, cfg.Paths.Root)
	j.examiner.Omit = []string{j.account.File}
	j.gather()
	j.keepsStart, in.Checks = j.hasCommand(), j.commands()
	protect := slices.Concat(cfg.Algorithm.Protect, j.Protect)
	j.tracked = len(j.criteria)+len(protect) > 0 || o.Mode == receipt.Strict || o.Receipt != "" || o.Require != ""
	j.locked = o.Mode == receipt.Strict && (!j.planned || !j.declared())
	if confine := in.Confine; len(protect) > 0 {
		in.Confine = func(w *workspace.Workspace) *workspace.Workspace {
			if confine != nil {
				w = confine(w)
			}
			return w.With(w.Rights().Protect(protect))
		}
	}
	observe := func(e chat.Event) {
		if prompt, ok := chat.PromptEvent.Of(e); ok {
			j.prompt = prompt.ID
			p.jobs.Store(j.prompt, j)
		}
		j.count(e)
	}
	in.Tools = append(in.Tools, j.tools()...)
	if o.Mode == receipt.Strict {
		in.Hooks = append(in.Hooks, hook.Section("strict mode", strictPrompt))
	}
	in.Hooks = append(in.Hooks, hook.Hook{Name: "proof-terms", Required: true, Request: j.start, Observe: observe})
	return j
}

// gather lists the user's checks, and takes over what an earlier prompt left open.
func (j *Case) gather() {
	last, _ := receipt.ChecklistEvent.Last(j.session.Log())
	j.earlier, j.owed, j.due = last.Prompts, last.Open && !last.Blocked, len(j.Checks) > 0
	if last.Open && len(j.Checks) == 0 {
		j.Checks, j.due = last.Given, len(last.Given) > 0 && !last.Blocked
		j.CheckTimeout = cmp.Or(j.CheckTimeout, last.CheckTimeout)
		j.MayChangeTests = slices.Concat(last.MayChangeTests, j.MayChangeTests)
		j.Challenge = j.Challenge || last.Challenge
		if j.due {
			j.Require = cmp.Or(j.Require, last.Require)
		}
	}
	if last.Open && len(j.Protect) == 0 {
		j.Protect = last.Protect
	}
	for i, c := range j.prover.ChecksFor(j.session.Log(), j.Checks) {
		j.criteria = append(j.criteria, UserCriterion(i+1, c))
	}
	failed := slices.ContainsFunc(last.Criteria, func(c receipt.Criterion) bool { return c.Status == receipt.Fails })
	j.reopened = j.Mode == receipt.Strict && !last.Open && last.Planned && !failed
	for _, c := range last.Criteria {
		if (last.Open || j.reopened) && c.Owner == receipt.Model && c.Status != receipt.Dropped && j.Mode != receipt.Off && j.find(c.ID) == nil {
			reset(&c)
			j.criteria, j.planned, j.stage.Depth = append(j.criteria, &c), last.Planned, receipt.Iteration
		}
	}
}

// UserCriterion returns the criterion that stands for the user's nth check.
func UserCriterion(n int, c check.Check) *receipt.Criterion {
	state := c.String()
	if c.Run != "" {
		state += " passes"
	}
	return &receipt.Criterion{ID: fmt.Sprint("check-", n), State: state, Owner: receipt.User, Status: receipt.Pending, Checks: []check.Check{c}}
}

// reset voids a criterion's evidence, unless it has failed for good.
func reset(c *receipt.Criterion) {
	switch {
	case c.Forfeited():
	case len(c.Checks) == 0:
		c.Status, c.Evidence = receipt.Unchecked, nil
	default:
		c.Status, c.Evidence = receipt.Pending, nil
	}
}

func (j *Case) find(id string) *receipt.Criterion {
	if i := slices.IndexFunc(j.criteria, func(c *receipt.Criterion) bool { return c.ID == id }); i >= 0 {
		return j.criteria[i]
	}
	return nil
}

// userChecks returns the checks of the user's criteria.
func (j *Case) userChecks() (checks []check.Check) {
	for _, c := range j.criteria {
		if c.Owner == receipt.User {
			checks = append(checks, c.Checks...)
		}
	}
	return checks
}

// hasCommand reports whether one of the user's checks runs a command.
func (j *Case) hasCommand() bool {
	return len(j.commands()) > 0
}

// commands returns those that the user's checks run.
func (j *Case) commands() (lines []string) {
	for _, c := range j.userChecks() {
		if c.Run != "" {
			lines = append(lines, c.Run)
		}
	}
	return lines
}

// declared reports whether the model has criteria of its own.
func (j *Case) declared() bool {
	return slices.ContainsFunc(j.criteria, func(c *receipt.Criterion) bool { return c.Owner == receipt.Model })
}

// live returns the criteria that have not been dropped.
func (j *Case) live() []*receipt.Criterion {
	return slices.DeleteFunc(slices.Clone(j.criteria), func(c *receipt.Criterion) bool {
		return len(c.Amendments) > 0 && c.Amendments[len(c.Amendments)-1].Dropped
	})
}

// checklist copies the criteria, so that it can be logged.
func (j *Case) checklist() receipt.Checklist {
	j.mu.Lock()
	defer j.mu.Unlock()
	list := receipt.Checklist{
		Open: true, Given: j.Checks, Protect: j.Protect, Blocked: j.account.Blocked != "", Planned: j.planned,
		CheckTimeout: j.CheckTimeout, Require: j.Require, Prompts: append(slices.Clip(j.earlier), j.prompt),
		MayChangeTests: j.MayChangeTests, Challenge: j.Challenge,
	}
	if paths := j.prover.Runtime.Config.Paths; len(j.Checks)+len(j.Protect) > 0 {
		list.Dir = paths.Below(paths.Dir)
	}
	for _, c := range j.criteria {
		copied := *c
		copied.Evidence, copied.Amendments = slices.Clone(c.Evidence), slices.Clone(c.Amendments)
		list.Criteria = append(list.Criteria, copied)
	}
	return list
}

// owns reports whether a hook runs in the job's own session, and not in a child of it.
func (j *Case) owns(sessionID string) bool { return sessionID == j.session.ID }

// use makes s the scope in which checks run.
func (j *Case) use(s *tool.Scope) {
	j.scope, j.rights = *s, cmp.Or(j.rights, s.Workspace.Rights())
	j.examiner.Runner = checker.Runner{
		Workspace: s.Workspace.During("bash", ""), Timeout: j.CheckTimeout, Judge: Judge(j.prover.Crew, new(*s)),
	}
	j.mu.Lock()
	j.examiner.Locked = j.locked
	j.mu.Unlock()
	j.examiner.Watch = func(p receipt.Progress) { j.session.Publish(receipt.ProgressEvent.New(p)) }
}

// count adds up what the top session spends and is refused. A task's numbers include those of its children.
func (j *Case) count(e chat.Event) {
	if e.Seq == 0 {
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if m, ok := chat.MessageEvent.Of(e); ok {
		j.usage, j.cost = j.usage.Add(m.Usage), j.cost+m.Cost
	} else if task, ok := api.TaskEvent.Of(e); ok {
		j.tasks[task.Key] = api.Task{Usage: task.Usage, Cost: task.Cost}
	} else if refusal, ok := chat.RefusalEvent.Of(e); ok && !slices.Contains(j.denied, refusal) {
		j.denied = append(j.denied, refusal)
	}
}

// countChild notes what a child agent that has stopped was refused during this job.
func (j *Case) countChild(log *chat.Log) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, e := range log.Events(string(chat.RefusalEvent)) {
		if refusal, ok := chat.RefusalEvent.Of(e); ok && e.Time >= j.began.UnixMilli() && !slices.Contains(j.denied, refusal) {
			j.denied = append(j.denied, refusal)
		}
	}
}

// Recheck is the work of a prompt that only runs the session's checks, and
// answers for all that the session has changed.
func (j *Case) Recheck(ctx context.Context, s *tool.Scope) error {
	j.use(s)
	j.earlier = j.prompts()
	if last, ok := receipt.Event.Last(s.Log); ok && !j.declared() {
		for _, c := range last.Criteria {
			if c.Owner == receipt.Model && len(c.Checks) > 0 && c.Status != receipt.Dropped && j.find(c.ID) == nil {
				j.criteria = append(j.criteria, &c)
			}
		}
	}
	j.due, j.attempts = true, 1
	if err := j.survey(ctx); err != nil {
		return err
	}
	return j.judge(ctx, true)
}
