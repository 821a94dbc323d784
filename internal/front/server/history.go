package server

import (
	"cmp"
	"slices"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/opencode"
)

type messageRef struct {
	MessageID string `json:"messageID"`
}

func (c *call) todos() ([]chat.Todo, error) {
	lists, err := logged(c, chat.TodosEvent)
	return list(slices.Concat(lists[max(len(lists)-1, 0):]...), err)
}

func (c *call) diff() ([]opencode.FileDiff, error) {
	return do(c, api.Diff, api.Words{ID: c.session.ID, Text: c.query("messageID")})
}

func (c *call) transcript() ([]*opencode.Message, error) {
	info, infoErr := do(c, api.Session, c.session.ID)
	events, err := do(c, api.Events, c.session.ID)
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
	forked, err := do(c, api.Fork, api.Words{ID: c.session.ID, Text: in.MessageID})
	return opencode.SessionOf(forked), err
}
