package engine

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/reeve/reeve/internal/chat"
)

// ErrNoAsk is returned for an answer to something that is no longer waiting.
var ErrNoAsk = errors.New("nothing with that id is waiting for an answer")

// asks is the one queue in which agents of every depth wait for the user.
type asks struct {
	mu      sync.Mutex
	waiting []*waitingAsk
}

type waitingAsk struct {
	chat.Ask
	answer chan chat.Answer
}

// ask shows the user something and waits. With nobody to ask, or once ctx ends,
// the answer is a rejection.
func (e *Engine) ask(ctx context.Context, ask chat.Ask) chat.Answer {
	if !e.options.Interactive {
		return chat.Answer{Reply: chat.Reject}
	}
	if answer, ok := answerUnattended(ctx, ask); ok {
		return answer
	}
	if ask.ID = chat.NewID("per"); ask.Approval == nil {
		ask.ID = chat.NewID("que")
	}
	w := &waitingAsk{Ask: ask, answer: make(chan chat.Answer, 1)}
	e.asks.mu.Lock()
	e.asks.waiting = append(e.asks.waiting, w)
	e.publish(ask.Session, chat.AskEvent.New(ask))
	e.asks.mu.Unlock()
	defer context.AfterFunc(ctx, func() { _ = e.Answer(chat.Answer{ID: ask.ID, Reply: chat.Reject}) })()
	if s := e.rt.Live(ask.Session); s != nil {
		s.Waiting(ctx, ask.Agent+" needs your answer")
	}
	return <-w.answer
}

// Asks returns what is waiting for the user, oldest first.
func (e *Engine) Asks() []chat.Ask {
	e.asks.mu.Lock()
	defer e.asks.mu.Unlock()
	all := make([]chat.Ask, len(e.asks.waiting))
	for i, w := range e.asks.waiting {
		all[i] = w.Ask
	}
	return all
}

// Answer lets a waiting agent go on.
func (e *Engine) Answer(answer chat.Answer) error {
	e.asks.mu.Lock()
	defer e.asks.mu.Unlock()
	i := slices.IndexFunc(e.asks.waiting, func(w *waitingAsk) bool { return w.ID == answer.ID })
	if i < 0 {
		return ErrNoAsk
	}
	w := e.asks.waiting[i]
	e.asks.waiting = slices.Delete(e.asks.waiting, i, i+1)
	e.publish(w.Session, chat.AnswerEvent.New(answer))
	w.answer <- answer
	return nil
}

// publish shows a live event of a session, to its observer too if it is open.
func (e *Engine) publish(id string, event chat.Event) {
	if s := e.rt.Live(id); s != nil {
		s.Publish(event)
		return
	}
	event.Session = id
	e.store.Publish(e.Config.Paths.Root, event)
}
