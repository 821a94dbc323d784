package delegate

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/job"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/sys/lists"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/workspace"
)

// Adopt makes a running command a background job of the call's session, and
// returns the job's id. Such a job takes no slot, and may be silent for ever.
func (c *Crew) Adopt(call *tool.Call, p *workspace.Process) (string, error) {
	parent, err := c.parentOf(&call.Scope)
	if err != nil {
		return "", err
	}
	h := &Handle{progress: p.Output, process: p, starter: call.Agent.Name, task: api.Task{
		ID: chat.NewID("job"), Description: call.Workspace.Rights().Mask(text.Line(p.Line, descriptionLength)), Background: true,
	}}
	var refused atomic.Pointer[[]string] // what a command that succeeded was not let do
	spec := job.Spec{Run: func(ctx context.Context, _ *job.Ticket) error {
		outcome, err := p.Wait(ctx)
		switch {
		case err != nil:
			return err
		case outcome.TimedOut:
			return fmt.Errorf("timed out after %s", outcome.Duration)
		case outcome.Exit != 0:
			causes := append([]string{fmt.Sprint("exit code ", outcome.Exit), outcome.Sandbox}, outcome.Refusals...)
			return errors.New(strings.Join(lists.NonZero(causes), "\n"))
		}
		refused.Store(new(lists.NonZero(append([]string{outcome.Sandbox}, outcome.Refusals...))))
		return nil
	}}
	err = c.launch(context.Background(), parent, h, spec, func(t *api.Task) {
		if t.Result = p.Output(); h.scheduled().State() == api.TaskCancelled {
			p.Stop() // in case it was cancelled before it was waited for
		}
		if notes := refused.Load(); notes != nil && len(*notes) > 0 {
			t.Result += "\n" + strings.Join(*notes, "\n")
		}
	})
	return h.id, err
}
