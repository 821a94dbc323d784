package shell

import (
	"context"
	"encoding/json"
	"time"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/workspace"
)

// ownTimeout is generous, because the user can interrupt.
const ownTimeout = time.Hour

// Own runs a command that the user typed, which needs no approval, and returns its
// output. It gives record a call of bash and its result, as if the model had run it.
func Own(ctx context.Context, scope *tool.Scope, jobs Jobs, record func(...chat.Event) error, line string) (string, error) {
	args, _ := json.Marshal(map[string]string{"command": line}) // strings always encode
	call := chat.Call{ID: chat.NewID("call"), Tool: "bash", Args: string(args)}
	asking := chat.NewMessage(chat.Assistant, chat.Part{Type: chat.CallPart, Call: &call})
	asking.Agent, asking.Model, asking.Finish, asking.End = scope.Agent.Name, scope.Model.Ref, chat.FinishCalls, asking.Start
	if err := record(chat.MessageEvent.New(asking)); err != nil {
		return "", err
	}
	scope.Publish(chat.CallEvent.New(call))
	result := chat.NewMessage(chat.Tool)
	running := &tool.Call{Scope: *scope, ID: call.ID}
	running.Workspace = scope.Workspace.During(call.Tool, call.ID)
	done, err := bash{jobs}.own(ctx, running, line)
	output := done.Text
	if err != nil {
		output += "\n" + err.Error()
	}
	detail, _ := json.Marshal(done.Detail)
	result.Add(chat.Text(output))
	result.End = time.Now().UnixMilli()
	result.Result = &chat.Result{CallID: call.ID, Tool: call.Tool, Failed: err != nil, Title: line, Detail: detail}
	if err := record(chat.MessageEvent.New(result)); err != nil {
		return output, err
	}
	return output, context.Cause(ctx)
}

func (b bash) own(ctx context.Context, call *tool.Call, line string) (tool.Result, error) {
	outcome, err := call.Workspace.Run(ctx, workspace.Command{
		Line: line, Approved: true, Timeout: ownTimeout, Live: call.Output, Detach: b.jobs.Detached(call.SessionID),
	})
	if err == nil && outcome.Detached {
		return b.detached(call, outcome)
	}
	text, detail := outcome.Output, b.ended(call, outcome)
	if err == nil {
		for _, r := range remarks(outcome, detail.TaskID) {
			text += "\n" + r.fact // the user reads this too, and the advice is not for them
		}
	}
	return tool.Result{Text: text, Detail: detail}, err
}
