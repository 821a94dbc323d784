package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
)

// lookEvery is how often a shared feed looks for hosts that have started.
const lookEvery = 500 * time.Millisecond

// Around widens own, a connection to this process's host, to all of the user's hosts. Its feed, its board
// and its asks cover them all. If another has place.Session, commands are carried out there, on the terms of place.
func (h Hosts) Around(own api.Conn, place api.Place) api.Conn { return around{h, own, place} }

type around struct {
	hosts Hosts
	own   api.Conn
	place api.Place
}

// Call implements [api.Conn].
func (a around) Call(ctx context.Context, command string, in, out any) error {
	switch command {
	case string(api.Board):
		return answer(in, out, func(limit int) ([]api.Activity, error) { return a.hosts.Board(ctx, a.own, limit) })
	case string(api.Asks):
		return answer(in, out, func(bool) ([]chat.Ask, error) {
			all, err := api.Asks.Do(ctx, a.own, true)
			_ = poll(ctx, a.hosts, glanceWithin, api.Asks, true, func(_ string, asks []chat.Ask) { all = append(all, asks...) }) // as for the board
			return all, err
		})
	}
	if socket := a.holder(ctx); socket != "" {
		place := a.place
		place.Session, place.Visit = "", a.hosts.own
		client := clientOf(socket, place)
		defer client.Close()
		if err := client.Call(ctx, command, in, out); !errors.Is(err, errGone) {
			return err
		}
	}
	return a.own.Call(ctx, command, in, out)
}

// holder returns the socket of the host that has the place's session, unless that is this one.
func (a around) holder(ctx context.Context) string {
	if a.place.Session == "" {
		return ""
	}
	if here, _ := api.Holds.Do(ctx, a.own, a.place.Session); here {
		return ""
	}
	return a.hosts.holder(ctx, a.place.Session)
}

// answer carries out a call with do, whether its request and its result are typed or JSON.
func answer[In, Out any](in, out any, do func(In) (Out, error)) error {
	var request In
	if data, err := json.Marshal(in); err != nil || json.Unmarshal(data, &request) != nil {
		return api.Usagef("the request is not a %T", request)
	}
	result, err := do(request)
	if err != nil {
		return err
	}
	data, err := json.Marshal(result)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, out)
}

// Subscribe implements [api.Conn]. Each session's events are in order, but those of two hosts may overtake each other.
func (a around) Subscribe(ctx context.Context, what api.Follow) (api.Feed, error) {
	what.Everywhere = true
	own, err := a.own.Subscribe(ctx, what)
	if err != nil {
		return nil, err
	}
	f := &mergedFeed{hosts: a.hosts, events: make(chan []chat.Event)}
	f.ctx, f.cancel = context.WithCancel(ctx)
	go func() {
		defer f.cancel()
		f.pass(own)
	}()
	what.After, what.Onlooker = 0, true // all hosts share one log, which the first feed reads back
	go func() {
		for tick := time.Tick(lookEvery); f.ctx.Err() == nil; <-tick {
			f.look(what)
		}
	}()
	return f, nil
}

// mergedFeed has the events of several hosts. It ends with that of this process.
type mergedFeed struct {
	hosts    Hosts
	ctx      context.Context
	cancel   context.CancelFunc
	events   chan []chat.Event
	followed sync.Map // of sockets
}

// look follows each host that is not followed yet.
func (f *mergedFeed) look(what api.Follow) {
	for _, socket := range f.hosts.sockets() {
		if _, already := f.followed.LoadOrStore(socket, true); already {
			continue
		}
		go func() {
			defer f.followed.Delete(socket)
			client := clientOf(socket, api.Place{})
			defer client.Close()
			if feed, err := client.Subscribe(f.ctx, what); err == nil {
				f.pass(feed)
			} else if errors.Is(err, errGone) {
				f.hosts.sweep(socket)
			}
		}()
	}
}

func (f *mergedFeed) pass(feed api.Feed) {
	defer feed.Close()
	for {
		events, err := feed.Next(f.ctx)
		if err != nil {
			return
		}
		select {
		case f.events <- events:
		case <-f.ctx.Done():
			return
		}
	}
}

func (f *mergedFeed) Close() { f.cancel() }

func (f *mergedFeed) Next(ctx context.Context) ([]chat.Event, error) {
	select {
	case events := <-f.events:
		return events, nil
	case <-f.ctx.Done():
		return nil, io.EOF
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
