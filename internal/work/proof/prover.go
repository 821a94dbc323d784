package proof

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/check"
	"github.com/reeve/reeve/api/receipt"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/core/session"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/lists"
)

// ReceiptIn returns the receipt's path from a project's root, or "" if it is not inside.
func ReceiptIn(o receipt.Options, root string) string {
	if o.Receipt != "" {
		if rel, err := filepath.Rel(root, filesys.Resolve(o.Receipt)); err == nil && filepath.IsLocal(rel) {
			return rel
		}
	}
	return ""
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
	list, _ := receipt.ChecklistEvent.Last(s.Log)
	if !list.Open {
		return nil
	}
	for _, c := range list.Criteria {
		if !c.Status.Holds() && c.Status != receipt.Dropped {
			lines = append(lines, "criterion "+c.ID+": "+c.State)
		}
	}
	if stage, ok := receipt.PhaseEvent.Last(s.Log); ok {
		lines = append(lines, "phase "+stage.Phase.String())
	}
	return lines
}

func anchor(_ context.Context, in *hook.Compacting) (hook.Outcome, error) {
	if list, _ := receipt.ChecklistEvent.Last(in.Log); list.Open && len(list.Criteria) > 0 {
		var lines []string
		for _, c := range list.Criteria {
			lines = append(lines, c.Line())
			if c.Owner == receipt.User { // the line names its check
				continue
			}
			for _, k := range c.Checks {
				lines = append(lines, "    check: "+k.String())
			}
		}
		in.Anchors = append(in.Anchors, chat.Section{Name: "criteria", Text: in.Workspace.Rights().Mask(strings.Join(lines, "\n"))})
	}
	return hook.Outcome{}, nil
}

// ChecksFor returns all of the user's checks for a prompt, each once: those given with it, the session's and the settings'.
func (p *Prover) ChecksFor(log *chat.Log, given []check.Check) []check.Check {
	return lists.Union(nil, slices.Concat(given, Standing(log), p.Checks))
}

// Terms returns the mode and the time for each check that hold for a prompt and for all its agents.
func (p *Prover) Terms(promptID string) (mode string, checkTimeout time.Duration) {
	if top := p.job(promptID); top != nil {
		return top.Mode, top.CheckTimeout
	}
	return p.Runtime.Config.Algorithm.Mode, 0
}

// Standing returns the checks that the user has added to a session.
func Standing(log *chat.Log) (checks []check.Check) {
	for _, command := range receipt.StandingEvent.All(log) {
		if c := (check.Check{Run: command}); command == "" {
			checks = nil
		} else if !slices.Contains(checks, c) {
			checks = append(checks, c)
		}
	}
	return checks
}
