package server

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/reeve/reeve/internal/chat"
	"github.com/reeve/reeve/internal/engine"
	"github.com/reeve/reeve/internal/gate"
	"github.com/reeve/reeve/internal/history"
	"github.com/reeve/reeve/internal/session"
)

// Job is a prompt with everything that `reeve run` can ask for.
type Job struct {
	ID     string        `json:"id" desc:"Comes back in an ended event, after the job's last."`
	Detach bool          `json:"detach" desc:"Return at once, with an empty outcome."`
	Prompt engine.Prompt `json:"prompt"`
}

// Outcome is how a [Job] ended.
type Outcome struct {
	Reply engine.Reply `json:"reply"`
	Ending
}

// Ended is the payload of an [EndedEvent].
type Ended struct {
	ID string `json:"id"`
	Ending
}

// Ending is empty for a job that ran to its end.
type Ending struct {
	Error string `json:"error,omitempty"`
	Kind  string `json:"kind,omitempty" enum:"usage,halted,interrupted,failed"`
}

// Words is a body that holds only text.
type Words struct {
	Text string `json:"text" required:"true"`
}

func (c *call) runJob(job Job) (Outcome, error) {
	job.Prompt.Session = c.session.ID
	if err := c.checkMessageID(job.Prompt.Extras.MessageID); err != nil {
		return Outcome{}, err
	}
	if job.Prompt.Empty() && job.Prompt.Plan == (engine.PlanRequest{}) {
		return Outcome{}, engine.Usagef("the prompt has no text, command, file or plan")
	}
	var reply engine.Reply
	wait := c.enqueue(func(ctx context.Context) (err error) {
		if reply, err = c.project.Run(ctx, job.Prompt); reply.Receipt != nil && job.Prompt.Proof.Receipt != "" {
			err = errors.Join(err, c.project.Vouch(reply.Receipt))
		}
		return err
	})
	finish := func() Outcome {
		err := wait()
		outcome := outcomeOf(reply, err)
		c.project.Announce(c.session.ID, EndedEvent.New(Ended{job.ID, outcome.Ending}))
		return outcome
	}
	if job.Detach {
		go finish()
		return Outcome{}, nil
	}
	return finish(), nil
}

func outcomeOf(reply engine.Reply, err error) Outcome {
	if err == nil {
		return Outcome{Reply: reply}
	}
	outcome := Outcome{Reply: reply, Ending: Ending{Error: err.Error(), Kind: "failed"}}
	if halted, ok := errors.AsType[*engine.Halted](err); ok {
		outcome.Error, outcome.Kind = halted.Reason, "halted"
	} else if errors.Is(err, context.Canceled) {
		outcome.Kind = "interrupted"
	} else if errorOf(err).Name == "BadRequest" {
		outcome.Kind = "usage"
	}
	return outcome
}

func (c *call) nativeSessions() ([]chat.Session, error) {
	limit, err := c.number("limit")
	if err != nil {
		return nil, err
	}
	return list(c.project.Sessions(int(limit), c.query("archived") == "true"))
}

func (c *call) nativeSession() (chat.Session, error)   { return c.session, nil }
func (c *call) describe() (history.Description, error) { return c.project.Describe(c.session) }
func (c *call) family() ([]chat.Session, error)        { return c.project.Family(c.session.ID) }
func (c *call) tasks() ([]engine.Task, error)          { return list(c.project.Tasks(c.session.ID)) }
func (c *call) warnings() ([]string, error)            { return list(c.project.Warnings(), nil) }

func (c *call) steer(in Words) (bool, error) {
	if strings.TrimSpace(in.Text) == "" {
		return false, engine.Usagef("text is missing")
	}
	if c.session.ParentID != "" && atWork(c.session) && !c.project.Busy(c.session.ID) {
		return true, c.project.SteerTask(c.session.ID, in.Text)
	}
	return true, c.project.Steer(c.session.ID, in.Text)
}

func (c *call) cancelTask() (bool, error) { return true, c.project.CancelTask(c.r.PathValue("taskID")) }

func (c *call) background() (bool, error) {
	c.project.SendToBackground(c.session.ID)
	return true, nil
}

func (c *call) undo(what engine.Rewind) (engine.Rewound, error) {
	return c.rewound(func() (engine.Rewound, error) { return c.project.Undo(c.session.ID, what) })
}

func (c *call) redo() (engine.Rewound, error) {
	return c.rewound(func() (engine.Rewound, error) { return c.project.Redo(c.session.ID) })
}

func (c *call) rewound(move func() (engine.Rewound, error)) (done engine.Rewound, err error) {
	if atWork(c.session) {
		return done, session.ErrBusy
	}
	_, err = c.rewind(func() (err error) {
		done, err = move()
		return err
	})
	return done, err
}

func (c *call) terminal(request json.RawMessage) (json.RawMessage, error) {
	return c.project.terminal.Call(c.r.Context(), c.r.PathValue("command"), request)
}

func (c *call) mcp() (map[string]engine.MCPStatus, error) {
	servers := map[string]engine.MCPStatus{}
	for _, status := range c.project.MCP(c.r.Context(), true) {
		servers[status.Name] = status
	}
	return servers, nil
}

func (c *call) audit() ([]gate.Entry, error) {
	limit, limitErr := c.number("limit")
	entries, err := c.project.Audit()
	if limit > 0 && limit < int64(len(entries)) {
		entries = entries[int64(len(entries))-limit:]
	}
	return list(entries, errors.Join(limitErr, err))
}
