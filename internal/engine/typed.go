package engine

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/reeve/reeve/internal/agent"
	"github.com/reeve/reeve/internal/chat"
	"github.com/reeve/reeve/internal/sandbox"
	"github.com/reeve/reeve/internal/session"
	"github.com/reeve/reeve/internal/tool"
	"github.com/reeve/reeve/internal/workspace"
)

// userCommandTime bounds a command that the user ran, who can always interrupt it sooner.
const userCommandTime = 24 * time.Hour

// ShellEvent records a command that the user ran in a session.
const ShellEvent chat.Kind[Shell] = "shell"

// Shell is a command of the user's, and how it ended.
type Shell struct {
	CallID   string        `json:"callID"` // of its live events
	Command  string        `json:"command"`
	Output   string        `json:"output"`
	Exit     int           `json:"exit"`
	Duration time.Duration `json:"duration"`
	Sandbox  string        `json:"sandbox,omitempty"` // what the sandbox stopped
}

// prepareTyped does what [Prompt.Typed] promises.
func (e *Engine) prepareTyped(p *Prompt, in *session.Input) {
	switch {
	case !p.Typed || p.Command != "":
	case p.Empty():
		in.Message = nil
	default:
		in.Prepare = append(in.Prepare, func(ctx context.Context, s *tool.Scope, m *chat.Message) error {
			e.addMentions(ctx, s, m, agent.Mentions(p.Text))
			return context.Cause(ctx)
		})
	}
}

// RunShell runs a prompt's text as a command, and asks no model. The rules for
// commands are skipped, as the user wrote it, and the agent's sandbox stays. The
// model sees the output with the next prompt, and undo takes the changes back.
func (e *Engine) RunShell(ctx context.Context, p Prompt) error {
	a, err := e.AgentFor(p.Session, p.Agent)
	if err != nil {
		return err
	}
	return e.drive(ctx, p.Session, func(ctx context.Context, s *session.Session) error {
		_, err := s.Run(ctx, session.Input{Agent: a, Model: p.Model, Instead: func(ctx context.Context, scope *tool.Scope) error {
			events, err := runShell(ctx, &tool.Call{Scope: *scope, ID: chat.NewID("call")}, p.Text)
			return cmp.Or(s.Record(events...), err)
		}})
		return err
	})
}

func runShell(ctx context.Context, call *tool.Call, line string) ([]chat.Event, error) {
	call.Publish(chat.CallEvent.New(chat.Call{ID: call.ID, Tool: "!", Args: fmt.Sprintf(`{"command":%q}`, line)}))
	w := call.Workspace.During("bash", call.ID)
	out, err := w.Run(ctx, workspace.Command{Line: line, Approved: true, Timeout: userCommandTime, Live: call.Output})
	if err != nil && out.Output == "" {
		return nil, err
	} else if err != nil {
		out.Exit = -1
	}
	line = w.Rights().Mask(line)
	return []chat.Event{
		ShellEvent.New(Shell{CallID: call.ID, Command: line, Output: out.Output, Exit: out.Exit, Duration: out.Duration, Sandbox: out.Sandbox}),
		chat.Say("shell", fmt.Sprintf("I ran this command, which ended with exit code %d:\n$ %s\n%s", out.Exit, line, out.Output)),
	}, err
}

// Withdraw takes back what [Engine.Steer] was given and the model has not seen yet.
func (e *Engine) Withdraw(id string) ([]string, error) {
	if s := e.rt.Live(id); s != nil {
		return s.Withdraw()
	}
	return nil, nil
}

// Announce shows a front end's own live event to the project's subscribers, in order with the session's.
func (e *Engine) Announce(id string, event chat.Event) { e.publish(id, event) }

// Family returns a session, then its descendants.
func (e *Engine) Family(id string) ([]chat.Session, error) { return e.store.Family(id) }

// Confinement says how commands are really confined here. It starts the sandbox's helper.
func (e *Engine) Confinement() (sandbox.Status, error) { return e.pool.Probe() }
