package provider

import (
	"cmp"
	"context"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/provider/wire"
	"github.com/reeve/reeve/internal/sys/wait"
)

const (
	maxRepairs  = 6
	maxBackoff  = 30 * time.Second
	longestWait = 5 * time.Minute // a provider that asks for more is out of quota
)

// Stream sends a request and returns the whole reply, with its Role, Parts,
// Usage, Cost, Finish and Model set. Its calls have ids that are new to the
// conversation. The error is an [*Error], or the context's.
//
// progress may be nil. It is called on the caller's goroutine.
func (m *Model) Stream(ctx context.Context, req *Request, progress func(Progress)) (*chat.Message, error) {
	if progress == nil {
		progress = func(Progress) {}
	}
	cache := cmp.Or(req.Cache, new(Cache))
	if wait := m.service.paused(); wait > 0 {
		progress(Progress{Kind: Retry, Text: m.Ref.Provider + " is limiting requests", Attempt: 1, Wait: wait})
	}
	renewed := false
	for attempts, repairs := 1, 0; ; attempts++ {
		if err := m.service.await(ctx); err != nil {
			return nil, err
		}
		for _, warning := range cache.update(m, req) {
			progress(Progress{Kind: Notice, Text: warning})
		}
		settings := m.settings(req, cache)
		reply, failure := m.attempt(ctx, req, cache, settings, progress)
		switch {
		case failure == nil:
			return m.message(reply, req, cache), nil
		case ctx.Err() != nil:
			return nil, ctx.Err()
		}
		if failure.Status == http.StatusUnauthorized && m.endpoint.refused != nil && !renewed {
			renewed = true
			continue
		}
		if repairs < maxRepairs {
			if notice := cache.repair(failure, req, settings); notice != "" {
				repairs++
				progress(Progress{Kind: Retry, Text: notice, Attempt: attempts})
				continue
			}
		}
		if req.impatient {
			failure.retries = 0
		}
		pause, ok := m.service.backoff(failure, attempts-repairs)
		if !ok {
			return nil, m.explain(failure, attempts)
		}
		progress(Progress{Kind: Retry, Text: m.service.mask(failure.cause(m)), Attempt: attempts, Wait: pause})
		if !wait.Sleep(ctx, pause) {
			return nil, ctx.Err()
		}
	}
}

func (m *Model) message(reply *wire.Reply, req *Request, cache *Cache) *chat.Message {
	out := &chat.Message{
		Role: chat.Assistant, Parts: reply.Parts(), Model: m.Ref,
		Usage: reply.Usage, Cost: m.cost(reply.Cost, reply.Usage), Finish: reply.Finish,
	}
	out.Model.Variant = req.Params.Variant
	if len(out.Calls()) == 0 && len(cache.tools) > 0 && !req.Params.NoTools && out.Finish != chat.FinishFilter {
		out.Parts = m.withWrittenCalls(out.Parts, cache.tools)
	}
	for _, call := range out.Calls() {
		for call.ID == "" || !cache.claim(call.ID) {
			call.ID = chat.NewID("call")
		}
		call.Tool = cmp.Or(call.Tool, "unnamed")
		if out.Finish == chat.FinishStop {
			out.Finish = chat.FinishCalls
		}
	}
	return out
}

// withWrittenCalls turns the calls that a reply's last part holds as text into
// real ones. That part is reasoning if the model never got to an answer.
func (m *Model) withWrittenCalls(parts []chat.Part, tools []chat.ToolSpec) []chat.Part {
	if len(parts) == 0 {
		return parts
	}
	last := &parts[len(parts)-1]
	if last.Type == chat.ReasoningPart && last.Opaque != nil {
		return parts // it is signed, and must stay as it is
	}
	written := wire.Written{OpenModel: !m.hasFamily(), Offered: func(name string) bool {
		return slices.ContainsFunc(tools, func(t chat.ToolSpec) bool { return strings.EqualFold(t.Name, name) })
	}}
	prose, calls := written.Calls(last.Text)
	if len(calls) == 0 {
		return parts
	}
	if last.Text = strings.TrimSpace(prose); last.Text == "" {
		parts = parts[:len(parts)-1]
	}
	for _, call := range calls {
		parts = append(parts, chat.Part{Type: chat.CallPart, Call: &call})
	}
	return parts
}

// backoff returns how long to wait after the nth failure, or false to give up.
// A rate limit pauses every agent on the provider.
func (s *service) backoff(e *Error, n int) (time.Duration, bool) {
	if e.RetryAfter > longestWait || n > min(e.retries, s.maxRetries) {
		return 0, false
	}
	wait := e.RetryAfter
	if wait <= 0 {
		wait = s.retryDelay
		if e.Kind == Quota {
			wait *= 2 // most limits are by the minute
		}
		wait = min(wait<<min(n-1, 16), maxBackoff)
		wait += rand.N(wait/4 + 1)
	}
	if e.Kind == Quota {
		s.pause(wait)
	}
	return wait, true
}

func (s *service) pause(d time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if until := time.Now().Add(d); until.After(s.pausedUntil) {
		s.pausedUntil = until
	}
}

func (s *service) paused() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	return time.Until(s.pausedUntil)
}

// await waits out a pause, and a little more so that agents do not all resume
// at once. It waits once only: an agent must not starve behind the others' retries.
func (s *service) await(ctx context.Context) error {
	if left := s.paused(); left > 0 {
		wait.Sleep(ctx, left+rand.N(min(left/4, time.Second)+1))
	}
	return ctx.Err()
}
