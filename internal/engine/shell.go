package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/reeve/reeve/internal/chat"
	"github.com/reeve/reeve/internal/session"
	"github.com/reeve/reeve/internal/tool"
	"github.com/reeve/reeve/internal/tools/shell"
	"github.com/reeve/reeve/internal/workspace"
)

// ownCommandTimeout is generous, because the user can interrupt.
const ownCommandTimeout = time.Hour

// Shell runs the prompt's text as the user's own command: the rules for commands
// are skipped, and the sandbox stays. It is logged as a call of bash, so the model
// sees it later and undo covers it. The reply's text is the output.
func (e *Engine) Shell(ctx context.Context, p Prompt) (reply Reply, err error) {
	line := strings.TrimSpace(p.Text)
	if line == "" {
		return reply, Usagef("there is no command to run")
	}
	p.Text = "!" + line
	in, err := e.input(ctx, &p)
	if err != nil {
		return reply, err
	}
	err = e.drive(ctx, p.Session, func(ctx context.Context, s *session.Session) error {
		in.Instead = func(ctx context.Context, scope *tool.Scope) (err error) {
			reply.Text, err = runOwnCommand(ctx, s, scope, line)
			return err
		}
		_, err := s.Run(ctx, in)
		return err
	})
	return reply, err
}

func runOwnCommand(ctx context.Context, s *session.Session, scope *tool.Scope, line string) (string, error) {
	args, _ := json.Marshal(map[string]string{"command": line}) // strings always encode
	call := chat.Call{ID: chat.NewID("call"), Tool: "bash", Args: string(args)}
	asking := chat.NewMessage(chat.Assistant, chat.Part{Type: chat.CallPart, Call: &call})
	asking.Agent, asking.Model, asking.Finish, asking.End = scope.Agent.Name, scope.Model.Ref, chat.FinishCalls, asking.Start
	if err := s.Record(chat.MessageEvent.New(asking)); err != nil {
		return "", err
	}
	s.Publish(chat.CallEvent.New(call))
	result := chat.NewMessage(chat.Tool)
	outcome, err := scope.Workspace.During(call.Tool, call.ID).Run(ctx, workspace.Command{
		Line: line, Approved: true, Timeout: ownCommandTimeout,
		Live: func(text string) { s.Publish(chat.OutputEvent.New(chat.Output{CallID: call.ID, Text: text})) },
	})
	output := outcome.Output
	if err != nil {
		output += "\n" + err.Error()
	} else if outcome.Exit != 0 {
		output += fmt.Sprintf("\nExit code %d. %s", outcome.Exit, outcome.Sandbox)
	}
	detail, _ := json.Marshal(shell.Detail{Output: outcome.Output, Exit: &outcome.Exit, Truncated: outcome.Truncated, OutputPath: outcome.OutputPath})
	result.Add(chat.Text(output))
	result.End = time.Now().UnixMilli()
	result.Result = &chat.Result{CallID: call.ID, Tool: call.Tool, Failed: err != nil, Title: line, Detail: detail}
	if err := s.Record(chat.MessageEvent.New(result)); err != nil {
		return output, err
	}
	return output, context.Cause(ctx)
}
