package proof

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/check"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/core/session"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/work/proof/experiment"
	"github.com/reeve/reeve/internal/work/proof/receipt"
)

// The modes of algorithm.mode.
const (
	Off    = "off"
	Auto   = "auto"
	Strict = "strict"
)

// Options are what the user asks of one job, beyond the settings.
type Options struct {
	Checks       []check.Check   `json:"checks,omitempty"` // run whether or not the tree changed
	Protect      []string        `json:"protect,omitempty"`
	CheckTimeout time.Duration   `json:"checkTimeout,omitempty"`
	Mode         string          `json:"mode,omitempty"` // empty for the settings'
	Require      receipt.Verdict `json:"require,omitempty"`
	// MayChangeTests are globs of the tests that the work may weaken or remove.
	MayChangeTests []string `json:"mayChangeTests,omitempty"`
	// Challenge has a fresh agent try to write a test that the finished work fails.
	Challenge bool `json:"challenge,omitempty"`
	// Receipt is the absolute path that the front end will write the receipt to.
	Receipt string `json:"receipt,omitempty"`
}

// ReceiptIn returns the receipt's path from a project's root, or "" if it is not inside.
func (o Options) ReceiptIn(root string) string {
	if o.Receipt != "" {
		if rel, err := filepath.Rel(root, policy.Resolve(o.Receipt)); err == nil && filepath.IsLocal(rel) {
			return rel
		}
	}
	return ""
}

// The events from which a front end draws the proof, beside [receipt.Event].
const (
	// ChecklistEvent is logged whenever a criterion or its status changes.
	ChecklistEvent chat.Kind[Checklist] = "criteria"
	// PhaseEvent is logged in strict mode when the work enters a phase.
	PhaseEvent chat.Kind[Stage] = "phase"
	// ProgressEvent is published when a check starts and when it ends.
	ProgressEvent chat.Kind[experiment.Progress] = "check"
	// RetryEvent is logged when the agent is sent back to work.
	RetryEvent chat.Kind[Retry] = "sent-back"
	// StandingEvent adds a check of the user's to the session's later prompts. An empty one removes them all.
	StandingEvent chat.Kind[string] = "standing-check"
)

// Checklist is a job's criteria, with what a later prompt needs to carry it on.
type Checklist struct {
	Criteria []receipt.Criterion `json:"criteria"`
	// Open says that the job has not reached a verdict on them.
	Open bool `json:"open,omitempty"`

	Given   []check.Check `json:"given,omitempty"` // checks that were given for this job alone
	Protect []string      `json:"protect,omitempty"`
	Dir     string        `json:"dir,omitempty"` // where those two were given, from the root
	Blocked bool          `json:"blocked,omitempty"`
	Planned bool          `json:"planned,omitempty"`
	// The rest of the job's [Options], which hold for a prompt that carries it on.
	CheckTimeout   time.Duration   `json:"checkTimeout,omitempty"`
	Require        receipt.Verdict `json:"require,omitempty"`
	MayChangeTests []string        `json:"mayChangeTests,omitempty"`
	Challenge      bool            `json:"challenge,omitempty"`
	// Prompts are those whose changes have not passed, and so are still to be answered for.
	Prompts []string `json:"prompts,omitempty"`
}

// Retry says that checks failed and the agent has another attempt.
type Retry struct {
	Number int  `json:"number"`
	Of     int  `json:"of"`
	Same   bool `json:"same,omitempty"` // the attempt left the tree as an earlier one had it
	// Why says in one line what is wrong, if the checks themselves passed.
	Why string `json:"why,omitempty"`
}

// Prover runs the jobs of one project. Its exported fields are set before use,
// and it is safe for concurrent use.
type Prover struct {
	Runtime *session.Runtime
	Checks  []check.Check // algorithm.checks
	Crew    Crew
	// Ask is nil where there is nobody to ask.
	Ask func(context.Context, chat.Ask) chat.Answer
	// Speak is nil without algorithm.voice. It must not wait.
	Speak func(string)

	// Detached closes when the user sends what a session waits for to the background.
	Detached func(sessionID string) <-chan struct{}
	// Pause keeps a subagent from counting as stalled while its stop gate runs checks.
	Pause func(sessionID string) (resume func())

	jobs       sync.Map // *Case by prompt id or, for a subagent's, by session id
	offering   sync.Once
	childTools []*tool.Tool
}

func (p *Prover) job(id string) *Case {
	found, _ := p.jobs.Load(id)
	j, _ := found.(*Case)
	return j
}

// Hooks returns the hooks that the runtime needs. They follow every agent of a
// job, and do nothing for work that [Prover.Begin] was not told of.
func (p *Prover) Hooks() []hook.Hook {
	return []hook.Hook{
		{Name: "proof-order", Required: true, Calling: forJob(p, (*Case).beforeCall)},
		{Name: "proof-evidence", Required: true, Called: forJob(p, (*Case).afterCall)},
		{
			Name: "proof-gate", Required: true, Open: openWork,
			Prompted: forJob(p, (*Case).prompted), Stopping: forJob(p, (*Case).stopping), Stopped: forJob(p, (*Case).stopped),
		},
		{Name: "compaction-criteria-preserver", Compacting: anchor},
	}
}

// forJob makes a handler that runs for a subagent's own job, and then for the job of the whole prompt.
func forJob[T any, In interface {
	*T
	hook.Input
}](p *Prover, run func(*Case, context.Context, In) (hook.Outcome, error)) hook.Handler[T] {
	return func(ctx context.Context, in *T) (hook.Outcome, error) {
		scope := In(in).Where()
		if own := p.job(scope.SessionID); own != nil {
			if out, err := run(own, ctx, in); err != nil || out.Action != hook.Proceed {
				return out, err
			}
		}
		if top := p.job(scope.PromptID); top != nil {
			return run(top, ctx, in)
		}
		return hook.Outcome{}, nil
	}
}

func openWork(s *tool.Scope) (lines []string) {
	list, _ := ChecklistEvent.Last(s.Log)
	if !list.Open {
		return nil
	}
	for _, c := range list.Criteria {
		if !c.Status.Holds() && c.Status != receipt.Dropped {
			lines = append(lines, "criterion "+c.ID+": "+c.State)
		}
	}
	if stage, ok := PhaseEvent.Last(s.Log); ok {
		lines = append(lines, "phase "+stage.Phase.String())
	}
	return lines
}

func anchor(_ context.Context, in *hook.Compacting) (hook.Outcome, error) {
	if list, _ := ChecklistEvent.Last(in.Log); list.Open && len(list.Criteria) > 0 {
		var lines []string
		for _, c := range list.Criteria {
			lines = append(lines, c.Line())
			for _, k := range c.Checks {
				lines = append(lines, "    check: "+k.String())
			}
		}
		in.Anchors = append(in.Anchors, chat.Section{Name: "criteria", Text: in.Workspace.Rights().Mask(strings.Join(lines, "\n"))})
	}
	return hook.Outcome{}, nil
}

// Standing returns the checks that the user has added to a session.
func Standing(log *chat.Log) (checks []check.Check) {
	for _, command := range StandingEvent.All(log) {
		if c := (check.Check{Run: command}); command == "" {
			checks = nil
		} else if !slices.Contains(checks, c) {
			checks = append(checks, c)
		}
	}
	return checks
}
