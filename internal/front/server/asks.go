package server

import (
	"slices"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/opencode"
)

type permissionReply struct {
	Reply   chat.Reply `json:"reply" enum:"once,always,reject" required:"true"`
	Message string     `json:"message"`
}

type olderPermissionReply struct {
	Response chat.Reply `json:"response" enum:"once,always,reject" required:"true"`
}

type questionReply struct {
	Answers [][]string `json:"answers" required:"true"`
}

func (c *call) asks() ([]chat.Ask, error) { return do(c, api.Asks, false) }

func (c *call) permissions() ([]opencode.Request, error) { return c.requests(true) }
func (c *call) questions() ([]opencode.Request, error)   { return c.requests(false) }

func (c *call) requests(approvals bool) ([]opencode.Request, error) {
	asks, err := c.asks()
	requests := []opencode.Request{}
	for _, ask := range asks {
		if approvals == (ask.Approval != nil) {
			requests = append(requests, opencode.RequestOf(ask, c.askingMessage(ask)))
		}
	}
	return requests, err
}

// askingMessage returns the id of the reply whose call asks: the session's newest.
func (c *call) askingMessage(ask chat.Ask) string {
	events, _ := do(c, api.Events, ask.Session) // without it the request only lacks its tool
	for _, e := range slices.Backward(events) {
		if m, ok := chat.MessageEvent.Of(e); ok && m.Role == chat.Assistant {
			return m.ID
		}
	}
	return ""
}

// answerAsk ends an ask in whichever project has it.
func (c *call) answerAsk(answer chat.Answer) (bool, error) {
	answer.ID = c.r.PathValue("requestID")
	return act(c, api.Answer, answer)
}

// answerKind is answerAsk for a route that is only for approvals, or only for questions.
func (c *call) answerKind(approval bool, answer chat.Answer) (bool, error) {
	other := func(a chat.Ask) bool { return a.ID == c.r.PathValue("requestID") && approval != (a.Approval != nil) }
	if asks, _ := do(c, api.Asks, true); slices.ContainsFunc(asks, other) { // the answer reports a host that fails
		return false, notFound("nothing with that id is waiting for an answer")
	}
	return c.answerAsk(answer)
}

func (c *call) replyPermission(in permissionReply) (bool, error) {
	return c.answerKind(true, chat.Answer{Reply: in.Reply, Message: in.Message})
}

func (c *call) respondPermission(in olderPermissionReply) (bool, error) {
	return c.answerKind(true, chat.Answer{Reply: in.Response})
}

func (c *call) replyQuestion(in questionReply) (bool, error) {
	if in.Answers == nil {
		return false, api.Usagef("answers is missing; send one list of labels for each question")
	}
	return c.answerKind(false, chat.Answer{Reply: chat.Once, Answers: in.Answers})
}

func (c *call) rejectQuestion() (bool, error) {
	return c.answerKind(false, chat.Answer{Reply: chat.Reject})
}
