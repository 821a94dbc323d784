// Package review has a fresh agent look for the faults in a change.
//
// The reviewer can read, search and run commands, and can change neither the
// project nor its history. Its findings go to the user as it gave them, and no
// other model retells them. A finding is confirmed only if reeve itself has seen
// the finding's command fail, in a view of the reviewed files.
package review

import (
	"context"
	_ "embed" // the reviewer's prompt
	"fmt"
	"strings"
	"time"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/check"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/core/checker"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/core/session"
	"github.com/reeve/reeve/internal/core/session/compact"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/work/delegate"
	"github.com/reeve/reeve/internal/workspace"
)

//go:embed reviewer.md
var role string

const (
	// longestDiff is the most bytes of a change that the reviewer starts with. It can read the rest.
	longestDiff = 200 << 10
	// mostCommands is how many findings have their command run.
	mostCommands = 10
	commandTime  = 2 * time.Minute
)

// Request is one review.
type Request struct {
	Change *Change
	// Focus is what the user wants looked at, if anything.
	Focus string
	// Tools are the built-in tools, of which the reviewer gets those that only look, and the shell.
	Tools chat.Effects
}

// Run reviews a change in a child of the session at scope.
func Run(ctx context.Context, crew *delegate.Crew, scope *tool.Scope, req Request) (*api.Review, error) {
	report := &api.Review{Change: scope.Workspace.Rights().Mask(req.Change.Name), Files: len(req.Change.Files), Findings: []api.Finding{}}
	allowed := api.ToolList{Only: true}
	for name, effect := range req.Tools {
		if effect.Looks() || effect == chat.Executes {
			allowed.Tools = append(allowed.Tools, name)
		}
	}
	room := min(longestDiff, 3*min(compact.ResultRoom(scope.Log, scope.Model), longestDiff))
	task, err := crew.Run(ctx, scope, delegate.Request{
		Description: "Review " + report.Change, Agent: "validator", Timing: "deep", Planned: true,
		Prompt: scope.Workspace.Rights().Mask(req.brief(room)),
		Input: session.Input{
			Model: scope.ModelRef(), Filter: api.ToolFilter{allowed},
			Rules: config.Rules{{Key: policy.Edit, Pattern: "*", Action: config.Deny}},
			Tools: []*tool.Tool{findingsTool(report)},
			Hooks: []hook.Hook{hook.Section("role", role), hook.Section("report", ""), {Name: "review", Required: true, Calling: keepInSandbox}},
		},
	})
	if err != nil && !report.Complete {
		return nil, err
	}
	if !report.Complete {
		report.Summary = task.Result
	}
	rank(report)
	for i := range report.Findings[:min(len(report.Findings), mostCommands)] {
		if f := &report.Findings[i]; f.Command != "" {
			f.Trial = req.Change.try(ctx, scope.Workspace, f.Command)
			f.Confirmed = f.Trial.Outcome == api.TrialFails
		}
	}
	rank(report)
	return report, context.Cause(ctx)
}

// keepInSandbox refuses a command that asks to leave the sandbox, which is what keeps the project read-only.
func keepInSandbox(_ context.Context, in *hook.Calling) (out hook.Outcome, _ error) {
	args, _ := tool.Object(in.Call.Args)
	if leaves := args["unsandboxed"]; leaves != nil && leaves != false {
		out.Action, out.Reason = hook.Refuse, "a review changes nothing, so its commands stay in the sandbox"
	}
	return out, nil
}

func (req Request) brief(room int) string {
	var shown, left strings.Builder
	for _, f := range req.Change.Files {
		if f.Diff.Text != "" && shown.Len()+len(f.Diff.Text) <= room {
			shown.WriteString(f.Diff.Text)
		} else if left.Len() < room/4 {
			fmt.Fprintf(&left, "%s (%s, +%d -%d)\n", f.Path, f.Status, f.Diff.Added, f.Diff.Removed)
		}
	}
	brief := fmt.Sprintf("Review %s, in %s.", req.Change.Name, text.Count(len(req.Change.Files), "file"))
	if id := req.Change.commit; id != "" && len(req.Change.after.base.Changes) > 0 {
		brief += fmt.Sprintf(" The working tree differs from that commit; `git show %.10s:PATH` gives a file as it is there.", id)
	}
	if base := req.Change.before.base.Commit; base != "" {
		brief += fmt.Sprintf(" The old side is commit %.10s.", base)
	}
	if req.Focus != "" {
		brief += "\n\nThe user adds: " + req.Focus
	}
	if left.Len() > 0 {
		brief += "\n\nThese are not in the diff below, so read those that matter yourself:\n" + left.String()
	}
	return brief + "\n\n<diff>\n" + shown.String() + "</diff>"
}

// try runs a finding's command on the reviewed files and, if it fails there, on the old ones.
func (c *Change) try(ctx context.Context, w *workspace.Workspace, command string) *api.Trial {
	outcome, output := c.runOn(ctx, w, c.after, command)
	t := &api.Trial{Outcome: outcome, Output: text.Tail(w.Rights().Mask(output), 2000)}
	if outcome == api.TrialFails {
		t.Before, _ = c.runOn(ctx, w, c.before, command)
	}
	return t
}

// runOn runs a command in a view of one side. A model wrote it, so the rules judge it.
func (c *Change) runOn(ctx context.Context, w *workspace.Workspace, s side, command string) (_ api.TrialOutcome, output string) {
	swaps, err := s.swaps(w)
	if err != nil {
		return api.TrialNotRun, err.Error()
	}
	v, err := w.View(ctx, c.now, swaps)
	if err != nil {
		return api.TrialNotRun, err.Error()
	}
	defer v.Close() // what it cannot delete goes with the next sweep
	runner := checker.Runner{Workspace: w.During("bash", "").Through(v), Timeout: commandTime}
	seen, _ := runner.Run(ctx, check.Check{Run: command}, false) // the caller looks at ctx
	const cannotExecute, notFound = 126, 127
	switch {
	case seen.Passed:
		return api.TrialPasses, seen.Content
	case seen.Exit == nil || seen.TimedOut || seen.Hindered || *seen.Exit == cannotExecute || *seen.Exit == notFound:
		return api.TrialNotRun, seen.Content
	}
	return api.TrialFails, seen.Content
}
