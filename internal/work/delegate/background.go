package delegate

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/guard/policy"
)

const (
	usualWait   = time.Minute
	longestWait = 10 * time.Minute
)

type outputArgs struct {
	TaskID  string `json:"task_id"`
	Block   bool   `json:"block,omitempty" desc:"Wait for its end"`
	Timeout int64  `json:"timeout,omitempty" desc:"ms"`
}

type cancelArgs struct {
	TaskID    string `json:"task_id,omitempty"`
	OldTaskID string `json:"taskId,omitempty" schema:"-"`
	All       bool   `json:"all,omitempty" schema:"-"`
}

// startsTasks reports whether an agent has a way to start a background task.
func startsTasks(s *tool.Scope) bool {
	rights := s.Workspace.Rights()
	return rights.Offers("bash", policy.Bash) || s.Level == 1 && rights.Offers("task", policy.Task)
}

func (c *Crew) outputTool() *tool.Tool {
	return tool.New(tool.Spec[outputArgs]{
		Name: "background_output", Doc: "Get a background task's status and output.", Effect: chat.Reads, Offer: startsTasks, Run: c.output,
	})
}

func (c *Crew) cancelTool() *tool.Tool {
	return tool.New(tool.Spec[cancelArgs]{Name: "background_cancel", Doc: "Stop a background task, or all.", Offer: startsTasks, Run: c.cancel})
}

func (c *Crew) output(ctx context.Context, call *tool.Call, args outputArgs) (tool.Result, error) {
	h, err := c.find(c.rt.Live(call.SessionID), args.TaskID)
	if err != nil {
		return tool.Result{}, err
	}
	if args.Block {
		wait := usualWait
		if args.Timeout > 0 {
			wait = time.Duration(min(args.Timeout, longestWait.Milliseconds())) * time.Millisecond
		}
		select {
		case <-h.done:
		case <-time.After(wait):
		case <-c.Detached(call.SessionID):
		case <-ctx.Done():
		}
	}
	return h.result(), nil
}

// result reports on a task. For one that has ended, this is its delivery.
func (h *Handle) result() tool.Result {
	t := h.Task()
	result := tool.Result{Title: t.Description, Text: taskReport(t), Detail: h.detail(t)}
	if t.State.Final() {
		<-h.done
		result.Events = h.claim()
	}
	return result
}

func (c *Crew) cancel(ctx context.Context, call *tool.Call, args cancelArgs) (tool.Result, error) {
	var handles []*Handle
	switch id := cmp.Or(args.TaskID, args.OldTaskID); {
	case args.All || id == "all":
		handles = slices.DeleteFunc(c.handles(call.SessionID), (*Handle).hasEnded)
	case id == "":
		return tool.Result{}, errors.New("give task_id, or all: true")
	default:
		h, err := c.find(c.rt.Live(call.SessionID), id)
		if err != nil {
			return tool.Result{}, err
		}
		handles = append(handles, h)
	}
	cancelAll(ctx, handles)
	var all tool.Result
	var reports, titles []string
	for _, h := range handles {
		one := h.result()
		reports, titles, all.Events = append(reports, one.Text), append(titles, one.Title), append(all.Events, one.Events...)
	}
	all.Text, all.Title = cmp.Or(strings.Join(reports, "\n"), "No task is running."), strings.Join(titles, ", ")
	return all, nil
}
