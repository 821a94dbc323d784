package server

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/opencode"
)

// start queues a job, and returns the function that waits for its last reply. A
// failure that is on that reply is not an error.
func (c *call) start(kind api.JobKind, p api.Prompt) (wait func() (*opencode.Message, error), err error) {
	id, err := do(c, api.Start, api.Job{Kind: kind, Prompt: p})
	if err != nil {
		return nil, err
	}
	c.r = c.r.WithContext(context.WithoutCancel(c.r.Context())) // the stream must hear of the end, even if the client has gone
	return func() (last *opencode.Message, err error) {
		outcome, err := do(c, api.Wait, api.JobRef{Session: p.Session, ID: id})
		if err != nil {
			return nil, err
		}
		if outcome.Began == 0 && outcome.Kind == api.Interrupted {
			return nil, errAborted()
		}
		messages, readErr := c.transcript()
		for _, m := range messages {
			if at := m.Info.Time.Created; m.Info.Role == chat.Assistant && outcome.Began <= at && at <= outcome.Ended {
				last = m
			}
		}
		if last == nil {
			return nil, c.neverRan(cmp.Or(outcome.Err(), readErr, errors.New("the prompt ended without a reply")))
		}
		c.ran(p, last)
		return last, nil
	}, nil
}

// run is [call.start] that waits.
func (c *call) run(kind api.JobKind, p api.Prompt) (*opencode.Message, error) {
	wait, err := c.start(kind, p)
	if err != nil {
		return nil, err
	}
	return wait()
}

func errAborted() error {
	return refusal(http.StatusConflict, "MessageAbortedError", "the prompt was aborted before its turn came")
}

// neverRan tells those who wait on the stream of a failure that logged nothing.
func (c *call) neverRan(err error) error {
	c.announce("session.error", opencode.Properties{Error: new(api.FailureOf(err))})
	c.announce("session.status", opencode.Properties{Status: &opencode.Status{Type: "idle"}})
	c.announce("session.idle", opencode.Properties{})
	if api.KindOf(err) == api.Interrupted {
		return errAborted()
	}
	return err
}

func (c *call) ran(p api.Prompt, last *opencode.Message) {
	if p.Command != "" {
		c.announce("command.executed", opencode.Properties{Name: p.Command, Arguments: &p.Text, MessageID: last.Info.ID})
	}
	if diffs, err := do(c, api.Diff, api.Words{ID: p.Session}); err == nil && len(diffs) > 0 {
		c.announce("session.diff", opencode.Properties{Diff: diffs})
	}
}

func (c *call) sendPrompt(in promptBody) (*opencode.Message, error) {
	p, err := c.promptOf(in)
	switch {
	case err != nil:
		return nil, err
	case in.NoReply:
		return c.note(p)
	}
	return c.run(api.PromptJob, p)
}

func (c *call) sendPromptAsync(in promptBody) (noContent, error) {
	p, err := c.promptOf(in)
	if err != nil {
		return noContent{}, err
	}
	if in.NoReply {
		_, err = c.note(p)
		return noContent{}, err
	}
	wait, err := c.start(api.PromptJob, p)
	if err == nil {
		go func() { _, _ = wait() }() // a failure is on the stream
	}
	return noContent{}, err
}

// note stores a message. It does not queue: a plugin may send one from inside the session's own prompt.
func (c *call) note(p api.Prompt) (*opencode.Message, error) {
	for _, path := range p.Files {
		p.Extras.Notes = append(p.Extras.Notes, "The user points to the file "+path)
	}
	m, err := do(c, api.Note, p)
	if err != nil {
		return nil, err
	}
	return new((&opencode.Encoder{Session: c.session}).Message(m)), nil
}

func (c *call) runCommand(in commandBody) (*opencode.Message, error) {
	p, err := c.prompt(in.choices, chat.ParseModel(in.Model), in.Parts)
	if err == nil {
		_, err = do(c, api.FindCommand, in.Command)
	}
	if err != nil {
		return nil, err
	}
	p.Command, p.Text = in.Command, in.Arguments
	return c.run(api.PromptJob, p)
}

func (c *call) runShell(in shellBody) (*opencode.Message, error) {
	p, err := c.prompt(in.choices, in.Model, nil)
	if err != nil {
		return nil, err
	}
	p.Text = in.Command
	return c.run(api.ShellJob, p)
}

func (c *call) initProject(in modelBody) (bool, error) {
	_, err := c.runCommand(commandBody{choices: choices{MessageID: in.MessageID}, Command: "init", Model: in.String()})
	return true, err
}

func (c *call) summarize(in modelBody) (bool, error) {
	job := api.Job{Kind: api.CompactJob, Prompt: api.Prompt{Session: c.session.ID, Model: in.ModelRef}}
	_, err := api.Run(context.WithoutCancel(c.r.Context()), c.conn, job)
	if err != nil && api.FailureOf(err).Name != api.CannotShrink {
		return false, err
	}
	return true, nil
}
