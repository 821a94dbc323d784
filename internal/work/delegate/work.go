package delegate

import (
	"context"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/job"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/sys/text"
)

// Do runs the long work of a call to the named tool, and returns what it returns.
// In a top session it is a task meanwhile: [Crew.Detach] sends it to the background,
// and the text of its result then reaches the model as an agent's does.
func (c *Crew) Do(ctx context.Context, call *tool.Call, name, description string, work func(context.Context) (tool.Result, error)) (tool.Result, error) {
	parent, err := c.parentOf(&call.Scope)
	if err != nil || call.Level > 1 {
		return work(ctx)
	}
	var result tool.Result
	h := &Handle{task: api.Task{ID: chat.NewID("job"), Tool: name, Description: text.Line(description, descriptionLength)}}
	spec := job.Spec{Run: func(ctx context.Context, _ *job.Ticket) (err error) {
		result, err = work(ctx)
		return err
	}}
	detach := c.Detached(call.SessionID)
	if err := c.launch(ctx, parent, h, spec, func(t *api.Task) { t.Result = call.Workspace.Rights().Mask(result.Text) }); err != nil {
		return tool.Result{}, err
	}
	if !h.await(ctx, detach) {
		return h.toBackground(), nil
	}
	_, err = h.Wait(ctx)
	result.Events = append(result.Events, h.claim()...)
	return result, err
}
