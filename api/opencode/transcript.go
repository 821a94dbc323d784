package opencode

import (
	"encoding/json"
	"fmt"

	"github.com/reeve/reeve/api/chat"
)

// StructuredEvent holds an answer that fits a prompt's schema.
const StructuredEvent chat.Kind[json.RawMessage] = "structured"

// thread follows one session's log, and holds only its newest reply.
type thread struct {
	Encoder
	reply      *Message // nil before the run's first, and after a user's message
	structured json.RawMessage
	running    bool
	failed     bool // the run's failure has been told
}

// change is what one logged event did to the conversation.
type change struct {
	added   *Message
	part    *Part         // of the reply, now answered
	failure *chat.Failure // it is on the reply, which may be the one added
}

func (t *thread) apply(e chat.Event) change {
	if m, ok := chat.MessageEvent.Of(e); ok {
		return t.add(m)
	}
	if answer, ok := StructuredEvent.Of(e); ok {
		if t.structured = answer; t.reply != nil {
			t.reply.Info.Structured = answer
		}
	}
	if failure, ok := chat.ErrorEvent.Of(e); ok {
		return t.fail(e, failure)
	}
	if halt, ok := chat.HaltEvent.Of(e); ok {
		return t.fail(e, chat.Failure{Name: "UnknownError", Data: chat.FailureData{Message: "halted: " + halt.Reason}})
	}
	var c change
	switch state, _ := chat.StateEvent.Of(e); state {
	case chat.Executing:
		t.running = true
	case chat.Interrupted, chat.BetweenTurn, chat.Custom:
		if state == chat.Interrupted && t.running && !t.failed {
			c = t.fail(e, chat.Failure{Name: "MessageAbortedError", Data: chat.FailureData{Message: "The prompt was interrupted."}})
		}
		t.running, t.failed, t.structured = false, false, nil
	default:
	}
	return c
}

func (t *thread) add(m *chat.Message) change {
	if m.Source == chat.OpeningSource { // clients take a session's first message for its first prompt
		return change{}
	}
	if m.Role == chat.Tool {
		if t.reply == nil {
			return change{}
		}
		return change{part: t.reply.Answer(m)}
	}
	converted := t.Message(m)
	if t.reply = nil; m.Role == chat.Assistant {
		t.reply, converted.Info.Structured = &converted, t.structured
	}
	return change{added: &converted}
}

// fail puts a failure on the run's last reply. Clients look for it there, so a
// run that has none gets an empty one, whose id follows from the event.
func (t *thread) fail(e chat.Event, failure chat.Failure) (c change) {
	if t.reply == nil || !t.running {
		id := fmt.Sprintf("msg_%012x%014x", (uint64(e.Time)<<12|0xfff)&(1<<48-1), e.Seq)
		empty := &chat.Message{ID: id, Role: chat.Assistant, Agent: t.Session.Agent, Model: t.Session.Model, Start: e.Time, End: e.Time}
		t.reply = &Message{Info: t.info(empty), Parts: []Part{}}
		c.added = t.reply
	}
	t.failed, t.reply.Info.Error, c.failure = true, &failure, &failure
	return c
}

// Transcript converts a session's events as the HTTP API lists them. Unlike
// [Messages], it shows every failure and interruption.
func Transcript(session chat.Session, events []chat.Event) []*Message {
	messages, t := []*Message{}, thread{Encoder: Encoder{Session: session}}
	for _, e := range events {
		if c := t.apply(e); c.added != nil {
			messages = append(messages, c.added)
		}
	}
	return messages
}
