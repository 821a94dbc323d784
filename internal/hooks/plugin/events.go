package plugin

import (
	"context"
	"sync"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/opencode"
	"github.com/reeve/reeve/internal/store"
)

// watcher is the subscription that feeds the plugins' event hooks.
type watcher struct {
	starting sync.Once
	sub      *store.Subscription
	done     chan struct{}
}

// watch starts to send the child the project's events, in OpenCode's shapes.
func (h *Host) watch() {
	w := &h.watcher
	w.starting.Do(func() {
		w.sub, w.done = h.Project.Subscribe(0, nil), make(chan struct{})
		go h.forward()
	})
}

func (h *Host) forward() {
	defer close(h.watcher.done)
	translator := opencode.Translator{Source: h.Project}
	for {
		events, err := h.watcher.sub.Next(context.Background())
		if err != nil {
			return
		}
		for _, event := range events {
			for _, frame := range translator.Translate(event) {
				if c, err := h.child(); err == nil {
					frame.ID = chat.NewID("evt")
					_ = c.conn.Notify("event", frame) // a child that died is reported
				}
			}
		}
	}
}

// close returns when the events that were waiting have been sent.
func (w *watcher) close() {
	if w.starting.Do(func() {}); w.sub != nil {
		w.sub.Close()
		<-w.done
	}
}
