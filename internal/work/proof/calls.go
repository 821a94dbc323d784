package proof

import (
	"context"
	"errors"
	"iter"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/check"
	"github.com/reeve/reeve/api/receipt"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/tree"
)

// minQuote keeps a quote from being a fragment that any output holds.
const minQuote = 4

// beforeCall records the tree before any agent of the job first changes it, and
// in strict mode keeps it read-only until there are criteria and a strategy.
func (j *Case) beforeCall(ctx context.Context, in *hook.Calling) (hook.Outcome, error) {
	effect := in.Effect
	if j.owns(in.SessionID) && (!effect.SparesFiles() || effect == chat.Proves) {
		if err := j.recall(); err != nil {
			return hook.Outcome{}, err
		}
	}
	j.mu.Lock()
	tracked, locked := j.tracked, j.locked
	j.mu.Unlock()
	if locked && (effect == chat.Edits || effect == chat.Dispatches) && !in.Agent.Plans() {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.held = true
		return hook.Outcome{Action: hook.Refuse, Reason: lockedReason}, nil
	}
	if locked && effect != chat.Edits && effect != chat.Proves { // checks run in a view instead
		in.Workspace = in.Workspace.With(in.Workspace.Rights().Protect([]string{"**"})).During(in.Call.Tool, in.Call.ID)
	}
	if effect.SparesFiles() {
		return hook.Outcome{}, nil
	}
	if err := j.noteCommit(in.Call); err != nil {
		return hook.Outcome{}, err
	}
	if tracked {
		if err := j.track(ctx); err != nil && ctx.Err() == nil {
			return hook.Outcome{}, err
		}
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.acted = true
	return hook.Outcome{}, nil
}

// afterCall follows the phase, and which results may be quoted.
func (j *Case) afterCall(ctx context.Context, in *hook.Called) (out hook.Outcome, _ error) {
	effect := in.Effect
	j.mu.Lock()
	locked := j.locked
	j.mu.Unlock()
	switch {
	case !locked || effect.SparesFiles() || !lockedOut(in.Result.Text):
	case in.Result.Err != nil && !effect.StartsAgents(): // the gate's own refusal says to give up
		in.Result.Text = lockedReason
	case effect == chat.Executes:
		in.Result.Text += "\n" + lockedReason
	}
	if !j.owns(in.SessionID) || effect.Echoes() || j.Mode == receipt.Off {
		return out, nil
	}
	j.mu.Lock()
	quoting := slices.ContainsFunc(j.criteria, func(c *receipt.Criterion) bool { return len(c.Checks) == 0 })
	if !quoting && !effect.SparesFiles() { // with no snapshot to say otherwise, it may have changed something
		j.unsure, j.quotable, j.seen = append(j.unsure, j.quotable...), nil, ""
	}
	if effect == chat.Edits && in.Result.Err == nil {
		j.unsure = nil
	}
	j.mu.Unlock()
	if quoting && !effect.SparesFiles() {
		if err := j.look(ctx); err != nil && ctx.Err() == nil {
			return out, err
		}
	}
	switch {
	case locked:
	case effect == chat.Edits || effect.StartsAgents():
		out.Events = j.enter(receipt.Build)
	case effect == chat.Executes:
		out.Events = j.enter(receipt.Execute)
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if in.Result.Err == nil && !effect.StartsAgents() {
		j.quotable = append(j.quotable, in.Call.ID)
	}
	return out, nil
}

// attest accepts a quote as evidence for a criterion that has no check.
func (j *Case) attest(ctx context.Context, log *chat.Log, q quote) error {
	c, content := j.find(q.ID), strings.TrimSpace(q.Content)
	switch {
	case c == nil || !slices.Contains(j.live(), c):
		return errors.New("there is no such criterion")
	case len(c.Checks) > 0 || c.Forfeited():
		return errors.New("its checks decide, not a quote")
	case len(content) < minQuote:
		return errors.New("the quote is too short to show anything")
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	var calls []*chat.Call // of the latest reply
	for _, m := range log.Messages() {
		if m.Role == chat.Assistant {
			calls = m.Calls()
		}
		if m.Result == nil || m.Start < j.began.UnixMilli() || !strings.Contains(m.Text(), content) || !j.current(ctx, m) {
			continue
		}
		i := slices.IndexFunc(calls, func(call *chat.Call) bool { return call.ID == m.Result.CallID })
		if i < 0 || inArguments(calls[i], content) {
			continue
		}
		evidence := check.Evidence{
			Type: q.kind(), Source: text.Line(m.Result.Tool+" "+j.rights.Mask(calls[i].Subject()), 200), Content: text.Head(content, 4<<10),
			Passed: true, Time: m.End, Tree: j.seen,
		}
		c.Status, c.Evidence = receipt.Attested, append(c.Evidence, evidence)
		return nil
	}
	return errors.New("no tool result since the last change has those exact words, apart from what you gave the call yourself")
}

// current reports whether a tool's result came after the last change. The caller holds mu.
func (j *Case) current(ctx context.Context, m *chat.Message) bool {
	if id := m.Result.CallID; !slices.Contains(j.unsure, id) {
		return slices.Contains(j.quotable, id)
	}
	now, err := j.examiner.Snapshot(ctx, nil)
	if err != nil {
		return false
	}
	older := func(name string) bool {
		status, _ := tree.Stat(filepath.Join(j.scope.Workspace.Root(), name))
		return status.Exists() && tree.Predates(status.Changed(), time.UnixMilli(m.End))
	}
	for _, entries := range []iter.Seq2[string, tree.Entry]{now.Files(), now.Folders()} {
		for name := range entries {
			if !older(name) {
				return false
			}
		}
	}
	return older(".")
}

func inArguments(call *chat.Call, content string) bool {
	args, _ := tool.Object(call.Args)
	for _, value := range args {
		if s, ok := value.(string); ok && strings.Contains(s, content) {
			return true
		}
	}
	return strings.Contains(call.Args, content)
}
