package opencode

import (
	"slices"
	"strings"

	"github.com/reeve/reeve/api/chat"
)

// Source is where a [Translator] looks up what an event does not say. An engine is one.
type Source interface {
	Session(id string) (chat.Session, error)
	Events(id string) ([]chat.Event, error)
}

// Translator turns a project's events into OpenCode's. It may start in the middle
// of a run, and keeps state only for sessions at work. One goroutine uses it.
type Translator struct {
	Source Source

	streams map[string]*stream
}

// stream is a thread with what is not logged yet.
type stream struct {
	thread
	out []Event

	step     *chat.Message // being streamed
	streamed []chat.PartType
	retrying bool
}

// Translate returns the events, without ids, that stand for e. They are not changed afterwards.
func (t *Translator) Translate(e chat.Event) []Event {
	if info, ok := chat.SessionEvent.Of(e); ok && t.streams[e.Session] != nil {
		t.streams[e.Session].Session = info
	} else if e.Kind == string(chat.DeletedEvent) {
		delete(t.streams, e.Session)
	}
	if events, ok := stateless(e); ok || e.Session == "" {
		return events
	}
	s := t.stream(e)
	if s.out = nil; e.Seq == 0 {
		s.live(e)
	} else {
		s.logged(e)
	}
	// A prompt's message comes just before the state that begins its run.
	if !s.running && (e.Kind == string(chat.StateEvent) || s.prompt == "") {
		delete(t.streams, e.Session)
	}
	return s.out
}

func stateless(e chat.Event) ([]Event, bool) {
	one := func(kind string, p Properties) ([]Event, bool) {
		p.SessionID = e.Session
		return []Event{{Type: kind, Properties: p}}, true
	}
	if own, ok := Announced.Of(e); ok {
		return one(own.Type, own.Properties)
	}
	if info, ok := chat.SessionEvent.Of(e); ok {
		return one("session.updated", Properties{Info: SessionOf(info)})
	}
	if info, ok := chat.DeletedEvent.Of(e); ok {
		return one("session.deleted", Properties{Info: SessionOf(info)})
	}
	if todos, ok := chat.TodosEvent.Of(e); ok {
		return one("todo.updated", Properties{Todos: append([]chat.Todo{}, todos...)})
	}
	switch answer, ok := chat.AnswerEvent.Of(e); {
	case !ok:
		return nil, false
	case !strings.HasPrefix(answer.ID, "que"):
		return one("permission.replied", Properties{RequestID: answer.ID, Reply: answer.Reply})
	case answer.Reply == chat.Reject:
		return one("question.rejected", Properties{RequestID: answer.ID})
	default:
		return one("question.replied", Properties{RequestID: answer.ID, Answers: append([][]string{}, answer.Answers...)})
	}
}

// stream finds a session's state. Where the event needs what came before, it reads the log.
func (t *Translator) stream(e chat.Event) *stream {
	s := t.streams[e.Session]
	if s != nil {
		return s
	}
	s = &stream{}
	s.Session, _ = t.Source.Session(e.Session) // it may have been deleted since
	s.Session.ID = e.Session
	if t.streams == nil {
		t.streams = map[string]*stream{}
	}
	t.streams[e.Session] = s
	if midRun(e) {
		earlier, _ := t.Source.Events(e.Session)
		for _, old := range earlier {
			if e.Seq == 0 && old.Time <= e.Time || old.Seq < e.Seq {
				s.apply(old)
			}
		}
	}
	return s
}

func midRun(e chat.Event) bool {
	switch e.Kind {
	case string(chat.MessageEvent):
		m, _ := chat.MessageEvent.Of(e)
		return m != nil && m.Role != chat.User
	case string(chat.StateEvent):
		state, _ := chat.StateEvent.Of(e)
		return state == chat.Interrupted
	}
	return slices.Contains([]string{"step", "delta", "call", "ask", "error", "halt"}, e.Kind)
}

func (s *stream) emit(kind string, p Properties) {
	p.SessionID = s.Session.ID
	s.out = append(s.out, Event{Type: kind, Properties: p})
}

func (s *stream) emitPart(part Part, at int64) {
	part.Metadata.Opaque = nil
	s.emit("message.part.updated", Properties{Part: &part, Time: at})
}

func (s *stream) status(status Status) { s.emit("session.status", Properties{Status: &status}) }

func (s *stream) live(e chat.Event) {
	if d, ok := chat.DeltaEvent.Of(e); ok && s.step != nil {
		s.delta(d, e.Time)
	} else if m, ok := chat.StepEvent.Of(e); ok {
		s.dropStep()
		s.step = m
		s.emit("message.updated", Properties{Info: s.info(m)})
		s.emitPart(s.StepStart(m), e.Time)
	} else if r, ok := chat.RetryEvent.Of(e); ok {
		s.dropStreamed(nil)
		s.retrying = true
		s.status(Status{Type: "retry", Attempt: r.Attempt, Message: r.Reason, Next: e.Time + r.Wait.Milliseconds()})
	} else if call, ok := chat.CallEvent.Of(e); ok && s.reply != nil && s.reply.Call(call.ID) != nil {
		part := s.reply.Call(call.ID)
		part.State = &ToolState{Status: "running", Input: part.State.Input, Title: new(call.Subject()), Time: &Span{Start: e.Time}}
		s.emitPart(*part, e.Time)
	} else if ask, ok := chat.AskEvent.Of(e); ok {
		kind := "permission.asked"
		if ask.Approval == nil {
			kind = "question.asked"
		}
		s.emit(kind, Properties{Asked: RequestOf(ask, valueOf(s.reply).Info.ID).Asked})
	}
}

// delta numbers the streamed parts as the finished reply will.
func (s *stream) delta(d chat.Delta, at int64) {
	if s.retrying {
		s.retrying = false
		s.status(Status{Type: "busy"})
	}
	if d.Type == chat.CallPart {
		s.streamed = append(s.streamed, d.Type)
		return
	}
	if n := len(s.streamed); n == 0 || s.streamed[n-1] != d.Type {
		s.streamed = append(s.streamed, d.Type)
		part := s.part(s.step, n+1, string(d.Type))
		part.Text, part.Time = new(""), &Span{Start: at}
		s.emitPart(part, at)
	}
	s.emit("message.part.delta", Properties{MessageID: s.step.ID, PartID: chat.PartID(s.step.ID, len(s.streamed)), Field: "text", Delta: d.Text})
}

// dropStreamed takes back the streamed parts that are not among those kept.
func (s *stream) dropStreamed(kept []Part) {
	for i, kind := range s.streamed {
		id := chat.PartID(s.step.ID, i+1)
		if kind != chat.CallPart && !slices.ContainsFunc(kept, func(p Part) bool { return p.ID == id }) {
			s.emit("message.part.removed", Properties{MessageID: s.step.ID, PartID: id})
		}
	}
	s.streamed = nil
}

// dropStep takes back a reply that was begun and will never be logged.
func (s *stream) dropStep() {
	if s.step != nil {
		s.emit("message.removed", Properties{MessageID: s.step.ID})
	}
	s.step, s.streamed = nil, nil
}

func (s *stream) logged(e chat.Event) {
	if e.Parent == 0 {
		s.emit("session.created", Properties{Info: SessionOf(s.Session)})
	}
	wasRunning := s.running
	c := s.apply(e)
	switch {
	case c.failure != nil:
		s.dropStep()
		s.emit("message.updated", Properties{Info: s.reply.Info})
		s.emit("session.error", Properties{Error: c.failure})
	case c.added != nil:
		s.added(c.added, e.Time)
	case c.part != nil:
		s.answered(c.part, e)
	case e.Kind == string(StructuredEvent) && s.reply != nil:
		s.emit("message.updated", Properties{Info: s.reply.Info})
	case e.Kind == string(chat.CompactionEvent):
		s.emit("session.compacted", Properties{})
	}
	switch state, _ := chat.StateEvent.Of(e); {
	case state == chat.Executing && !wasRunning:
		s.status(Status{Type: "busy"})
	case state == chat.BetweenTurn || state == chat.Interrupted:
		s.dropStep()
		s.status(Status{Type: "idle"})
		s.emit("session.idle", Properties{})
	}
}

// added tells of a logged message. A reply is finished only once its calls are answered.
func (s *stream) added(m *Message, at int64) {
	parts, info := m.Parts, m.Info
	if info.Role == chat.Assistant {
		parts, info.Finish, info.Time.Completed = parts[:len(parts)-1], "", 0
	}
	if s.step != nil && s.step.ID == info.ID {
		s.dropStreamed(parts)
		s.step, parts = nil, parts[1:]
	} else {
		s.emit("message.updated", Properties{Info: info})
	}
	for _, part := range parts {
		s.emitPart(part, at)
	}
	s.finish(at)
}

func (s *stream) answered(part *Part, e chat.Event) {
	s.emitPart(*part, e.Time)
	result, _ := chat.MessageEvent.Of(e)
	for _, file := range result.Result.Touched {
		if file.Changed {
			s.emit("file.edited", Properties{File: file.Path})
		}
	}
	s.finish(e.Time)
}

func (s *stream) finish(at int64) {
	open := func(p Part) bool {
		return p.State != nil && (p.State.Status == "pending" || p.State.Status == "running")
	}
	if s.reply != nil && !slices.ContainsFunc(s.reply.Parts, open) {
		s.emitPart(s.reply.Parts[len(s.reply.Parts)-1], at)
		s.emit("message.updated", Properties{Info: s.reply.Info})
	}
}
