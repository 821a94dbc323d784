// Package trace turns a project's events into OpenTelemetry spans, named by the
// GenAI conventions, and sends them over OTLP/HTTP.
//
// It only watches the event feed, so no other package knows of it, a slow
// collector holds up no agent, and nothing runs unless an endpoint is set. Spans
// carry names, times and token counts, never prompts, arguments or output.
package trace

import (
	"crypto/rand"
	"encoding/hex"
	"strings"

	"github.com/reeve/reeve/api/chat"
)

// The kinds of span that OTLP numbers.
const (
	internalSpan = 1
	clientSpan   = 3
)

// span has its times in epoch milliseconds.
type span struct {
	trace, id, parent []byte
	name              string
	kind              int
	start, end        int64
	attributes        []attribute
	failure           string
}

// attribute's value is a string, an int, a float64 or a []string.
type attribute struct {
	key   string
	value any
}

// builder follows the runs that are under way.
type builder struct {
	outer span // the caller's, from TRACEPARENT
	runs  map[string]*span
	steps map[string]*chat.Message
	done  []span
}

func newBuilder(traceparent string) *builder {
	b := &builder{runs: map[string]*span{}, steps: map[string]*chat.Message{}}
	if fields := strings.Split(traceparent, "-"); len(fields) == 4 {
		trace, _ := hex.DecodeString(fields[1])
		id, _ := hex.DecodeString(fields[2])
		if len(trace) == 16 && len(id) == 8 {
			b.outer = span{trace: trace, id: id}
		}
	}
	return b
}

// Wanted reports whether an event bears on any span.
func Wanted(e chat.Event) bool {
	switch e.Kind {
	case string(chat.SessionEvent), string(chat.StepEvent), string(chat.MessageEvent), string(chat.ErrorEvent), string(chat.HaltEvent):
		return true
	}
	return false
}

func (b *builder) add(e chat.Event) {
	if s, ok := chat.SessionEvent.Of(e); ok {
		b.follow(s, e.Time)
	}
	run := b.runs[e.Session]
	if run == nil {
		return
	}
	if step, ok := chat.StepEvent.Of(e); ok {
		b.failStep(run, e, "APIError")
		b.steps[e.Session] = step
	}
	if failure, ok := chat.ErrorEvent.Of(e); ok {
		run.failure = failure.Name
		b.failStep(run, e, failure.Name)
	}
	if e.Kind == string(chat.HaltEvent) {
		run.failure = "Halted"
	}
	switch m, ok := chat.MessageEvent.Of(e); {
	case ok && m.Role == chat.Assistant:
		delete(b.steps, e.Session)
		b.done = append(b.done, request(run, e.Session, m))
	case ok && m.Result != nil:
		b.done = append(b.done, toolCall(run, m))
	}
}

// follow opens a span when a session starts to work, and closes it when it stops.
func (b *builder) follow(s chat.Session, now int64) {
	run, working := b.runs[s.ID], s.State == chat.Executing
	switch {
	case working && run == nil:
		parent := b.runs[s.ParentID]
		if parent == nil {
			parent = &b.outer
		}
		b.runs[s.ID] = new(child(parent, "invoke_agent", s.Agent, internalSpan, now, 0,
			attribute{"gen_ai.agent.name", s.Agent}, attribute{"gen_ai.conversation.id", s.ID},
			attribute{"gen_ai.provider.name", s.Model.Provider}, attribute{"gen_ai.request.model", s.Model.Model}))
	case !working && run != nil:
		b.failStep(run, chat.Event{Session: s.ID, Time: now}, "MessageAbortedError")
		run.end = now
		b.done = append(b.done, *run)
		delete(b.runs, s.ID)
	}
}

// failStep ends the span of a request that got no reply, if there is one.
func (b *builder) failStep(run *span, e chat.Event, failure string) {
	if step := b.steps[e.Session]; step != nil {
		failed := request(run, e.Session, step)
		failed.end, failed.failure = e.Time, failure
		b.done = append(b.done, failed)
		delete(b.steps, e.Session)
	}
}

func request(run *span, session string, m *chat.Message) span {
	s := child(run, "chat", m.Model.Model, clientSpan, m.Start, m.End,
		attribute{"gen_ai.provider.name", m.Model.Provider}, attribute{"gen_ai.request.model", m.Model.Model},
		attribute{"gen_ai.conversation.id", session})
	if u := m.Usage; m.Finish != "" {
		s.attributes = append(s.attributes,
			attribute{"gen_ai.response.finish_reasons", []string{string(m.Finish)}},
			attribute{"gen_ai.usage.input_tokens", u.Input + u.Cache.Read + u.Cache.Write},
			attribute{"gen_ai.usage.output_tokens", u.Output + u.Reasoning},
			attribute{"gen_ai.usage.cache_read.input_tokens", u.Cache.Read},
			attribute{"gen_ai.usage.cache_creation.input_tokens", u.Cache.Write},
			attribute{"reeve.cost_usd", m.Cost})
	}
	return s
}

func toolCall(run *span, m *chat.Message) span {
	s := child(run, "execute_tool", m.Result.Tool, internalSpan, m.Start, m.End,
		attribute{"gen_ai.tool.name", m.Result.Tool}, attribute{"gen_ai.tool.call.id", m.Result.CallID}, attribute{"gen_ai.tool.type", "function"})
	if m.Result.Failed {
		s.failure = "ToolError"
	}
	return s
}

func child(parent *span, operation, subject string, kind int, start, end int64, attributes ...attribute) span {
	s := span{
		trace: parent.trace, id: random(8), parent: parent.id, name: operation + " " + subject, kind: kind, start: start, end: end,
		attributes: append(attributes, attribute{"gen_ai.operation.name", operation}),
	}
	if s.trace == nil {
		s.trace = random(16)
	}
	return s
}

func random(n int) []byte {
	id := make([]byte, n)
	_, _ = rand.Read(id) // it cannot fail
	return id
}
