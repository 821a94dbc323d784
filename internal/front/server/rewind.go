package server

import (
	"cmp"
	"errors"
	"slices"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/opencode"
)

type revertPoint struct {
	MessageID string `json:"messageID" required:"true"`
	PartID    string `json:"partID" desc:"Keep what comes before this part."`
}

func (c *call) revert(in revertPoint) (opencode.Session, error) {
	if in.MessageID == "" {
		return opencode.Session{}, api.Usagef("messageID is missing: name the message to go back to")
	}
	return c.rewind(func() error {
		if len(c.session.Undone) == 0 || c.hasPoint(in) {
			return c.revertTo(in)
		}
		// The point moves forward, or else does not exist, and the session goes back to where it stood.
		was := opencode.SessionOf(c.session).Revert
		err := c.redoAll()
		if err == nil {
			if err = c.revertTo(in); err != nil && was != nil {
				err = errors.Join(err, c.revertTo(revertPoint(*was)))
			}
		}
		return err
	})
}

func (c *call) hasPoint(in revertPoint) bool {
	m, err := c.findMessage(in.MessageID)
	return err == nil && (in.PartID == "" || partIndex(m, in.PartID) >= 0)
}

func partIndex(m *opencode.Message, id string) int {
	return slices.IndexFunc(m.Parts, func(p opencode.Part) bool { return p.ID == id })
}

// revertTo takes back the whole prompt, as OpenCode does, unless text or a call of the message comes before the part.
func (c *call) revertTo(in revertPoint) error {
	m, err := c.findMessage(in.MessageID)
	if err != nil {
		return err
	}
	if i := partIndex(m, in.PartID); i < 0 && in.PartID != "" {
		return notFound("message %s has no part %q", in.MessageID, in.PartID)
	} else if slices.ContainsFunc(m.Parts[:max(i, 0)], func(p opencode.Part) bool { return p.Type == "text" || p.Type == "tool" }) {
		_, err = do(c, api.Cut, api.Point{Session: c.session.ID, Message: in.MessageID, Part: in.PartID})
		return err
	}
	what := api.Rewind{Files: true, Conversation: true, From: cmp.Or(m.Info.ParentID, m.Info.ID)}
	_, err = do(c, api.Undo, api.Rewinding{Session: c.session.ID, Rewind: what})
	return err
}

func (c *call) undo(what api.Rewind) (api.Rewound, error) {
	if !what.Files && !what.Conversation {
		what.Files, what.Conversation = true, true
	}
	return c.rewound(func() (api.Rewound, error) {
		return do(c, api.Undo, api.Rewinding{Session: c.session.ID, Rewind: what})
	})
}

func (c *call) redo() (api.Rewound, error) {
	return c.rewound(func() (api.Rewound, error) { return do(c, api.Redo, c.session.ID) })
}

func (c *call) rewound(move func() (api.Rewound, error)) (done api.Rewound, err error) {
	_, err = c.rewind(func() (err error) {
		done, err = move()
		return err
	})
	return done, err
}

func (c *call) unrevert() (opencode.Session, error) { return c.rewind(c.redoAll) }

func (c *call) redoAll() error {
	info, err := do(c, api.Session, c.session.ID)
	for i := 0; err == nil && i < len(info.Undone); i++ {
		_, err = do(c, api.Redo, info.ID)
	}
	return err
}

// rewind moves a session, and tells clients which messages went or came back.
func (c *call) rewind(move func() error) (opencode.Session, error) {
	if atWork(c.session) {
		return opencode.Session{}, api.Errorf(api.Busy, "the session is at work; wait for it, steer it or interrupt it")
	}
	before, beforeErr := c.transcript()
	moveErr := move()
	after, afterErr := c.transcript()
	c.announceMove(before, after)
	if err := cmp.Or(moveErr, beforeErr, afterErr); err != nil {
		return opencode.Session{}, err
	}
	return c.getSession()
}

// announceMove compares two transcripts, one of which is the start of the other, down to the part.
func (c *call) announceMove(before, after []*opencode.Message) {
	shared := min(len(before), len(after))
	for _, m := range before[shared:] {
		c.announce("message.removed", opencode.Properties{MessageID: m.Info.ID})
	}
	if shared > 0 {
		was, is := before[shared-1], after[shared-1]
		for _, p := range was.Parts {
			if partIndex(is, p.ID) < 0 {
				c.announce("message.part.removed", opencode.Properties{MessageID: was.Info.ID, PartID: p.ID})
			}
		}
		if len(is.Parts) > len(was.Parts) {
			shared--
		}
	}
	for _, m := range after[shared:] {
		c.announce("message.updated", opencode.Properties{Info: m.Info})
		for i := range m.Parts {
			c.announce("message.part.updated", opencode.Properties{Part: &m.Parts[i], Time: m.Info.Time.Created})
		}
	}
}

func (c *call) announce(kind string, p opencode.Properties) {
	frame := api.Announcement{Session: c.session.ID, Event: opencode.Event{Type: kind, Properties: p}}
	_, _ = do(c, api.Announce, frame) // it fails only once the streams have ended too
}
