package tui

import (
	"context"
	"fmt"
	"sync"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
)

// post has the interface's goroutine call do.
func (a *app) post(do func()) {
	select {
	case a.posted <- do:
	case <-a.ctx.Done():
	}
}

// call sends a command once the channel after, if any, has closed. It returns one that closes in turn.
func call[In, Out any](a *app, after chan struct{}, c api.Command[In, Out], in In, then func(Out, error)) chan struct{} {
	done, backend := make(chan struct{}), a.Backend
	go func() {
		defer close(done)
		if after != nil {
			<-after
		}
		out, err := c.Do(a.ctx, backend, in)
		a.post(func() { then(out, err) })
	}()
	return done
}

// try sends a command after all that were sent before it, and hands then the outcome.
func try[In, Out any](a *app, c api.Command[In, Out], in In, then func(Out, error)) {
	a.lastSent = call(a, a.lastSent, c, in, then)
}

// send is like try, but shows a failure itself. then may be nil.
func send[In, Out any](a *app, c api.Command[In, Out], in In, then func(Out)) {
	try(a, c, in, orFail(a, then))
}

// fetch is like send for a question that may take long, and holds up no other.
func fetch[In, Out any](a *app, c api.Command[In, Out], in In, then func(Out)) {
	call(a, nil, c, in, orFail(a, then))
}

func orFail[Out any](a *app, then func(Out)) func(Out, error) {
	return func(out Out, err error) {
		if err != nil {
			a.view.transcript.Fail(err.Error())
		} else if then != nil {
			then(out)
		}
	}
}

// connectTo follows a host afresh, and sends it every later command.
func (a *app) connectTo(conn api.Conn) {
	former, unfollow := a.Backend, a.unfollow
	a.Backend = conn
	a.here = api.Whereabouts{}
	a.locate()
	if err := a.follow(); err != nil {
		a.stop(err)
	}
	a.countAsks()
	if unfollow != nil {
		unfollow()
	}
	if client, ok := former.(*api.Client); ok && former != a.home && former != conn {
		sent := a.lastSent
		go func() {
			<-sent
			_ = client.Close() // so that a host with nothing else to do can exit
		}()
	}
}

// follow subscribes to the backend. Events are collected while the interface is
// busy, so that a slow terminal neither holds up an agent nor misses an ask.
func (a *app) follow() error {
	ctx, cancel := context.WithCancel(a.ctx)
	feed, err := a.Backend.Subscribe(ctx, api.Follow{Recap: true, Everywhere: a.Hosts != nil, Skip: []string{string(chat.EpochEvent)}})
	if a.unfollow = cancel; err != nil {
		return err
	}
	var mu sync.Mutex
	var waiting []chat.Event
	deliver := func() {
		mu.Lock()
		events := waiting
		waiting = nil
		mu.Unlock()
		if ctx.Err() == nil {
			a.apply(events)
		}
	}
	go func() {
		defer feed.Close()
		for {
			events, err := feed.Next(ctx)
			if err != nil && ctx.Err() == nil {
				a.post(func() { a.stop(fmt.Errorf("lost the connection to the host: %w", err)) })
			}
			if err != nil {
				return
			}
			mu.Lock()
			if len(waiting) == 0 {
				go a.post(deliver)
			}
			waiting = append(waiting, events...)
			mu.Unlock()
		}
	}()
	return nil
}
