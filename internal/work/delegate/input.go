package delegate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/workspace"
)

const (
	// answerWait bounds the wait for a program that keeps printing after it was typed to.
	answerWait = 10 * time.Second
	// screenSize is more bytes than most screens hold.
	screenSize = 8000
)

type inputArgs struct {
	TaskID string `json:"task_id"`
	Text   string `json:"text"`
}

func (c *Crew) inputTool() *tool.Tool {
	return tool.New(tool.Spec[inputArgs]{
		Name: "background_input", Key: policy.Bash, Effect: chat.Executes, Needs: tool.ThroughWorkspace[inputArgs], Run: c.typeIn,
		Doc: `Type to a tty job and see its answer. \n is Enter, \u0003 Ctrl-C.`,
	})
}

func (c *Crew) typeIn(ctx context.Context, call *tool.Call, args inputArgs) (tool.Result, error) {
	h, err := c.find(c.rt.Live(call.SessionID), args.TaskID)
	switch {
	case err != nil:
		return tool.Result{}, err
	case h.hasEnded():
		return h.result(), errors.New("the task has ended, so nothing was typed")
	case h.process == nil:
		return tool.Result{}, workspace.ErrNoTerminal
	case h.starter != call.Agent.Name:
		return tool.Result{}, fmt.Errorf("the job runs with the rights of the agent %s; start one of your own", h.starter)
	}
	before := h.process.Output()
	if err := call.Workspace.Type(ctx, h.process, args.Text); err != nil {
		return tool.Result{}, err
	}
	if h.process.Settle(ctx, answerWait) {
		select {
		case <-h.done:
		case <-ctx.Done():
		}
	}
	t := h.Task()
	result := tool.Result{Title: t.Description, Detail: h.detail(t)}
	result.Text = cmp.Or(changedLines(before, t.Result), "(the screen did not change)")
	if h.hasEnded() {
		result.Text += "\n\nThe job has ended: " + cmp.Or(t.Error, "exit code 0")
		result.Events = h.claim()
	} else if !h.process.Prompts() {
		result.Text += "\n\nIt shows no prompt, so it may still be working. An empty text waits for more."
	}
	return result, nil
}

// changedLines returns a job's output from the first line that is not as it was before.
func changedLines(before, now string) string {
	same := 0
	for same < min(len(before), len(now)) && before[same] == now[same] {
		same++
	}
	if same == len(before) && same == len(now) {
		return ""
	}
	changed := now[strings.LastIndexByte(now[:same], '\n')+1:]
	if len(changed) > screenSize {
		return "[background_output has what came before]\n" + text.Tail(changed, screenSize)
	}
	return changed
}
