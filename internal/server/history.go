package server

import (
	"cmp"
	"context"
	"slices"

	"github.com/reeve/reeve/internal/chat"
	"github.com/reeve/reeve/internal/engine"
	"github.com/reeve/reeve/internal/opencode"
	"github.com/reeve/reeve/internal/session"
)

type messageRef struct {
	MessageID string `json:"messageID"`
}

type revertPoint struct {
	MessageID string `json:"messageID" required:"true"`
	PartID    string `json:"partID" desc:"No text or call of the message may come before it."`
}

func (c *call) todos() ([]chat.Todo, error) {
	lists, err := logged(c, chat.TodosEvent)
	return list(slices.Concat(lists[max(len(lists)-1, 0):]...), err)
}

func (c *call) diff() ([]opencode.FileDiff, error) {
	return c.project.Diff(c.session.ID, c.query("messageID"))
}

func (c *call) transcript() ([]*opencode.Message, error) {
	info, infoErr := c.project.Session(c.session.ID)
	events, err := c.project.Events(c.session.ID)
	return opencode.Transcript(info, events), cmp.Or(infoErr, err)
}

// indexOf finds a message among a session's.
func indexOf(messages []*opencode.Message, id string) (int, error) {
	if i := slices.IndexFunc(messages, func(m *opencode.Message) bool { return m.Info.ID == id }); i >= 0 {
		return i, nil
	}
	return 0, notFound("this session has no message %q", id)
}

func (c *call) messages() ([]*opencode.Message, error) {
	limit, limitErr := c.number("limit")
	messages, err := c.transcript()
	if before := c.query("before"); before != "" && err == nil {
		var end int
		end, err = indexOf(messages, before)
		messages = messages[:end]
	}
	if limit > 0 && limit < int64(len(messages)) {
		messages = messages[int64(len(messages))-limit:]
		c.w.Header().Set("X-Next-Cursor", messages[0].Info.ID)
	}
	return messages, cmp.Or(limitErr, err)
}

func (c *call) message() (*opencode.Message, error) { return c.findMessage(c.r.PathValue("messageID")) }

func (c *call) findMessage(id string) (*opencode.Message, error) {
	messages, err := c.transcript()
	i, missing := indexOf(messages, id)
	if err := cmp.Or(err, missing); err != nil {
		return nil, err
	}
	return messages[i], nil
}

func (c *call) fork(in messageRef) (opencode.Session, error) {
	if in.MessageID != "" {
		if _, err := c.findMessage(in.MessageID); err != nil {
			return opencode.Session{}, err
		}
	}
	forked, err := c.project.Fork(c.session.ID, in.MessageID)
	return opencode.SessionOf(forked), err
}

func (c *call) revert(in revertPoint) (opencode.Session, error) {
	if in.MessageID == "" {
		return opencode.Session{}, engine.Usagef("messageID is missing: name the message to go back to")
	}
	if err := c.checkPart(in); err != nil {
		return opencode.Session{}, err
	}
	return c.rewind(func() error {
		undone := func(u chat.Undone) bool { return slices.Contains(u.Prompts, in.MessageID) }
		if slices.ContainsFunc(c.session.Undone, undone) { // the point moves forward
			if err := c.redoAll(); err != nil {
				return err
			}
		}
		m, err := c.findMessage(in.MessageID)
		if err == nil {
			_, err = c.project.Undo(c.session.ID, engine.Rewind{Files: true, Conversation: true, From: cmp.Or(m.Info.ParentID, m.Info.ID)})
		}
		return err
	})
}

// checkPart refuses a point inside a message, since going back there would take more than was asked.
func (c *call) checkPart(in revertPoint) error {
	if in.PartID == "" {
		return nil
	}
	m, err := c.findMessage(in.MessageID)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(m.Parts, func(p opencode.Part) bool { return p.ID == in.PartID })
	if i < 0 {
		return notFound("message %s has no part %q", in.MessageID, in.PartID)
	}
	if slices.ContainsFunc(m.Parts[:i], func(p opencode.Part) bool { return p.Type == "text" || p.Type == "tool" }) {
		return engine.Usagef("reeve takes back whole prompts, so it cannot keep what comes before part %s; leave out partID", in.PartID)
	}
	return nil
}

func (c *call) unrevert() (opencode.Session, error) { return c.rewind(c.redoAll) }

func (c *call) redoAll() error {
	info, err := c.project.Session(c.session.ID)
	for i := 0; err == nil && i < len(info.Undone); i++ {
		_, err = c.project.Redo(info.ID)
	}
	return err
}

// rewind moves a session that is not at work, and tells clients which messages went or came back.
func (c *call) rewind(move func() error) (opencode.Session, error) {
	if atWork(c.session) {
		return opencode.Session{}, session.ErrBusy
	}
	err := c.enqueue(func(context.Context) error {
		before, beforeErr := c.transcript()
		moveErr := move()
		after, afterErr := c.transcript()
		for _, m := range before[min(len(after), len(before)):] {
			c.announce("message.removed", opencode.Properties{MessageID: m.Info.ID})
		}
		for _, m := range after[min(len(after), len(before)):] {
			c.announce("message.updated", opencode.Properties{Info: m.Info})
			for i := range m.Parts {
				c.announce("message.part.updated", opencode.Properties{Part: &m.Parts[i], Time: m.Info.Time.Created})
			}
		}
		return cmp.Or(moveErr, beforeErr, afterErr)
	})()
	if err != nil {
		return opencode.Session{}, err
	}
	return c.getSession()
}

func (c *call) announce(kind string, p opencode.Properties) {
	c.project.Announce(c.session.ID, opencode.Announced.New(opencode.Event{Type: kind, Properties: p}))
}
